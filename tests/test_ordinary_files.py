"""Ordinary files run with no options, values come back as typed, and advice works."""

import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import column_of, labels_of, refusal, run, written
from pyarrow import parquet
from rdkit import Chem
from resonart import load
from resonart.encoders import TableEncoder
from resonart.files import streams
from scipy.io import mmwrite
from scipy.sparse import coo_array

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
X = (np.random.default_rng(0).normal(size=(24, 40)) + 3 * np.eye(40)[np.arange(24) % 3]).round(2)
TABLE = pd.DataFrame(X[:, :3], columns=["a", "b", "c"])
WORDS = [",", '"', *(f"word{number}" for number in range(22))]
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, X, strict=True))


def features_of(*arguments):
    run("cluster", *arguments, "--network", "FuzzyART", "--vigilance", 1, "--save", "m.art")
    model = load("m.art")
    return model.boxes_[model.labels_, :, 0]


def write_fvecs(name):
    np.column_stack([np.full(24, 3, "<i4"), TABLE.to_numpy("<f4").view("<i4")]).tofile(name)


WRITERS = {
    "a.feather": TABLE.to_feather,
    "a.json": lambda name: TABLE.to_json(name, orient="records"),
    "indented.json": lambda name: TABLE.to_json(name, orient="records", indent=2),
    "commas.tsv": lambda name: TABLE.to_csv(name, index=False),
    "array.jsonl": lambda name: TABLE.to_json(name, orient="records", indent=2),
    "quoted.jsonl": lambda name: pd.DataFrame({"v": X[:, :3].astype(str).tolist()}).to_json(
        name, orient="records", lines=True
    ),
    "a.csv.zip": lambda name: TABLE.to_csv(name, index=False),
    "a.parquet.gzip": lambda name: TABLE.to_parquet(name, compression="gzip"),
    "a.fvecs": write_fvecs,
    "a.mtx": lambda name: mmwrite(name, coo_array(TABLE.to_numpy())),
    "dense.mtx": lambda name: mmwrite(name, TABLE.to_numpy()),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_form_gives_the_same_numbers(name):
    WRITERS[name](name)
    np.testing.assert_allclose(features_of(name), TABLE, atol=1e-6)


@pytest.mark.parametrize(("name", "top"), [("glove.txt", ""), ("words.vec", "24 40\n")])
def test_word_vectors(name, top):
    np.testing.assert_allclose(features_of(written(name, top + GLOVE)), X, atol=1e-6)
    assert column_of(run("cluster", name), "id") == WORDS


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [("a.mol2", b"@<TRIPOS>MOLECULE\n", "MOL2"), ("a.data", b"\x89HDF\r\n\x1a\n\0", "HDF5")],
)
def test_a_format_that_is_not_read_is_named(name, content, kind):
    Path(name).write_bytes(content)
    assert f"it is {kind}, which is not read" in refusal("cluster", name)


def test_a_partition_is_a_column_and_a_range_index_is_the_id():
    TABLE.assign(site=["north", "south"] * 12).to_parquet("parts", partition_cols=["site"])
    assert column_of(run("cluster", "parts", "--keep-columns"), "site")[11:13] == ["north", "south"]
    TABLE.set_axis(pd.RangeIndex(1, 25, name="id")).to_parquet("a.parquet")
    assert column_of(run("cluster", "a.parquet"), "id")[:2] == ["1", "2"]


@pytest.mark.parametrize(
    "ids", [[18 * 10**18 + 1, 18 * 10**18 + 2], ["2024-01-01", "2024-01-02T10:00:00+02:00"]]
)
def test_json_ids_come_back_as_typed(ids):
    rows = "".join(json.dumps({"id": one, "x": 1.5}) + "\n" for one in ids)
    assert column_of(run("cluster", written("a.jsonl", rows)), "id") == list(map(str, ids))


