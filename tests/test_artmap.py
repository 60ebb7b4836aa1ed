import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import resonart
import samples
from hypothesis import given
from hypothesis import strategies as st
from models import NETWORKS
from numpy.testing import assert_array_equal
from parity import assert_same_prototypes, each_configuration
from resonart import ART1, ART2A, ARTMAP, FuzzyART, reference
from samples import noisy_bits, noisy_points
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris

IRIS = load_iris(as_frame=True)
SPECIES = IRIS.target_names[IRIS.target]
NAMES = [name for name in NETWORKS if name != "ART3"]  # Its twin is too slow.


def pair_of(name, X, vigilance, **parameters):
    own = {"bounds": ([-4] * X.shape[1], [4] * X.shape[1])}
    own = own if "bounds" in getattr(resonart, name)().get_params() else {}
    return (
        module.ARTMAP(getattr(module, name)(vigilance, **own), **parameters, **ungraded)
        for module, ungraded in [(resonart, {"graded": False}), (reference, {})]
    )


def assert_parity(estimator, twin, X, y):
    twin.fit(X.tolist(), y.tolist())
    probes = np.vstack([X[:30], np.roll(X[:30], 1, axis=1)])
    answers = twin.predict(probes.tolist())
    for _ in each_configuration():
        model = clone(estimator).fit(X, y)
        assert_same_prototypes(model.networks_[0], twin.network)
        assert (model.n_iter_, model.converged_) == (twin.n_iter_, twin.converged_)
        assert model.predict(probes).tolist() == answers
        streamed = clone(estimator)
        for batch in np.array_split(np.tile(np.arange(len(X)), twin.n_iter_), min(len(X), 3)):
            streamed.partial_fit(X[batch], y[batch])
        assert_same_prototypes(streamed.networks_[0], twin.network)


@pytest.mark.parametrize("name", NAMES)
@given(
    st.data(),
    samples.vigilances,
    st.sampled_from([None, None, -0.3, -0.001, 0.0, 1e-6, 0.1]),
    samples.seeds,
)
def test_equals_the_reference_on_contradictory_labels(name, data, vigilance, epsilon, seed):
    X = data.draw(samples.binary_rows if name == "ART1" else samples.real_rows)[:24, :20].copy()
    X[0, 0] = 1  # The twin needs one category to answer from.
    y = np.random.default_rng(seed).integers(3, size=len(X))
    assert_parity(*pair_of(name, X, vigilance, epsilon=epsilon, max_iter=2), X, y)


@pytest.mark.parametrize("epsilon", [None, -0.05, 1e-6])
@pytest.mark.parametrize("name", ["ART1", "FuzzyART", "ART2A"])
def test_match_tracking_past_a_full_shortlist_equals_the_reference(name, epsilon):
    X = noisy_bits(230, 40, 0.4, noise=0.6) if name == "ART1" else noisy_points(230, 33, noise=1.0)
    y = np.random.default_rng(0).integers(40, size=len(X))
    assert_parity(*pair_of(name, X, 0.0, epsilon=epsilon, max_iter=1), X, y)


def test_two_spirals_take_5_passes_and_25_categories():
    """Carpenter, Grossberg, Markuzon, Reynolds and Rosen 1992."""
    n = np.arange(97)
    arm = (0.4 * (104 - n) / 104 * [np.sin(n * np.pi / 16), np.cos(n * np.pi / 16)]).T
    X, y = np.stack([0.5 - arm, 0.5 + arm], axis=1).reshape(-1, 2), [0, 1] * 97
    model = ARTMAP(FuzzyART(0.0, bounds=(0, 1)), epsilon=1e-6, graded=False).fit(X, y)
    assert (model.n_iter_, model.n_categories_, model.score(X, y)) == (5, 25, 1.0)


def test_the_circle_in_the_square_is_learned_as_published():
    """Carpenter 1993 reports 92.5% after one pass over 1,000 points."""
    X = np.random.default_rng(0).random((10, 2000, 2))
    y = ((X - 0.5) ** 2).sum(axis=2) < 0.5 / np.pi
    model = ARTMAP(FuzzyART(0.0, bounds=(0, 1)), epsilon=1e-6, graded=False, max_iter=1)
    scores = [
        model.fit(X[i, :1000], y[i, :1000]).score(X[i, 1000:], y[i, 1000:]) for i in range(10)
    ]
    assert np.mean(scores) == pytest.approx(0.925, abs=0.03)


