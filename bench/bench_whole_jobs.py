"""What the readers, the extra results, a cap on memory and Dask cost, as whole processes."""

import os
import re
import subprocess
import sys
import time
import venv
from functools import partial
from pathlib import Path

import corpora
import numpy as np
import pyarrow as pa
import pytest
from bench_command_line import read_csv, resonart
from measuring import MEGABYTE, in_a_fresh_process, median_seconds, speedup, time_and_memory
from pyarrow import csv, parquet
from resonart import cluster

RELEASED = "f9db15d"


def labels_in(path):
    return csv.read_csv(path)["cluster"].to_numpy()


def released(*arguments):
    """Runs the last release, on this environment's libraries."""

    def build(path):
        source = f"git+{Path(__file__).parents[1].as_uri()}@{RELEASED}"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", path, source], check=True)

    # In a bare environment, the editable install cannot take its place.
    python = corpora.cached("bare-python", partial(venv.create, symlinks=True)) / "bin" / "python"
    paths = os.pathsep.join(map(str, [corpora.cached(RELEASED, build), *filter(None, sys.path)]))
    command = [python, "-m", "resonart", *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PYTHONPATH": paths})


def test_an_sdf(note, tmp_path):
    from rdkit import Chem

    with Chem.SDWriter(path := tmp_path / "zinc.sdf") as writer:
        for number, smiles in enumerate(corpora.moses_smiles("test")[:100_000]):
            (molecule := Chem.MolFromSmiles(smiles)).SetProp("_Name", f"ZINC{number}")
            writer.write(molecule)
    released("--version")
    old = median_seconds(lambda: released("cluster", path, "-o", tmp_path / "old.csv"))[0]
    new = median_seconds(lambda: resonart("cluster", path, "-o", tmp_path / "new.csv"))[0]
    assert (labels_in(tmp_path / "old.csv") == labels_in(tmp_path / "new.csv")).all()
    note("seconds, and 0.2.0's", f"{new:.1f}, {old:.1f}")
    note("times 0.2.0", old / new, at_least=2)


READ_AND_FIT = """
import sys, pyarrow.parquet, resonart
chunks = pyarrow.parquet.read_table(sys.argv[1])["embedding"].combine_chunks()
resonart.AgglomerativeART(resonart.ART2A()).fit(chunks.values.to_numpy().reshape(-1, 384))
"""


def write_embeddings(path, X):
    vectors = pa.ListArray.from_arrays(np.arange(0, X.size + 1, 384, np.int32), X.ravel())
    ids = [f"doc{row}" for row in range(len(X))]
    parquet.write_table(pa.table({"id": ids, "embedding": vectors}), path)
    return path


def test_a_million_embeddings_in_parquet(note, tmp_path):
    path = write_embeddings(tmp_path / "vectors.parquet", X := corpora.wordnet_blended())
    commands = ["-m", "resonart", "cluster", path, "-o", tmp_path / "out.csv"], ["-c", READ_AND_FIT]
    runs = [[time_and_memory(*commands[0]), time_and_memory(*commands[1], path)] for _ in range(3)]
    (seconds, memory), (peer, peers_memory) = np.median(runs, axis=0)
    idle = time_and_memory("-m", "resonart", "info")[1]
    note("seconds, and read_table's with the fit", f"{seconds:.1f}, {peer:.1f}")
    note("megabytes, theirs, and at rest", f"{memory:.0f}, {peers_memory:.0f}, {idle:.0f}")
    note("times read_table and the fit", seconds / peer, at_most=1.3)
    note("the whole process's memory over the vectors", memory / (X.nbytes / MEGABYTE), at_most=1.3)


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    rng, rows = np.random.default_rng(0), 10**6
    segments = rng.integers(12, size=rows)
    X = (2 * rng.normal(size=(12, 20))[segments] + rng.normal(size=(rows, 20))).round(4)
    columns = {"id": [f"u{row}" for row in range(rows)], "spend": rng.lognormal(segments / 10)}
    path = tmp_path_factory.mktemp("table") / "customers.csv"
    csv.write_csv(pa.table(columns | {f"x{at}": X[:, at] for at in range(20)}), path)
    return path


@pytest.mark.parametrize("extras", ["summary", "keep-columns", "outcome", "all"])
def test_what_the_extras_add(note, customers, tmp_path, extras):
    flags = {"summary": ["--summary", tmp_path / "summary.csv"], "keep-columns": ["--keep-columns"]}
    flags |= {"outcome": ["--outcome", "spend"]}
    given = flags.get(extras) or [flag for some in flags.values() for flag in some]
    plain = ["cluster", customers, "-o", tmp_path / "out.csv", "--ignore", "spend"]
    seconds = median_seconds(lambda: resonart(*plain))[0]
    added = (speedup(lambda: resonart(*plain, *given), lambda: resonart(*plain), 3) - 1) * seconds
    reading = median_seconds(lambda: read_csv(customers))[0]
    note("seconds: plain, added, reading", f"{seconds:.1f}, {added:.1f}, {reading:.1f}")
    note("what they add, over the time of reading", added / reading, at_most=1)


@pytest.fixture
def control_group():
    """A new one, of version 1, inside our own. Its cap counts the page cache too."""
    own = re.search(r":memory:(.*)", Path("/proc/self/cgroup").read_text())
    try:
        (group := Path(f"/sys/fs/cgroup/memory{own[1]}/resonart-{os.getpid()}")).mkdir()
    except (TypeError, OSError):
        pytest.skip("no cap on memory can be set here")
    yield group
    group.rmdir()


def test_rows_of_twice_a_cap_on_memory(note, control_group, tmp_path):
    data, output = corpora.zinc_recombined(), tmp_path / "labels.parquet"
    (control_group / "memory.limit_in_bytes").write_text(str(data.nbytes // 2))
    with Path(data.filename).open() as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    command = [sys.executable, "-m", "resonart", "cluster", data.filename, "--packed", "little"]

    def capped():
        join = partial((control_group / "cgroup.procs").write_text, "0")
        subprocess.run([*command, "-o", output], check=True, preexec_fn=join)

    seconds, _ = median_seconds(capped, 1)
    assert parquet.read_metadata(output).num_rows == len(data)
    note(f"seconds for {data.nbytes / MEGABYTE:,.0f} MB under a cap of half that", seconds)


def as_the_client(paths, address, output):
    before = time.process_time()
    cluster(paths, packed="little", threads=1, scheduler=address, output=output)
    return time.process_time() - before


def test_ten_million_fingerprints_on_dask(note, tmp_path):
    from distributed import Client, LocalCluster

    paths = [tmp_path / f"{number}.npy" for number in range(8)]
    for path, rows in zip(paths, np.split(corpora.zinc_recombined(), 8), strict=True):
        np.save(path, rows)
    plain, pieces = ["--packed", "little", "--threads", "1"], tmp_path / "labels-*.parquet"
    whole = corpora.zinc_recombined().filename, "-o", tmp_path / "labels.parquet"
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as watcher:
        address = workers.scheduler_address
        before = sum(watcher.run(time.process_time).values()) + time.process_time()
        own = in_a_fresh_process(as_the_client, paths, address, pieces)
        others = sum(watcher.run(time.process_time).values()) + time.process_time() - before
        ratio = speedup(
            lambda: resonart("cluster", *whole, *plain),
            lambda: resonart("cluster", *paths, *plain, "--scheduler", address, "-o", pieces),
            3,
        )
    written = pa.concat_tables(map(parquet.read_table, sorted(tmp_path.glob(pieces.name))))
    assert written["cluster"].equals(parquet.read_table(whole[-1])["cluster"])
    note("two workers, times one thread", ratio, at_least=1.3)
    note("the client's share of the processor time", own / (own + others), at_most=0.03)
