"""The networks that take a table in its own units."""

import math

import numpy as np
import pandas as pd
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import (
    REAL_CONTAINERS,
    SPARSE_CONTAINERS,
    assert_fit_parity,
    assert_pass_parity,
    assert_screen_loses_nothing,
)
from resonart import ART2AE, FuzzyART, HypersphereART, reference
from samples import noisy_points
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_blobs

NETWORKS = [FuzzyART, ART2AE, HypersphereART]
OWN_PARAMETERS = {
    FuzzyART: {"choice": [0.001, 1e-12, 1.0], "learning_rate": [1.0, 1.0, 0.3]},
    HypersphereART: {
        "max_radius": [None, 0.2],
        "choice": [0.001, 1.0],
        "learning_rate": [1.0, 0.3],
    },
    ART2AE: {"learning_rate": [0.1, 0.0, 1.0]},
}
IRIS = load_iris(as_frame=True).data
containers = st.sampled_from(REAL_CONTAINERS + SPARSE_CONTAINERS)
each_network = pytest.mark.parametrize("network", NETWORKS)


def draw_case(data, network):
    X = data.draw(samples.real_rows)
    # Bounds that fit, that are far too narrow, and that are all in one point.
    reach = data.draw(st.sampled_from([4.0, 4.0, 0.3, 0.0]))
    own = {name: st.sampled_from(values) for name, values in OWN_PARAMETERS[network].items()}
    return X, {
        "vigilance": data.draw(samples.vigilances),
        "bounds": ([-reach] * X.shape[1], [reach] * X.shape[1]),
        "max_clusters": data.draw(samples.cluster_limits),
        **data.draw(st.fixed_dictionaries(own)),
    }


def twin_of(network):
    return getattr(reference, network.__name__)


@each_network
@given(st.data(), samples.cuts, containers, samples.threads)
def test_a_pass_equals_the_reference(network, data, cuts, container, threads):
    X, parameters = draw_case(data, network)
    model = network(**parameters, n_threads=threads)
    assert_pass_parity(model, twin_of(network)(**parameters), X, cuts, container)


@each_network
@given(st.data(), containers)
def test_fit_equals_the_reference(network, data, container):
    X, parameters = draw_case(data, network)
    assert_fit_parity(network(**parameters), twin_of(network)(**parameters), X, container)


@pytest.mark.parametrize("learning_rate", [1.0, 0.5])
def test_remembered_candidates_equal_the_reference(learning_rate):
    X = noisy_points(450, 3, noise=1.0)
    parameters = {"bounds": ([-4] * 3, [4] * 3), "learning_rate": learning_rate}
    assert_fit_parity(FuzzyART(0.88, **parameters), reference.FuzzyART(0.88, **parameters), X)


LONG_CASES = {
    "narrow": (noisy_points(1200, 4, noise=1.0), 0.94, (-4, 4)),
    "wide enough to exit early": (noisy_points(900, 300, families=150, noise=0.3), 0.93, (-4, 4)),
    "finer than the grid": (noisy_points(700, 40, families=2, noise=0.01), 0.9984, (-4, 4)),
    "far out of bounds": (1000 + noisy_points(700, 40, families=90), 0.55, (0, 1)),
    "many ties": (np.round(noisy_points(900, 36, noise=0.6)), 0.9, (-4, 4)),
}


@each_network
@pytest.mark.parametrize(("X", "vigilance", "bounds"), LONG_CASES.values(), ids=LONG_CASES)
def test_the_screen_loses_nothing(network, X, vigilance, bounds):
    assert_screen_loses_nothing(network(vigilance, bounds=bounds), X)


