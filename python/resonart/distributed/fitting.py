"""`fit` over partitions. The core's one driver runs here, and its passes on the workers."""

import itertools
from typing import Any, TypeVar

import numpy as np
from dask.delayed import delayed
from distributed import get_client

from resonart._engine.network import Field, Network, Outcome, Snapshot
from resonart._engine.settings import Settings
from resonart._models.base import BaseART
from resonart._models.descriptions import Sets
from resonart._types import Data, Integers
from resonart.distributed import tasks
from resonart.distributed.partitions import Partitions, shipped, shuffle

Model = TypeVar("Model", bound=BaseART)


def fit(estimator: Model, X: Data) -> Model:
    """Fits a clusterer on the current Dask client, and returns it.

    The labels are those of ``estimator.fit`` on one machine, for any partitions and workers. A flat
    network learns from one partition after another, so for it a cluster adds memory, not speed.

    Parameters
    ----------
    X : Dask array or frame, PackedBits over a Dask array, or a list of delayed partitions
    """
    if not isinstance(estimator, BaseART):
        raise TypeError(f"this takes a clusterer, not {type(estimator).__name__}")
    settings = estimator.settings()
    if settings.shuffle:
        raise ValueError("shuffle must be False, since rows stay where they are: shuffle X itself")
    data = Partitions(get_client(), X)
    network = estimator.new_engine(data, is_whole=True)
    outcome = _fit_in_turn(network, settings, data)
    settings.warn_unless(outcome.converged)
    snapshot = network.snapshot()
    choose = central_members if estimator.description is Sets else best_members
    snapshot.records[:, Field.REPRESENTATIVE] = choose(snapshot, settings, data, outcome.labels)
    return estimator.adopt(network.restore(snapshot), outcome)


def _fit_in_turn(network: Network, settings: Settings, data: Partitions) -> Outcome:
    labels = np.empty(data.count, np.int64)

    def present(moves_prototypes: bool) -> tuple[bool, bool]:
        state, outcomes = shipped(network.snapshot()), []
        for part, row in zip(data.parts, data.first_rows, strict=True):
            state, *outcome = delayed(tasks.present, nout=3)(
                state, shipped(settings), part, row, moves_prototypes
            )
            outcomes += outcome
        snapshot, *results = data.compute([state, *outcomes])
        network.restore(snapshot)
        np.concatenate(results[::2], out=labels)
        changed, refused = np.any(results[1::2], axis=0).tolist()
        return changed, refused

    def relabel() -> None:
        model = shipped(network.snapshot()), shipped(settings)
        pieces = [delayed(tasks.label)(*model, part) for part in data.parts]
        np.concatenate(data.compute(pieces), out=labels)

    return Outcome(
        labels, *network.core.fit_elsewhere(labels, settings.max_passes, present, relabel)
    )


def _labelled(data: Partitions, labels: Integers) -> list[tuple[Any, int, Any]]:
    pieces = map(shipped, np.split(labels, data.first_rows[1:]))
    return list(zip(data.parts, data.first_rows, pieces, strict=True))


def central_members(
    snapshot: Snapshot, settings: Settings, data: Partitions, labels: Integers
) -> Integers:
    """Each cluster's members meet on one worker."""
    members, count = np.full(len(snapshot.records), -1), len(data.parts)
    parcels = [
        delayed(tasks.members_by_cluster)(snapshot.rule.threshold or 0, *piece, count)
        for piece in _labelled(data, labels)
    ]
    central = shuffle(parcels, count).map(tasks.central_members).to_delayed()
    for clusters, rows in itertools.chain(*data.compute(list(map(delayed(list), central)))):
        members[clusters] = rows
    return members


def best_members(
    snapshot: Snapshot, settings: Settings, data: Partitions, labels: Integers
) -> Integers:
    model = shipped(snapshot), shipped(settings)
    members, highest = np.full(len(snapshot.records), -1), np.full(len(snapshot.records), -np.inf)
    pieces = [delayed(tasks.best_members)(*model, *piece) for piece in _labelled(data, labels)]
    for clusters, matches, rows in data.compute(pieces):
        is_better = matches > highest[clusters]
        highest[clusters[is_better]] = matches[is_better]
        members[clusters[is_better]] = rows[is_better]
    return members