def test_voters_differ_but_do_not_depend_on_threads():
    X, y = load_digits(return_X_y=True)
    one, three = (
        ARTMAP(n_voters=5, random_state=0, n_threads=n, graded=False).fit(X[:900], y[:900])
        for n in (1, 3)
    )
    shares = one.predict_proba(X[900:])
    assert_array_equal(shares, three.predict_proba(X[900:]))
    assert set(np.unique(shares)) == {0, 0.2, 0.4, 0.6, 0.8, 1}
    assert_array_equal(one.predict(X[900:]), shares.argmax(axis=1))
    assert one.score(X[900:], y[900:]) > 0.9


def test_classes_taught_one_after_another_are_not_forgotten():
    model = ARTMAP(FuzzyART(0.9, choice=1, bounds=(0, 8)))
    for species in ["virginica", "setosa", "versicolor"]:
        model.partial_fit(IRIS.data[species == SPECIES], SPECIES[species == SPECIES])
    assert model.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert model.score(IRIS.data, SPECIES) > 0.95
    assert model.predict_proba(IRIS.data[:1])[0, 0] > 0.99


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [7.0, -1.0],
        [b"b", b"a"],
        [1, "1"],
        [(1, 2), (3, 4)],
        [datetime.date(2020, 1, 2), datetime.date(2020, 1, 1)],
        pd.Series(["b", "a"], dtype="category"),
    ],
)
def test_labels_come_back_as_they_went_in(labels):
    assert ARTMAP().fit([[0], [1]], labels).predict([[0], [1]]).tolist() == list(labels)


def test_a_later_class_may_be_of_another_type():
    model = (
        ARTMAP(ART1()).partial_fit([[1, 0]], [5], classes=[4, 5]).partial_fit([[0, 1]], ["five"])
    )
    assert model.predict([[1, 0], [0, 1]]).tolist() == [5, "five"]
    assert model.classes_.tolist() == [4, 5, "five"]


@pytest.mark.parametrize("network", [ART1(0.9), ART2A(0.9), FuzzyART(0.9)])
def test_predict_always_answers_with_a_known_class(network):
    model = ARTMAP(network, graded=False).fit([[1, 0, 0], [0, 1, 0]], ["b", "a"])
    assert model.predict([[0, 0, 1], [0, 0, 0]]).tolist() == ["b", "b"]


def test_an_answer_from_no_evidence_is_not_certain():
    model = ARTMAP(ART1(), n_voters=3, graded=False).fit([[1, 0, 0], [0, 1, 0]], ["b", "a"])
    assert model.predict_proba([[0, 0, 1], [1, 0, 0]]).tolist() == [[0.5, 0.5], [0, 1]]
    for network in model.networks_[1:]:
        network.prune(min_size=2)
    assert (model.predict([[1, 0, 0]])[0], model.predict_proba([[1, 0, 0]])[0, 1]) == ("b", 1)
    model.prune(min_size=2)
    assert model.predict_proba([[1, 0, 0]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[1, 0, 0]]).tolist() == ["a"]


