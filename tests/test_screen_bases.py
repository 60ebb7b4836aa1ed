"""A screen may move its origin and turn its axes. No label may notice."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from parity import each_instruction_set
from resonart import ART2A, ART2AE, _core
from scipy import sparse
from sklearn.preprocessing import normalize


def embeddings(count, rank, shift=0.0, seed=0):
    """Pairs of near copies, at cosines on both sides of 0.9, that mostly vary along a few axes."""
    rng = np.random.default_rng(seed)
    X = normalize(rng.normal(size=(count // 2, rank)) @ rng.normal(size=(rank, 200)))
    X = normalize(np.repeat(X, 2, axis=0) + rng.normal(size=(count, 200)) * 0.023)
    return rng.permutation(X + shift / np.sqrt(200))


@pytest.fixture
def projecting_early():
    _core.tune(fewest_to_project=400)
    yield
    _core.tune()


@pytest.mark.parametrize(("shift", "vigilance"), [(0, 0.9), (10, 0.999)])
def test_cosines_are_those_of_the_sparse_index(projecting_early, shift, vigilance):
    # The later rows vary along other axes than those that the screen chose.
    X = np.vstack([embeddings(1400, 40, shift), embeddings(500, 30, shift, seed=1)])
    listed = sparse.csr_array(np.pad(X, [(0, 0), (0, 1000)]))
    expected = ART2A(vigilance).partial_fit(listed)
    assert 1000 < expected.n_clusters_ < 1700
    predicted, nearest = expected.predict(listed[::4]), expected.nearest(listed[::9], 3)
    for _ in each_instruction_set():
        model = ART2A(vigilance).partial_fit(X)
        assert_array_equal(model.labels_, expected.labels_)
        assert_array_equal(model.predict(X[::4]), predicted)
        assert_array_equal(model.nearest(X[::9], 3), nearest)


def test_a_table_far_from_its_bounds_clusters_as_one_within_them():
    X = np.round(embeddings(1000, 40) * 1024) / 1024
    near, far = (
        ART2AE(0.968, bounds=(0, 1), learning_rate=0).partial_fit(X + at) for at in (0, 64)
    )
    assert 500 < near.n_clusters_ < 950
    assert_array_equal(far.labels_, near.labels_)
