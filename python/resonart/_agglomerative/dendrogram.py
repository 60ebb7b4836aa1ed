"""The tree of merges that agglomeration leaves, and its cuts."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from resonart import _core
from resonart._persistence.schema import State, array_entry, count_entry, entry, require
from resonart._types import Array, Floats, Integers


class Cut(NamedTuple):
    """Keeps the merges that are higher, and those of this height from `key` on."""

    height: float
    key: int = 0


class Dendrogram(NamedTuple):
    """For each row, the merge that ended the group that it founded."""

    #: -1 for a blank row, and the row itself for a root.
    parents: Integers
    heights: Floats
    keys: Array

    @classmethod
    def blank(cls, rows: int) -> Self:
        return cls(np.full(rows, -1, np.int64), np.zeros(rows), np.zeros(rows, np.uint64))

    @classmethod
    def restored(cls, state: Any) -> Self:
        parents = array_entry(state, "parents", np.int64, None)
        count = len(parents)
        require(((parents >= -1) & (parents < count)).all(), "a row's parent is no row")
        roots = parents[parents >= 0]
        ancestors = parents
        while not np.array_equal(further := parents[roots], roots):
            ancestors = np.where(ancestors >= 0, ancestors[ancestors], -1)
            require((further >= 0).all() and (count := count // 2), "its merges form no tree")
            roots = ancestors[roots]
        heights = array_entry(state, "heights", np.float64, len(parents))
        return cls(parents, heights, array_entry(state, "keys", np.uint64, len(parents)))

    @property
    def core(self) -> _core.Dendrogram:
        return _core.Dendrogram(*self)


class Outliers(NamedTuple):
    """The matches of the fitted rows that lie below a vigilance."""

    vigilance: float
    matches: Floats


class Tree(NamedTuple):
    """What `fit` leaves, beside its network."""

    dendrogram: Dendrogram
    #: Over vectors, for some counts of clusters.
    silhouettes: dict[int, float]
    #: Where `fit` ended.
    cut: Cut = Cut(0.0)
    outliers: Outliers = Outliers(0.0, np.empty(0))

    def exported(self) -> State:
        return self.dendrogram._asdict() | {
            "scored_counts": np.array(list(self.silhouettes), np.int64),
            "silhouettes": np.array(list(self.silhouettes.values()), np.float64),
            "cut": self.cut._asdict(),
            "outliers": self.outliers._asdict(),
        }

    @classmethod
    def restored(cls, state: Any) -> Self:
        dendrogram, cut = Dendrogram.restored(state), entry(state, "cut", dict)
        counts = array_entry(state, "scored_counts", np.int64, None)
        most = np.count_nonzero(dendrogram.parents >= 0)
        require(((counts > 0) & (counts <= most)).all(), "it scores a count that no cut has")
        silhouettes = array_entry(state, "silhouettes", np.float64, len(counts))
        outliers = entry(state, "outliers", dict)
        matches = array_entry(outliers, "matches", np.float64, None)
        return cls(
            dendrogram,
            dict(zip(counts.tolist(), silhouettes.tolist(), strict=True)),
            Cut(entry(cut, "height", float), count_entry(cut, "key", 0, 2**64 - 1)),
            Outliers(entry(outliers, "vigilance", float), matches),
        )


class Level(NamedTuple):
    vigilance: float
    clusters: int
    singletons: int
    largest: int

    @classmethod
    def of(cls, vigilance: float, sizes: Integers) -> Self:
        return cls(vigilance, len(sizes), int((sizes == 1).sum()), int(sizes.max(initial=0)))


class ScoredLevel(NamedTuple):
    #: The match of a typical row with its cluster.
    vigilance: float
    clusters: int
    singletons: int
    largest: int
    #: The higher, the better this count suits the rows.
    score: float


class Levels(list[Level | ScoredLevel]):
    """A list that prints as a table. ``pandas.DataFrame(levels)`` makes it a frame."""

    def __init__(self, levels: Iterable[Level | ScoredLevel] = (), fitted: int = 0) -> None:
        super().__init__(levels)
        #: The place of the level at which `fit` ended.
        self.fitted = fitted

    def __repr__(self) -> str:
        forms = ["9.4g", "13,", "13,", "13,", "13.3f"]
        header = map(format, self[0]._fields if self else (), [">9", *[">13"] * 4])
        return "\n".join(map("".join, [header, *(map(format, level, forms) for level in self)]))
