"""The encoders take whatever Python holds, and are scikit-learn transformers."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import resonart
from pyarrow import parquet
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from resonart import ART1, ART2AE
from resonart._jobs.inputs import read
from resonart._jobs.options import Options
from resonart.encoders import MoleculeEncoder, TableEncoder, TextEncoder, TokenEncoder
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

TABLE = {"id": [1, 2, 3, 4], "price": [1.5, None, 9.5, 2.5], "kind": ["b", "a", "b", "a"]}
ROWS = [[1.5, 0, 1], [2.5, 1, 0], [9.5, 0, 1], [2.5, 1, 0]]
SMILES = ["CCCCCCO", "c1ccccc1C(=O)O", "CCCCCCCO", "Cc1ccccc1C(=O)O"]
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
MOLECULES = list(map(Chem.MolFromSmiles, SMILES))
TABLES = {
    "columns": lambda: TABLE,
    "pandas": lambda: pd.DataFrame(TABLE),
    "categorical": lambda: pd.DataFrame(TABLE).astype({"kind": "category", "price": "Float64"}),
    "polars": lambda: pl.DataFrame(TABLE),
    "lazy": lambda: pl.LazyFrame(TABLE),
    "arrow": lambda: pa.table(TABLE),
    "stream": lambda: pa.table(TABLE).to_reader(max_chunksize=1),
    "parts": lambda: [pd.DataFrame(TABLE)[:1], pa.table(TABLE)[1:]],
    "records": lambda: pa.table(TABLE).to_pylist(),
}


@pytest.mark.parametrize("form", TABLES)
def test_any_frame_gives_the_same_rows(form):
    encoder = TableEncoder()
    assert encoder.fit_transform(TABLES[form]()).toarray().tolist() == ROWS
    assert encoder.get_feature_names_out().tolist() == ["price", "kind=a", "kind=b"]


def test_one_dict_is_one_row_and_a_duration_is_seconds():
    assert TableEncoder().fit(TABLE).transform({"price": 2, "kind": "a"}).toarray().tolist() == [
        [2, 1, 0]
    ]
    waits = pd.DataFrame({"wait": pd.to_timedelta([1, None, 3], "min")})
    assert TableEncoder().fit_transform(waits).tolist() == [[60], [120], [180]]


def test_a_new_category_is_left_out_until_it_is_learned():
    encoder, later = TableEncoder().fit(TABLE), [{"kind": "c", "price": None}]
    assert encoder.transform(later).toarray().tolist() == [[2.5, 0, 0]]
    assert encoder.partial_fit(later).transform(later).toarray().tolist() == [[2.5, 0, 0, 1]]


@pytest.mark.parametrize("X", [SMILES, MOLECULES, pd.Series(SMILES), pd.DataFrame({"s": SMILES})])
def test_molecules_give_rdkits_fingerprints(X):
    expected = [MORGAN.GetFingerprintAsNumPy(molecule) for molecule in MOLECULES]
    assert np.array_equal(MoleculeEncoder().fit_transform(X).toarray(), expected)


@pytest.mark.parametrize(
    "method", ["Fingerprint", "CountFingerprint", "SparseFingerprint", "SparseCountFingerprint"]
)
def test_each_of_rdkits_vectors_is_clustered(method):
    vectors = list(map(getattr(MORGAN, f"Get{method}"), MOLECULES))
    model = resonart.cluster(vectors, n_clusters=2)
    assert model.labels_.tolist() == model.predict(vectors).tolist()
    assert model.labels_.tolist() in ([0, 1, 0, 1], [1, 0, 1, 0])


def test_tokens_come_as_sets_lists_or_counts():
    for X in ([{"egg", "ham"}, {"tea"}], [["ham", "egg"], ["tea"]]):
        assert TokenEncoder().fit_transform(X).toarray().tolist() == [[1, 1, 0], [0, 0, 1]]
    counts = [Counter(egg=2, ham=1), Counter(tea=3)]
    assert TokenEncoder().fit_transform(counts).toarray().tolist() == [[2, 1, 0], [0, 0, 3]]


def test_a_list_of_sentences_is_no_list_of_files():
    sentences = ["My parcel is late " * 30, "Where is my parcel?", "How do I reset my password?"]
    assert resonart.cluster(sentences, n_clusters=2).labels_.tolist() == [0, 0, 1]


def test_encoders_are_steps_of_a_pipeline():
    assert make_pipeline(MoleculeEncoder(), ART1(0.4)).fit_predict(SMILES).tolist() == [0, 1, 0, 1]
    pipeline = make_pipeline(TableEncoder(), ART2AE(0.99)).fit(pd.DataFrame(TABLE))
    assert pipeline.predict(pd.DataFrame(TABLE)[::-1]).tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    "encoder",
    [TableEncoder(scale="log"), MoleculeEncoder(radius=3), TextEncoder("text"), TokenEncoder()],
    ids=lambda encoder: type(encoder).__name__,
)
def test_an_unfitted_encoder_is_copied_and_refuses_to_transform(encoder):
    for copy in (clone(encoder), pickle.loads(pickle.dumps(encoder))):
        assert copy.get_params() == encoder.get_params()
        with pytest.raises(NotFittedError):
            copy.transform(SMILES)


@pytest.mark.parametrize("X", [pd.DataFrame(TABLE), SMILES, MOLECULES, TABLE, "a.csv"], ids=type)
def test_a_bare_network_says_what_takes_raw_input(X):
    with pytest.raises((ValueError, TypeError), match=r"resonart\.cluster"):
        ART2AE().fit(X)


@pytest.mark.parametrize("rows", [5, 70_000])
def test_a_column_of_vectors_reaches_the_core_as_the_float32_that_it_holds(rows, tmp_path):
    X = np.random.default_rng(0).random((rows, 64), np.float32)
    table = pa.table(
        {"embedding": pa.ListArray.from_arrays(np.arange(0, X.size + 1, 64), X.ravel())}
    )
    parquet.write_table(table, path := tmp_path / "a.parquet", row_group_size=rows // 3)
    data = read(path, Options())
    assert data.values.dtype == np.float32
    assert (data.values == X).all()
    assert np.shares_memory(data.values, data.frame.table["embedding"].chunk(0).values.to_numpy())
