"""AgglomerativeART: levels, shards and the tree of merges, for any linkage."""

import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

from resonart.reference.network import NO_CLUSTER

Content = TypeVar("Content")


def mix(value: int) -> int:
    """SplitMix64's output function. All that looks random here is this, of the rows' content."""
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


@dataclass
class Group(Generic[Content]):
    """A cluster on its way down the levels. It keeps the row that founded it, and its hash."""

    row: int
    key: int
    content: Content
    weight: int


def ascending(groups: list[Group[Content]]) -> list[Group[Content]]:
    return sorted(groups, key=lambda group: (group.weight, group.key, group.row))


class Level(NamedTuple):
    height: float
    shard_size: int
    salt: int


class Merge(NamedTuple):
    height: float
    key: int
    row: int
    parent: int


def labels_after(merges: Sequence[Merge], keys: dict[int, int], count: int) -> list[int]:
    """From the largest cluster, with ties by key. `keys` has the rows that are not blank."""
    parent_of = {merge.row: merge.parent for merge in merges}

    def root_of(row: int) -> int:
        while row in parent_of:
            row = parent_of[row]
        return row

    sizes = Counter(map(root_of, keys))
    roots = sorted(sizes, key=lambda root: (-sizes[root], keys[root]))
    label_of = {root: label for label, root in enumerate(roots)}
    return [label_of.get(root_of(row), NO_CLUSTER) for row in range(count)]


class Agglomeration(ABC, Generic[Content]):
    #: The levels end once no more than this many groups are left.
    last_groups = 1

    @abstractmethod
    def levels(self) -> Iterator[Level]: ...

    @abstractmethod
    def split(
        self, sample: list[Group[Content]], level: Level, draw: int
    ) -> Callable[[Group[Content]], bool]:
        """A test that parts the sample."""

    @abstractmethod
    def merge(self, shard: list[Group[Content]], level: Level) -> list[Group[Content]]:
        """One pass, which adds to `self.merges` and returns the groups that are left."""

    def conclude(self, groups: list[Group[Content]]) -> None:
        """Any merges among the last groups."""

    def shards(
        self, groups: list[Group[Content]], level: Level, draw: int
    ) -> Iterator[list[Group[Content]]]:
        """The leaves of a tree that splits until each holds few of a sample."""
        most = min(64, level.shard_size)
        drawn = {mix(group.key ^ level.salt): group for group in groups}
        sample = [
            drawn[key] for key in sorted(drawn) if key >> 32 < (most << 32) // level.shard_size
        ]
        if len(sample) > most:
            goes_right = self.split(sample[:512], level, draw)
            if len(set(map(goes_right, sample))) == 2:
                for side in (False, True):
                    members = [group for group in groups if goes_right(group) == side]
                    yield from self.shards(members, level, mix(draw + side))
                return
        yield ascending(groups)

    def stage(self, first: int, count: int) -> tuple[Level, int] | None:
        """If so many groups are cut into regions: how, and the level before which they end."""
        return None

    def run(
        self, groups: list[Group[Content]], first: int, end: int | None = None
    ) -> list[Group[Content]]:
        for level in itertools.islice(self.levels(), first, end):
            if len(groups) <= self.last_groups:
                break
            shards = list(self.shards(groups, level, level.salt))
            groups = [group for shard in shards for group in self.merge(shard, level)]
        return groups

    def grow(self, groups: list[Group[Content]], rows: int) -> Self:
        self.count, self.keys = rows, {group.row: group.key for group in groups}
        self.merges: list[Merge] = []
        first = 0
        while stage := self.stage(first, len(groups) if first else rows):
            by, end = stage
            regions = list(self.shards(groups, by, by.salt))
            groups, first = [group for some in regions for group in self.run(some, first, end)], end
        groups = self.run(groups, first)
        self.conclude(ascending(groups))
        return self

    def labels(self, merges: Sequence[Merge]) -> list[int]:
        return labels_after(merges, self.keys, self.count)

    def highest_merges(self, n_clusters: int) -> list[Merge]:
        """Those that leave this many clusters. No merge of identical rows is undone."""
        ranked = sorted(self.merges, reverse=True)
        copies = sum(merge.height >= 1 for merge in ranked)
        return ranked[: max(len(self.keys) - n_clusters, copies)]
