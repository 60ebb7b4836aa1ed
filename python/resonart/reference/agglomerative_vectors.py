"""AgglomerativeART's tree over real vectors. A group is a centre, its scatter and a count."""

import itertools
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from resonart.reference.agglomerative import Agglomeration, Group, Level, Merge, mix
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.network import Row
from resonart.reference.vectors import Vector, blend, dot


class Centre(NamedTuple):
    point: Vector
    scatter: float


Cluster = Group[Centre]


def on_grid(x: Vector) -> Vector:
    """Multiples of 2^-24, in single precision. Their sums are exact in any order."""
    shift = 1.5 * 2**28
    return [struct.unpack("f", struct.pack("f", (value + shift) - shift))[0] for value in x]


def shorten_tail(value: float) -> float:
    return value if abs(value) <= 0.5 else math.copysign(math.sqrt(2 * abs(value)) - 0.5, value)


def added(points: Sequence[Vector]) -> Vector:
    return [math.fsum(column) for column in zip(*points, strict=True)]


def squared_distance(left: Cluster, right: Cluster) -> float:
    x, y = left.content.point, right.content.point
    return max((dot(x, x) + dot(y, y)) - 2 * dot(x, y), 0)


def cost(left: Cluster, right: Cluster) -> float:
    """The scatter that their merge adds (Ward 1963)."""
    return left.weight * right.weight / (left.weight + right.weight) * squared_distance(left, right)


def least_cluster(rows: int, clusters: int) -> int:
    """A cluster below this size is small."""
    return math.ceil(math.sqrt(rows / clusters) / 2)


class WardTree(Agglomeration[Centre]):
    def __init__(self, network: ART2A | ART2AE, shard_size: int) -> None:
        self.network, self.shard_size = network, shard_size
        self.last_groups = min(2 * shard_size, 4096)
        self.silhouettes: dict[int, float] = {}

    def encode(self, number: int, row: Row) -> Cluster | None:
        if (I := self.network.encode(row)) is None:
            return None
        point = on_grid(list(map(shorten_tail, I)) if isinstance(self.network, ART2AE) else I)
        bits = struct.unpack(f"{len(point)}I", struct.pack(f"{len(point)}f", *point))
        key = mix(sum(mix(feature << 32 | value) for feature, value in enumerate(bits) if value))
        return Group(number, key, Centre(point, 0.0), 1)

    def levels(self) -> Iterator[Level]:
        return (Level(0, self.shard_size, mix(index)) for index in itertools.count())

    def split(self, sample: list[Cluster], level: Level, draw: int) -> Callable[[Cluster], bool]:
        """Four rounds of 2-means, in which a fifth at least goes either way."""
        sample = sample[:128]
        means, fewest = [group.content.point for group in sample[:2]], math.ceil(len(sample) / 5)

        def place(group: Cluster) -> tuple[float, int]:
            return dot(group.content.point, line), group.key

        for _ in range(4):
            line = on_grid(blend(1, means[1], -1, means[0]))
            middle = (dot(means[1], means[1]) - dot(means[0], means[0])) / 2
            sample = sorted(sample, key=place)
            left = sum(place(group)[0] < middle for group in sample)
            left = min(max(left, fewest), len(sample) - fewest)
            sides = [
                [group.content.point for group in side] for side in (sample[:left], sample[left:])
            ]
            means = [[1 / len(side) * value for value in added(side)] for side in sides]
        return lambda group: place(group) >= place(sample[left])

    def distinct(self, groups: list[Cluster]) -> list[Cluster]:
        """With copies joined, and the heaviest first."""
        firsts: dict[int, Cluster] = {}
        for group in groups:
            if (first := firsts.setdefault(group.key, group)) is not group:
                self.merges.append(Merge(0.0, group.key, group.row, first.row))
                first.weight += group.weight
        return sorted(firsts.values(), key=lambda group: -group.weight)

    def merge(self, shard: list[Cluster], level: Level) -> list[Cluster]:
        inputs = self.distinct(shard)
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
        groups = self.distinct(groups)
        sizes = {i: group.weight for i, group in enumerate(groups)}
        costs = {(i, j): cost(groups[i], groups[j]) for i in sizes for j in sizes if i != j}
        silhouette = Silhouette(groups)
        while len(sizes) > 1:
            silhouette.score(sizes, self.silhouettes)
            kept, ended = min(itertools.combinations(sizes, 2), key=costs.__getitem__)
            price, left, right = costs[kept, ended], sizes[kept], sizes.pop(ended)
            self.merges.append(
                Merge(-price, groups[ended].key, groups[ended].row, groups[kept].row)
            )
            silhouette.merge(kept, ended)
            for other in sizes.keys() - {kept}:
                n = sizes[other]
                parts = (left + n) * costs[other, kept] + (right + n) * costs[other, ended]
                joint = max(parts - n * price, 0) / (left + right + n)
                costs[other, kept] = costs[kept, other] = joint
            sizes[kept] += right


class Silhouette:
    """Rousseeuw's, with two groups' rows taken to lie at their root mean square distance."""

    def __init__(self, groups: list[Cluster]) -> None:
        def distances(left: Cluster, right: Cluster) -> float:
            if left is right:
                return math.sqrt(2 * left.content.scatter * (left.weight - 1))
            variances = left.content.scatter / left.weight + right.content.scatter / right.weight
            return left.weight * math.sqrt(squared_distance(left, right) + variances)

        self.counts = [group.weight for group in groups]
        self.sums = [[distances(left, right) for right in groups] for left in groups]
        self.homes = list(range(len(groups)))

    def merge(self, kept: int, ended: int) -> None:
        self.sums[kept] = blend(1, self.sums[kept], 1, self.sums[ended])
        self.homes = [kept if home == ended else home for home in self.homes]

    def score(self, sizes: dict[int, int], scores: dict[int, float]) -> None:
        """At each count up to 32, and then 16 to each doubling. Small clusters score 0."""
        rows, count = sum(self.counts), len(sizes)
        large = [
            cluster for cluster in sizes if sizes[cluster] >= max(least_cluster(rows, count), 2)
        ]
        if count // (count & -count) >= 32 or 2 * count > rows or len(large) < 2:
            return
        total = 0.0
        for i, home in enumerate(self.homes):
            if home in large:
                own = self.sums[home][i] / (sizes[home] - 1)
                near = min(self.sums[other][i] / sizes[other] for other in large if other != home)
                total += self.counts[i] * (near - own) / max(near, own, 1e-300)
        scores[count] = total / rows
