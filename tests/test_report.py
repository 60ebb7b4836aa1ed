"""The page is checked as Chromium builds it, where Chromium is installed, and always as written."""

import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from commands import run
from models import CLUSTERERS, MODELS, halfway
from resonart import ART1, FuzzyART, PackedBits
from resonart.report import write_report
from samples import noisy_bits
from sklearn.datasets import load_digits

HOSTILE = '</b><script>document.title="hacked"</script><img src=x onerror=alert(1)>{{7*7}}'
CHROMIUM = shutil.which("chromium")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def sources(self):
        return [tag[name] for _, tag in self.tags for name in ("src", "href") if name in tag]


def as_written(path):
    return Page(path.read_text(encoding="utf-8"))


def in_chromium(path):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={path.parent}/profile",
    ]
    done = subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", path.as_uri()],
        capture_output=True,
        check=True,
        timeout=120,
    )
    return Page(done.stdout.decode())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.mark.parametrize("read", [as_written, in_chromium])
def test_users_text_stays_text_and_the_page_stands_alone(read, path):
    frame = pd.DataFrame(noisy_bits(80, 6, 0.5), columns=[HOSTILE, *"bcdef"])
    model = ART1().fit(frame)
    write_report(model, frame, path, ids=[HOSTILE] * 80)
    page = read(path)
    assert HOSTILE in page.text
    assert not {"img", "link"} & {tag for tag, _ in page.tags}
    assert [tag for tag, _ in page.tags].count("script") == 2
    for section in (
        f"{model.n_clusters_} clusters in 80 rows",
        "Cluster sizes",
        "Matches",
        "Map of",
        "worst-fitting",
    ):
        assert section in page.text
    anchors = {f"#{tag['id']}" for _, tag in page.tags if "id" in tag}
    assert set(page.sources()) <= anchors
    assert sum(tag == "circle" for tag, _ in page.tags) == model.n_clusters_


@pytest.mark.parametrize("name", CLUSTERERS)
def test_every_clusterer_has_a_report(name, path):
    model = halfway(name)
    write_report(model, MODELS[name][1][:30], path)
    assert f"Cluster {model.cluster_sizes_.argmax()}: " in as_written(path).text


def test_a_box_is_shown_in_the_tables_units(path):
    frame = pd.DataFrame({"height": [150, 160, 200], "weight": [50, 55, 100]})
    write_report(FuzzyART(0.7).fit(frame), frame, path)
    assert "height: 150 to 160" in as_written(path).text


@pytest.mark.parametrize("X", [[[0, 0]], [[1, 0]], [[1, 0], [0, 1], [0, 0]]])
def test_tiny_results_have_a_report(X, path):
    write_report(ART1().fit(X), X, path)
    assert f"in {len(X)} row" in as_written(path).text


def test_images_and_molecules_are_drawn(path):
    np.save(images := path.with_name("digits.npy"), load_digits().images[:100])
    (molecules := path.with_name("a.smi")).write_text("CCCCCCO a\nCCCCCCCO b\nc1ccccc1 c\n")
    for source, kind in [(images, "png"), (molecules, "svg+xml")]:
        run("cluster", source, "--report", path)
        pictures = [source for source in as_written(path).sources() if not source.startswith("#")]
        assert len(pictures) > 4
        assert all(picture.startswith(f"data:image/{kind};base64,") for picture in pictures)


def test_the_page_keeps_to_its_limit(path, monkeypatch):
    monkeypatch.setattr("resonart.report.page.MOST_BYTES", 0)  # A mebibyte is left for the table.
    X = PackedBits(
        np.random.default_rng(0).integers(256, size=(200_000, 4), dtype=np.uint8), bitorder="big"
    )
    model = ART1(0.7).partial_fit(X)
    write_report(model, X, path, labels=model.labels_)
    assert model.n_clusters_ > 2000
    assert path.stat().st_size < 2**20 + 200_000


def test_a_sweep_draws_its_curves(path):
    np.save(rows := path.with_name("rows.npy"), noisy_bits(100, 30))
    run("sweep", rows, "--report", path)
    curves = [tag["points"] for name, tag in as_written(path).tags if name == "polyline"]
    assert [len(re.findall(",", points)) for points in curves] == [9] * 4
