import subprocess
import sys

import corpora
import numpy as np
import pyarrow as pa
from measuring import in_a_fresh_process, median_seconds, peak_megabytes, speedup
from pyarrow import csv
from resonart import ART1, AgglomerativeART, PackedBits
from resonart._jobs.inputs import read
from resonart._jobs.options import Options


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
    note("the page's megabytes", page.stat().st_size / 1e6, at_most=10)


def read_csv(path):
    """To the model's rows: with each column's role and median."""
    return read(path, Options(threads=2)).values.shape


def reading_megabytes(path):
    return peak_megabytes(lambda: read_csv(path))[0]


def million_row_csv(path):
    X = np.random.default_rng(0).normal(size=(20, 10**6))
    csv.write_csv(pa.table(list(X), [f"x{column}" for column in range(20)]), path)
    return path


def test_reading_a_csv_of_a_million_rows(note, tmp_path):
    path = million_row_csv(tmp_path / "table.csv")
    note("seconds", median_seconds(lambda: read_csv(path))[0])
    ratio = speedup(lambda: read_csv(path), lambda: csv.read_csv(path), 5)
    note("times pyarrow's read_csv", ratio, at_most=2)
    note("our own megabytes", in_a_fresh_process(reading_megabytes, path))


def test_reading_takes_time_in_proportion_to_the_columns(note, tmp_path):
    def seconds(columns):
        X = np.random.default_rng(0).normal(size=(columns, 20))
        names = [f"x{column}" for column in range(columns)]
        csv.write_csv(pa.table(list(X), names), path := tmp_path / "wide.csv")
        return median_seconds(lambda: read_csv(path))[0]

    note("seconds for 20 x 4,000", narrow := seconds(4000))
    note("times as long for ten times the columns", seconds(40_000) / narrow, at_most=15)
