"""Files of different forms are read together, or one after the other by a saved model."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from commands import column_of, labels_of, run, written
from rdkit import Chem
from resonart import load

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
MOLECULES = {
    "a.smi": "CCCCO a\n",
    "b.smi": "smiles name\nCCCCO b\n",
    "c.csv": "id,SMILES,x\nc,CCCCO,1\n",
    "d.sdf": "d" + Chem.MolToMolBlock(Chem.MolFromSmiles("CCCCO")) + "$$$$\n",
}


@pytest.mark.parametrize("names", list(itertools.permutations(MOLECULES, 2)), ids=" ".join)
def test_molecules_in_any_two_forms(names):
    result = run("cluster", *(written(name, MOLECULES[name]) for name in names))
    assert (column_of(result, "id"), labels_of(result)) == ([name[0] for name in names], [0, 0])


@pytest.mark.parametrize(
    ("first", "second", "ids"),
    [
        ("user_id,x\n7,1.5\n8,2.5\n", "user_id,x\n7,3.5\n", ["7", "8", "7"]),
        ("id,x\na,1.5\nb,2.5\n", "x\n3.5\n", ["a", "b", "2"]),
        ("id,x\na,1.5\nb,2.5\n", "CID,x\n9,3.5\n", ["a", "b", "9"]),
        ("x\n1.5\n2.5\n", ",x\n9,3.5\n", ["0", "1", "9"]),
    ],
)
def test_each_files_rows_keep_their_ids(first, second, ids):
    assert column_of(run("cluster", written("a.csv", first), written("b.csv", second)), "id") == ids


def test_a_model_of_sets_reads_lines_of_items():
    sets = written(
        "a.jsonl", "".join(json.dumps({"of": s}) + "\n" for s in (["egg", "ham"], ["tea"]))
    )
    run("cluster", sets, "--save", "m.art")
    assert labels_of(run("predict", "m.art", written("b.txt", "ham,egg\ntea\n"))) == [0, 1]


def test_an_array_and_a_column_of_vectors_stand_for_each_other():
    X = np.repeat(np.eye(2) + 0.5, 3, axis=0)
    np.save("a.npy", X)
    pd.DataFrame({"v": list(X)}).to_parquet("a.parquet")
    for first, later in itertools.permutations(["a.npy", "a.parquet"]):
        labels = labels_of(run("cluster", first, "--save", "m.art"))
        assert labels_of(run("predict", "m.art", later)) == labels
    np.save("b.npy", [X[0], [np.nan, 1]])
    assert labels_of(run("predict", "m.art", "b.npy")) == [labels[0], -1]
    assert load("m.art").predict(np.load("b.npy")).tolist() == [labels[0], -1]