def test_kept_values_come_back_as_typed_in_every_output():
    codes = ["250.00", "2E3", "007"]
    pd.DataFrame({"code": codes, "x": [1.5, 2.5, 9.5]}).to_csv("a.csv", index=False)
    run("cluster", "a.csv", "--ignore", "code", "--keep-columns", "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["code"].to_pylist() == codes
    assert parquet.read_table("out.parquet")["x"].to_pylist() == [1.5, 2.5, 9.5]
    orders = [10**17 + 1, 10**17 + 2]
    pd.DataFrame({"order": orders, "x": [1.5, 2.5]}).to_parquet("a.parquet")
    run("cluster", "a.parquet", "--ignore", "order", "--keep-columns", "-o", "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["B"][1:]] == list(
        map(str, orders)
    )


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("ID#", [str(row * 3) for row in range(24)]),
        ("customerID", [f"{row * 371:04}-GJCBF" for row in range(24)]),
        ("visitor", [str(10**7 + row * 1_234_567 + 1) for row in range(24)]),
        ("n", [str(row + 1) for row in range(24)]),
    ],
)
def test_an_id_is_no_feature(name, ids):
    TABLE.assign(**{name: ids}, nothing=None).to_csv("a.csv", index=False)
    assert features_of("a.csv").tolist() == TABLE.to_numpy().tolist()
    assert column_of(run("cluster", "a.csv"), "id") == ids


def test_a_catalogue_number_is_a_molecules_id_and_a_long_cell_hides_no_separator():
    synonyms = ["; ".join(f"name {number}" for number in range(9000)), "a; b"]
    columns = {"Molecule ChEMBL ID": ["CHEMBL1", "CHEMBL2"], "Synonyms": synonyms}
    pd.DataFrame(columns | {"Smiles": ["CCO", "c1ccccc1"]}).to_csv("a.csv", index=False)
    assert column_of(run("cluster", "a.csv"), "id") == ["CHEMBL1", "CHEMBL2"]


def test_a_text_alone_or_beside_an_id_is_sentences():
    texts = ["My parcel is late;\nhelp, please", "Where is my parcel?", "I forgot my password"]
    pd.DataFrame({"id": list("abc"), "body": texts}).to_csv("a.tsv", sep="\t", index=False)
    pd.DataFrame({"body": texts}).to_csv("b.csv", index=False)
    for name in ("a.tsv", "b.csv"):
        assert labels_of(run("cluster", name, "--clusters", 2)) == [0, 0, 1]


def test_a_stored_embedding_is_the_features_and_the_text_names_the_topics():
    texts = [f"a note {row} on {('bats', 'owls', 'eels')[row % 3]} in winter" for row in range(24)]
    vectors = X + 30 * np.eye(40)[np.arange(24) % 3]
    table = pd.DataFrame({"text": texts, "stars": np.arange(24) % 5, "v": vectors.tolist()})
    table.to_parquet("a.parquet")
    table.to_csv("a.csv", index=False)
    for name in ("a.parquet", "a.csv"):
        result = run("cluster", name, "--keep-columns", "--clusters", 3)
        assert "24 rows of 40 features" in result.stderr
        assert "owls" in column_of(result, "topic")[1]


def test_a_missing_embedding_gets_no_cluster():
    np.save("a.npy", np.where(np.arange(24)[:, None] == 4, np.nan, X))
    parquet.write_table(pa.table({"v": [*X[:4], None, *X[5:]]}), "a.parquet")
    for name in ("a.npy", "a.parquet"):
        result = run("cluster", name)
        assert np.flatnonzero(np.array(labels_of(result)) < 0).tolist() == [4]
        assert result.stderr.count("missing") == 1


def test_bits_as_text_and_as_signed_bytes():
    bits = (X > 0).astype(np.uint8)
    written("a.csv", "name,fp\n" + "".join(f"m,{''.join(map(str, row))}\n" for row in bits))
    assert features_of("a.csv", "--ignore", "name").tolist() == bits.tolist()
    np.save("a.npy", (np.packbits(bits, axis=1).astype(int) - 128).astype(np.int8))
    assert features_of("a.npy", "--packed", "big").tolist() == bits.tolist()


def test_dates_and_decimal_commas_with_one_reading():
    rows = "day;time;co\n1/3/70;06.00.00;2,7\n2/13/70;18.00.00;11\n"
    days, times, amounts = TableEncoder().fit_transform(Path(written("a.csv", rows))).T
    assert (days.tolist(), np.ptp(times), amounts.tolist()) == ([2, 43], 0.5, [2.7, 11])
    short = written("b.csv", "day,x\n14/03/2024,1\n15/03/24,2\n16/03/2024,4\n")
    assert "line 3: column 'day'" in refusal("cluster", short, "--date-format", "%d/%m/%Y")


