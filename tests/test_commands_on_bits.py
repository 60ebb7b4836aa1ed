"""The command line agglomerates bits and sets of items."""

from pathlib import Path

import numpy as np
import pytest
from commands import column_of, labels_of, refusal, run, table_of
from resonart import ART1, AgglomerativeART, load
from samples import noisy_bits

BITS = noisy_bits(900, 64, families=12, noise=0.5)
BITS = BITS[BITS.any(axis=1)]
ATORVASTATIN = "CC(C)c1c(C(=O)Nc2ccccc2)c(-c2ccccc2)c(-c2ccc(F)cc2)n1CCC(O)CC(O)CC(=O)O"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    packed = np.packbits(BITS, axis=1, bitorder="little")
    Path("a.fps").write_text("".join(f"{row.tobytes().hex()}\tm\n" for row in packed))


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ([], AgglomerativeART(ART1(0.4))),
        (["--vigilance", 0.65], AgglomerativeART(ART1(0.65))),
        (["--min-tanimoto", 0.6], AgglomerativeART(ART1(0.75))),
        (["--clusters", 40], AgglomerativeART(ART1(), n_clusters=40)),
        (["--flat"], ART1()),
        (["--flat", "--min-tanimoto", 0.25], ART1(0.4)),
    ],
)
def test_fingerprints_get_pythons_labels(options, model):
    result = run("cluster", "a.fps", *options, "--save", "m.art")
    assert labels_of(result) == model.fit(BITS).labels_.tolist()
    assert labels_of(run("predict", "m.art", "a.fps")) == model.predict(BITS).tolist()
    lower = labels_of(run("predict", "m.art", "a.fps", "--vigilance", 0.1))
    assert lower == model.predict(BITS, 0.1).tolist()
    assert result.stderr.count("<- this run") == ("--flat" not in options)
    resumed = run("cluster", "a.fps", "--resume", "m.art", "--report", "page.html")
    assert labels_of(resumed) == model.partial_fit(BITS).labels_.tolist()


def test_baskets_get_a_vigilance_that_suits_them_in_any_order():
    baskets = [",".join(f"item{at}" for at in np.flatnonzero(row)) + "\n" for row in BITS]
    Path("a.csv").write_text("".join(baskets))
    Path("b.csv").write_text("".join(baskets[::-1]))
    labels = labels_of(run("cluster", "a.csv", "--format", "items", "--save", "m.art"))
    assert labels_of(run("cluster", "b.csv", "--format", "items"))[::-1] == labels
    assert max(labels) < ART1().fit(BITS).n_clusters_ / 3
    assert load("m.art").vigilance_ == load("m.art").network.vigilance < 0.5
    Path("c.csv").write_text(baskets[0].strip() + ",new\n")
    assert "'new'" in run("explain", "m.art", "c.csv", "--row", 0).stdout


def test_sweep_gives_the_counts_of_cluster():
    counts = column_of(run("sweep", "a.fps"), "n_clusters")
    assert int(counts[3]) == len(set(labels_of(run("cluster", "a.fps"))))
    assert (
        int(column_of(run("sweep", "a.fps", "--flat"), "n_clusters")[4])
        == ART1().fit(BITS).n_clusters_
    )


def test_benzene_is_no_match_for_atorvastatin():
    Path("a.smi").write_text(f"{ATORVASTATIN} drug\n")
    Path("b.smi").write_text("c1ccccc1 benzene\n")
    run("cluster", "a.smi", "--save", "m.art")
    _, (_, cluster, match) = table_of(run("predict", "m.art", "b.smi"))
    assert (cluster, float(match) < 0.1) == ("-1", True)


def test_a_floor_is_refused_where_it_means_nothing():
    np.save("a.npy", np.eye(3) / 2)
    assert "is for bits" in refusal("cluster", "a.npy", "--min-tanimoto", 0.5)
    assert "cannot be used" in refusal("cluster", "a.fps", "--min-tanimoto", 0.5, "--vigilance", 0)
