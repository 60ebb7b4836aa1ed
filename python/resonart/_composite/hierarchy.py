"""Nested clusters, from coarse to fine."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from resonart._composite.composite import Composite, check_network, has_classes_within
from resonart._engine.locks import exclusive
from resonart._engine.matrix import as_matrix
from resonart._engine.network import Field, Network
from resonart._engine.parameters import check_number
from resonart._engine.settings import Settings
from resonart._engine.streaming import learn_batch
from resonart._engine.threads import call_with_progress, quiet_call
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.schema import State, array_entry, entry, require
from resonart._types import Data, Integers


@registered
class Hierarchy(ClusterMixin, Composite):  # type: ignore[misc]
    """Nested clusters: each level splits the clusters of the level before it.

    A level is one network in which a row meets only the children of its own cluster, so ids are
    unique within a level. ``labels_`` and ``predict`` give the finest level, as any clusterer's
    would; ``level_labels_`` and ``predict_levels`` give one column for each.

    Parameters
    ----------
    network : clusterer
        Each level is a copy of it. Its ``max_clusters`` holds for each level.
    vigilances : sequence of float
        One for each level, rising.

    Examples
    --------
    >>> from resonart import ART2A
    >>> model = Hierarchy(ART2A(), [0.5, 0.99]).fit([[1, 0], [1, 0.5], [-1, 0]])
    >>> model.level_labels_.tolist()
    [[0, 0], [0, 1], [1, 2]]
    >>> model.parents_[1].tolist()
    [0, 0, 1]
    >>> model.predict_levels([[1, -0.5]]).tolist()
    [[0, -1]]
    """

    network: BaseART
    vigilances: Sequence[float]

    @from_scratch
    def fit(self, X: Data, y: None = None) -> Self:
        """Fits each level in turn, and leaves every row settled at every level."""
        matrix, all_settings = as_matrix(X), self._settings()
        levels = self._new_networks(len(all_settings), matrix, is_whole=True)
        outcomes, parents = [], None
        for level, settings in zip(levels, all_settings, strict=True):
            order = settings.order(matrix.count)
            with call_with_progress(settings.n_threads, matrix.count, settings.verbose) as call:
                outcomes.append(level.fit(matrix, settings, order, call, parents))
            parents = outcomes[-1].labels
        labels, passes, converged = zip(*outcomes, strict=True)
        self._keep(levels, np.array(labels), max(passes), all(converged))
        self._forget_input()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row once to each level, the coarsest first."""
        if self.__sklearn_is_fitted__():
            matrix, levels = self._check_input(X, learns=True), self._current()
        else:
            levels = self._new_networks(len(self._settings()), matrix := as_matrix(X), False)
        all_settings = self._settings(len(levels))

        def present(labels: Integers) -> bool:
            changed, parents = False, None
            for level, settings, own in zip(levels, all_settings, labels, strict=True):
                with call_with_progress(settings.n_threads, matrix.count, settings.verbose) as call:
                    changed |= level.present(matrix, settings, own, None, call, parents)
                parents = own
            return changed

        def keep(labels: Integers, converged: bool) -> None:
            self._keep(levels, labels, 1, converged)

        learn_batch(present, keep, len(levels), matrix.count)
        return self

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> list[Integers]:
        """Prunes each level, and returns its dropped ids. A cluster's children go with it."""
        dropped = super().prune(min_size=min_size, max_idle=max_idle)
        for depth, (above, level) in enumerate(itertools.pairwise(self._current()), 1):
            orphans = level.drop(~np.isin(level.field(Field.CLASS), above.field(Field.ID)))
            dropped[depth] = np.union1d(dropped[depth], orphans)
        return dropped

    def predict(self, X: Data) -> Integers:
        """Each row's cluster at the finest level, or -1."""
        return self.predict_levels(X)[:, -1].copy()

    def predict_levels(self, X: Data) -> Integers:
        """One column for each level. A row that is new at one level is -1 from there on."""
        matrix, levels = self._check_input(X), self._current()
        labels, own = [], None
        for level, settings in zip(levels, self._settings(len(levels)), strict=True):
            call = quiet_call(settings.n_threads, matrix.count)
            own = level.run(level.core.predict, matrix, settings.vigilance, call, classes=own)
            labels.append(own)
        return np.column_stack(labels)

    @property
    def labels_(self) -> Integers:
        """The labels at the finest level."""
        self._fitted()
        return np.array(self.level_labels_[:, -1])

    @property
    def networks_(self) -> tuple[BaseART, ...]:
        """Each level's network, for its prototypes and sizes. Ask and teach only the Hierarchy."""
        levels = super().networks_
        for depth, settings in enumerate(self._settings(len(levels))):
            levels[depth].vigilance = settings.vigilance
            levels[depth].labels_ = self.level_labels_[:, depth]
        return levels

    @property
    def n_clusters_(self) -> list[int]:
        """The number of clusters at each level."""
        return [level.core.size() for level in self._networks()]

    @property
    def parents_(self) -> list[Integers]:
        """For each level, each cluster's parent in the level before; -1 at the top."""
        return [level.field(Field.CLASS) for level in self._networks()]

    def _template(self) -> BaseART:
        return check_network(self.network)

    @exclusive
    def _export_state(self) -> State:
        self._settings(len(levels := self._export_networks()))
        return {"levels": levels, "labels": self.level_labels_} | self._export_outcome()

    def _restore_state(self, state: Any) -> None:
        levels = self._restored_networks(entry(state, "levels", list))
        labels = array_entry(state, "labels", np.int64, None, len(self._settings(len(levels))))
        low, high = -1, 0
        for level in levels:
            # A parent may have been pruned, and then no row reaches its children.
            require(has_classes_within(level, low, high), "a cluster's parent never existed")
            low, high = 0, level.snapshot().next_id
        self._restore_outcome(state, _learned=levels, level_labels_=labels)

    def _networks(self) -> tuple[Network, ...]:
        return tuple(self._fitted())

    def _settings(self, count: int | None = None) -> list[Settings]:
        """Each level's. `count` is the number of levels that have learned."""
        if np.ndim(self.vigilances) != 1 or len(self.vigilances) == 0:
            raise ValueError(f"vigilances must be a list of numbers, not {self.vigilances!r}")
        vigilances = [check_number("each of vigilances", value, 0, 1) for value in self.vigilances]
        if vigilances != sorted(set(vigilances)):
            raise ValueError(f"vigilances must rise from coarse to fine, unlike {vigilances}")
        if count not in (None, len(vigilances)):
            raise ValueError(
                "the number of vigilances cannot change once a model has learned: fit anew"
            )
        settings = self._template()._settings()
        return [settings._replace(vigilance=vigilance) for vigilance in vigilances]

    def _keep(
        self, levels: tuple[Network, ...], labels: Integers, passes: int, converged: bool
    ) -> None:
        columns = labels.T.copy()
        self._publish(_learned=levels, level_labels_=columns, n_iter_=passes, converged_=converged)
