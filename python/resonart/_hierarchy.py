"""Nested clusters, from coarse to fine."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from resonart._clusterer import Clusterer, say_rows_taken
from resonart._composite import Composite, check_network, has_classes_within
from resonart._learned import Field
from resonart._matrix import as_matrix
from resonart._parameters import check_number
from resonart._state import State, array_entry, count_entry, entry, require
from resonart._teaching import exclusive
from resonart._types import Data, Integers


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

    level_labels_: Integers
    n_iter_: int
    converged_: bool
    _learned: tuple[Clusterer, ...]

    def __init__(self, network: Clusterer, vigilances: Sequence[float]) -> None:
        self.network = network
        self.vigilances = vigilances

    @exclusive
    def fit(self, X: Data, y: None = None) -> Self:
        """Fits each level in turn, and leaves every row settled at every level."""
        matrix = as_matrix(X)
        levels = self._in_step(self._empty_networks(len(self._vigilances()), matrix, is_whole=True))
        parents = None
        for level in levels:
            parents = level._fit(matrix, parents).labels_
        self._keep(levels, [level.labels_ for level in levels])
        self._forget_recipe()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row once to each level, the coarsest first."""
        if self.__sklearn_is_fitted__():
            matrix, levels = self._as_known_matrix(X), self._learned
        else:
            matrix = as_matrix(X)
            levels = self._empty_networks(len(self._vigilances()), matrix, is_whole=False)
        clocks = [level.n_samples_seen_ for level in self._in_step(levels)]
        labels: list[Integers] = []
        try:
            for level in levels:
                labels.append(level._partial_fit(matrix, labels[-1] if labels else None).labels_)
            self._keep(levels, labels)
        except BaseException as error:
            taken = [
                level.n_samples_seen_ - clock for level, clock in zip(levels, clocks, strict=True)
            ]
            if any(taken) or not isinstance(error, ValueError):
                self._keep(levels, [level.labels_[: taken[-1]] for level in levels])
                say_rows_taken(error, taken[-1], matrix.count)
                error.add_note(f"that is at every level; from coarse to fine, they took {taken}")
            raise
        return self

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> list[Integers]:
        """Prunes each level, and returns its dropped ids. A cluster's children go with it."""
        dropped = super().prune(min_size=min_size, max_idle=max_idle)
        for depth, (above, level) in enumerate(itertools.pairwise(self.networks_), 1):
            orphans = level._drop(~np.isin(level._learned.field(Field.CLASS), above.cluster_ids_))
            dropped[depth] = np.union1d(dropped[depth], orphans)
        return dropped

    def predict(self, X: Data) -> Integers:
        """Each row's cluster at the finest level, or -1."""
        return self.predict_levels(X)[:, -1].copy()

    def predict_levels(self, X: Data) -> Integers:
        """One column for each level. A row that is new at one level is -1 from there on."""
        matrix = self._as_known_matrix(X)
        labels: list[Integers] = []
        for level in self._in_step(self._learned):
            labels.append(
                level._predict(matrix, level._vigilance(), labels[-1] if labels else None)
            )
        return np.column_stack(labels)

    @property
    def labels_(self) -> Integers:
        """The labels at the finest level."""
        self._check_fitted()
        return self.level_labels_[:, -1].copy()

    @property
    def networks_(self) -> tuple[Clusterer, ...]:
        """Each level's network, for its prototypes and sizes. Ask and teach only the Hierarchy."""
        self._check_fitted()
        return self._learned

    @property
    def n_clusters_(self) -> list[int]:
        """The number of clusters at each level."""
        return [level.n_clusters_ for level in self.networks_]

    @property
    def parents_(self) -> list[Integers]:
        """For each level, each cluster's parent in the level before; -1 at the top."""
        return [level._learned.field(Field.CLASS) for level in self.networks_]

    def _network(self) -> Clusterer:
        return check_network(self.network)

    def _vigilances(self) -> list[float]:
        if np.ndim(self.vigilances) != 1 or len(self.vigilances) == 0:
            raise ValueError(f"vigilances must be a list of numbers, not {self.vigilances!r}")
        vigilances = [check_number("each of vigilances", value, 0, 1) for value in self.vigilances]
        if vigilances != sorted(set(vigilances)):
            raise ValueError(f"vigilances must rise from coarse to fine, unlike {vigilances}")
        return vigilances

    def _in_step(self, levels: tuple[Clusterer, ...]) -> tuple[Clusterer, ...]:
        """The levels, with the parameters as they are set now."""
        vigilances = self._vigilances()
        if len(vigilances) != len(levels):
            raise ValueError(
                "the number of vigilances cannot change once a model has learned: fit anew"
            )
        for level, vigilance in zip(levels, vigilances, strict=True):
            level._follow(self._network(), vigilance=vigilance)
        return levels

    def _keep(self, levels: tuple[Clusterer, ...], labels: list[Integers]) -> None:
        self._publish(
            _learned=levels,
            level_labels_=np.column_stack(labels),
            n_iter_=max(level.n_iter_ for level in levels),
            converged_=all(level.converged_ for level in levels),
        )

    @exclusive
    def _export(self) -> State:
        no_labels = {"labels": np.empty(0, np.int64)}  # They are saved once, below.
        levels = [level._export() | no_labels for level in self._in_step(self._learned)]
        return {
            "levels": levels,
            "labels": self.level_labels_,
            "n_iter": self.n_iter_,
            "converged": self.converged_,
        }

    def _restore(self, state: Any) -> None:
        levels = self._in_step(self._restored_networks(entry(state, "levels", list)))
        labels = array_entry(state, "labels", np.int64, None, len(levels))
        low, high = -1, 0
        for level, column in zip(levels, labels.T, strict=True):
            # A parent may have been pruned, and then no row reaches its children.
            require(has_classes_within(level, low, high), "a cluster's parent never existed")
            low, high, level.labels_ = 0, level._learned.snapshot().next_id, column
        self._publish(
            _learned=levels,
            level_labels_=labels,
            n_iter_=count_entry(state, "n_iter"),
            converged_=entry(state, "converged", bool),
        )
