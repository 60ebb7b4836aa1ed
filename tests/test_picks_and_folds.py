from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import column_of, refusal, run, table_of, written
from resonart import pick, similar_pairs
from samples import noisy_bits, noisy_points
from scipy import sparse
from sklearn.preprocessing import normalize

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
NCI = Path(__file__).parents[1] / "examples" / "nci.smi"
BITS = noisy_bits(700, 64, 0.2, families=60, noise=0.2)
CASES = {
    "bits": (BITS[BITS.any(axis=1)], 0.6),
    "wide sets": (sparse.csr_array(np.pad(BITS[BITS.any(axis=1)], [(0, 0), (5000, 0)])), 0.6),
    "embeddings": (normalize(noisy_points(700, 140, families=60, noise=0.4)), 0.86),
    "table": (noisy_points(700, 4) * [1, 10, 100, 5], 0.95),
}


def contents(X):
    return sorted(map(tuple, X.toarray() if sparse.issparse(X) else X))


@pytest.mark.parametrize("n", [None, 9])
@pytest.mark.parametrize("name", CASES)
def test_picks_are_apart_cover_the_rest_and_ignore_the_order(name, n):
    X, at_least = CASES[name]
    X = X[np.arange(900) % X.shape[0]]
    picks, near = pick(X, at_least, n=n), similar_pairs(X, at_least=at_least)
    assert near[picks][:, picks].nnz == 0
    assert len(picks) == n if n else 20 < len(picks) < 650
    assert n or near[np.setdiff1d(np.arange(900), picks)][:, picks].sum(axis=1).all()
    shuffled = X[np.random.default_rng(0).permutation(900)]
    assert contents(shuffled[pick(shuffled, at_least, n=n)]) == contents(X[picks])


@pytest.mark.parametrize("name", ["bits", "wide sets", "embeddings"])
def test_nothing_that_a_library_covers_is_picked(name):
    X, at_least = CASES[name]
    is_new = similar_pairs(X[40:], X[:40], at_least).sum(axis=1) == 0
    expected = np.flatnonzero(is_new)[pick(X[40:][is_new], at_least)]
    assert 0 < len(expected) < is_new.sum() < len(is_new)
    assert pick(X[40:], at_least, avoid=X[:40]).tolist() == expected.tolist()


def test_a_count_takes_those_that_cover_most_also_from_a_sample(monkeypatch):
    chain = [{"a", "b"}, {"a", "b", "c"}, {"b", "c"}]
    rows = [{"x"}, *chain, {"y"}, {"y"}]
    assert pick(rows, 0.6, n=2).tolist() == [2, 4]
    assert pick(rows, 0.6, n=9).tolist() == [0, 2, 4]
    monkeypatch.setattr("resonart._picking.MOST_PAIRS", 200)
    picks = pick(X := CASES["bits"][0], 0.6, n=120)
    assert (len(picks), similar_pairs(X[picks], at_least=0.6).nnz) == (120, 0)


def test_the_command_names_what_covers_a_row_and_keeps_what_it_cannot_read():
    written("ours.smi", "c1ccccc1O phenol\n")
    written("a.csv", "id,smiles,cost\na,CCCCO,1\nb,OCCCC,2\nc,Oc1ccccc1,3\nd,C1C(,4\ne,CCN,5\n")
    given = "pick", "a.csv", "--max-similarity", 0.9, "--avoid", "ours.smi"
    assert table_of(run(*given)) == [
        ["id", "picked", "neighbour", "similarity"],
        ["a", "1", "", ""],
        ["b", "0", "a", "1"],
        ["c", "0", "phenol", "1"],
        ["d", "1", "", ""],
        ["e", "1", "", ""],
    ]
    result = run(*given, "--count", 5, "--keep-columns")
    assert (column_of(result, "picked"), column_of(result, "cost")) == ([*"10001"], [*"12345"])
    assert "No other row" in result.stderr
    assert pick(
        ["CC(C)CC(=O)O", "OC(=O)CC(C)C", "Oc1ccccc1"], 0.9, avoid=["c1ccccc1O"]
    ).tolist() == [0]
    assert pick([{"a"}, {"a"}], n=1, avoid=[{"a"}]).tolist() == []
    assert "max-similarity" in refusal("pick", "a.csv", "--max-similarity", 0).replace("_", "-")
    assert "would replace" in refusal(*given, "-o", "ours.smi")


def test_similar_keeps_the_columns_of_both_rows():
    written("a.csv", "id,smiles,cost\na,CCCCO,1.50\nb,OCCCC,2\nc,CCN,3\n")
    header, *rows = table_of(run("similar", "a.csv", "--keep-columns"))
    assert header == [
        *("id", "smiles", "cost", "neighbour", "similarity", "neighbour_smiles", "neighbour_cost")
    ]
    assert rows[1:] == [
        ["b", "OCCCC", "2", "a", "1", "CCCCO", "1.50"],
        ["c", "CCN", "3", *[""] * 4],
    ]


def test_folds_leak_nothing_and_share_a_rare_class():
    table = pd.read_csv(NCI, sep=r"\s+", names=["smiles", "id"], nrows=2500)
    table.assign(hit=(is_hit := table["smiles"].str.contains("Br"))).to_csv("a.csv", index=False)
    given = "split", "a.csv", "--stratify", "hit", "--max-similarity", 0.55
    run("similar", "a.csv", "--at-least", 0.55, "-o", "pairs.csv")
    parts = pd.Series(column_of(run(*given, "--folds", 5), "part"), table["id"]).astype(int)
    pairs = pd.read_csv("pairs.csv").dropna()
    assert parts[pairs["id"]].tolist() == parts[pairs["neighbour"]].tolist()
    assert np.abs(np.bincount(parts) - 500).max() <= 2
    assert np.ptp(np.bincount(parts, is_hit)) <= 1
    assert column_of(run(*given, "--folds", 5, "--seed", 1), "part") != list(map(str, parts))
    assert "cannot be used with" in refusal(*given, "--folds", 5, "--test", 0.1)
    assert "too few for 3 folds" in refusal(
        "split", written("b.smi", "CCO\nOCC\nN\n"), "--folds", 3
    )
