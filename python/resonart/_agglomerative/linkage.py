"""What AgglomerativeART needs to know of a kind of network, and of where the rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Dendrogram, Levels, Tree
from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, Measurable
from resonart._engine.network import Field, Snapshot
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.threads import call_with_progress, quiet_call
from resonart._types import Floats, Integers


class Request(NamedTuple):
    """What one `fit` is asked for."""

    n_clusters: int | None = None
    #: Over vectors, one for each row.
    weights: Floats | None = None
    #: Over sets, it chooses a vigilance from the levels.
    pick: Callable[[Levels], float] | None = None
    #: Over vectors, each row's cluster in a model that is being fitted anew.
    earlier: Integers | None = None


class Clustering(NamedTuple):
    labels: Integers
    network: Snapshot
    tree: Tree
    #: Over vectors, the core's account of the short-term memory.
    memory: dict[str, Any] | None = None


@dataclass(frozen=True)
class Linkage(ABC):
    """It holds plain values, so that it can go to another machine."""

    rule: RuleSpec
    layout: Layout
    settings: Settings
    shard_size: int | None

    usual_shard_size: ClassVar[int]
    least_vigilance: ClassVar[float]

    @property
    @abstractmethod
    def core(self) -> _core.Linkage: ...

    @abstractmethod
    def clustering(self, source: "Source", request: Request) -> Clustering: ...

    @abstractmethod
    def levels(self, tree: Tree) -> Levels: ...

    @property
    def largest_shard(self) -> int:
        return self.shard_size or self.usual_shard_size

    def cut_for(self, tree: Tree, n_clusters: int) -> Cut:
        return Cut(*tree.dendrogram.core.cut_for(n_clusters))

    def labels(self, tree: Tree, cut: Cut) -> Integers:
        """The rows', from the largest cluster."""
        call = quiet_call(self.settings.n_threads, len(tree.dendrogram.parents))
        return tree.dendrogram.core.cut(*cut, call)[0]

    def fitted_labels(self, tree: Tree) -> Integers:
        """The id that each fitted row's cluster has now, or -1."""
        labels = self.labels(tree, tree.cut)
        ids = np.full(labels.max(initial=-1) + 2, -1)
        ids[labels[tree.representatives]] = tree.ids
        return np.where(labels >= 0, ids[labels], -1)

    def of_width(self, width: int) -> Self:
        """For sparse rows with features that the model has not learned."""
        return (
            self
            if width == self.layout.width
            else replace(self, layout=replace(self.layout, width=width))
        )

    def snapshot(
        self,
        prototypes: Any,
        central: Integers,
        sizes: Integers,
        last_rows: Integers,
        rows: int,
        **arrays: Floats,
    ) -> Snapshot:
        records = np.full((count := len(central), len(Field)), -1)
        records[:, Field.ID] = records[:, Field.CLUSTER] = np.arange(count)
        records[:, Field.SIZE], records[:, Field.REPRESENTATIVE] = sizes, central
        records[:, Field.LAST_RESONANCE] = last_rows + 1
        return Snapshot(self.rule, self.layout, prototypes, arrays, records, rows, count)

    def call(self, source: "Source", stage: str) -> AbstractContextManager[_core.Call]:
        threads = source.threads(self.settings.n_threads)
        return call_with_progress(threads, source.rows.count, self.settings.verbose, stage)


class Members(NamedTuple):
    """For each cluster of sets."""

    central: Integers
    #: As a CSR matrix.
    templates: Any
    largest: Floats
    sizes: Integers
    last_rows: Integers

    def take(self, clusters: Integers) -> "Members":
        return Members(*(each[clusters] for each in self._asdict().values()))


def summarise_sets(
    matrix: Matrix, threshold: float | None, labels: Integers, clusters: int, call: _core.Call
) -> Members:
    central, shared, largest, sizes, last_rows = matrix.run(
        _core.summarise_members, threshold, labels, clusters, call
    )
    return Members(
        central, sparse.csr_array(shared, (clusters, matrix.width)), largest, sizes, last_rows
    )


class Source(Protocol):
    """Rows to agglomerate, here or on other machines."""

    @property
    def rows(self) -> Measurable: ...
    def threads(self, n_threads: int | None) -> int | None:
        """For the work that is done here."""

    def agglomerate(self, linkage: Linkage, needs_tree: bool, call: _core.Call) -> Dendrogram:
        """Of sets. Unless the tree is needed, it may stay where the rows are, and this be empty."""

    def clusters(self, linkage: Linkage, tree: Tree, call: _core.Call) -> tuple[Integers, Members]:
        """At the tree's cut. There are labels for the rows that its dendrogram has."""

    def fit_vectors(self, linkage: Any, *arguments: Any) -> Any:
        """Calls the core's `fit` on the rows."""


class LocalRows(NamedTuple):
    rows: Matrix

    def threads(self, n_threads: int | None) -> int | None:
        return n_threads

    def agglomerate(self, linkage: Linkage, needs_tree: bool, call: _core.Call) -> Dendrogram:
        dendrogram = Dendrogram.unfilled(self.rows.count)
        self.rows.run(linkage.core.agglomerate, linkage.rule.threshold, dendrogram.core, call)
        return dendrogram

    def clusters(self, linkage: Linkage, tree: Tree, call: _core.Call) -> tuple[Integers, Members]:
        labels, sizes = tree.dendrogram.core.cut(*tree.cut, call)
        if (count := min(len(sizes), linkage.settings.max_clusters)) < len(sizes):
            labels[labels >= count] = -1
        return labels, summarise_sets(self.rows, linkage.rule.threshold, labels, count, call)

    def fit_vectors(self, linkage: Any, *arguments: Any) -> Any:
        return self.rows.run(linkage.core.fit, None, *arguments)
