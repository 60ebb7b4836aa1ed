"""Files as people really save them give the clean file's result, or a message with the cause."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import column_of, invoke, labels_of, refusal, run, table_of
from hypothesis import given, settings
from hypothesis import strategies as st
from resonart import ART1, ART2A, ART2AE, AgglomerativeART, load
from resonart.files import streams
from samples import noisy_bits, noisy_points
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

CLEAN = "id,größe,weight\n007,1.5,50\nZoë,1.6,52\nc,2.5,90\nd,2.4,1091\n"
BITS = noisy_bits(200, 21, density=0.3)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


SAME_AS_CLEAN = {
    "semicolons.csv": CLEAN.replace(",", ";"),
    "commas.csv": CLEAN.replace(",", ";").replace(".", ","),
    "thousands.csv": CLEAN.replace("1091", '"1,091"'),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "aligned.txt": CLEAN.replace(",", "   "),
    "spaced.csv": CLEAN.replace(",", ", "),
    "quoted.csv": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "UPPER.CSV": CLEAN.replace("id,", "ID,").rstrip(),
    "blank.csv": "\n" + CLEAN.replace("\nc", "\n\n  \nc") + ",,\n\n",
    "title.csv": "Patients of 2020\n\n" + CLEAN,
    "excel title.csv": "Patients;;\n;;\n" + CLEAN.replace(",", ";"),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "margin.csv": "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "g[1] (copy)*.csv": CLEAN,
    "zipped.csv.GZ": gzip.compress(CLEAN.encode()),
    "zipped.csv.bz2": bz2.compress(CLEAN.encode()),
    "zipped.csv.xz": lzma.compress(CLEAN.encode()),
    "zipped.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "savetxt.txt": "# " + CLEAN.replace(",", " "),
    "index.csv": CLEAN.replace("id,", ","),
    "lines.jsonl": pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_table_however_saved_gives_the_clean_result(name, write):
    clean = run("cluster", write("g1 (copy).csv", CLEAN))
    assert column_of(clean, "id") == ["007", "Zoë", "c", "d"]
    assert table_of(run("cluster", write(name, SAME_AS_CLEAN[name]))) == table_of(clean)


@pytest.mark.parametrize(
    ("content", "message", "flags"),
    [
        (CLEAN.encode("cp1252"), "line 1: it is not utf-8", ["--encoding", "latin-1"]),
        (
            CLEAN.replace("id,größe,weight", "land,2019,2020"),
            "header or a row of data",
            ["--header", "1", "--id", "1"],
        ),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(content, message, flags, write):
    said = refusal("cluster", path := write("table.csv", content))
    assert message in said
    assert flags[0] in said
    assert table_of(run("cluster", path, *flags)) == table_of(
        run("cluster", write("clean.csv", CLEAN))
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("c,2.5,90", "\nc,2.5"), "line 5: it has 2 cells, but the table has 3"),
        (CLEAN.replace("007,1.5,50", "007,1.5,50,9"), "line 2: it has 4 cells"),
        (CLEAN.replace("52", "inf"), "line 3: column 'weight' has the infinite"),
        (CLEAN.replace("52", "#REF!"), "line 3: column 'weight' has the text"),
        ('id,x\n"a\nb",1\n\nc,x\nd,2\ne,3\n', "line 5: column 'x' has the text"),
        (CLEAN.replace("52", "5_2"), "line 3: column 'weight' has the text"),
        (CLEAN.replace("Zoë", '"Zoë'), "line 3: its quotation marks"),
        (CLEAN.replace("weight", "größe"), "2 columns called 'größe'"),
        (CLEAN + "Total,8.0,1283\n", "line 6: column 'id' marks a row of totals"),
        ("a,1\nb,1,2\nc,3,4\nd,5,6\n", "line 1: it has 2 cells"),
        ("1.5,x,3\n1,2,3\n4,5,6\n", "line 1: this may be the header"),
        ("0,1,2\n5,1,2\n7,3,1\n", "line 1: this may be the header"),
        ("a,b\n", "it has no rows"),
        ("", "it has no rows"),
        ("a,b\n1,2\n\0", "line 3: it holds a NUL"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(content, message, write):
    assert re.search(message, refusal("cluster", write("table.csv", content)))


def test_a_late_fraction_is_not_rounded(write, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 10_000)
    path = write("late.csv", "a,b\n" + "1,0\n0,1\n" * 15_000 + "1.6,True\n")
    run("cluster", path, "--network", "fuzzyart", "--save", model := path.with_suffix(".art"))
    assert load(model).bounds_.tolist() == [[0, 0], [1.6, 1]]


def fps_of(rows, header="#FPS1\n#num_bits=21\n"):
    packed = np.packbits(rows, axis=1, bitorder="little")
    return header + "".join(
        f"{row.tobytes().hex()}\tmol {n}\textra\n" for n, row in enumerate(packed)
    )


def saved(save, *arguments, **options):
    save(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def baskets_of(rows, separator):
    return "".join(separator.join(f"item{at}" for at in np.flatnonzero(row)) + "\n" for row in rows)


FILLED = BITS[BITS.any(axis=1)]
BINARY_FILES = {
    "a.fps": (fps_of(FILLED), []),
    "a.FPS.gz": (gzip.compress(fps_of(FILLED, "").upper().replace("\n", "\r\n\n").encode()), []),
    "a.txt": (fps_of(FILLED), []),
    "a.csv": (pd.DataFrame(FILLED.astype(bool)).add_prefix("b").to_csv(index=False), []),
    "headless.csv": (pd.DataFrame(FILLED).to_csv(index=False, header=False), []),
    "a.npy": (saved(np.save, FILLED), []),
    "a.npy.gz": (gzip.compress(saved(np.save, FILLED.astype(">f4"))), []),
    "packed.npy": (saved(np.save, np.packbits(FILLED, axis=1)), ["--packed", "big"]),
    "a.npz": (saved(sparse.save_npz, sparse.coo_array(FILLED)), []),
    "a.test": (
        saved(
            lambda file: dump_svmlight_file(FILLED * 1.0, np.ones(len(FILLED)), file, comment="hi")
        ),
        [],
    ),
    "a.parquet": (pd.DataFrame(FILLED).add_prefix("b").to_parquet(), []),
    "baskets.csv": (baskets_of(FILLED, ","), []),
    "quoted.csv": (
        re.sub(r"item(\d+)", r'"item \1"', baskets_of(FILLED, ",")).replace(" ", "\xa0", 9),
        [],
    ),
    "tokens.txt": (baskets_of(FILLED, " "), []),
    "baskets.dat": (baskets_of(FILLED, " ").replace("item", ""), ["--format", "items"]),
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_binary_rows_in_every_form_give_art1s_labels(name, write, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 3000)  # Several batches.
    content, flags = BINARY_FILES[name]
    once = run("cluster", write(name, content), "--flat", *flags)
    assert labels_of(once) == ART1().fit(FILLED).labels_.tolist()
    twice = run("cluster", write(name, content), write(name, content), "--flat", *flags)
    assert labels_of(twice) == ART1().fit(np.vstack([FILLED] * 2)).labels_.tolist()


def test_real_rows_get_the_network_that_suits_them(write):
    wide, narrow = noisy_points(90, 128).astype(np.float32), noisy_points(90, 5)
    embeddings = pd.DataFrame({"id": range(90), "text": "words", "vector": list(wide)}).to_parquet()
    mixed = wide * np.append(np.ones(127), 1000)
    for name, content, network, X in [
        ("wide.npy", saved(np.save, wide), ART2A(), wide),
        ("wide.csv", pd.DataFrame(wide).add_prefix("x").to_csv(index=False), ART2A(), wide),
        ("wide.parquet", embeddings, ART2A(), wide),
        ("wide.npz", saved(sparse.save_npz, sparse.csr_array(wide)), ART2A(), wide),
        ("mixed.npy", saved(np.save, mixed), ART2AE(), mixed),
        ("narrow.npy", saved(np.save, narrow), ART2AE(), narrow),
        ("narrow.txt", saved(np.savetxt, narrow), ART2AE(), narrow),
    ]:
        result = run("cluster", write(name, content))
        assert labels_of(result) == AgglomerativeART(network).fit(X).labels_.tolist()
        assert f"over {type(network).__name__} " in result.stderr


def test_a_workbook_gives_the_csvs_result(write, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Patients"],
        [],
        ["id", "größe", "weight"],
        ["007", 1.5, 50],
        ["Zoë", 1.6, 52],
        [],
        ["c", 2.5, 90],
        ["d", 2.4, 1091],
    ]:
        book.active.append(row)
    book.create_sheet("empty")
    book.save(path := tmp_path / "book.xlsx")
    assert table_of(run("cluster", path)) == table_of(run("cluster", write("clean.csv", CLEAN)))
    book["empty"].append(["Read me"])
    book.save(path)
    assert "sheet 'Sheet'" in run("cluster", path).stderr
    for _ in range(4):
        book["empty"].append(["another", "table"])
    book.active["C5"] = None
    book.save(path)
    assert "choose one, as --sheet Sheet" in refusal("cluster", path)
    assert "row 5: column 'weight' has a missing" in refusal(
        "cluster", path, "--sheet", "sheet", "--missing", "refuse"
    )


def test_a_table_of_text_alone_is_categories(write):
    path = write("mushrooms.data", "p,x,s\ne,x,y\ne,b,s\np,x,s\n")
    assert labels_of(run("cluster", path, "--vigilance", "0.9")) == [0, 1, 2, 0]
    assert labels_of(run("cluster", path, "--one-hot", "--vigilance", "0.9")) == [0, 1, 2, 0]
    assert "line 2: column 'größe'" in refusal(
        "cluster", write("a.csv", "größe\n1.5\n"), "--one-hot"
    )


def test_smiles_become_morgan_fingerprints(write):
    molecules = "smiles name\nCCCCCCO hexanol\nc1ccccc1\tbenzene ring\n\nCCCCCCCO\n"
    result = run("cluster", write("a.smi", molecules))
    assert (column_of(result, "id"), labels_of(result)) == (
        ["hexanol", "benzene ring", "CCCCCCCO"],
        [0, 1, 0],
    )
    assert labels_of(
        run("cluster", write("a.csv", "SMILES,logp\nCCCCCCO,2\nc1ccccc1,x\nCCCCCCCO,\n"))
    ) == [0, 1, 0]
    broken = write("b.smi", molecules + "C1CC open ring\n")
    kept = run("cluster", broken)
    assert (labels_of(kept), "line 6" in kept.stderr) == ([0, 1, 0, -1], True)


def zip_bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.npy", bytes(2**25))
    return buffer.getvalue()


BAD_FILES = {
    "hex.fps": ("#FPS1\n0f\ta\n0g\tb\n", "line 3: '0g' is not whole bytes"),
    "length.fps": ("0f\ta\n0f0f\tb\n", "line 2: it has 16 bits, where 8"),
    "no id.fps": ("0f\n", "line 1: expected hex digits, a tab and an id"),
    "padding.fps": ("#num_bits=4\n0f\ta\n1f\tb\n", "line 3: it has a bit set beyond num_bits=4"),
    "bits.fps": ("#num_bits=x\n", "line 1: num_bits must be"),
    "types.fps": ("#type=A\n0f\ta\n#type=B\n0f\tb\n", "line 3: its type is 'B', but 'A'"),
    "cut.fps.gz": (gzip.compress(fps_of(BITS).encode())[:-9], "as a whole compressed file"),
    "a.svm": ("1 1:1\n\n1 2:x\n", "line 3: '1 2:x' is not an svmlight record"),
    "nan.svm": ("1 1:1\n1 2:nan\n", "line 2"),
    "bytes.npy": (saved(np.save, np.packbits(BITS, axis=1)), "--packed big"),
    "inf.npy": (saved(np.save, [[1.5, 2], [3, np.inf]]), "row 1, column 1"),
    "objects.npy": (saved(np.save, np.array([[{}]])), "cannot be read as a .npy"),
    "cut.npy": (saved(np.save, BITS)[:-9], "cannot be read as a .npy"),
    "dense.npz": (saved(np.savez, X=BITS), "save a dense array as .npy"),
    "ragged.parquet": (
        pd.DataFrame({"v": [[1.0, 2], [3.0]]}).to_parquet(),
        "row 1: column 'v' has a list of 1",
    ),
    "mark.mtx": ("\n%%MatrixMarket matrix array real general\n1 1\n2\n", "as Matrix Market"),
    "cut.mtx": (
        "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n",
        "as Matrix Market",
    ),
    "text.parquet": ("a,b", "cannot be read as Parquet"),
    "text.xlsx": ("a,b", "cannot be read as a workbook"),
    "long.csv": ("1" * (2**24 + 1), "line 1: it is over the limit"),
    "wide.csv": ("1," * 2**20 + "1", "the limit is 1,048,576"),
    "bomb.npy.gz": (gzip.compress(bytes(2**25)), "over 500 times its size"),
    "bomb.npz": (zip_bomb(), "over 500 times its size"),
    "bomb.xlsx": (zip_bomb(), "over 500 times its size"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(name, write):
    content, message = BAD_FILES[name]
    assert message in refusal("cluster", write(name, content))


FUZZED = {
    "a.csv": CLEAN,
    "a.fps": fps_of(BITS[:4]),
    "a.smi": "CCO a\nCCN |x| b\n",
    "a.jsonl": '{"id": "a", "x": 1}\n{"id": "b", "x": 2.5}\n',
    "a.svm": "1 1:1 3:2\n0 2:1\n",
    "a.txt": baskets_of(FILLED[:6], ","),
}
splices = st.tuples(
    st.integers(0, 99),
    st.integers(0, 9),
    st.text('",;\t\n\r #=|:.-e0f1é٣²', max_size=4).map(str.encode) | st.binary(max_size=2),
)


@pytest.mark.parametrize("name", FUZZED)
@settings(max_examples=150)
@given(st.lists(splices, min_size=1, max_size=4))
def test_fuzzed_text_gives_a_result_or_a_message_about_the_file(name, tmp_path_factory, splices):
    content = FUZZED[name].encode()
    for place, length, inserted in splices:
        place %= len(content) + 1
        content = content[:place] + inserted + content[place + length :]
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    result = invoke("cluster", path)
    if result.exit_code == 0:
        assert table_of(result)[0] == ["id", "cluster", "match"]
    else:
        assert f"Error: {path}: " in result.stderr
