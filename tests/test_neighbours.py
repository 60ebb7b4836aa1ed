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
from resonart import _neighbours as neighbours
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize, scale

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
    for form in (
        np.asarray,
        np.uint8,
        np.float32,
        wide,
        lambda bits: PackedBits.pack(bits, bitorder="big"),
    ):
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
    with pytest.raises(ValueError, match="only 0 and 1"):
        similar_pairs(BITS * 0.5, BITS)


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


def kinds_of_rows():
    rng = np.random.default_rng(0)
    levels = np.repeat([1, 2, 4], 20)[:, None] * rng.normal(10, 1, (60, 150))
    counts = rng.poisson(3, (60, 200)) * (rng.random((60, 200)) < 0.1)
    return {
        "bits": (BITS[:60] * 1, "Tanimoto"),
        "embeddings": (rng.normal(size=(60, 64)), "cosine"),
        "unit rows": (normalize(rng.random((60, 5))), "cosine"),
        "counts of words": (counts, "cosine"),
        "a narrow table": (rng.normal(size=(60, 5)), "distance"),
        "levels of use": (levels, "distance"),
        "standardised levels": (scale(levels), "distance"),
        "an amount beside categories": (np.column_stack([levels[:, 0], counts > 0]), "distance"),
    }


@pytest.mark.parametrize("kind", kinds_of_rows())
def test_the_same_rows_get_the_same_similarity_wherever_they_are(kind):
    X, measure = kinds_of_rows()[kind]
    expected = similar_pairs(X, k=2)
    frame = pd.DataFrame(X).add_prefix("x")
    for other in (frame, X.tolist(), sparse.csr_array(X)):
        assert_allclose(similar_pairs(other, k=2).toarray(), expected.toarray())
    np.save("a.npy", X)
    frame.to_csv("a.csv", index=False)
    pd.DataFrame({"v": list(X)}).to_parquet("a.parquet")
    for name in ("a.npy", "a.csv", "a.parquet"):
        result = run("similar", name, "--top", 2)
        assert measure in result.stderr
        found = [float(value) for value in column_of(result, "similarity") if value]
        assert_allclose(sorted(found), sorted(expected.data))


def test_copies_of_a_row_do_not_all_meet(monkeypatch):
    X, sizes = np.tile(np.eye(3, dtype=bool), (2000, 1)), []
    query = neighbours.Library._query  # noqa: SLF001
    monkeypatch.setattr(
        neighbours.Library,
        "_query",
        lambda self, *given: sizes.append(self.network.core.size()) or query(self, *given),
    )
    assert_array_equal(linked_groups(X), np.arange(6000) % 3)
    assert similar_pairs(X, k=2)[[0, 3, 5997]].indices.tolist() == [3, 6, 0, 6, 0, 3]
    assert set(sizes) == {3, 9}


def test_a_rows_similarity_does_not_depend_on_the_other_queries():
    ours = written("a.csv", "x,c\n" + "".join(f"{at}.5,{'ab'[at % 2]}\n" for at in range(9)))
    alone, among = (
        table_of(run("similar", written("b.csv", f"x,c\n0.7,a\n{more}"), "--to", ours, "--top", 1))
        for more in ("", "1,new\n2,newer\n")
    )
    assert alone[1] == among[1]


def test_a_label_is_no_feature_of_a_split_and_both_parts_get_its_mix():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.tile(rng.normal(size=(200, 4)), (2, 1)), columns=list("abcd"))
    table.assign(label=(label := rng.random(400) < 0.2)).to_csv("a.csv", index=False)
    is_test = np.array(column_of(run("split", "a.csv", "--stratify", "label"), "part")) == "test"
    assert_array_equal(is_test[:200], is_test[200:])
    assert abs(label[is_test].sum() - 0.2 * label.sum()) <= 1
    assert abs(is_test.sum() - 80) <= 2
