"""Graded answers, regression, Gaussian ART, dual vigilance and TopoART."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import resonart
import samples
from commands import column_of, labels_of, refusal, run, table_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import each_configuration
from resonart import (
    ART2AE,
    ART3,
    ARTMAP,
    ARTMAPRegressor,
    DualVigilance,
    FuzzyART,
    GaussianART,
    TopoART,
    reference,
)
from resonart.reference import gaussian_art
from sklearn.datasets import load_diabetes, load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, completeness_score, homogeneity_score, r2_score

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
VIGILANCES = {"ART1": 0.6, "ART2A": 0.9, "ART2AE": 0.9, "FuzzyART": 0.85, "GaussianART": 0.6}
VIGILANCES |= {"HypersphereART": 0.9}


def network_and_twin(name, width, vigilance=None):
    given = {} if name in ("ART1", "ART2A") else {"bounds": ([-3] * width, [3] * width)}
    given |= {"max_radius": 2} if name == "HypersphereART" else {}
    vigilance = VIGILANCES[name] if vigilance is None else vigilance
    return (getattr(module, name)(vigilance, **given) for module in (resonart, reference))


def rows_for(name, count=150):
    X = samples.noisy_points(count, 12 if name == "ART1" else 4, noise=0.5)
    return 1 * (X > 0) if name == "ART1" else X


@settings(max_examples=40)
@given(samples.real_rows, samples.vigilances, st.sampled_from([1, 1e-3, 1e9]))
def test_gaussian_art_equals_the_reference(X, vigilance, scale):
    model, twin = network_and_twin("GaussianART", (X := X * scale).shape[1], vigilance)
    twin.fit(X.tolist())
    for _ in each_configuration():
        assert model.fit(X).labels_.tolist() == twin.labels_
        assert model.prototypes_.tolist() == twin.prototypes_
        assert model.score_samples(X + 0.1).tolist() == twin.score_samples((X + 0.1).tolist())


def test_the_series_are_exp_and_log():
    for x in np.geomspace(1e-9, 600, 50):
        assert gaussian_art.exp(-x) == pytest.approx(math.exp(-x), rel=1e-12)
        assert gaussian_art.log_of_product([x, 1e300, 1e300]) == pytest.approx(
            math.log(x) + 600 * math.log(10)
        )


@pytest.mark.parametrize("name", VIGILANCES)
def test_graded_answers_equal_the_reference(name):
    X, y = rows_for(name), np.arange(150) % 3
    network, twin = network_and_twin(name, X.shape[1])
    learned = X[:100].tolist(), y[:100].tolist()
    twin = reference.ARTMAP(twin, max_iter=2).fit(*learned).choose_blur(*learned)
    grades = map(twin.grade, X[90:].tolist())
    expected = np.array(
        [[at.get(label, 0) if at else 1 / 3 for label in range(3)] for at in grades]
    )
    for _ in each_configuration():
        model = ARTMAP(network, max_iter=2).fit(X[:100], y[:100])
        assert model.blur_ == twin.blur_
        assert_allclose(shares := model.predict_proba(X[90:]), 0.997 * expected + 0.001, rtol=1e-7)
        assert_array_equal(model.predict(X[90:]), shares.argmax(axis=1))


def test_two_points_share_a_vote_by_their_distances():
    model = ARTMAP(FuzzyART(1, bounds=(0, 1))).fit([[0.2], [0.8]], ["a", "b"])
    assert_allclose(model.predict_proba([[0.4]]), [[64 / 65, 1 / 65]], atol=0.001)


def test_equal_rows_of_two_classes_get_the_commoner_one():
    X, y = [[0]] * 10 + [[1]] * 10, list("abbbbbbbbb" + "baaaaaaaaa")
    model = ARTMAP(n_voters=3, random_state=0).fit(X, y)
    assert model.predict([[0], [1]]).tolist() == ["b", "a"]
    for voter in range(3):
        assert [rule.size for rule in model.rules(voter)] == [9, 9, 1, 1]


def test_noisy_labels_are_outvoted_and_clean_ones_are_not():
    X = (rng := np.random.default_rng(0)).random((3000, 2))
    truth = X[:, 0] > 0.5
    model = ARTMAP().fit(X[:2000], (truth ^ (rng.random(3000) < 0.2))[:2000])
    assert model.score(X[2000:], truth[2000:]) > 0.97
    model.save("m.art")
    assert resonart.load("m.art").blur_ == model.blur_ == 0.5
    assert ARTMAP().fit(*load_digits(return_X_y=True)).blur_ == 0


def test_a_small_new_class_is_learned_beside_noisy_ones():
    X = (rng := np.random.default_rng(0)).random((1000, 6))
    model = ARTMAP(FuzzyART(0.85, choice=1, bounds=(0, 2))).fit(X, rng.integers(2, size=1000))
    new = 1.7 + 0.1 * rng.random((50, 6))
    assert model.partial_fit(new[:5], [2] * 5).blur_ == 0.5
    assert set(model.predict(new[5:])) == {2}


def test_the_regressor_averages_noise_away():
    X = (rng := np.random.default_rng(0)).random((3000, 2))
    y = X[:, 0] + rng.normal(0, 0.3, 3000)
    assert ARTMAPRegressor().fit(X[:2000], y[:2000]).score(X[2000:], X[2000:, 0]) > 0.85


def test_the_regressor_equals_the_reference_and_takes_several_targets():
    X = rows_for("FuzzyART")
    y, (network, twin) = X[:, 0] * X[:, 1], network_and_twin("FuzzyART", 4)
    twin = reference.ARTMAPRegressor(twin, reference.FuzzyART(0.9, bounds=([-4], [4])))
    model = ARTMAPRegressor(network, target_bounds=(-4, 4)).fit(X[:100], y[:100])
    assert_allclose(
        model.predict(X), twin.fit(X[:100].tolist(), y[:100].tolist()).predict(X.tolist())
    )
    both = ARTMAPRegressor(network, target_bounds=(-4, 4))
    for batch in np.split(X[:120], 3):
        both.partial_fit(batch, batch[:, :2])
    assert both.score(X[120:], X[120:, :2]) > 0.7
    assert len(both.rules()[0].label) == 2


@pytest.mark.parametrize("name", VIGILANCES)
def test_dual_vigilance_equals_the_reference(name):
    X, lower = rows_for(name), VIGILANCES[name] - 0.1
    network, twin = network_and_twin(name, X.shape[1])
    twin = reference.DualVigilance(twin, lower).partial_fit(X.tolist())
    for _ in each_configuration():
        model = DualVigilance(network, lower).partial_fit(X)
        assert model.labels_.tolist() == twin.labels_
        assert model.predict(X).tolist() == twin.predict(X.tolist())
    assert model.n_clusters_ < len(model.category_clusters_)
    assert_array_equal(model.fit(X).labels_, model.predict(X))
    assert_array_equal(
        DualVigilance(network, network.vigilance).fit(X).labels_, network.fit(X).labels_
    )


@pytest.mark.parametrize("name", VIGILANCES)
def test_topo_art_equals_the_reference_in_any_batches(name):
    X, options = rows_for(name, 230), {"min_size": 2, "period": 40}
    network, twin = network_and_twin(name, X.shape[1])
    expected = reference.TopoART(twin, **options).partial_fit(X.tolist()).labels_
    for cuts, _ in zip([[], [1, 40], [77], [229], [5]], each_configuration(), strict=False):
        model = TopoART(network, **options)
        for batch in np.split(X, cuts):
            model.partial_fit(batch)
        assert model.predict(X).tolist() == expected
    assert len(model.edges_) > 0


def test_moons_on_the_command_line():
    X, y = make_moons(3000, noise=0.05, random_state=0)
    np.save("a.npy", np.vstack([X, [[-1, -0.5]]]))
    labels = labels_of(
        run("cluster", "a.npy", "--any-shape", "--report", "a.html", "--save", "m.art")
    )
    assert (adjusted_rand_score(y, labels[:-1]) > 0.95, labels[-1]) == (True, -1)
    assert Path("a.html").read_text().count("<line ") == len(resonart.load("m.art").edges_)
    dual = run("cluster", "a.npy", "--vigilance", 0.95, "--lower-vigilance", 0.9, "--save", "m.art")
    assert (
        labels_of(dual) == DualVigilance(ART2AE(0.95), 0.9).fit(np.load("a.npy")).labels_.tolist()
    )
    assert table_of(run("predict", "m.art", "a.npy")) == table_of(dual)


def test_train_regresses_on_fractions_or_on_request():
    frame = load_diabetes(as_frame=True).frame
    y = frame["bmi"]
    frame.to_csv("a.csv", index=False)
    assert "R squared" in run("train", "a.csv", "--target", "target", "--regress").stderr
    assert table_of(run("train", "a.csv", "--target", "bmi", "--save", "m.art"))[0][0] == "value"
    result = run("predict", "m.art", "a.csv")
    values = pd.to_numeric(column_of(result, "value"))
    assert_allclose(values, ARTMAPRegressor().fit(X := frame.drop(columns="bmi"), y).predict(X))
    assert f"R squared is {r2_score(y, values):.3f}" in result.stderr
    assert run("explain", "m.art", "a.csv", "--row", 0).stdout.startswith("value ")
    assert "categories: " in run("info", "m.art").stdout


@pytest.mark.parametrize(
    ("targets", "kind"),
    [
        (np.arange(200) % 40, "class"),
        (np.arange(200) % 40 + 1, "class"),
        (np.arange(200) % 20 * 7, "class"),
        (np.arange(200) * 500, "value"),
        (np.arange(200) % 40 + 18, None),
    ],
)
def test_train_tells_whole_amounts_from_classes_or_asks(targets, kind):
    pd.DataFrame({"x": targets + 0.5, "y": targets}).to_csv("a.csv", index=False)
    if kind is None:
        assert "--regress if they are amounts" in refusal("train", "a.csv", "--target", "y")
        assert table_of(run("train", "a.csv", "--target", "y", "--classify"))[0][0] == "class"
    else:
        assert table_of(run("train", "a.csv", "--target", "y"))[0][0] == kind


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("red", "blue")])
def test_a_table_of_flags_or_categories_gives_rules_on_request(yes, no):
    Path("a.csv").write_text("a,b,y\n" + f"{yes},1,good\n{no},1,bad\n{no},0,bad\n" * 10)
    run("train", "a.csv", "--target", "y", "-o", "rules.csv", "--save", "m.art")
    assert set(pd.read_csv("rules.csv")["class"]) == {"good", "bad"}
    assert column_of(run("predict", "m.art", "a.csv"), "class") == ["good", "bad", "bad"] * 10


def test_train_names_a_rare_class_that_it_misses():
    X = (rng := np.random.default_rng(0)).random((1000, 3))
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.assign(y=np.where(rng.random(1000) < 0.05, "bad", "good")).to_csv("a.csv", index=False)
    assert "rows of 'bad', it finds 0." in run("train", "a.csv", "--target", "y").stderr
    frame.assign(y=np.where(X[:, 0] < 0.3, "bad", "good")).to_csv("a.csv", index=False)
    assert "it finds" not in run("train", "a.csv", "--target", "y").stderr


def test_a_node_that_wins_twice_gets_no_edge_to_itself():
    model = TopoART(ART3(0.9), min_size=1).fit(np.random.RandomState(0).rand(25, 3))
    assert len(model.edges_) > 0
    assert (model.edges_[:, 0] < model.edges_[:, 1]).all()


@pytest.mark.parametrize("width", [2, 3, 8, 30])
def test_gaussian_art_parts_separate_blobs_by_default(width):
    centres = np.random.default_rng(0).uniform(-10, 10, (8, width))
    centres[:, :2] = [(10 * (at % 3), 10 * (at // 3)) for at in range(8)]
    X, y = make_blobs(1000, centers=centres, cluster_std=0.4, random_state=0)
    labels = GaussianART().fit(X).labels_
    assert homogeneity_score(y, labels) > 0.9
    assert completeness_score(y, labels) > 0.8
