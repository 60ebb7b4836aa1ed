"""Ward's tree over groups of real vectors. A group is a centre, its scatter and a weight."""

import functools
import itertools
import math
import operator
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from resonart.reference.agglomerative import Agglomeration, Group, Level, Merge, mix
from resonart.reference.vectors import Vector, blend, dot


class Centre(NamedTuple):
    point: Vector
    scatter: float


Cluster = Group[Centre]


def on_grid(x: Vector) -> Vector:
    """Multiples of 2^-24, in single precision. Their sums are exact in any order."""
    shift = 1.5 * 2**28
    return [struct.unpack("f", struct.pack("f", (value + shift) - shift))[0] for value in x]


def running_sum(terms: Iterable[float]) -> float:
    """From the left. Python's own sum makes up for its rounding."""
    return functools.reduce(operator.add, terms, 0.0)


def weighted_sum(groups: Sequence[Cluster]) -> Vector:
    terms = ([group.weight * value for value in group.content.point] for group in groups)
    return [math.fsum(column) for column in zip(*terms, strict=True)]


def mean_point(groups: Sequence[Cluster]) -> Vector:
    weight = sum(group.weight for group in groups)
    return [value / weight for value in weighted_sum(groups)]


def squares(groups: Sequence[Cluster]) -> float:
    """The sum of their rows' squared lengths."""
    return running_sum(
        g.weight * dot(g.content.point, g.content.point) + g.content.scatter for g in groups
    )


def as_one(groups: Sequence[Cluster], row: int, key: int) -> Cluster:
    weight, mean = sum(group.weight for group in groups), mean_point(groups)
    scatter = max(squares(groups) - weight * dot(mean, mean), 0)
    return Group(row, key, Centre(on_grid(mean), scatter), weight)


def squared_distance(x: Vector, y: Vector) -> float:
    return max((dot(x, x) + dot(y, y)) - 2 * dot(x, y), 0)


def cost(left: Cluster, right: Cluster) -> float:
    """The scatter that their merge adds (Ward 1963)."""
    gap = squared_distance(left.content.point, right.content.point)
    return left.weight * right.weight / (left.weight + right.weight) * gap


@dataclass
class Plane:
    line: Vector
    place: float
    #: Decides for a group that lies on it.
    key: int

    def __call__(self, group: Cluster) -> bool:
        return (dot(group.content.point, self.line), group.key) >= (self.place, self.key)