def test_fuzzy_art_is_the_papers_complement_coded_network():
    X = np.random.default_rng(0).random((300, 5))
    weights, labels = [], []
    for I in np.hstack([X, 1 - X]):
        overlaps = [np.minimum(I, w).sum() for w in weights]
        passing = [j for j, overlap in enumerate(overlaps) if overlap / 5 >= 0.7]
        labels.append(
            max(
                passing,
                key=lambda j: overlaps[j] / (0.001 + weights[j].sum()),
                default=len(weights),
            )
        )
        weights += [I] * (not passing)
        weights[labels[-1]] = np.minimum(I, weights[labels[-1]])
    model = FuzzyART(0.7, bounds=(0, 1)).partial_fit(X)
    assert model.labels_.tolist() == labels
    assert_allclose(model.prototypes_, weights)


def test_art2ae_is_a_leader_algorithm_with_moving_centres():
    """In the table's own units, with none of the core's or the twin's arithmetic."""
    X, centres, labels = noisy_points(600, 5, noise=1.0), [], []
    for row in X:
        distances = [math.dist(row, centre) for centre in centres]
        if min(distances, default=math.inf) <= (1 - 0.88) * 8 * math.sqrt(5):
            labels.append(nearest := int(np.argmin(distances)))
            centres[nearest] = 0.75 * centres[nearest] + 0.25 * row
        else:
            labels.append(len(centres))
            centres.append(row)
    model = ART2AE(0.88, learning_rate=0.25, bounds=(-4, 4)).partial_fit(X)
    assert (model.labels_.tolist(), len(centres) > 40) == (labels, True)
    assert_allclose(model.prototypes_, centres, atol=1e-12)


def test_a_hypersphere_grows_to_the_smallest_ball_that_holds_itself_and_the_row():
    """From that geometry, and not from the paper's update."""
    X, balls, labels, widest = noisy_points(600, 5, noise=1.0), [], [], 24
    for row in X:
        reaches = [max(radius, math.dist(row, centre)) for centre, radius in balls]
        choices = {
            j: (widest - reach) / (widest - balls[j][1] + 8 * 0.001)
            for j, reach in enumerate(reaches)
            if reach <= (1 - 0.92) * widest
        }
        labels.append(j := max(choices, key=choices.get, default=len(balls)))
        if not choices:
            balls.append((row, 0.0))
        elif reaches[j] > balls[j][1]:
            centre, radius = balls[j]
            far_side = centre + radius * (centre - row) / reaches[j]
            balls[j] = (far_side + row) / 2, math.dist(far_side, row) / 2
    model = HypersphereART(0.92, max_radius=widest / 8, bounds=(-4, 4)).partial_fit(X)
    assert (model.labels_.tolist(), len(balls) > 40) == (labels, True)
    assert_allclose(model.prototypes_, [centre for centre, _ in balls], atol=1e-12)
    assert_allclose(8 * model.radii_, [radius for _, radius in balls], atol=1e-12)


def test_a_box_reads_in_the_frames_own_names_and_units():
    model = FuzzyART(0.7).fit(IRIS)
    for label, members in IRIS.groupby(model.labels_):
        box = pd.DataFrame(model.box(label), index=["low", "high"])
        assert list(box) == list(IRIS)
        assert (members >= box.loc["low"]).all(axis=None)
        assert (members <= box.loc["high"]).all(axis=None)
        assert all(box[name].isin(IRIS[name]).all() for name in IRIS)


@each_network
@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_units_do_not_matter(network, scale):
    assert_array_equal(network().fit(IRIS * scale).labels_, network().fit(IRIS).labels_)


@each_network
def test_measured_bounds_are_the_same_for_every_container(network):
    X = noisy_points(3000, 200)
    for container in REAL_CONTAINERS + SPARSE_CONTAINERS:
        assert_array_equal(network(0.0).fit(container(X)).bounds_, network(0.0).fit(X).bounds_)


def test_art2ae_measures_two_deviations_around_the_mean():
    expected = IRIS.mean().to_numpy() + np.outer([-2, 2], IRIS.std(ddof=0))
    assert_allclose(ART2AE().fit(IRIS).bounds_, expected)


