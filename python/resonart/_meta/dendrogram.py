"""The tree of merges that agglomeration leaves, and its cuts."""

from typing import Any, NamedTuple, Self

import numpy as np

from resonart import _core
from resonart._engine.threads import quiet_call
from resonart._persistence.schema import array_entry, require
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

    def cut(self, at: Cut, n_threads: int | None) -> tuple[Integers, Integers]:
        """The rows' labels, from the largest cluster, and the clusters' sizes."""
        return self.core.cut(*at, quiet_call(n_threads, len(self.parents)))


class Level(NamedTuple):
    vigilance: float
    clusters: int
    singletons: int
    largest: int

    @classmethod
    def of(cls, vigilance: float, sizes: Integers) -> Self:
        return cls(vigilance, len(sizes), int((sizes == 1).sum()), int(sizes.max(initial=0)))


class Levels(list[Level]):
    """A list that prints as a table. ``pandas.DataFrame(levels)`` makes it a frame."""

    def __repr__(self) -> str:
        lines = ["{:9.4g}  {:11,}  {:11,}  {:11,}".format(*level) for level in self]
        return "\n".join(["vigilance     clusters   singletons      largest", *lines])
