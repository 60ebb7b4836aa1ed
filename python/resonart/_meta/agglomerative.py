"""AgglomerativeART: a falling vigilance."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Measurable, as_matrix
from resonart._engine.network import Network, Outcome, Snapshot
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import RuleSpec, Settings
from resonart._meta.composite import check_network
from resonart._meta.dendrogram import Cut, Dendrogram, Levels
from resonart._meta.linkages import LocalRows, SetLinkage, Source
from resonart._models.base import BaseART
from resonart._models.clusterer import Clusterer
from resonart._models.descriptions import Description
from resonart._models.estimator import registered
from resonart._persistence.schema import State, count_entry, entry
from resonart._types import Data, Integers


@registered
class AgglomerativeART(Clusterer):
    """Clusters by a falling vigilance, so that the closest rows join first.

    Each level's clusters are the inputs of the next. Time is linear in the rows, and their order
    does not matter. Clusters are numbered from the largest.

    Over ART1, any two members of a cluster have a Tanimoto similarity of at least v / (2 - v), at
    every level and after ``partial_fit``. ``predict`` gives a cluster only to a row that could
    join it with that floor kept.

    Parameters
    ----------
    network : ART1
        Its vigilance is where the tree of merges is cut.
    n_clusters : int, optional
        Cut at this many clusters instead, or at the nearest number that the rows allow.
    shard_size : int, optional
        About how many similar inputs meet each other at one level. Larger shards are slower, and
        leave slightly fewer clusters.

    Attributes
    ----------
    vigilance_ : float
        That at which ``fit`` ended. ``predict`` and ``partial_fit`` use it, and it can be set.

    Examples
    --------
    >>> from resonart import ART1
    >>> rows = [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [1, 1, 0, 0, 0]]
    >>> model = AgglomerativeART(ART1(vigilance=0.6)).fit(rows)
    >>> model.labels_.tolist()
    [1, 0, 0]
    >>> len(set(model.cut(vigilance=0.9)))
    3
    """

    network: BaseART
    _: KW_ONLY
    n_clusters: int | None = None
    shard_size: int | None = None

    @exclusive
    def fit(self, X: Data, y: None = None) -> Self:
        """Clusters X from scratch. If the call fails or is interrupted, the earlier model stays."""
        return self.fit_source(LocalRows(as_matrix(X)))

    def fit_source(
        self, source: Source, is_whole: bool = True, pick: Callable[[Levels], float] | None = None
    ) -> Self:
        """The same for rows that may lie elsewhere. `pick` chooses a vigilance from the levels."""
        linkage = self._linkage(self.layout_for(source.rows, is_whole))
        dendrogram = source.agglomerate(linkage)
        cut = linkage.cut(dendrogram, self.n_clusters)
        cut = cut if pick is None else Cut(pick(linkage.levels(dendrogram, cut)))
        labels, sizes = dendrogram.cut(cut, linkage.settings.n_threads)
        if len(sizes) > (most := linkage.settings.max_clusters):
            labels, sizes = np.where(labels < most, labels, -1), sizes[:most]
        network = Network.of(linkage.network(source, labels, sizes))
        outcome = Outcome(labels, len(linkage.core.heights()), True)
        return self.adopt(network, outcome, _tree=(dendrogram, cut), vigilance_=cut.height)

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row once to the fitted clusters, at ``vigilance_``. Ids never change.

        A row that fits none founds a new one. A fresh model fits its first batch.
        """
        if self.__sklearn_is_fitted__():
            return super().partial_fit(X)
        return self.fit_source(LocalRows(as_matrix(X)), is_whole=False)

    def cut(self, *, vigilance: float | None = None, n_clusters: int | None = None) -> Integers:
        """The fitted rows' labels at another vigilance, or another count. All cuts are nested."""
        if (vigilance is None) == (n_clusters is None):
            raise ValueError("cut needs vigilance or n_clusters, and not both")
        linkage, (dendrogram, _) = self._linkage(self.layout_), self._tree
        if vigilance is None:
            at = linkage.cut(dendrogram, check_count("n_clusters", n_clusters))
        else:
            at = Cut(check_number("vigilance", vigilance, 0, 1))
        return dendrogram.cut(at, linkage.settings.n_threads)[0]

    @property
    def dendrogram_(self) -> Dendrogram:
        """For each fitted row, the row that its group joined, and the match of that merge."""
        self._fitted()
        return copy.deepcopy(self._tree[0])

    @property
    def levels_(self) -> Levels:
        """For each level of ``fit``: its vigilance, clusters, singletons and largest cluster."""
        return self._linkage(self.layout_).levels(*self._tree)

    @property
    def can_widen(self) -> bool:  # type: ignore[override]
        return self.template().can_widen

    def template(self) -> BaseART:
        return check_network(self.network)

    def settings(self) -> Settings:
        settings = self.template().settings()
        fitted = check_number("vigilance_", vars(self).get("vigilance_", settings.vigilance), 0, 1)
        return settings._replace(vigilance=fitted)

    def layout_for(self, matrix: Measurable, is_whole: bool) -> Layout:
        return self.template().layout_for(matrix, is_whole)

    def rule_for(self, layout: Layout) -> RuleSpec:
        rule = self.template().rule_for(layout)
        if not rule.name.endswith("art1"):
            raise ValueError(f"network must be an ART1, not {type(self.network).__name__}")
        return rule._replace(parameters=rule.parameters | {"symmetric": 1})

    def describe(self, snapshot: Snapshot) -> Description:
        return self.template().describe(snapshot)

    def export_state(self) -> State:
        self._linkage(self.layout_)
        dendrogram, cut = self._tree
        return (
            super().export_state()
            | dendrogram._asdict()
            | {"cut": cut._asdict(), "vigilance": self.settings().vigilance}
        )

    def restore_state(self, state: Any) -> None:
        cut = entry(state, "cut", dict)
        height = check_number("height", entry(cut, "height", float), 0, 1)
        self._tree = Dendrogram.restored(state), Cut(height, count_entry(cut, "key", 0, 2**64 - 1))
        self.vigilance_ = check_number("vigilance", entry(state, "vigilance", float), 0, 1)
        super().restore_state(state)
        self._linkage(self.layout_)

    def __getstate__(self) -> State:
        return {name: value for name, value in super().__getstate__().items() if name != "_tree"}

    def _linkage(self, layout: Layout) -> SetLinkage:
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        size = (
            None
            if self.shard_size is None
            else check_count("shard_size", self.shard_size, 2, 2**30)
        )
        return SetLinkage(self.rule_for(layout), layout, self.template().settings(), size)
