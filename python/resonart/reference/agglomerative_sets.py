"""AgglomerativeART over ART1. A group is a template, and the size of its largest member."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from resonart.reference.agglomerative import Agglomeration, Group, Level, Merge, mix
from resonart.reference.art1 import ART1, Pattern
from resonart.reference.network import NO_CLUSTER, Row

VIGILANCES = {0.9, 0.8, 0.7, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.0}


class AgglomerativeART1(Agglomeration[Pattern]):
    def __init__(
        self, network: ART1, *, n_clusters: int | None = None, shard_size: int = 2**15
    ) -> None:
        self.network, self.n_clusters, self.shard_size = network, n_clusters, shard_size

    def encode(self, number: int, row: Row) -> Group[Pattern] | None:
        I = self.network.encode(row)
        return None if I is None else Group(number, mix(sum(map(mix, I))), I, len(I))

    def levels(self) -> Iterator[Level]:
        vigilances = sorted((VIGILANCES | {self.network.vigilance}) - {1}, reverse=True)
        for index, v in enumerate(vigilances):
            share = 16 if v > 0.8 else 8 if v > 0.6 else 4 if v > 0.5 else 2 if v > 0.4 else 1
            yield Level(v, math.ceil(self.shard_size / share), mix(index))

    def stage(self, first: int, count: int) -> tuple[Level, int] | None:
        heights, size = [level.height for level in self.levels()], 4 * self.shard_size
        if first >= len(heights) or count <= (4 if first else 16) * size:
            return None
        end = max(sum(height >= 0.7 for height in heights), first + 1)
        return Level(heights[first], size, mix(mix(first))), end

    def split(
        self, sample: list[Group[Pattern]], level: Level, draw: int
    ) -> Callable[[Group[Pattern]], bool]:
        n = len(sample)
        counts = Counter(feature for group in sample for feature in group.content)
        common = [feature for feature, count in counts.items() if 16 * count >= n]

        def explained_variance(by: int) -> float:
            both = Counter(f for group in sample if by in group.content for f in group.content)
            squares = sum((n * both[f] - counts[by] * counts[f]) ** 2 for f in common)
            return float(squares) / (counts[by] * (n - counts[by]))

        imbalances = sorted((abs(2 * counts[feature] - n), feature) for feature in common)
        candidates = [feature for imbalance, feature in imbalances[:24] if 5 * imbalance <= 3 * n]
        if best := sorted(candidates, key=lambda by: (-explained_variance(by), by))[:5]:
            return lambda group: best[draw % len(best)] in group.content

        def min_hashes(group: Group[Pattern]) -> list[int]:
            lowest = sorted(mix(feature ^ level.salt) for feature in group.content)
            return [*(lowest + [2**64 - 1] * 4)[:4], group.key]

        median = sorted(map(min_hashes, sample))[n // 2]
        return lambda group: min_hashes(group) >= median

    def search(self, group: Group[Pattern], categories: list[Group[Pattern]], v: float) -> int:
        """Where ART1's search ends, with a match that the larger of the two must reach."""
        choices = {
            j: self.network.choice(group.content, category.content)
            for j, category in enumerate(categories)
            if self.network.resonates(match(group, category), v)
        }
        return max(choices, key=choices.__getitem__, default=NO_CLUSTER)

    def merge(self, shard: list[Group[Pattern]], level: Level) -> list[Group[Pattern]]:
        categories: list[Group[Pattern]] = []
        first_copy: dict[int, int] = {}
        for group in shard:
            if first_copy.setdefault(group.key, group.row) != group.row:
                self.merges.append(Merge(1.0, group.key, group.row, first_copy[group.key]))
            elif (winner := self.search(group, categories, level.height)) == NO_CLUSTER:
                categories.append(Group(group.row, group.key, group.content, group.weight))
            else:
                category = categories[winner]
                self.merges.append(
                    Merge(match(group, category), group.key, group.row, category.row)
                )
                learn(group, category)
        return categories

    def fit(self, X: Sequence[Row]) -> Self:
        self.grow(
            [group for number, row in enumerate(X) if (group := self.encode(number, row))], len(X)
        )
        self.vigilance_ = self.network.vigilance
        if self.n_clusters is None:
            self.labels_ = self.cut(self.vigilance_)
        else:
            kept = self.highest_merges(self.n_clusters)
            self.labels_, self.vigilance_ = self.labels(kept), kept[-1].height if kept else 1
        clusters: dict[int, Group[Pattern]] = {}
        for label, row in zip(self.labels_, X, strict=True):
            if group := self.encode(0, row):
                learn(group, clusters.setdefault(label, group))
        self.clusters = [clusters[label] for label in sorted(clusters)]
        self.fitted = {key: self.labels_[row] for row, key in self.keys.items()}
        return self

    def cut(self, vigilance: float) -> list[int]:
        return self.labels([merge for merge in self.merges if merge.height >= vigilance])

    def predict(self, X: Sequence[Row]) -> list[int]:
        """A fitted row keeps its own label."""
        return [
            self.fitted.get(g.key, self.search(g, self.clusters, self.vigilance_))
            if g
            else NO_CLUSTER
            for g in (self.encode(0, row) for row in X)
        ]

    def partial_fit(self, X: Sequence[Row]) -> Self:
        self.labels_ = []
        for row in X:
            [label], group = self.predict([row]), self.encode(0, row)
            if group and label == NO_CLUSTER:
                label = len(self.clusters)
                self.clusters.append(group)
            elif group:
                learn(group, self.clusters[label])
            self.labels_.append(label)
        return self

    @property
    def prototypes_(self) -> list[list[int]]:
        self.network.categories = [cluster.content for cluster in self.clusters]
        return self.network.prototypes_

    @property
    def n_clusters_(self) -> int:
        return len(self.clusters)


def match(left: Group[Pattern], right: Group[Pattern]) -> float:
    return len(left.content & right.content) / max(left.weight, right.weight)


def learn(group: Group[Pattern], category: Group[Pattern]) -> None:
    category.content &= group.content
    category.weight = max(category.weight, group.weight)
