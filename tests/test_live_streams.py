"""A live stream outlasts bad rows, and what it has taught is saved however it ends."""

import os
import subprocess
import sys
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from commands import column_of, labels_of, refusal, run, table_of, written
from resonart import load
from resonart.cli import commands
from resonart.files import streams
from samples import noisy_bits

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
LIVE = ["cluster", "-", "--one-pass", "--save", "m.art"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}

#: The options, the header, and rows of two clusters.
FORMS = {
    "csv": (["--bounds", "0:9"], b"x,y\n", [b"1,1", b"9,9"]),
    "categories": (["--one-hot"], b"shape,size\n", [b"a,b", b"c,d"]),
    "bits": (["--network", "ART1"], b"x,y\n", [b"0,1", b"1,0"]),
    "jsonl": (["--bounds", "0:9"], b"", [b'{"x": 1, "y": 1}', b'{"x": 9, "y": 9}']),
    "vectors": ([], b"", [b"[1, 0.1]", b"[0.1, 1]"]),
    "items": (["--format", "items"], b"", [b"egg ham", b"tea"]),
    "fps": ([], b"#FPS1\n", [b"0f\ta", b"f0\tb"]),
    "smiles": ([], b"", [b"CCCCO a", b"c1ccccc1 b"]),
    "svmlight": ([], b"", [b"1 1:1", b"1 2:1"]),
}
BAD_ROWS = [
    *[
        ("csv", row)
        for row in (b"1,", b"NA,1", b"1", b"1,2,3", b"x,y", b"1,\xe9", b'"1,2', b"1,inf")
    ],
    *[("categories", row) for row in (b"shape,size", b"new,1.5", b"caf\xe9,b")],
    ("bits", b"2,0"),
    *[("jsonl", row) for row in (b'{"x": 1, "y": 1, "z": 1}', b'{"x": 1}', b'{"x": "a", "y": 1}')],
    *[("jsonl", row) for row in (b'{"x": 1,', b'{"x": "\xe9"}')],
    ("vectors", b"[1, 2, 3]"),
    ("items", b"caf\xe9 au lait"),
    *[("fps", row) for row in (b"0g\tc", b"0f0f\tc")],
    ("smiles", b"C1CC c"),
    ("svmlight", b"1 2:x"),
]


