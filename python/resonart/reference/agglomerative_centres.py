"""AgglomerativeART over ART2A and ART2AE: from the tree to a count, and to its centres."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Self

from resonart.reference.agglomerative_vectors import WardTree, added, least_cluster
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.network import NO_CLUSTER, Row
from resonart.reference.scaling import measure_bounds, novelty_threshold
from resonart.reference.vectors import Vector


class AgglomerativeART2(WardTree):
    """After `fit`, its network predicts and goes on learning."""

    def __init__(
        self, network: ART2A | ART2AE, *, n_clusters: int | None = None, shard_size: int = 1024
    ) -> None:
        super().__init__(network, shard_size)
        self.n_clusters = n_clusters

    def cut(self, n_clusters: int) -> list[int]:
        return self.labels(self.highest_merges(n_clusters, height_of_copies=0))

    def best_count(self) -> int:
        costs = sorted((-merge.height for merge in self.merges), reverse=True)
        distinct = 1 + sum(cost > 1e-9 for cost in costs)
        is_table = isinstance(self.network, ART2AE)
        largest = 32 if is_table else 128
        usual, scores = min(math.sqrt(distinct) / 2, largest), {}
        for k, silhouette in self.silhouettes.items():
            is_peak = (k <= largest or 2 * k in self.silhouettes) and all(
                silhouette >= self.silhouettes.get(finer, -1) for finer in range(k, 2 * k + 1)
            )
            counted = silhouette if is_peak or k <= usual or not is_table else 0
            scores[k] = counted * (1 - k / distinct) - 0.01 * math.log(k / usual) ** 2
        most = min(max(scores, default=len(costs)), distinct if distinct <= 16 else distinct - 1)
        counts = range(min(scores, default=2), most + 1)
        apart = [k for k in counts if costs[k - 2] > 12 * costs[k - 1]]
        return max(apart, default=max(sorted(scores), key=scores.__getitem__, default=1))

    def count_with_small_clusters(self, wanted: int) -> int:
        least = least_cluster(len(self.keys), wanted)
        for count in range(wanted, 2 + sum(merge.height < 0 for merge in self.merges)):
            sizes = Counter(label for label in self.cut(count) if label != NO_CLUSTER)
            if sum(size >= least for size in sizes.values()) >= wanted:
                return count
        return wanted

    def centre(self, points: list[Vector], width: int) -> Vector:
        total = added(points) or [0.0] * width
        if isinstance(self.network, ART2AE):  # The mean, with its tails lengthened again.
            mean = [value / max(len(points), 1) for value in total]
            return [
                m if abs(m) <= 0.5 else math.copysign(min((abs(m) + 0.5) ** 2 / 2, 1e12), m)
                for m in mean
            ]
        squares = 0.0
        for value in total:
            squares += value * value
        return [value / math.sqrt(squares) for value in total] if squares else [1.0, *total[1:]]

    def assign(self, inputs: dict[int, Vector]) -> dict[int, tuple[int, float]]:
        """Each row's nearest centre and its match, with the centres in order of their sizes."""
        while True:
            centres, nearest = self.network.categories, {}
            for row, I in inputs.items():
                matches = [self.network.match(I, centre) for centre in centres]
                nearest[row] = matches.index(max(matches)), max(matches)
            sizes = Counter(label for label, _ in nearest.values())
            order = sorted(range(len(centres)), key=lambda label: -sizes[label])
            if order == sorted(order):
                return nearest
            self.network.categories = [centres[label] for label in order]

    def fit(self, X: Sequence[Row]) -> Self:
        if isinstance(self.network, ART2AE) and not len(self.network.bounds[0]):
            self.network.bounds = measure_bounds(X, "deviations or gap")
        self.grow(X)
        self.labels_, wanted = [NO_CLUSTER] * len(X), self.n_clusters
        if not self.keys:
            return self
        points = {row: g.content.point for row in self.keys if (g := self.encode(row, X[row]))}
        inputs = {row: self.network.encode(X[row]) or [] for row in self.keys}
        cut = self.cut(
            self.best_count() if wanted is None else self.count_with_small_clusters(wanted)
        )
        count = min(max(cut) + 1, wanted or len(X))
        members = {row: cut[row] for row in self.keys if cut[row] < count}
        regulars = list(members)
        for turn in range(1, 11):
            self.network.categories = [
                self.centre([points[row] for row in members if members[row] == label], len(X[0]))
                for label in range(count)
            ]
            nearest = self.assign(inputs)
            found = len({label for label, _ in nearest.values()})
            if found == count and turn >= 2:
                break
            members = {row: nearest[row][0] for row in regulars}
            # Each empty cluster takes one of the rows that match worst, with its copies.
            ranked = sorted((nearest[row][1], key) for row, key in self.keys.items())
            worst = dict.fromkeys(key for _, key in ranked)
            for cluster, key in zip(range(found, count), worst, strict=False):
                members |= {row: cluster for row in self.keys if self.keys[row] == key}
        del self.network.categories[found:]
        self.network.vigilance = novelty_threshold([match for _, match in nearest.values()])
        for row, (label, _) in nearest.items():
            self.labels_[row] = label
        return self
