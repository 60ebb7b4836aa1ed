"""On real worker processes."""

import os
import signal
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest
from commands import run, table_of
from models import assert_same_state
from numpy.testing import assert_array_equal
from parity import assert_settled
from resonart import (
    ART1,
    ART2A,
    ART2AE,
    ARTMAP,
    AgglomerativeART,
    FuzzyART,
    PackedBits,
    cluster,
    load,
)
from resonart.distributed import fit, predict
from resonart.distributed.shuffling import shuffle
from samples import noisy_bits, noisy_points
from scipy import sparse
from sklearn.base import clone

BITS = noisy_bits(3000, 100, 0.15, families=300, noise=0.3)
POINTS = noisy_points(1500, 6, noise=1.0)


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        distributed.Client(workers) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("estimator", "X", "chunks"),
    [
        (ART1(0.5), BITS, (700, 30)),
        (ART1(0.5), BITS, ((1, 0, 2900, 99), -1)),
        (ART1(0.05), BITS, (1000, -1)),
        (ART1(0.5, max_clusters=150), BITS, (1100, -1)),
        (FuzzyART(0.85), POINTS, (400, -1)),
        (FuzzyART(0.85, learning_rate=0.5, max_clusters=90), POINTS, (600, -1)),
        (ART2A(0.8), POINTS, (400, -1)),
        (ART2AE(0.8, bounds=(-3, 3)), POINTS, (800, -1)),
        (ART2AE(0.8), POINTS, (700, -1)),
    ],
)
def test_the_model_is_one_machines(client, estimator, X, chunks):
    model = fit(clone(estimator), da.from_array(X, chunks))
    assert_same_state(model, clone(estimator).fit(X))
    assert_array_equal(predict(model, da.from_array(X, chunks)).compute(), model.labels_)


@pytest.mark.parametrize(
    ("options", "X"),
    [
        ({"shard_size": 300}, da.from_array(BITS, ((1, 0, 1900, 1099), -1))),
        ({"shard_size": 20}, da.from_array(BITS, ((1, 0, 1900, 1099), -1))),
        ({"shard_size": 30}, da.from_array(BITS, (-1, -1))),
        ({"shard_size": 2, "n_clusters": 90}, da.from_array(BITS[:200], (100, -1))),
        ({}, da.from_array(BITS, (1500, -1)).map_blocks(sparse.csr_array)),
        ({}, da.zeros((4, 3))),
    ],
)
def test_agglomeration_is_one_machines(client, options, X):
    model = AgglomerativeART(ART1(), **options)
    assert_same_state(fit(clone(model), X), model.fit(X.compute()))


@pytest.mark.parametrize("network", [ART2A(), ART2AE()])
def test_agglomeration_of_vectors_is_one_machines(client, network):
    X, model = noisy_points(900, 40), AgglomerativeART(network, shard_size=100)
    assert_same_state(fit(clone(model), da.from_array(X, ((1, 0, 600, 299), -1))), model.fit(X))


def test_packed_bits_sparse_chunks_and_frames(client):
    expected = ART1().fit(BITS).labels_
    packed = PackedBits(da.from_array(np.packbits(BITS, axis=1), (1000, -1)), 100, bitorder="big")
    frame = dd.from_pandas(pd.DataFrame(BITS).add_prefix("item"), npartitions=3)
    for X in (packed, da.from_array(BITS, (1500, -1)).map_blocks(sparse.csr_array), frame):
        model = fit(ART1(), X)
        assert_array_equal(model.labels_, expected)
        assert_array_equal(predict(model, X).compute(), expected)
    assert model.feature_names_in_[0] == "item0"
    with pytest.raises(TypeError, match=r"resonart\.distributed"):
        ART1().fit(packed)


def test_outliers_are_found_across_partitions(client):
    X = POINTS.copy()
    X[[3, 900, 1400], 0] = 9999, 99_999, -9999
    assert_same_state(fit(FuzzyART(), da.from_array(X, (400, -1))), FuzzyART().fit(X))


def test_measured_deviations_end_settled(client):
    assert_settled(fit(ART2AE(), da.from_array(POINTS, (500, -1))), POINTS)


def test_predict_is_lazy_and_takes_a_classifier(client):
    y = np.where(POINTS[:, 0] > 0, "right", "left")
    model = ARTMAP().fit(POINTS[:300], y[:300])
    expected, lazy = model.predict(POINTS), predict(model, da.from_array(POINTS, (400, -1)))
    model.partial_fit(POINTS, y[::-1])
    assert lazy.shape == (1500,)
    assert_array_equal(lazy.compute(), expected)