def piped(content, *options):
    result = CliRunner().invoke(commands, [*LIVE, *options], content, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.mark.parametrize("chunk", [7, 2**20])
@pytest.mark.parametrize(("form", "bad"), BAD_ROWS)
def test_a_bad_row_gets_minus_one_and_teaches_nothing(form, bad, chunk, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    options, header, rows = FORMS[form]
    piped(header + b"\n".join(rows * 2), *options)
    clean = load("m.art")
    result = piped(header + b"\n".join([*rows, bad, *rows]), *options)
    assert labels_of(result) == [0, 1, -1, 0, 1]
    [said] = [line for line in result.stderr.splitlines() if "Skipped" in line]
    assert f"line {3 + bool(header)}:" in said
    model = load("m.art")
    assert (model.n_samples_seen_, model.n_features_in_) == (4, clean.n_features_in_)


def test_a_bad_row_keeps_its_id_and_its_columns_even_if_it_is_the_first():
    result = piped(
        "id,x\nk,NA\nb,1\nc\nd,oops\ne,1\n", "--format", "csv", "--bounds", "0:9", "--keep-columns"
    )
    assert [row[:3] for row in table_of(result)[1:]] == [
        ["k", "NA", "-1"],
        ["b", "1", "0"],
        ["", "", "-1"],
        ["d", "oops", "-1"],
        ["e", "1", "0"],
    ]


def test_a_bad_row_is_answered_at_once_and_a_closed_reader_loses_nothing():
    command = [sys.executable, "-m", "resonart", *LIVE, "--bounds", "0:9"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **PIPES) as process:
        process.stdin.write("x,y\n1,1\n")
        assert [process.stdout.readline() for _ in range(2)][1] == "0,0,1,1\n"
        process.stdin.write("1,2,3\n")
        assert process.stdout.readline() == "1,-1,0,0\n"
        process.stdout.close()
        process.stdin.write("9,9\n")
        process.wait()
        assert "Traceback" not in process.stderr.read()
    assert load("m.art").n_clusters_ == 2


def test_a_stream_that_breaks_off_is_saved(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 10)
    monkeypatch.setattr(streams, "MOST_LINE_CHARACTERS", 50)
    result = CliRunner().invoke(commands, [*LIVE, "--format", "items"], "egg\ntea\n" + "a" * 99)
    assert (result.exit_code, load("m.art").n_clusters_) == (1, 2)


def test_fingerprints_of_another_type_end_a_stream(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 7)
    result = CliRunner().invoke(commands, LIVE, "#FPS1\n#type=A\n0f\ta\n#type=B\nf0\tb\n")
    assert (result.exit_code, load("m.art").n_clusters_) == (1, 1)


def test_the_same_command_starts_a_model_and_goes_on_from_it():
    options = ["--resume", "m.art", "--bounds", "0:9", "--network", "FuzzyART"]
    assert labels_of(piped("x\n1.5\n", *options)) == [0]
    assert labels_of(piped("x\n8.5\n1.5\n", *options)) == [1, 0]
    table = written("a.csv", "x\n1.5\n")
    assert "cannot change" in refusal("cluster", table, "--resume", "m.art", "--network", "ART2A")
    assert "cannot change" in refusal("cluster", table, "--resume", "m.art", "--bounds", "0:5")
    assert "No such file" in refusal("cluster", table, "--resume", "typo.art", "--save", "m.art")


def test_anyone_who_shares_the_folder_can_take_the_lock():
    umask = os.umask(0o022)
    try:
        run("cluster", written("a.csv", "x\n1.5\n"), "--resume", "m.art", "--save", "m.art")
    finally:
        os.umask(umask)
    assert Path(".m.art.lock").stat().st_mode & 0o666 == 0o666
    filelock.FileLock(".m.art.lock").acquire(blocking=False)


@pytest.mark.parametrize("is_live", [False, True])
def test_one_pass_keeps_the_least_tanimoto(is_live):
    X = noisy_bits(500, 40, noise=0.4)
    X = X[X.any(axis=1)].astype(int)
    lines = "".join(" ".join(map(str, np.flatnonzero(row))) + "\n" for row in X)
    options = ["--format", "items", "--min-tanimoto", "0.4"]
    if is_live:
        result = piped(lines, *options)
    else:
        result = run(
            "cluster", written("a.txt", lines), "--one-pass", "--report", "r.html", *options
        )
    labels, shared = np.array(labels_of(result)), X @ X.T
    tanimoto = shared / (np.add.outer(X.sum(axis=1), X.sum(axis=1)) - shared)
    assert 0.4 <= tanimoto[labels[:, None] == labels].min() < 0.5
    run("cluster", written("a.txt", lines), "--format", "items", "--flat", "--save", "m.art")
    assert "cannot keep" in refusal("cluster", "a.txt", "--resume", "m.art", *options)


def test_scratch_files_that_cannot_be_deleted_do_not_hide_the_error(monkeypatch):
    """As on Windows, while they are mapped."""

    def refuse(path, **_):
        raise PermissionError(13, "in use", path)

    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    monkeypatch.setattr(os, "unlink", refuse)
    assert "only 0 and 1" in refusal("cluster", written("a.csv", "x\n1.5\n"), "--network", "ART1")


@pytest.mark.parametrize("chunk", [7, 2**20])
def test_embeddings_as_columns_are_labelled_as_they_come(chunk, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    rows = np.random.default_rng(0).normal(size=(2, 64))[[0, 1, 0]]
    result = piped(pd.DataFrame(rows).add_prefix("x").to_csv(index=False))
    assert column_of(result, "new") == ["1", "1", "0"]


def test_rows_that_come_at_once_are_scored_against_earlier_ones():
    result = piped(b"egg ham\n" * 20 + b"tea milk\n", "--format", "items", "--outliers")
    assert column_of(result, "outlier_score") == ["0"] * 20 + ["1"]
    assert "never seen" not in result.stderr  # They were learned.
