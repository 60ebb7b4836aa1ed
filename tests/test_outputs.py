"""What the commands write, where, and in what order."""

import bz2
import gzip
import lzma
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import labels_of, refusal, run
from resonart import ARTMAP, load
from resonart.files import output

COMMAND = [sys.executable, "-m", "resonart"]
TABLE = "id,x,y\na,1.5,2\nb,9,9\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)
    return tmp_path


@pytest.mark.parametrize("flag", ["-o", "--save", "--report"])
def test_an_output_never_replaces_an_input(flag):
    Path("link.csv").symlink_to("table.csv")
    Path("hard.csv").hardlink_to("table.csv")
    for name in ("table.csv", "link.csv", "hard.csv"):
        assert "would replace" in refusal("cluster", "table.csv", flag, name)
    assert "folder does not exist" in refusal("cluster", "table.csv", flag, "missing/out")
    assert Path("table.csv").read_text() == TABLE


@pytest.mark.parametrize("flag", ["-o", "--save", "--report"])
def test_a_read_only_file_is_refused_before_the_work(flag):
    Path("kept").write_text("old")
    Path("kept").chmod(0o444)
    message = refusal("cluster", "table.csv", flag, "kept")
    assert "read-only" in message
    assert "Read 2 rows" not in message
    assert Path("kept").read_text() == "old"


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("-o", "x.parquet.gz"),
        ("-o", "x.csv.zip"),
        ("-o", "x.fps"),
        ("--report", "x.pdf"),
        ("--report", "x.html.gz"),
        ("--save", "x.art.gz"),
        ("--save", "x.pkl"),
    ],
)
def test_a_name_that_denies_the_content_is_refused(flag, name):
    assert f"cannot write {name}" in refusal("cluster", "table.csv", flag, name)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_a_compressed_name_gets_compressed_content(suffix, module):
    run("cluster", "table.csv", "-o", f"out.tsv.{suffix}")
    expected = run("cluster", "table.csv").stdout_bytes.replace(b",", b"\t")
    assert module.decompress(Path(f"out.tsv.{suffix}").read_bytes()) == expected


def test_a_failed_write_leaves_the_old_output_and_teaches_nothing(folder, monkeypatch):
    run("cluster", "table.csv", "--save", "m.art")
    Path("out.csv").write_text("old")

    def fail(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(output, "_as_csv", fail)
    resuming = ["--resume", "m.art", "--save", "m.art"]
    assert "No space" in refusal("cluster", "table.csv", *resuming, "-o", "out.csv")
    assert (Path("out.csv").read_text(), load("m.art").n_samples_seen_) == ("old", 2)
    assert not list(folder.glob("*.part"))


@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_dev_stdout_goes_on_from_where_the_shell_is(mode):
    with Path("log").open(mode, buffering=0) as log:
        log.write(b"before\n")
        subprocess.run(
            [*COMMAND, "cluster", "table.csv", "--flat", "-o", "/dev/stdout"], stdout=log
        )
        log.write(b"after\n")
    assert Path("log").read_text() == "before\nid,cluster,match\na,0,1\nb,1,1\nafter\n"


def test_two_runs_that_resume_one_model_take_turns():
    rng = np.random.default_rng(0)
    for name in "abc":
        np.save(f"{name}.npy", rng.normal(size=(6000, 128)))
    labels = labels_of(run("cluster", "a.npy", "--one-pass", "--save", "m.art"))
    resuming = [*COMMAND, "cluster", "--resume", "m.art", "--save", "m.art"]
    runs = [subprocess.Popen([*resuming, f"{name}.npy", "-o", f"{name}.csv"]) for name in "bc"]
    assert [process.wait() for process in runs] == [0, 0]
    labels += [label for name in "bc" for label in pd.read_csv(f"{name}.csv")["cluster"]]
    assert sorted(labels) == load("m.art").cluster_ids_.tolist() == list(range(18_000))


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_no_scratch_file(ending, folder):
    (scratch := folder / "scratch").mkdir()
    with subprocess.Popen(
        [*COMMAND, "cluster", "-"],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x,y\n" + b"1.25,2.75\n" * 4_000_000)  # It returns once most is read.
        process.send_signal(ending)
    assert (process.returncode, list(scratch.iterdir())) == (128 + ending, [])


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, *arguments], stdout=theirs, check=True)
    os.close(theirs)  # So that reading fails, and does not wait, if nothing was written.
    with os.fdopen(ours, "rb", 0) as terminal:
        return terminal.read(2**16).decode()


def test_control_characters_reach_no_terminal():
    escape = "\x1b]0;x\x07\x9b"
    table = {"id": [f"a{escape}", "b"], f"x{escape}": [1.5, 9], "y": [f"c{escape}", "d"]}
    pd.DataFrame(table).to_csv("table.csv", index=False)
    shown = [
        on_a_terminal("train", "table.csv", "--target", "y", "--save", "m.art", "-o", "-"),
        on_a_terminal("predict", "m.art", "table.csv"),
        run("explain", "m.art", "table.csv", "--row", f"a{escape}").output,
        run("info", "m.art").output,
        refusal("cluster", "table.csv", "-o", f"{escape}.fps"),
        str(ARTMAP(graded=False).fit([[0], [1]], table["y"]).rules()),
    ]
    for text in shown:
        assert r"\x1b]0;x\x07\x9b" in text
        assert not set("\x1b\x07\x9b") & set(text)
    assert f"a{escape}" in run("predict", "m.art", "table.csv").stdout  # A program gets it whole.