def test_the_default_learns_rows_whose_matches_lie_close_together():
    X = np.random.default_rng(0).lognormal(0, 2.5, (8000, 2))
    y = X[:, 0] > X[:, 1]
    model = ARTMAP().fit(X[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.97
    X, y = load_digits(return_X_y=True)
    assert ARTMAP(ART1(), graded=False).fit(X > 7, y).score(X > 7, y) > 0.999


@pytest.mark.parametrize("name", [*NAMES, "ART3"])
def test_identical_rows_get_one_category_for_each_label(name):
    X = np.tile([[1.0, 0, 1, 1], [0, 1, 0, 0]], (60, 1))
    y = np.random.default_rng(0).integers(3, size=120)
    assert ARTMAP(getattr(resonart, name)()).fit(X, y).n_categories_ == 6


def test_predicting_takes_no_memory_for_each_class():
    X = np.random.default_rng(0).random((20_000, 2))
    model = ARTMAP(n_voters=3, max_iter=1).fit(X[:2000], np.arange(2000))
    tracemalloc.start()
    answers = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert answers[:2000].tolist() == list(range(2000))
    assert peak < 8e6


BIG = 2**63


@pytest.mark.parametrize(
    "batches",
    [
        [[BIG + 1, BIG + 2, 5]],
        [[BIG + 1, BIG + 2, -5]],
        [[2**53 + 1, 2**53, 5.0]],
        [np.array([2**53 + 1, 2**53]), np.array([BIG + 1, BIG + 2], np.uint64)],
        [np.array([-1, 2**53 + 1]), np.array([BIG + 1], np.uint64), [2**70]],
        [np.array([2**53 + 1, 2**53]), np.array([7.0])],
        [np.array(["a"]), np.array(["ab", "abc"]), np.array(["b"])],
    ],
)
def test_no_two_labels_are_merged(batches, tmp_path):
    labels = [label for batch in batches for label in np.asarray(batch, object).tolist()]
    model, X = ARTMAP(ART1()), np.eye(len(labels))
    for batch, end in zip(batches, np.cumsum(list(map(len, batches))), strict=True):
        model.partial_fit(X[end - len(batch) : end], batch)
    model.partial_fit(X, labels).save(tmp_path / "model.art")
    assert resonart.load(tmp_path / "model.art").predict(X).tolist() == labels
    assert model.classes_.tolist() == sorted(labels)


def test_rules_name_the_columns_and_cover_the_rows():
    rules = ARTMAP(FuzzyART(0.5)).fit(IRIS.data, SPECIES).rules()
    assert sum(rule.size for rule in rules) == 150
    assert str(rules).splitlines()[0] == (
        "if 4.3 <= sepal length (cm) <= 5.8 and 2.3 <= sepal width (cm) <= 4.4 and "
        "1 <= petal length (cm) <= 1.9 and 0.1 <= petal width (cm) <= 0.6 then setosa  (50 rows)"
    )
    with pytest.raises(TypeError, match="only FuzzyART"):
        ARTMAP(ART1()).fit([[1]], [0]).rules()


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [1]], ["new", None], "missing label .* at row 1"),
        ([[0], [1]], [3, np.nan], "missing label .* at row 1"),
        ([[0], [1]], pd.array(["new", pd.NA]), "missing label .* at row 1"),
        ([[0], [1]], [0.5, 1], "continuous"),
        ([[0], [1]], np.array([1, 0.5], object), "continuous"),
        ([[0], [1]], ["new", Decimal("0.5")], "continuous"),
        ([[0], [1]], ["new"], "2 rows, but y has 1"),
        ([[0], [np.nan]], ["new", "new"], "missing value .* row 1"),
    ],
)
def test_a_bad_batch_is_named_and_leaves_the_model(X, y, message):
    model = ARTMAP(n_voters=2).fit([[0], [1]], ["a", "b"])
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert (model.classes_.tolist(), model.n_categories_) == (["a", "b"], 4)
    assert model.partial_fit([[5], [9]], ["c", "new"]).predict([[9]]).tolist() == ["new"]


def test_the_networks_vigilance_can_change_between_batches():
    model = ARTMAP(FuzzyART(0.0, bounds=(0, 1))).partial_fit([[0.0], [0.1]], [0, 0])
    assert model.set_params(network__vigilance=0.95).partial_fit([[0.5]], [0]).n_categories_ == 2


def test_shuffle_is_for_fit_alone():
    X, y = noisy_bits(200, 30), np.arange(200) % 3
    plain, shuffled = (ARTMAP(ART1(shuffle=flag), random_state=0) for flag in (False, True))
    for method, are_equal in [("partial_fit", True), ("fit", False)]:
        left, right = (getattr(model, method)(X, y).networks_[0] for model in (plain, shuffled))
        assert np.array_equal(left.top_down_, right.top_down_) == are_equal
