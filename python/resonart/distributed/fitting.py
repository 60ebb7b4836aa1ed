"""`fit` over partitions. The core's one driver runs here, and its passes on the workers."""

from typing import Any, TypeVar

import numpy as np
from dask.delayed import delayed
from distributed import get_client
from numpy.typing import ArrayLike

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._engine.network import Field, Network, Outcome, Snapshot
from resonart._engine.settings import Settings
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Sets
from resonart._types import Data, Integers
from resonart.distributed import tasks
from resonart.distributed.agglomerating import Agglomerating
from resonart.distributed.members import summarise_members
from resonart.distributed.partitions import Partitions, shipped

Model = TypeVar("Model", bound=BaseART | AgglomerativeART)


def fit(estimator: Model, X: Data, sample_weight: ArrayLike | None = None) -> Model:
    """Fits a clusterer on the current Dask client, and returns it.

    The labels are those of ``estimator.fit`` on one machine, for any partitions and workers.
    AgglomerativeART works on all partitions at once. A flat network learns from one partition after
    another, so for it a cluster adds memory, not speed.

    Parameters
    ----------
    X : Dask array or frame, PackedBits over a Dask array, or a list of delayed partitions
    sample_weight : array, optional
        As AgglomerativeART takes it.
    """
    if isinstance(estimator, AgglomerativeART):
        estimator._fit_source(RemoteRows(Partitions(get_client(), X)), sample_weight)
        return estimator
    if sample_weight is not None:
        raise TypeError("only an AgglomerativeART takes sample_weight")
    if not isinstance(estimator, BaseART):
        raise TypeError(
            f"this takes a flat network or an AgglomerativeART, not {type(estimator).__name__}"
        )
    return RemoteRows(Partitions(get_client(), X)).fit_in_turn(estimator)  # type: ignore[no-any-return]


class RemoteRows(Agglomerating):
    def fit_in_turn(self, estimator: Any) -> Any:
        """A flat network, on one partition after another."""
        data, settings = self.rows, estimator._settings()
        if settings.shuffle:
            raise ValueError(
                "shuffle must be False, since rows stay where they are: shuffle X itself"
            )
        network = estimator._new_engine(data, is_whole=True)
        outcome = _fit_in_turn(network, settings, data)
        settings.warn_unless(outcome.converged)
        snapshot = network.snapshot()
        snapshot.records[:, Field.REPRESENTATIVE] = (
            summarise_members(data, snapshot.rule, settings, data.split(outcome.labels))[1].central
            if estimator._describer is Sets
            else best_members(snapshot, settings, data, outcome.labels)
        )
        estimator._adopt(network.restore(snapshot), outcome)
        return estimator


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
        labels, *network.core.fit_with_callbacks(labels, settings.max_passes, present, relabel)
    )


def best_members(
    snapshot: Snapshot, settings: Settings, data: Partitions, labels: Integers
) -> Integers:
    model = shipped(snapshot), shipped(settings)
    members, highest = np.full(len(snapshot.records), -1), np.full(len(snapshot.records), -np.inf)
    parts = zip(data.parts, data.first_rows, data.split(labels), strict=True)
    pieces = [delayed(tasks.best_members)(*model, *part) for part in parts]
    for clusters, matches, rows in data.compute(pieces):
        is_better = matches > highest[clusters]
        highest[clusters[is_better]] = matches[is_better]
        members[clusters[is_better]] = rows[is_better]
    return members
