import numpy as np
import pandas as pd
import pytest
import samples
from commands import column_of, refusal, run, table_of, written
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import each_configuration
from resonart import PackedBits, linked_groups, similar_pairs
from resonart._meta import neighbours
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
BITS = samples.noisy_bits(900, 100, families=200, noise=0.3).astype(bool)


def tanimoto(X, Y):
    shared = X.astype(float) @ Y.T
    return shared / np.maximum(np.add.outer(X.sum(axis=1), Y.sum(axis=1)) - shared, 1)


def brute_force(similarities, at_least, k, is_self):
    kept = np.where(similarities >= at_least, similarities, 0)
    if is_self:
        np.fill_diagonal(kept, 0)
    np.put_along_axis(kept, np.argsort(-kept, kind="stable")[:, k or kept.shape[1] :], 0, axis=1)
    return kept


def wide(X):
    return sparse.csr_array(np.pad(X, [(0, 0), (0, 5000)]))


@given(samples.binary_rows, samples.vigilances, st.none() | st.integers(1, 5), st.booleans())
def test_pairs_of_bits_are_brute_forces(X, at_least, k, is_self):
    X, Y = (X > 0, X > 0) if is_self else (X[::2] > 0, X[::-1] > 0)
    expected = brute_force(tanimoto(X, Y), at_least, k, is_self)
    for form in (np.asarray, wide, lambda bits: PackedBits.pack(bits, bitorder="big")):
        found = similar_pairs(form(X), None if is_self else form(Y), at_least, k)
        assert_array_equal(found.toarray(), expected)


@pytest.mark.parametrize("k", [None, 3])
def test_pairs_and_groups_across_blocks(k, monkeypatch):
    monkeypatch.setattr(neighbours, "PAIRS_IN_A_BLOCK", 300)
    points = np.random.default_rng(0).normal(size=(700, 5)) @ samples.noisy_points(5, 40, 5)
    for _ in each_configuration():
        for X, truth, least in [
            (BITS, tanimoto(BITS, BITS), 0.5),
            (points, cosine_similarity(points), 0.99),
        ]:
            expected = brute_force(truth, least, k, True)
            assert_allclose(similar_pairs(X, at_least=least, k=k).toarray(), expected)
            groups, has_pattern = linked_groups(X, least), X.any(axis=1)
            linked = connected_components(truth >= least)[1]
            assert adjusted_rand_score(groups[has_pattern], linked[has_pattern]) == 1
            assert_array_equal(groups < 0, ~has_pattern)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_PAIRS", 5000)
    np.save("a.npy", BITS)
    assert "--top" in refusal("similar", "a.npy", "--at-least", 0.1)
    assert len(table_of(run("similar", "a.npy", "--top", 1))) == 1 + len(BITS)
    with pytest.raises(ValueError, match="both be bits"):
        similar_pairs(BITS, BITS * 1.0)


def test_similar_names_neighbours_and_rows_without_one():
    ours = written("a.txt", "egg ham\ntea\negg ham jam\n")
    theirs = written("b.txt", "rum\nham egg jam gin\n")
    result = run("similar", theirs, "--to", ours, "--at-least", 0.5, "--format", "items")
    assert table_of(result)[1:] == [["0", "", ""], ["1", "2", "0.75"], ["1", "0", "0.5"]]
    table = written("c.csv", "id,x,y\na,1,1000\nb,2,2000\nc,1,1000\nd,9,500\n")
    assert column_of(run("similar", table), "neighbour") == ["c", "", "a", ""]


def test_a_split_does_not_leak_and_names_a_giant_group():
    np.save("a.npy", BITS)
    run("split", "a.npy", "--test", 0.3, "--max-similarity", 0.5, "-o", "parts.csv")
    is_test = (pd.read_csv("parts.csv")["part"] == "test").to_numpy()
    assert is_test.sum() == 270
    assert tanimoto(BITS[is_test], BITS[~is_test]).max() < 0.5
    assert "one group holds 9" in run("split", "a.npy", "--max-similarity", 0.1).stderr
