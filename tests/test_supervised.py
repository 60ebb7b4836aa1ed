"""Graded answers and regression: kriging over the categories' means."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import resonart
import samples
from commands import column_of, run, table_of
from models import assert_same_state
from numpy.testing import assert_allclose, assert_array_equal
from parity import each_configuration
from resonart import ART1, ART2AE, ARTMAP, ARTMAPRegressor, FuzzyART, load, reference
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
VIGILANCES = {"ART1": 0.8, "ART2A": 0.97, "ART2AE": 0.94, "FuzzyART": 0.9, "GaussianART": 0.8}
VIGILANCES |= {"HypersphereART": 0.9, "ART2": 0.99, "ART3": 0.99}
NCI = Path(__file__).parents[1] / "examples" / "nci.smi"


def case(name, count):
    """A network, its twin, and rows of three noisy classes."""
    X = samples.noisy_points(count, 14 if name == "ART1" else 4, noise=0.6)
    y = np.digitize(X[:, 0] + np.random.default_rng(0).normal(0, 0.3, count), [-0.3, 0.5])
    given = {"bounds": ([-3] * 4, [3] * 4)} if hasattr(getattr(resonart, name), "bounds") else {}
    given |= {"max_radius": 2} if name == "HypersphereART" else {}
    pair = (getattr(module, name)(VIGILANCES[name], **given) for module in (resonart, reference))
    return *pair, 1 * (X > 0) if name == "ART1" else X, y


def shares_of(model, X):
    return np.vstack([shares for _, shares, _ in model._answers(X)]).tolist()


@pytest.mark.parametrize("name", VIGILANCES)
def test_graded_answers_equal_the_reference(name):
    count = 55 if name in ("ART1", "ART2A", "ART2AE") else 20  # From 50 rows there is a trial.
    network, twin, X, y = case(name, count + 12)
    X[-1] = 0
    twin = reference.GradedARTMAP(twin).fit(X[:count].tolist(), y[:count].tolist())
    shares, chances = twin.answers(X[-14:].tolist()), twin.predict_proba(X[-14:].tolist())
    for _ in each_configuration():
        model = ARTMAP(network).fit(X[:count], y[:count])
        assert (model.noise_, shares_of(model, X[-14:])) == (twin.noise_, shares)
        assert_allclose(model.predict_proba(X[-14:]), chances, rtol=1e-9)
        assert_array_equal(model.predict(X[-14:]), np.argmax(shares, axis=1))


@pytest.mark.parametrize("name", ["ART1", "ART2A", "ART2AE"])
def test_a_stream_equals_the_reference_in_any_batches(name):
    network, twin, X, y = case(name, 115)
    twin = reference.GradedARTMAP(twin).stream(X[:105].tolist(), y[:105].tolist())
    for cuts in ([], [1, 49, 50, 101]):
        model = ARTMAP(network)
        for rows in np.split(np.arange(105), cuts):
            model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
        assert model.n_categories_ > 52
        assert (model.noise_, model._learned.tuning.sharpness) == (twin.noise_, twin.sharpness)
        assert shares_of(model, X[105:]) == twin.answers(X[105:].tolist())


@pytest.mark.parametrize("name", ["ART1", "ART2A", "ART2AE"])
def test_the_regressor_equals_the_reference(name):
    network, twin, X, _ = case(name, 66)
    y = np.exp(X[:, 0] - X[:, 1]) + np.arange(66) % 7 / 10
    twin = reference.ARTMAPRegressor(twin).fit(X[:55].tolist(), y[:55].tolist())
    expected = twin.predict(X[50:].tolist())
    for _ in each_configuration():
        assert ARTMAPRegressor(network).fit(X[:55], y[:55]).predict(X[50:]).tolist() == expected


@pytest.mark.parametrize("name", ["ART1", "ART2A"])
def test_wide_sparse_rows_get_the_dense_answers_also_once_widened(name):
    network, _, X, y = case(name, 300)
    wide = sparse.csr_array(np.pad(X, [(0, 0), (0, 6000)]))
    expected = ARTMAP(network).fit(X[:200], y[:200]).predict_proba(X[200:])
    assert_allclose(ARTMAP(network).fit(wide[:200], y[:200]).predict_proba(wide[200:]), expected)
    model = ARTMAP(network).fit(sparse.csr_array(X[:200]), y[:200]).widen(wide.shape[1])
    assert_allclose(model.predict_proba(wide[200:]), expected)


def test_ten_neighbours_that_repeat_each_other_do_not_outvote_a_nearer_one():
    X = [[0.4], *([0.65 + copy / 1000] for copy in range(10))]
    model = ARTMAP(ART2AE(1, bounds=(0, 1))).fit(X, ["a"] + ["b"] * 10)
    assert model.predict([[0.5], [0.55]]).tolist() == ["a", "b"]


def test_equal_rows_of_two_classes_get_their_shares():
    X, y = [[0]] * 40 + [[1]] * 40, list("abbb" * 10 + "baaa" * 10)
    model = ARTMAP(n_voters=3, random_state=0).fit(X, y)
    assert model.predict([[0], [1]]).tolist() == ["b", "a"]
    assert_allclose(model.predict_proba([[0], [1]]), [[0.25, 0.75], [0.75, 0.25]], atol=0.08)
    model = ARTMAP(n_voters=3, random_state=0, graded=False).fit(X, y)
    assert [rule.size for rule in model.rules(2)] == [30, 30, 10, 10]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_noisy_labels_are_outvoted_and_idle_columns_are_ignored(method):
    X = (rng := np.random.default_rng(0)).random((4000, 12))
    truth, model = X[:, 0] > 0.5, ARTMAP(ART2AE(0.94, bounds=(0, 1)))
    y = truth ^ (rng.random(4000) < 0.2)
    getattr(model, method)(X[:2000], y[:2000])
    assert model.score(X[2000:], truth[2000:]) > 0.95
    confidence = model.predict_proba(X[2000:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[2000:], y[2000:]), abs=0.04)
    model.save("m.art")
    assert load("m.art").noise_ == model.noise_ >= 1


def test_with_few_examples_it_is_as_sure_as_it_is_right():
    X, y = load_digits(return_X_y=True)
    model = ARTMAP().fit(X[:30], y[:30])
    confidence = model.predict_proba(X[30:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[30:], y[30:]), abs=0.1)


@pytest.mark.parametrize("place", [1.2, 3])
def test_five_rows_of_a_new_class_are_learned_beside_noisy_ones(place):
    X = (rng := np.random.default_rng(0)).random((1000, 6))
    model = ARTMAP().fit(X, rng.integers(2, size=1000))
    new = place + 0.1 * rng.random((50, 6))
    assert model.partial_fit(new[:5], [2] * 5).noise_ == 5
    assert set(model.predict(new)) == {2}
    assert np.mean(model.predict(X) == 2) < 0.02


def test_pruning_forgets_a_meaning_that_has_changed():
    X = np.random.default_rng(0).random((3000, 2))
    old = X[:, 0] > 0.5
    model = ARTMAP().fit(X[:2000], old[:2000]).partial_fit(X[2000:2500], ~old[2000:2500])
    assert model.score(X[2500:], ~old[2500:]) < 0.8
    model.prune(max_idle=499)
    assert model.score(X[2500:], ~old[2500:]) > 0.95


def test_a_textbook_model_can_be_graded_later_and_several_passes_lose_no_row():
    X, y = load_digits(return_X_y=True)
    model = ARTMAP(FuzzyART(0.7), graded=False).fit(X[:1000], y[:1000])
    plain = model.score(X[1000:], y[1000:])
    assert model.set_params(graded=True).score(X[1000:], y[1000:]) > plain
    model = ARTMAP(ART2AE(0.5), max_iter=9).fit(X, y)
    [voter], [means] = model._learned.voters, model._learned.means
    assert_array_equal(voter.core.records()[:, :2], means.core.records()[:, :2])
    assert (model.n_iter_ > 1, means.core.clock()) == (True, len(X))


@pytest.mark.parametrize("kind", [ARTMAP, ARTMAPRegressor])
def test_score_samples_says_how_well_a_row_is_covered(kind):
    model = kind(ART1(0.9)).fit([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0]], [1, 5])
    rows = [[1, 1, 0, 0, 0], [1, 0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]
    assert model.score_samples(rows).tolist() == [1, 1 / 3, 0, 0]
    assert model.predict(rows)[2:].tolist() == ([1, 1] if kind is ARTMAP else [3, 3])


def test_the_regressor_gives_the_means_of_groups_with_a_long_tail():
    is_young = (rng := np.random.default_rng(0)).random(4000) < 0.5
    X = np.column_stack([is_young, rng.integers(2, size=4000)])
    y = (rng.random(4000) < np.where(is_young, 0.2, 0.02)) * rng.lognormal(6, 1, 4000)
    answers = ARTMAPRegressor().fit(X, y).predict(X)
    for group in (is_young, ~is_young):
        assert answers[group].mean() == pytest.approx(y[group].mean(), rel=0.1)


def test_the_regressor_follows_a_skewed_price_and_averages_noise_away():
    X = (rng := np.random.default_rng(0)).normal(size=(3000, 2))
    price = np.exp(4.5 + 1.5 * X[:, 0] + 0.3 * X[:, 1])
    answers = ARTMAPRegressor().fit(X[:2000], price[:2000]).predict(X[2000:])
    assert np.median(np.abs(answers / price[2000:] - 1)) < 0.05
    assert answers.min() > 0
    noisy = X[:, 0] + rng.normal(size=3000)
    assert ARTMAPRegressor().fit(X[:2000], noisy[:2000]).score(X[2000:], X[2000:, 0]) > 0.93


@pytest.mark.parametrize("target_bounds", [None, (-4, 4)])
def test_the_regressor_streams_several_targets(target_bounds):
    X = samples.noisy_points(400, 4, noise=0.5)
    model = ARTMAPRegressor(FuzzyART(0.9, bounds=(-3, 3)), target_bounds=target_bounds)
    whole = clone(model).partial_fit(X[:300], X[:300, :2])
    for batch in np.split(X[:300], 3):
        model.partial_fit(batch, batch[:, :2])
    assert_array_equal(model.predict(X), whole.predict(X))
    assert model.score(X[300:], X[300:, :2]) > 0.95
    assert len(model.rules()[0].label) == 2
    before = pickle.loads(pickle.dumps(model))
    with pytest.raises(ValueError, match="y has 1 targets, but the model has 2"):
        model.partial_fit(X, X[:, 0])
    assert_same_state(model, before)


def molecules():
    smiles = [line.split()[0] for line in NCI.read_text().splitlines()[:600]]
    return pd.DataFrame({"smiles": smiles, "nitro": ["N+" in text for text in smiles]})


def test_predict_gives_matches_and_probabilities_and_no_answer_for_an_unread_row():
    (table := molecules()).to_csv("a.csv", index=False)
    said = run("train", "a.csv", "--target", "nitro", "--save", "m.art").stderr
    assert "of clusters that it had not seen" in said
    assert "Ranked by the probability of 'True', its AUC is 0.9" in said
    Path("b.smi").write_text("O=[N+]([O-])c1ccccc1 a\nC1CC( b\n[Xe] c\nCCCO d\n")
    header, *rows = table_of(result := run("predict", "m.art", "b.smi"))
    assert header == ["id", "class", "votes", "match", "p_False", "p_True"]
    assert (rows[0][1], rows[1], float(rows[2][3]) < 0.1) == ("True", ["b", *[""] * 5], True)
    assert float(rows[0][5]) == load("m.art").predict_proba(["O=[N+]([O-])c1ccccc1"])[0, 1]
    assert "no answer: 1 row" in result.stderr
    table.assign(nitro=table["smiles"].str.len() + 0.5).to_csv("a.csv", index=False)
    run("train", "a.csv", "--target", "nitro", "--save", "m.art")
    assert table_of(run("predict", "m.art", "b.smi"))[:3:2] == [
        ["id", "value", "match"],
        ["b", "", ""],
    ]


@pytest.mark.parametrize(("classes", "columns"), [(20, 24), (21, 4)])
def test_predict_lists_the_probabilities_of_up_to_20_classes(classes, columns):
    y = np.arange(200) % classes
    pd.DataFrame({"x": y + 0.5, "y": y}).to_csv("a.csv", index=False)
    run("train", "a.csv", "--target", "y", "--save", "m.art")
    assert len(table_of(run("predict", "m.art", "a.csv"))[0]) == columns


def test_train_takes_a_target_beyond_its_range_at_the_limit():
    rows = [f"{x},{'>10000' if x > 60 else x * 100.5}" for x in range(100)]
    Path("a.csv").write_text("\n".join(["dose,IC50", *rows, "3,"]))
    said = run("train", "a.csv", "--target", "IC50", "--columns", "dose", "--save", "m.art").stderr
    assert "taken at their limit: 39" in said
    assert float(column_of(run("predict", "m.art", "a.csv"), "value")[80]) == pytest.approx(
        1e4, 0.02
    )


def test_a_row_of_nothing_but_zeros_is_a_row_of_a_table_and_rules_leave_the_model_as_it_is():
    table = pd.DataFrame([*itertools.product([0, 1], repeat=3)] * 9, columns=list("abc"))
    table["y"] = np.where(table.any(axis=1), "some", "none")
    model = resonart.train(table, "y", output="rules.csv")
    assert model.predict(table).tolist() == table["y"].tolist()
    assert set(pd.read_csv("rules.csv")["class"]) == {"some", "none"}
    assert_same_state(model, resonart.train(table, "y"))