def test_measures_are_not_taken_for_codes_nor_codes_for_measures():
    rows = np.arange(24)
    columns = {"year": 2000 + rows, "position_long": 1_992_059_008 + 137 * rows}
    columns |= {"bought": 19700101 + rows, "hour": [f"{row + 1:02}:00" for row in rows]}
    columns |= {"ill": [True, None, None] * 8, "subject": rows // 4, "area_code": ["2A", 1] * 12}
    pd.DataFrame(columns).to_csv("a.csv", index=False)
    found = (encoder := TableEncoder()).fit_transform(Path("a.csv")).toarray()
    assert encoder.left_out_ == {"subject": "code"}
    assert found[1, [0, 1, 2, 4]].tolist() == [2001, 1_992_059_145, 1, 0]
    assert found[-1, 3] - found[11, 3] == 0.5


def test_a_json_array_on_one_long_line(monkeypatch):
    monkeypatch.setattr(streams, "MOST_LINE_CHARACTERS", 100)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 50)
    TABLE.to_json("a.json", orient="records")
    assert features_of("a.json").tolist() == TABLE.to_numpy().tolist()


def test_the_advice_on_columns_that_are_left_out_works():
    notes = [f"the parcel {row} was late" for row in range(24)]
    TABLE.assign(note=notes, zip=np.arange(24) % 5).to_csv("a.csv", index=False)
    said = run("cluster", "a.csv").stderr
    assert re.search("'note'.* --text.*\n.*'zip'.* --columns", said)
    assert "384 features" in run("cluster", "a.csv", "--text", "note").stderr
    assert "2 features" in run("cluster", "a.csv", "--columns", "a,zip").stderr


def test_an_sdf_gives_what_rdkits_supplier_gives():
    pyrrole = Chem.MolFromSmiles("c1cc[nH]c1")
    aromatic = Chem.MolToMolBlock(Chem.AddHs(pyrrole), kekulize=False)
    nameless, fields = "> <>\n2\n\n", "> <act>\n7\n\n$$$$\n"
    written("a.sdf", aromatic + fields + Chem.MolToMolBlock(pyrrole) + nameless + fields)
    result = run("cluster", "a.sdf", "--keep-columns")
    assert column_of(result, "smiles") == list(map(Chem.MolToSmiles, Chem.SDMolSupplier("a.sdf")))
    assert column_of(result, "act") == ["7", "7"]


def test_a_workbook_with_notes_and_a_far_format_or_with_no_values():
    with pd.ExcelWriter("a.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"column": ["a"], "means": ["b"]}).to_excel(writer, sheet_name="notes")
        TABLE.to_excel(writer, sheet_name="data", index=False)
        writer.sheets["data"].cell(1_000_000, 200).font = openpyxl.styles.Font(bold=True)
    assert features_of("a.xlsx").tolist() == TABLE.to_numpy().tolist()
    TABLE.assign(d=["=A2", *range(23)]).to_excel(buffer := io.BytesIO(), engine="openpyxl")
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile("b.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert "never been calculated" in refusal("cluster", "b.xlsx")


NUMBERS = "".join(f"{row}.5,{row * 7 % 11}\n" for row in range(12))
STOPS = {
    "order of a date": "day,x\n01/02/2024,1\n03/04/2024,5\n",
    "comma": 'price,x\n"1,250",1\n"2,500",5\n',
    "header": "0,1,2\n5,1,2\n7,3,1\n",
    "text among numbers": f"x,y\n{NUMBERS}oops,3\n",
    "bad date": "day,x\n2024-01-02,1\n2024-13-01,5\n2024-01-05,3\n",
    "encoding": "größe,x\n1.5,2\n2.5,1\n".encode("cp1252"),
    "quotes": 'id,x\n"a,1.5\nb,2.5\n',
    "two texts": "q,a\nWhere is my parcel,It is on time\nHow do I pay you,By card or in cash\n",
    "two vectors": 'u,v\n"[1,2,3,4]","[4,3,2,1]"\n"[1,2,3,9]","[9,3,2,1]"\n',
    "two structures": "a,b\nCC(=O)Oc1ccccc1,CCC(=O)NCC\nCc1ccccc1O,CCN(C)CC\n",
}


@pytest.mark.parametrize("cause", STOPS)
def test_each_piece_of_advice_works(cause):
    content = STOPS[cause]
    Path("a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    advice = re.findall(r"--no-quotes|--[a-z-]+ [^\s,]+", refusal("cluster", "a.csv"))
    assert advice
    for flags in advice:
        assert len(labels_of(run("cluster", "a.csv", *shlex.split(flags)))) >= 2


def test_every_column_in_doubt_is_named_at_once():
    rows = 'day,price\n01/02/2024,"1,250"\n03/04/2024,"2,500"\n'
    said = refusal("cluster", written("a.csv", rows))
    assert re.search("'day' .* --date-format .* 'price' .* --decimal", said)
