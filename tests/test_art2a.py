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
    dense,
)
from resonart import ART2, ART2A, reference
from samples import noisy_points
from scipy import sparse

X = noisy_points(200, 40)
containers = st.sampled_from(REAL_CONTAINERS + SPARSE_CONTAINERS)


@st.composite
def cases(draw):
    X = draw(samples.real_rows)
    return X, {
        "vigilance": draw(samples.vigilances),
        "learning_rate": draw(st.sampled_from([0.1, 0.0, 0.5, 1.0])),
        "noise_threshold": draw(st.sampled_from([0.0, 0.0, 0.4, 1.0])) / X.shape[1] ** 0.5,
        "max_clusters": draw(samples.cluster_limits),
    }


@given(cases(), samples.cuts, containers, samples.threads)
def test_a_pass_equals_the_reference(case, cuts, container, threads):
    X, parameters = case
    model = ART2A(**parameters, n_threads=threads)
    assert_pass_parity(model, reference.ART2A(**parameters), X, cuts, container)


@given(cases(), containers)
def test_fit_equals_the_reference(case, container):
    X, parameters = case
    assert_fit_parity(ART2A(**parameters), reference.ART2A(**parameters), X, container)


def test_several_blocks_of_lanes_equal_the_reference():
    X = noisy_points(400, 37, families=45, noise=0.4)
    assert_pass_parity(ART2A(0.7, n_threads=2), reference.ART2A(0.7), X, [3])


def spread_out(X):
    """Among a million columns, each in the same partial sum as before."""
    rows = sparse.csr_array(X)
    return sparse.csr_array((rows.data, rows.indices * 1601, rows.indptr), (len(X), 1_000_000))


@given(cases())
def test_the_inverted_index_equals_the_dense_screen(case):
    X, parameters = case
    X = np.pad(X, [(0, 0), (0, 1100 - X.shape[1])])
    parameters["noise_threshold"] = min(parameters["noise_threshold"], 0.03)
    from_dense, from_sparse = (ART2A(**parameters).fit(rows) for rows in (X, sparse.csr_array(X)))
    assert sparse.issparse(from_sparse.prototypes_)
    assert_array_equal(from_sparse.labels_, from_dense.labels_)
    assert_array_equal(dense(from_sparse.prototypes_), from_dense.prototypes_)
    assert_array_equal(from_sparse.score_samples(-X), from_dense.score_samples(-X))


def test_a_million_sparse_columns_stay_sparse():
    rows = noisy_points(600, 300, families=50, density=0.3)
    model = ART2A(0.3).fit(spread_out(rows))
    assert_array_equal(model.labels_, ART2A(0.3).fit(rows).labels_)
    assert model.prototypes_.nnz <= 300 * model.n_clusters_


@pytest.mark.parametrize("learning_rate", [1e-4, 0.1, 0.9])
def test_the_index_keeps_up_as_features_come_and_decay(learning_rate):
    rng = np.random.default_rng(0)
    rows = np.zeros((4000, 1100))
    rows[np.arange(4000), rng.integers(3, size=4000)] = 2
    for row, features in enumerate(rng.integers(3, 30, (4000, 4)) + np.arange(4000)[:, None] // 4):
        rows[row, features] = rng.normal(size=4)
    from_dense, from_sparse = (
        ART2A(0.6, learning_rate=learning_rate).partial_fit(given)
        for given in (rows, sparse.csr_array(rows))
    )
    assert_array_equal(from_sparse.labels_, from_dense.labels_)
    assert_array_equal(dense(from_sparse.prototypes_), from_dense.prototypes_)
    assert_array_equal(from_sparse.score_samples(rows), from_dense.score_samples(rows))


LONG_CASES = {
    "embeddings": (noisy_points(1500, 100, families=300, noise=0.6), 0.7),
    "narrow": (noisy_points(1500, 5, noise=1.0), 0.97),
    "crowded lists": (noisy_points(1200, 70, families=1, noise=0.035), 0.9986),
    "closer than bytes can tell": (noisy_points(700, 50, families=2, noise=1e-4), 1 - 8e-9),
    "one large component": (noisy_points(900, 64, noise=1.0) * np.geomspace(300, 1, 64), 0.97),
    "many ties": (np.sign(noisy_points(900, 36, noise=1.0)), 0.5),
    "too wide for all the levels": (np.abs(np.sign(noisy_points(24, 140_000, density=0.99))), 0.99),
}


@pytest.mark.parametrize(("X", "vigilance"), LONG_CASES.values(), ids=LONG_CASES)
def test_the_screen_loses_nothing(X, vigilance):
    assert_screen_loses_nothing(ART2A(vigilance), X)


def test_a_cosine_exactly_at_vigilance_resonates(simd):
    model = ART2A(0.6).fit([[1, 0]])
    assert model.predict([[3, 4]] * 20).tolist() == [0] * 20
    assert model.predict([[3, 4]] * 20, np.nextafter(0.6, 1)).tolist() == [-1] * 20


def test_a_tie_goes_to_the_older_cluster(simd):
    assert ART2A(0.5).fit([[0, 1], [1, 0]]).predict([[1, 1]] * 20).tolist() == [0] * 20


@pytest.mark.parametrize("model", [ART2A(1.0), ART2(1.0), ART2(1.0, learning_steps=3)])
def test_duplicates_share_a_cluster_at_vigilance_1(model):
    rows = np.random.default_rng(0).normal(size=(60, 384))
    model.fit(np.vstack([rows, rows]))
    assert model.labels_.tolist() == [*range(60)] * 2
    assert (model.score_samples(rows) == 1).all()


@pytest.mark.parametrize("scale", [1e-310, 1e-170, 1e170, 1e307])
def test_extreme_magnitudes_normalise(scale):
    model = ART2A().fit(X * scale)
    assert_array_equal(model.labels_, ART2A().fit(X).labels_)
    assert_allclose(model.prototypes_, ART2A().fit(X).prototypes_, atol=1e-9)
    assert_pass_parity(ART2A(), reference.ART2A(), X[:20] * scale)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.longdouble])
def test_other_float_types_are_read_exactly(dtype, simd):
    rows = (X * np.geomspace(1e-7, 1e4, 40)).astype(dtype)
    expected = ART2A().fit(rows.astype(np.float64)).prototypes_
    assert_array_equal(ART2A().fit(rows).prototypes_, expected)


@pytest.mark.parametrize("network", [ART2A, ART2])
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_named_and_leaves_the_model(network, dtype, value):
    frame = pd.DataFrame(X.astype(dtype)).add_prefix("d")
    model = network().fit(frame)
    before = model.prototypes_
    frame.iloc[150, 33] = value
    with pytest.raises(ValueError, match=r"row 150, column 33 \('d33'\)"):
        model.partial_fit(frame)
    assert_array_equal(model.prototypes_, before)


def test_a_noise_threshold_that_could_silence_every_row_is_refused():
    with pytest.raises(ValueError, match=r"at most 1 / sqrt\(40 features\)"):
        ART2A(noise_threshold=0.2).fit(X)
