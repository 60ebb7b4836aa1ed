import subprocess
import sys

import corpora
import pandas as pd
import pytest
from measuring import median_seconds
from resonart import ART1, AgglomerativeART, PackedBits
from sklearn import datasets as shipped
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score as mutual_information
from sklearn.preprocessing import scale


def resonart(*arguments):
    subprocess.run([sys.executable, "-m", "resonart", *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "letter"])
def test_a_table_with_no_options(note, name, tmp_path):
    X, y = (
        corpora.letter() if name == "letter" else getattr(shipped, f"load_{name}")(return_X_y=True)
    )
    table, far, model, out = (
        tmp_path / file for file in ("table.csv", "far.csv", "model.art", "out.csv")
    )
    pd.DataFrame(X).add_prefix("x").to_csv(table, index=False)
    resonart("cluster", table, "-o", out, "--save", model)
    labels = pd.read_csv(out)["cluster"]
    peer = KMeans(labels.nunique(), n_init=10, random_state=0).fit_predict(scale(X))
    note("clusters", labels.nunique(), at_most=50)
    note(
        "mutual information over KMeans's",
        mutual_information(y, labels) / mutual_information(y, peer),
        at_least=0.9,
    )
    pd.DataFrame([X.mean(axis=0) + 100 * X.std(axis=0)]).add_prefix("x").to_csv(far, index=False)
    resonart("predict", model, far, "-o", out)
    assert pd.read_csv(out)["cluster"].tolist() == [-1]


def write_fps(path, data):
    with path.open("w") as file:
        file.write("#FPS1\n#num_bits=2048\n")
        file.writelines(f"{row.tobytes().hex()}\tZINC{number}\n" for number, row in enumerate(data))


def test_an_fps_file_costs_little_more_than_fit(timed, note, tmp_path):
    write_fps(path := tmp_path / "zinc.fps", corpora.zinc_100k())
    seconds, _ = timed(lambda: resonart("cluster", path, "-o", tmp_path / "out.csv"), 5)
    start_up, _ = median_seconds(lambda: resonart("--version"), 5)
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