@each_network
@pytest.mark.parametrize("far", [[9999], [-9999, 9999, 9999], [300, 1e5, 1e15, -1.7e308]])
def test_a_few_outliers_do_not_change_how_the_others_cluster(network, far):
    X = make_blobs(600, 5, centers=6, random_state=0)[0]
    model, alone = network().fit(np.vstack([X, np.outer(far, np.ones(5))])), network().fit(X)
    assert_allclose(model.bounds_, alone.bounds_)
    assert_array_equal(model.labels_[:600], alone.labels_)
    assert model.labels_[600:].min() == alone.n_clusters_


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits, load_breast_cancer])
def test_a_table_without_outliers_has_its_whole_range(load):
    X = load().data
    assert_array_equal(FuzzyART(0.0).fit(X).bounds_, [X.min(axis=0), X.max(axis=0)])


def test_rare_values_are_no_outliers_but_a_far_one_among_them_is():
    X = np.zeros((700_000, 3))
    X[::100_000] = np.transpose([[1] * 7, [0.01, 5, 10, 50, 20, 0, 0], [1, 2, 8, 1, 3, 9999, 2]])
    assert FuzzyART(0.0).fit(X).bounds_.tolist() == [[0, 0, 0], [1, 50, 8]]


@each_network
def test_a_row_matches_less_the_further_out_it_lies(network):
    model = network(0.5).fit([[0.0, 7], [1.0, 7]])
    far = [[2, 7], [5, 7], [1e6, 7], [1.7e308, -1.7e308]]
    assert (np.diff(model.score_samples(far)) < 0).all()
    assert model.predict(far[1:]).tolist() == [-1] * 3
    assert model.partial_fit(far[1:3]).n_clusters_ == model.labels_.max() + 1


@each_network
def test_a_stream_needs_bounds_or_a_first_fit(network):
    with pytest.raises(ValueError, match="needs bounds"):
        network().partial_fit(IRIS)
    model = network().fit(IRIS[:50])
    bounds = model.bounds_
    assert_array_equal(model.partial_fit(IRIS[50:]).bounds_, bounds)
    with pytest.raises(ValueError, match="bounds cannot change"):
        model.set_params(bounds=(0, 9)).partial_fit(IRIS)


@each_network
@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((1, 0), r"column 0 \('sepal length"),
        ((0, np.inf), "high less low"),
        (([0, 0], [1, 1]), "one for each column"),
        (5, "a pair"),
        ((IRIS.min()[::-1], IRIS.max()[::-1]), "same order"),
    ],
)
def test_bad_bounds_are_named(network, bounds, message):
    with pytest.raises(ValueError, match=message):
        clone(network(bounds=bounds)).fit(IRIS)


@each_network
@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (IRIS.assign(kind="setosa"), r"text 'setosa' at row 0, column 4 \('kind'\)"),
        (IRIS.assign(day=pd.Timestamp("2020-01-01")), r"time .* column 4 \('day'\)"),
        (
            IRIS.assign(age=[1] * 149 + [None]),
            r"missing value \(NaN\) at row 149, column 4 \('age'\)",
        ),
        (IRIS.assign(age=pd.array([True] * 149 + [pd.NA])), "missing value.*row 149"),
        (IRIS.assign(age=np.inf), "infinite value.*row 0"),
    ],
)
def test_a_cell_that_is_no_number_is_named(network, frame, message):
    with pytest.raises(ValueError, match=message):
        network().fit(frame)


@pytest.mark.parametrize(("network", "spread"), [(FuzzyART, "range"), (ART2AE, "deviations")])
@given(st.integers(1, 1500), samples.seeds, samples.threads)
def test_measured_bounds_equal_the_reference(network, spread, count, seed, threads):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((count, 4)) ** 3
    X[:, 1] *= rng.random(count) < 0.005
    X[:, 2], X[:, 3] = np.sort(X[:, 2]), X[:, 3] > 0
    bounds = network(0.0, n_threads=threads).fit(X).bounds_
    assert_array_equal(bounds, reference.measure_bounds(X.tolist(), spread))
