import subprocess
import sys
import tempfile
from pathlib import Path

import corpora
import numpy as np
import pyarrow as pa
from measuring import in_a_fresh_process, median_seconds, peak_megabytes, speedup
from pyarrow import csv
from resonart import ART1, AgglomerativeART, PackedBits
from resonart.files.dataset import gathered, read_batches
from resonart.files.reading import Reading


def resonart(*arguments):
    subprocess.run([sys.executable, "-m", "resonart", *arguments], check=True, capture_output=True)


def write_fps(path, data):
    with path.open("w") as file:
        file.write("#FPS1\n#num_bits=2048\n")
        file.writelines(f"{row.tobytes().hex()}\tZINC{number}\n" for number, row in enumerate(data))


def test_an_fps_file_costs_little_more_than_fit(timed, note, tmp_path):
    write_fps(path := tmp_path / "zinc.fps", corpora.zinc_100k())
    seconds, _ = timed(lambda: resonart("cluster", path, "-o", tmp_path / "out.csv"), 5)
    start_up, _ = median_seconds(lambda: resonart("info"), 5)
    note("--help, in seconds", median_seconds(lambda: resonart("--help"), 5)[0], at_most=0.3)
    fitting, _ = median_seconds(
        lambda: AgglomerativeART(ART1(0.4)).fit(PackedBits(corpora.zinc_100k(), bitorder="little")),
        5,
    )
    note(
        "the command",
        f"{seconds:.2f} s, of which start-up {start_up:.2f} s and fit {fitting:.2f} s",
    )
    note("the rest, in seconds", seconds - start_up - fitting, at_most=1)


def test_the_report_of_a_million_rows(note, tmp_path):
    write_fps(path := tmp_path / "zinc.fps", corpora.zinc_large()[:1_000_000])
    page = tmp_path / "report.html"
    seconds, _ = median_seconds(
        lambda: resonart("cluster", path, "-o", tmp_path / "out.csv", "--report", page), 1
    )
    note("seconds", seconds)
    note("the page's megabytes", page.stat().st_size / 1e6, at_most=3)


def read_csv(path, scratch):
    reading = Reading(threads=2, scratch=Path(tempfile.mkdtemp(dir=scratch)))
    return gathered(read_batches([path], reading), reading).X.shape


def reading_megabytes(path, scratch):
    return peak_megabytes(lambda: read_csv(path, scratch))[0]


def million_row_csv(path):
    X = np.random.default_rng(0).normal(size=(20, 10**6))
    csv.write_csv(pa.table(list(X), [f"x{at}" for at in range(20)]), path)
    return path


def test_reading_a_csv_of_a_million_rows(note, tmp_path):
    path = million_row_csv(tmp_path / "table.csv")
    note("seconds", median_seconds(lambda: read_csv(path, tmp_path))[0])
    ratio = speedup(lambda: read_csv(path, tmp_path), lambda: csv.read_csv(path), 5)
    note("times pyarrow's read_csv", ratio, at_most=3)
    note("our own megabytes", in_a_fresh_process(reading_megabytes, path, tmp_path))