class WardTree(Agglomeration[Centre]):
    """Its merges come from the cheapest, and their heights are their costs, negated."""

    def __init__(self, groups: list[Cluster], shard_size: int, is_table: bool) -> None:
        self.groups, self.last_groups = groups, min(max(shard_size // 4, 2), 4096)
        self.shard_size = self.last_groups if is_table else shard_size
        self.outliers: set[int] = set()
        self.grow([replace(group) for group in groups], 0).merges.sort(reverse=True)

    def levels(self) -> Iterator[Level]:
        return (Level(0, self.shard_size, mix(index)) for index in itertools.count())

    @staticmethod
    def split(sample: list[Cluster], level: Level, draw: int) -> Plane:
        """Four rounds of 2-means, in which a fifth at least goes either way."""
        sample = [replace(group, weight=1) for group in sample[:128]]
        means, fewest = [group.content.point for group in sample[:2]], math.ceil(len(sample) / 5)
        for _ in range(4):
            line = on_grid(blend(1, means[1], -1, means[0]))
            middle = (dot(means[1], means[1]) - dot(means[0], means[0])) / 2
            places = {group.key: dot(group.content.point, line) for group in sample}
            sample = sorted(sample, key=lambda group: (places[group.key], group.key))
            left = sum(place < middle for place in places.values())
            left = min(max(left, fewest), len(sample) - fewest)
            means = [mean_point(sample[:left]), mean_point(sample[left:])]
        last, first = sample[left - 1].key, sample[left].key
        return Plane(line, (places[last] + places[first]) / 2, first)

    def merge(self, shard: list[Cluster], level: Level) -> list[Cluster]:
        inputs = sorted(shard, key=lambda group: -group.weight)
        count = min(len(inputs), 15)
        probes = [inputs[(2 * i + 1) * len(inputs) // (2 * count)] for i in range(count)]
        cheapest = [min((cost(p, g) for g in inputs if g is not p), default=0) for p in probes]
        limit = sorted(cheapest)[count // 2]
        categories: list[Cluster] = []
        for group in inputs:
            winner = min(categories, key=lambda category: cost(group, category), default=None)
            if winner is None or (price := cost(group, winner)) > limit:
                categories.append(group)
                continue
            self.merges.append(Merge(-price, group.key, group.row, winner.row))
            winner.weight += group.weight
            share = group.weight / winner.weight
            winner.content = Centre(
                blend(share, group.content.point, 1 - share, winner.content.point),
                winner.content.scatter + group.content.scatter + price,
            )
        for category in categories:
            category.content = category.content._replace(point=on_grid(category.content.point))
        return categories

    def conclude(self, groups: list[Cluster]) -> None:
        """The cheapest pair at a time, by Lance and Williams's update."""
        groups = sorted(groups, key=lambda group: -group.weight)
        sizes = {i: group.weight for i, group in enumerate(groups)}
        costs = {(i, j): cost(groups[i], groups[j]) for i in sizes for j in sizes if i != j}
        while len(sizes) > 1:
            kept, ended = min(itertools.combinations(sizes, 2), key=costs.__getitem__)
            price, left, right = costs[kept, ended], sizes[kept], sizes.pop(ended)
            self.merges.append(
                Merge(-price, groups[ended].key, groups[ended].row, groups[kept].row)
            )
            for other in sizes.keys() - {kept}:
                n = sizes[other]
                parts = (left + n) * costs[other, kept] + (right + n) * costs[other, ended]
                joint = max(parts - n * price, 0) / (left + right + n)
                costs[other, kept] = costs[kept, other] = joint
            sizes[kept] += right
        self.root = groups[0]

    def replay(self) -> Iterator[tuple[float, list[Cluster], list[Cluster]]]:
        """Each merge's cost, and the inliers on its two sides."""
        members = {g.row: [] if g.row in self.outliers else [g] for g in self.groups}
        joined: dict[int, int] = {}
        for height, _, row, parent in self.merges:
            kept = parent
            while kept in joined:
                kept = joined[kept]
            yield -height, members[row], members[kept]
            joined[row], members[kept] = kept, members[kept] + members.pop(row)

    def set_outliers_aside(self, clusters: int) -> None:
        """Small clusters that join at over three times a row's usual distance from its mean."""
        count, total = len(self.groups), sum(group.weight for group in self.groups)
        least = math.ceil(math.sqrt(count / clusters) / 2)
        # A cluster's size goes by the first of its members.
        sizes = {group.row: max(group.weight * count / total, 1) for group in self.groups}
        scatter, variance, suspects = 0.0, math.inf, []
        for price, left, right in self.replay():
            lighter = left if sizes[left[0].row] <= sizes[right[0].row] else right
            if sizes[lighter[0].row] < least:
                suspects.append((squared_gap(price, left, right), lighter))
            sizes[right[0].row] += sizes.pop(left[0].row)
            scatter += price
            if sum(size >= least for size in sizes.values()) >= clusters:
                variance, suspects = scatter / total, []
        self.outliers = {g.row for gap, side in suspects if gap > 9 * variance for g in side}

    def inliers(self) -> list[Cluster]:
        return [group for group in self.groups if group.row not in self.outliers]

    def cut(self, clusters: int) -> list[int]:
        """The inliers' labels, in order of first appearance."""
        homes = {group.row: group.row for group in self.inliers()}
        for price, left, right in self.replay():
            if len(set(homes.values())) <= clusters and price > 0:
                break
            if right:
                homes |= {group.row: homes[right[0].row] for group in left}
        firsts = list(dict.fromkeys(homes.values()))
        return [firsts.index(home) for home in homes.values()]

    def costs(self) -> list[float]:
        """Of the merges that leave one cluster, two, and so on, but for those of near copies."""
        merges = reversed(list(self.replay()))
        scatter, weight = (
            running_sum(-m.height for m in self.merges),
            sum(g.weight for g in self.groups),
        )
        least = min(max(1e-8 * scatter / weight, 2.0**-46), 1e-9)
        return [
            price for price, *sides in merges if all(sides) and squared_gap(price, *sides) > least
        ]


def squared_gap(price: float, *sides: list[Cluster]) -> float:
    left, right = (sum(group.weight for group in side) for side in sides)
    return price * (left + right) / (left * right)