def test_a_bad_value_is_placed(client):
    X = BITS.copy()
    X[2100, 7] = 3
    with pytest.raises(ValueError, match=r"starts at row 2000: .* row 100, column 7"):
        fit(ART1(), da.from_array(X, (1000, -1)))


@pytest.mark.parametrize("form", ["fps", "csv"])
def test_the_command_gives_one_machines_output(client, tmp_path, form):
    paths = [tmp_path / f"{number}.{form}" for number in range(3)]
    for path, rows in zip(paths, np.split(np.arange(900), 3), strict=True):
        if form == "csv":
            pd.DataFrame(POINTS[rows]).add_prefix("x").to_csv(path, index=False)
        else:
            path.write_text(
                "".join(f"{np.packbits(BITS[row]).tobytes().hex()}\tm{row}\n" for row in rows)
            )
    options = [*paths, *(["--network", "fuzzyart"] if form == "csv" else [])]
    remote = run(
        "cluster",
        *options,
        "--scheduler",
        client.scheduler.address,
        "--save",
        tmp_path / "model.art",
    )
    assert table_of(remote) == table_of(run("cluster", *options, "--save", tmp_path / "local.art"))
    assert load(tmp_path / "model.art")._settings() == load(tmp_path / "local.art")._settings()
    if form == "csv":
        assert table_of(run("predict", tmp_path / "model.art", *paths)) == table_of(remote)
    assert load(tmp_path / "model.art").n_samples_seen_ == 900
    run("cluster", *options, "--scheduler", client.scheduler.address, "-o", tmp_path / "out-*.csv")
    pieces = [(tmp_path / f"out-{at}.csv").read_text().splitlines()[1:] for at in range(3)]
    assert [line for piece in pieces for line in piece] == remote.stdout.splitlines()[1:]


def test_a_shuffle_in_rounds_brings_each_message_to_its_task():
    sent = [[(task, (sender, task)) for task in range(sender % 3, 35, 3)] for sender in range(35)]
    for task, messages in enumerate(dask.compute(*shuffle(sent), scheduler="sync")):
        assert sorted(messages) == [(task, (sender, task)) for sender in range(task % 3, 35, 3)]


def test_the_client_holds_nothing_for_each_row_if_the_workers_write(client, tmp_path):
    paths = [tmp_path / f"{number}.npy" for number in range(3)]
    for path, rows in zip(paths, np.split(BITS, 3), strict=True):
        np.save(path, np.packbits(rows, axis=1))
    address = client.scheduler.address
    model = cluster(paths, packed="big", scheduler=address, output=tmp_path / "out-*.csv")
    local = cluster(paths, packed="big")
    assert len(model.labels_) == len(model.dendrogram_.parents) == 0
    assert_array_equal(model.cluster_sizes_, local.cluster_sizes_)
    written = pd.concat(pd.read_csv(tmp_path / f"out-{at}.csv") for at in range(3))
    assert_array_equal(written["cluster"], local.labels_)


def test_a_worker_killed_in_mid_run_changes_nothing(client, tmp_path):
    def arm(marker):
        """Makes the first worker that is asked to present a second pass's rows die on the spot."""
        from resonart._engine.network import Network

        def die_once(network, state):
            if state.clock > 4000 and not Path(marker).exists():
                Path(marker).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return original(network, state)

        original = Network.restore
        Network.restore = die_once

    client.run(arm, str(tmp_path / "killed"))
    model = fit(ART1(), da.from_array(BITS, (500, -1)))
    assert (tmp_path / "killed").exists()
    assert_same_state(model, ART1().fit(BITS))


def test_a_worker_killed_in_mid_agglomeration_changes_nothing(client, tmp_path):
    def arm(marker):
        from resonart import _core

        def die_once(linkage, regions, level, call):
            if level == 3 and not Path(marker).exists():
                Path(marker).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return original(linkage, regions, level, call)

        original = _core.Linkage.merge
        _core.Linkage.merge = die_once

    client.wait_for_workers(2)
    client.run(arm, str(tmp_path / "killed"))
    model = AgglomerativeART(ART1(), shard_size=30)
    assert_same_state(fit(clone(model), da.from_array(BITS, (1000, -1))), model.fit(BITS))
    assert (tmp_path / "killed").exists()


def test_weighted_vectors_are_sampled_where_they_lie(client):
    X, weights = noisy_points(3000, 40), np.random.default_rng(0).random(3000) * 9
    model = AgglomerativeART(ART2AE(), shard_size=16)
    remote = fit(clone(model), da.from_array(X, (700, -1)), weights)
    assert_same_state(remote, model.fit(X, sample_weight=weights))
