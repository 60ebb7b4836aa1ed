"""Gaps, dates, indexes, lists and workbooks."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from commands import column_of, labels_of, refusal, run, table_of, written
from numpy.testing import assert_allclose
from pyarrow import parquet
from resonart import load
from resonart.files import streams

pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def features(*arguments):
    """The rows as the model got them: at vigilance 1, each distinct one is a box."""
    run("cluster", *arguments, "--network", "FuzzyART", "--vigilance", 1, "--save", "m.art")
    model = load("m.art")
    return model.boxes_[model.labels_, :, 0]


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", " null ", "?"])
def test_a_missing_number_is_the_median_and_the_model_remembers_it(gap):
    table = written("a.csv", f"a,b\n1,5\n{gap},6\n2,7\n10,9\n")
    assert features(table)[:, 0].tolist() == [1, 2, 2, 10]
    later = run("predict", "m.art", written("b.csv", f"b,a\n7,{gap}\n{gap},1\n"))
    assert labels_of(later) == [2, -1]
    assert "missing in 'b': 1, filled with the median, 6.5" in later.stderr
    assert "line 3: column 'a' has a missing" in refusal("cluster", table, "--missing", "refuse")


def test_gaps_among_categories_and_in_arrays():
    table = written("a.csv", "size,kind\n0,x\n,y\n4,\n8,x\n")
    assert features(table, "--one-hot").tolist() == [
        [0, 0, 1, 0],
        [4, 0, 0, 1],
        [4, 1, 0, 0],
        [8, 0, 1, 0],
    ]
    np.save("a.npy", [[1.0], [np.nan], [5]])
    assert features("a.npy").tolist() == [[1], [3], [5]]
    assert np.isnan(np.load("a.npy")[1])


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("1970-01-03", "1970-02-13", []),
        ("1970-01-03T01:00:00+01:00", "1970-02-13T00:00:00Z", []),
        ("3/1/1970", "13/2/1970", []),
        ("01/03/1970 00:00", "02/13/1970 00:00", []),
        ("03.01.1970", "13.02.1970", []),
        ("3 Jan 1970", "13 Feb 1970", []),
        ("03/01/70", "13/02/70", ["--date-format", "%d/%m/%y"]),
    ],
)
def test_dates_are_days(first, second, options):
    table = written("a.csv", f"day,x\n{first},1\n{second},2\n,5\n")
    assert features(table, *options)[:, 0].tolist() == [2, 43, 22.5]
    pd.DataFrame({"day": pd.to_datetime(["1970-02-13"]), "x": 2}).to_parquet("b.parquet")
    assert labels_of(run("predict", "m.art", "b.parquet")) == [1]


def test_a_date_that_is_unclear_or_wrong_is_named():
    assert "--date-format %d/%m/%Y or" in refusal(
        "cluster", written("a.csv", "day,x\n01/02/2024,1\n03/04/2024,5\n")
    )
    impossible = written("a.csv", "day,x\n13/01/2024,1\n31/02/2024,5\n")
    assert "'31/02/2024'" in refusal("cluster", impossible, "--date-format", "%d/%m/%Y")
    wrong = written("a.csv", "day,x\n2024-01-02,1\n,4\n2024-13-01,5\n2024-01-05,3\n")
    assert "line 4: column 'day' has '2024-13-01'" in refusal("cluster", wrong)


def test_scales_are_suggested_applied_and_undone_in_rules():
    money = np.random.default_rng(0).lognormal(3, 2, 201).round(2)
    pd.DataFrame({"money": money, "rich": money > 20}).to_csv("a.csv", index=False)
    assert "long tails in 'money'" in run("cluster", "a.csv").stderr
    assert_allclose(features("a.csv", "--scale", "log")[:, 0], np.log1p(money))
    assert labels_of(run("predict", "m.art", "a.csv")) == load("m.art").labels_.tolist()
    ranks = pd.Series(money).rank(pct=True)
    assert_allclose(features("a.csv", "--scale", "quantile")[:, 0], ranks, atol=0.02)
    rules = run("train", "a.csv", "--target", "rich", "--scale", "log", "--vigilance", 0)
    assert f"<= money <= {money[money <= 20].max()}" in rules.stdout


def test_an_index_is_never_a_feature():
    frame = pd.DataFrame({"x": [1.5, 2.5, 9.5], "y": [3.0, 1, 2]}, index=[7, 7, 0])
    frame.to_parquet("a.parquet")
    frame.rename_axis("key").to_parquet("b.parquet")
    frame.reset_index(names="Unnamed: 0").to_csv("c.csv")
    written("d.txt", '"x" "y"\n"a" 1.5 3\n"b" 2.5 1\n"c" 9.5 2\n')
    for name in ("a.parquet", "b.parquet", "c.csv", "d.txt"):
        assert features(name).tolist() == frame.to_numpy().tolist()


def test_skipped_rows_are_named():
    said = run("cluster", written("a.csv", "a,b\n1,2\n,\n9,8\n , \n3,1\n")).stderr
    assert "empty rows, skipped: 2 (line 3, line 5)" in said


def test_quoted_cells_may_span_lines_and_batches(monkeypatch):
    ids = [f'row {n}, "x"\nsecond line' for n in range(300)]
    pd.DataFrame({"id": ids, "x": np.arange(300) % 7, "y": 0.5}).to_csv("a.csv", index=False)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 100)
    assert column_of(run("cluster", "a.csv"), "id") == ids
    stray = written("a.tsv", 'id\tx\n"a\t1.5\nb\t2.5\n5"\t9.5\nd\t4.5\n')
    assert "line 2: a quoted cell takes in lines" in refusal("cluster", stray)
    assert column_of(run("cluster", stray, "--no-quotes"), "id") == ['"a', "b", '5"', "d"]


@pytest.mark.parametrize("ids", [["Hello, it is lost.\nHelp", "b"], ["1,000\nmore", "b,c"]])
def test_a_cell_of_two_lines_with_a_comma_in_the_first_is_no_pair_of_rows(ids):
    pd.DataFrame({"id": [*ids, "d"], "x": [1.5, 9.5, 2.5]}).to_csv("a.csv", index=False)
    assert column_of(run("cluster", "a.csv"), "id") == [*ids, "d"]


@pytest.mark.parametrize("empty", ["", "\t", "\t\t\t\t", '""'])
def test_an_empty_row_does_not_hide_stray_marks(empty):
    stray = written("a.tsv", f'id\tx\n"a\t1.5\n5"\t9.5\n{empty}\nd\t4.5\ne\t1\n')
    assert "a quoted cell takes in lines" in refusal("cluster", stray)


def test_a_table_of_text_keeps_its_first_row():
    table = written("a.csv", "CCO,ethanol\nCCN,amine\nCCC,propane\n")
    assert len(labels_of(run("cluster", table, "--smiles", 1, "--id", 2))) == 3
    assert "hold names" in refusal("cluster", table, "--one-hot")
    names = written("b.csv", "name,kind\n" + "".join(f"n{n}x,k{n % 2}\n" for n in range(199)))
    assert labels_of(run("cluster", names, "--one-hot"))[:3] == [0, 1, 0]
    assert "holds names" in refusal("cluster", names, "--columns", "name,kind")


def test_labels_are_what_they_mean():
    run("train", written("a.svm", "+1 1:1\n-1 2:1\n"), "--target", "y", "--save", "m.art")
    assert "100.0%" in run("predict", "m.art", written("b.svm", "1.0 1:1\n-1 2:1\n")).stderr
    unlabelled = written("c.svm", "1 1:1\n 1:1 2:1\n")
    assert "an empty target: 1 row" in run("train", unlabelled, "--target", "y").stderr
    pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "#N/A"]}).to_excel("a.xlsx", engine="openpyxl")
    assert "row 3: column 'y' has no label" in refusal("train", "a.xlsx", "--target", "y")


def test_workbooks():
    frame = pd.DataFrame({"id": [7, 8], "day": pd.to_datetime(["1970-01-03", "1970-01-09"])})
    for name in ("a.xlsx", "a.ods"):
        frame.to_excel(name, index=False, startrow=3, startcol=2)
        assert features(name).tolist() == [[2], [8]]
        assert column_of(run("cluster", name), "id") == ["7", "8"]
    for engine in ("xlsxwriter", "openpyxl"):
        frame.assign(twice=["=A2*2", "=A3*2"]).to_excel("b.xlsx", index=False, engine=engine)
        assert "never been calculated" in refusal("cluster", "b.xlsx")


def test_columns_of_lists():
    def said(*options, **columns):
        parquet.write_table(pa.table(columns), "a.parquet")
        return run("cluster", "a.parquet", *options)

    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.eye(3) / 2)
    times = pa.array([[0]] * 3, pa.list_(pa.timestamp("s", "UTC")))
    assert "over ART2A " in said(v=tensors, seen=times).stderr
    packed = pa.array([[255, 0], [1, 0]], pa.list_(pa.uint8()))
    assert "2 rows of 16 features" in said("--packed", "little", v=packed).stderr
    baskets = said(id=[b"A1", b"B2", b"C3"], items=[["egg", "ham"], ["tea"], ["ham", "egg"]])
    assert table_of(baskets)[1:] == [["A1", "0", "1"], ["B2", "1", "1"], ["C3", "0", "1"]]


def test_parts_and_json_lines_are_one_table():
    Path("parts").mkdir()
    for part in range(12):
        pd.DataFrame({"x": [part + 0.5]}).to_parquet(f"parts/part.{part}.parquet")
    written("parts/_SUCCESS", "")
    assert features("parts").ravel().tolist() == [part + 0.5 for part in range(12)]
    lines = written("a.jsonl", '{"x": 1}\n\n{"y": 4, "x": 2.5}\n{"y": 6, "x": null}\n')
    assert features(lines).tolist() == [[1, 5], [2.5, 4], [1.75, 6]]
    assert "line 2: " in refusal("cluster", written("b.jsonl", '{"x": 1}\n{"x": "a"}\n'))


def test_files_whose_columns_differ_are_refused_in_either_order():
    narrow, broad = written("a.csv", "x\n1.5\n"), written("b.csv", "y,x\n2.5,3.5\n")
    assert "a.csv: it has no column 'y'" in refusal("cluster", narrow, broad)
    assert "a.csv: it has no column 'y'" in refusal("cluster", broad, narrow)
    assert features(broad, narrow, "--columns", "x").tolist() == [[3.5], [1.5]]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.smi", "CCO a\n", ["--columns", "2"]),
        ("a.smi", "CCO a\n", ["--scale", "log"]),
        ("a.smi", "CCO a\n", ["--fingerprint", "maccs", "--radius", 1]),
        ("a.csv", "smiles,x\nCCO,1\n", ["--smiles", "smiles", "--columns", "x"]),
        ("a.csv", "smiles,x\nCCO,1\n", ["--one-hot"]),
        ("a.csv", "x\n1.5\n", ["--radius", 1]),
        ("a.csv", "x\n1.5\n", ["--sheet", "one"]),
        ("a.csv", "x\n1.5\n", ["--packed", "big"]),
        ("a.fps", "0f\ta\n", ["--separator", ";"]),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(name, content, options):
    flag = [word for word in options if str(word).startswith("--")][-1]
    assert f"{flag} does not apply" in refusal("cluster", written(name, content), *options)


@pytest.mark.parametrize(
    ("name", "content", "items"),
    [
        ("a.csv", "sep=;\nmilk, whole;tea\njam\n", ["milk, whole", "tea", "jam"]),
        ("a.csv", "tea\ngreen beans\n", ["tea", "green beans"]),
        ("a.txt", "a; b c\n", ["a;", "b", "c"]),
        ("a.txt", "a b\n" * 9 + "a; c\n", ["a", "b", "a;", "c"]),
    ],
)
def test_a_separator_of_items(name, content, items):
    run("cluster", written(name, content), "--format", "items", "--flat", "--save", "m.art")
    assert load("m.art").encoder_.tokens_ == sorted(items)


def test_what_looks_like_a_formula_at_full_width_is_escaped():
    ids = ["\uff1d1", "\uff0b1", "\uff0d1", "\uff20a", "-1e-5"]
    pd.DataFrame({"id": ids, "x": 1.5}).to_csv("a.csv", index=False)
    result = pd.read_csv(io.StringIO(run("cluster", "a.csv").stdout))
    assert result["id"].tolist() == [*("'" + text for text in ids[:4]), "-1e-5"]
