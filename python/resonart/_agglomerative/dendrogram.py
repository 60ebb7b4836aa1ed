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

    def keeps(self, heights: Floats, keys: Array) -> Array:
        return np.asarray((heights > self.height) | ((heights == self.height) & (keys >= self.key)))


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
    def unfilled(cls, rows: int) -> Self:
        return cls(np.empty(rows, np.int64), np.empty(rows), np.empty(rows, np.uint64))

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


class Tree(NamedTuple):
    """What `fit` leaves, beside its network."""

    dendrogram: Dendrogram
    #: Over vectors, for each count of clusters that was tried.
    scores: dict[int, float]
    #: Where `fit` ended.
    cut: Cut = Cut(0.0)
    #: The `vigilance_` that `fit` set.
    vigilance: float = 0.0
    #: A row of each cluster that `fit` gave, and that cluster's id now: -1 if it was dropped.
    representatives: Integers = np.empty(0, np.int64)
    ids: Integers = np.empty(0, np.int64)

    def exported(self) -> State:
        return self.dendrogram._asdict() | {
            "scored_counts": np.array(list(self.scores), np.int64),
            "scores": np.array(list(self.scores.values()), np.float64),
            "representatives": self.representatives,
            "cut": self.cut._asdict(),
            "fitted_vigilance": self.vigilance,
            "fitted_ids": self.ids,
        }

    @classmethod
    def restored(cls, state: Any) -> Self:
        dendrogram, cut = Dendrogram.restored(state), entry(state, "cut", dict)
        counts = array_entry(state, "scored_counts", np.int64, None)
        most = np.count_nonzero(dendrogram.parents >= 0)
        require(((counts > 0) & (counts <= most)).all(), "it scores a count that no cut has")
        scores = array_entry(state, "scores", np.float64, len(counts))
        central = array_entry(state, "representatives", np.int64, None)
        require(((central >= 0) & (central < len(dendrogram.parents))).all(), "it names no row")
        ids = array_entry(state, "fitted_ids", np.int64, len(central))
        return cls(
            dendrogram,
            dict(zip(counts.tolist(), scores.tolist(), strict=True)),
            Cut(entry(cut, "height", float), count_entry(cut, "key", 0, 2**64 - 1)),
            entry(state, "fitted_vigilance", float),
            central,
            ids,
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
    #: The higher, the better this count suits the rows. NaN where it was not measured.
    score: float


class Levels(list[Level | ScoredLevel]):
    """A list that prints as a table. ``pandas.DataFrame(levels)`` makes it a frame."""

    def __init__(self, levels: Iterable[Level | ScoredLevel] = (), fitted: int = 0) -> None:
        super().__init__(levels)
        #: The place of the level at which `fit` ended.
        self.fitted = fitted

    def __repr__(self) -> str:
        forms = ["9.4g", "13,", "13,", "13,", "13.3f"]
        width = 4 if all(np.isnan(level[-1]) for level in self) else 5
        header = map(format, self[0]._fields[:width] if self else (), [">9", *[">13"] * 4])
        lines = map("".join, [header, *(map(format, level, forms[:width]) for level in self)])
        return "\n".join(line.replace("nan", "   ") for line in lines)


def linkage_matrix(dendrogram: Dendrogram, cut: Cut, labels: Integers, rows: Integers) -> Floats:
    """SciPy's, over clusters that may each have one of `rows`. `labels` are the cut's."""
    parents, heights, keys = dendrogram
    is_undone = ~cut.keeps(heights, keys)
    ended = np.flatnonzero(is_undone & (parents >= 0) & (parents != np.arange(len(parents))))
    ended = ended[np.lexsort((keys[ended], heights[ended]))[::-1]]
    count, top = len(rows), min(heights[ended].min(initial=0), 0)
    # The clusters come first, and then the cut's. What the tree never joins meets at the top.
    pairs = zip(labels[ended] + count, labels[parents[ended]] + count, heights[ended], strict=True)
    merges = [
        *(
            (place, labels[row] + count, cut.height)
            for place, row in enumerate(rows)
            if 0 <= row < len(labels)
        ),
        *pairs,
        *((0, place, top) for place in range(1, count)),
    ]
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(range(count + labels.max(initial=-1) + 1))
    nodes, matrix = {place: (place, 1) for place in range(count)}, []
    for left, right, height in merges:
        found = [nodes.pop(root) for root in {joined[left], joined[right]} if root in nodes]
        joined.merge(left, right)
        if len(found) == 2:
            (low, some), (high, others) = sorted(found)
            matrix.append((low, high, 1 - height, some + others))
            found = [(count + len(matrix) - 1, some + others)]
        nodes |= dict(zip([joined[left]], found, strict=False))
    return np.array(matrix, float).reshape(-1, 4)
