"""`fit` over partitions. It takes the steps of cpp/include/resonart/fit.hpp, and so its result."""

import copy
import itertools
from typing import Any, TypeVar

import numpy as np
from dask.delayed import delayed
from distributed import get_client
from sklearn.base import clone

from resonart._art1 import ART1
from resonart._clusterer import Clusterer
from resonart._learned import Field, Snapshot
from resonart._types import Data, Integers
from resonart.distributed import tasks
from resonart.distributed.partitions import Partitions, shuffle

Model = TypeVar("Model", bound=Clusterer)


def fit(estimator: Model, X: Data) -> Model:
    """Fits a clusterer on the current Dask client, and returns it.

    The labels are those of ``estimator.fit`` on one machine, for any partitions and workers. ART1
    and fast-learning FuzzyART screen their partitions in parallel. The other networks learn from
    one partition after another, so for them a cluster adds memory, not speed.

    Parameters
    ----------
    X : Dask array or frame, PackedBits over a Dask array, or a list of delayed partitions
    """
    if not isinstance(estimator, Clusterer):
        raise TypeError(f"this takes a clusterer, not {type(estimator).__name__}")
    estimator._pass_options()
    if estimator.shuffle:
        raise ValueError("shuffle must be False, since rows stay where they are: shuffle X itself")
    data = Partitions(get_client(), X)
    run = _Run(clone(estimator)._begin(estimator._start(data, is_whole=True).layout), data)
    passes, converged = 0, False
    while not converged and passes < estimator._max_passes():
        changed, refused = run.make_pass(moves_prototypes=True)
        passes += 1
        gave_places_back = refused and run.drop_empty()
        converged = not changed and not gave_places_back
    has_room_for_more = not converged
    while has_room_for_more:
        _, refused = run.make_pass(moves_prototypes=False)
        run.relabel()
        has_room_for_more = run.drop_empty() and refused
    run.drop_empty()
    run.choose_representatives()
    learned = run.model()._learned
    estimator._warn_unless(converged)
    estimator._publish(_learned=learned, labels_=run.labels, n_iter_=passes, converged_=converged)
    estimator._forget_recipe()
    return estimator


class _Run:
    def __init__(self, blank: Clusterer, data: Partitions) -> None:
        self.blank, self.data = blank, data
        self.state = blank._learned.snapshot()
        self.labels: Integers = np.empty(0, np.int64)
        #: Each partition's candidates. They stay on the workers from one pass to the next.
        self.surveys: list[Any] = [None] * len(data.parts)

    def model(self) -> Clusterer:
        model = copy.copy(self.blank)
        self.state.restore_into(model._learned.network)
        return model

    def make_pass(self, moves_prototypes: bool) -> tuple[bool, bool]:
        """Returns whether anything changed, and whether max_clusters refused a row."""
        data, blank = self.data, tasks.shipped(self.blank)
        # While one partition is presented, this many of the next are being surveyed.
        lead = max(len(data.client.nthreads()), 1)
        states, outcomes = [tasks.shipped(self.state)], []
        for place, (part, row) in enumerate(zip(data.parts, data.first_rows, strict=True)):
            if self.blank._settles():
                earlier = states[max(place - lead, 0)]
                self.surveys[place] = delayed(tasks.survey)(
                    blank, earlier, part, row, self.surveys[place]
                )
            state, *outcome = delayed(tasks.present, nout=3)(
                blank, states[-1], part, row, self.surveys[place], moves_prototypes
            )
            states.append(state)
            outcomes += outcome
        *self.surveys, ending = data.client.persist(
            [*map(delayed, self.surveys), delayed([states[-1], *outcomes])]
        )
        self.state, *results = data.compute([ending])[0]
        self.labels = np.concatenate(results[::2])
        changed, refused = np.any(results[1::2], axis=0).tolist()
        return changed, refused

    def relabel(self) -> None:
        model = tasks.shipped(self.model())
        self.labels = np.concatenate(
            self.data.compute([delayed(tasks.label)(model, part) for part in self.data.parts])
        )

    def drop_empty(self) -> bool:
        """Numbers the clusters that have rows from 0, and returns whether there were others."""
        rows = np.flatnonzero(self.labels >= 0)
        sizes = np.bincount(self.labels[rows], minlength=len(self.state.records))
        kept = np.flatnonzero(sizes)
        self.labels[rows] = (np.cumsum(sizes > 0) - 1)[self.labels[rows]]
        records = self.state.records[kept]
        records[:, Field.ID], records[:, Field.SIZE] = np.arange(len(kept)), sizes[kept]
        records[:, Field.LAST_RESONANCE] = 0
        np.maximum.at(records[:, Field.LAST_RESONANCE], self.labels[rows], rows + 1)
        self.state = Snapshot(self.state.prototypes[kept], records, len(self.labels), len(kept))
        self.surveys = [None] * len(self.surveys)  # They name categories by their places.
        return len(kept) < len(sizes)

    def choose_representatives(self) -> None:
        data, model = self.data, tasks.shipped(self.model())
        labels = list(map(tasks.shipped, np.split(self.labels, data.first_rows[1:])))
        pieces = list(zip(data.parts, data.first_rows, labels, strict=True))
        if isinstance(self.blank, ART1):
            blank, count = tasks.shipped(self.blank), len(pieces)
            parcels = [delayed(tasks.members_by_cluster)(blank, *piece, count) for piece in pieces]
            central = shuffle(parcels, count).map(tasks.central_members).to_delayed()
            for clusters, rows in itertools.chain(
                *data.compute([delayed(list)(c) for c in central])
            ):
                self.state.records[clusters, Field.REPRESENTATIVE] = rows
            return
        highest = np.full(len(self.state.records), -np.inf)
        for clusters, matches, rows in data.compute(
            [delayed(tasks.best_members)(model, *piece) for piece in pieces]
        ):
            is_better = matches > highest[clusters]
            highest[clusters[is_better]] = matches[is_better]
            self.state.records[clusters[is_better], Field.REPRESENTATIVE] = rows[is_better]
