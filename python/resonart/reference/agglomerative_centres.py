"""AgglomerativeART over ART2A and ART2AE: from samples of the rows to a label for each."""

import math
import struct
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Self

from resonart.reference.agglomerative import Group, Level, Merge, labels_after, mix
from resonart.reference.agglomerative_settling import (
    Settler,
    candidate_counts,
    count_scores,
    leaps_in,
    members_of,
    nearest,
    silhouette,
    usual_count,
)
from resonart.reference.agglomerative_vectors import (
    Centre,
    Cluster,
    WardTree,
    as_one,
    mean_point,
    on_grid,
    running_sum,
    squared_distance,
)
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.network import NO_CLUSTER, Row
from resonart.reference.scaling import measure_bounds, most_outliers, novelty_threshold, on_sum_grid
from resonart.reference.short_term_memory import ShortTermMemory
from resonart.reference.vectors import N, Vector, dot, length

#: A cluster's mean, and its sampled members if the sample gave it.
Mean = tuple[Vector, list[Cluster] | None]


def key_of(row: Row) -> int:
    bits = struct.unpack(f"{len(row)}Q", struct.pack(f"{len(row)}d", *row))
    return mix(sum(mix(b + i * 0x9E3779B97F4A7C15) for i, b in enumerate(bits) if row[i] != 0))


def shorten_tail(value: float) -> float:
    return value if abs(value) <= 0.5 else math.copysign(math.sqrt(2 * abs(value)) - 0.5, value)


def lengthen_tail(value: float) -> float:
    root = abs(value) + 0.5
    return value if root <= 1 else math.copysign(min(root * root / 2, 1e12), value)


class AgglomerativeART2:
    def __init__(
        self, network: ART2A | ART2AE, *, n_clusters: int | None = None, shard_size: int = 1024
    ) -> None:
        self.network, self.n_clusters, self.shard_size = network, n_clusters, shard_size
        self.is_table = isinstance(network, ART2AE)
        self.tree = partial(WardTree, shard_size=shard_size, is_table=self.is_table)

    def centre(self, mean: Vector) -> Vector:
        if self.is_table:
            return mean
        return N(mean) if any(mean) else [1.0, *mean[1:]]

    def prototype(self, mean: Vector) -> Vector:
        return list(map(lengthen_tail, mean)) if self.is_table else self.centre(mean)

    def point(self, I: Vector) -> Vector:
        return on_grid(list(map(shorten_tail, I)) if self.is_table else I)

    def fit(
        self,
        X: Sequence[Row],
        sample_weight: Sequence[float] | None = None,
        earlier: Sequence[int] = (),
    ) -> Self:
        """`earlier` has each row's cluster in a model that is being fitted anew."""
        self.earlier, self.last_cost = earlier, 0.0
        given = sample_weight or [1.0] * len(X)
        if isinstance(self.network, ART2AE) and not len(self.network.bounds[0]):
            self.network.bounds = measure_bounds(X, "deviations or gap", given)
        self.keys, self.copies = list(map(key_of, X)), sum(map(math.ceil, given))
        self.inputs = {row: I for row, x in enumerate(X) if (I := self.network.encode(x))}
        # The first of a row's copies has the weight of them all.
        self.firsts, weights = list(map(self.keys.index, self.keys)), [0.0] * len(X)
        for first, weight in zip(self.firsts, given, strict=True):
            weights[first] += on_sum_grid(weight, self.copies)
        self.weights = {row: weight for row, weight in enumerate(weights) if weight > 0}
        self.learned = [row for row in self.weights if row in self.inputs]
        self.wanted, self.scores = min(self.n_clusters or 0, len(X)), dict[int, float]()
        size = max(16 * (self.shard_size + min(self.wanted, self.shard_size)), 8 * self.wanted)
        self.is_whole, self.points = len(self.weights) <= size, self.sample(size, 0)
        self.labels_, self.merges = [NO_CLUSTER] * len(X), list[Merge]()
        if self.points:
            self.present(self.refined(self.settled(), size))
        else:
            self.start_memory([], [])
        self.fitted = {self.keys[row]: self.labels_[row] for row in self.learned}
        return self

    def gathered(self, weights: dict[int, int]) -> list[Cluster]:
        rows = sorted(weights.keys() & self.inputs.keys(), key=self.keys.__getitem__)
        centres = {row: Centre(self.point(self.inputs[row]), 0.0) for row in rows}
        return [Group(row, self.keys[row], centres[row], weights[row]) for row in rows]

    def sample(self, size: int, salt: int) -> list[Cluster]:
        """Priority sampling, with whole weights that come to about 2^23."""
        priorities = {
            row: ((self.keys[row] * (mix(salt) | 1) % 2**64 >> 11) + 1) / 2**53 / weight
            for row, weight in self.weights.items()
        }
        limit = sorted(priorities.values())[size] if size < len(priorities) else math.inf
        unit = 2.0 ** (24 - math.frexp(sum(self.weights.values()))[1])
        return self.gathered(
            {
                row: max(int(max(self.weights[row], 1 / limit) * unit + 0.5), 1)
                for row, priority in priorities.items()
                if priority < limit
            }
        )

    def settled(self) -> list[Mean]:
        tree = self.tree(self.points)
        tree.set_outliers_aside(self.wanted or int(usual_count(len(self.points), self.is_table)))
        self.inliers = tree.inliers()
        labels = tree.cut(self.wanted) if self.wanted else self.best_partition(tree)
        labels = self.resumed(tree, labels) if self.earlier else self.swapped(labels)
        costs, total = tree.costs(), sum(group.weight for group in self.points)
        if (last := max(labels)) < len(costs):
            self.last_cost = math.sqrt(costs[last] * costs[max(last - 1, 0)]) / total
        settler = Settler(self.inliers, self.centre, self.tree)
        settler.rounds = 300 if self.is_whole else 0
        return [
            (on_grid(mean_point(some)), some)
            for some in members_of(self.inliers, settler.settled(labels))
        ]

    def swapped(self, labels: list[int]) -> list[int]:
        products = len(labels) * (max(labels) + 1) * max(len(self.points[0].content.point), 64)
        rounds = min(2**34 // products, self.shard_size)
        return Settler(self.inliers, self.centre, self.tree, rounds).swapped(labels)

    def resumed(self, tree: WardTree, labels: list[int]) -> list[int]:
        """The earlier clusters, settled on these rows, unless new ones are clearly better."""
        ids = list(dict.fromkeys(own := [self.earlier[group.row] for group in self.inliers]))
        near = [score for count, score in self.scores.items() if count >= len(ids)]
        suits = near and near[0] >= self.scores[max(labels) + 1] - 0.03
        count = max(anew := self.swapped(tree.cut(len(ids)) if suits else labels)) + 1
        settler, kept = Settler(self.inliers, self.centre, self.tree), list(map(ids.index, own))
        kept = settler.merged(kept, count) if len(ids) > count else kept
        kept = settler.settled(settler.split(kept, count, 0), 1e-3)
        return anew if settler.inertia(kept) > 1.02 * settler.inertia(anew) else kept

    def best_partition(self, tree: WardTree) -> list[int]:
        """Each count is settled on a cut of the tree."""
        homes, costs = tree.cut(self.shard_size), tree.costs()
        groups = Settler(self.inliers, self.centre, self.tree).means(homes)
        unsampled = 0 if self.is_whole else len(self.weights) - len(self.points)
        usual, settled = usual_count(len(costs) + 1 + unsampled, self.is_table), {}
        leaps = leaps_in(costs, rows := max(len(costs) + 1, min(self.copies, 100)))
        for count in candidate_counts(leaps, usual, min(len(groups), len(costs) + 1)):
            labels = dict(zip(homes, tree.cut(count), strict=True))
            settler = Settler(groups, self.centre, self.tree)
            settled[count] = settler.settled([labels[home] for home in range(len(groups))])
        silhouettes = {count: silhouette(groups, found, rows) for count, found in settled.items()}
        self.scores = count_scores(silhouettes, usual, self.is_table)
        self.scores |= {count: 1.0 for count in settled if leaps.get(count) == 12}
        if not self.scores:
            return tree.cut(1)
        return [
            settled[max(reversed(self.scores), key=self.scores.__getitem__)][home] for home in homes
        ]

    def refined(self, means: list[Mean], size: int) -> list[Mean]:
        distinct, salt = len(self.weights), 0
        most = max(size + size // 2, min(256 * self.shard_size, 2**30 // len(means)))
        most = max(most, min(distinct // 8, 256 * len(means)))
        while size < distinct and (size := size + size // 2) <= most:
            centres, drawn = (
                [self.centre(mean) for mean, _ in means],
                self.sample(size, salt := salt + 1),
            )
            labels = [nearest(group.content.point, centres) for group in drawn]
            for label in set(labels):
                some = [group for group, own in zip(drawn, labels, strict=True) if own == label]
                means[label] = on_grid(mean_point(some)), means[label][1]
        return means

    def present(self, means: list[Mean]) -> None:
        """Until no cluster is empty or wanting, and they are numbered from the heaviest."""
        count, turn = len(means), 0
        while True:
            self.network.categories = [self.prototype(mean) for mean, _ in means]
            self.matches, weights, has_ties = {}, [0.0] * len(means), False
            for row, I in self.inputs.items():
                matches = [self.network.match(I, centre) for centre in self.network.categories]
                self.labels_[row], self.matches[row] = matches.index(max(matches)), max(matches)
                weights[self.labels_[row]] += self.weights.get(row, 0)
                has_ties |= matches.count(max(matches)) > 1
            order = sorted((c for c in range(len(means)) if weights[c]), key=lambda c: -weights[c])
            holds = len(order) == len(means) and (order == sorted(order) or not has_ties)
            means, renamed = [means[c] for c in order], {c: place for place, c in enumerate(order)}
            self.labels_ = [renamed.get(label, NO_CLUSTER) for label in self.labels_]
            born = self.wanting(means, count) if (turn := turn + 1) < 8 else []
            if holds and not born:
                break
            means += [(on_grid(mean), None) for mean in born]
        self.network.categories = [self.prototype(mean) for mean, _ in means]
        self.start_memory([mean for mean, _ in means], [weights[c] for c in order])
        self.scores = {k + max(len(means) - count, 0): score for k, score in self.scores.items()}
        self.join_leaves(means)

    def start_memory(self, means: list[Vector], weights: list[float]) -> None:
        """Each row's match is taken as if its cluster had not learned it."""
        sizes, matches, doubt = Counter(self.labels_[row] for row in self.learned), [], 1.0
        for row in self.learned:
            if (rows := sizes[label := self.labels_[row]]) > 1:
                match, total = self.matches[row], rows * length(means[label])
                left = math.sqrt(max((total * total + 1) - 2 * total * match, 1e-12))
                turned = min(max((total * match - 1) / left, -1), 1)
                matches.append(1 - (1 - match) * rows / (rows - 1) if self.is_table else turned)
        if matches:
            self.network.vigilance = novelty_threshold(matches)
            doubt = sorted(matches)[len(matches) // 2]
        total = min(sum(weights), 2**26)
        scales = (
            doubt,
            0.85 * self.last_cost * total,
            int(max(total, math.ceil(self.shard_size / 4))),
        )
        parts = self.network, self.point, self.prototype, self.tree, self.shard_size
        self.memory = ShortTermMemory(*parts, means, weights, *scales)

    def predict(self, X: Sequence[Row]) -> list[int]:
        return self.recalled(X, self.network.predict(X))

    def partial_fit(self, X: Sequence[Row]) -> Self:
        self.labels_ = self.recalled(X, list(map(self.memory.present, X)))
        return self

    def recalled(self, X: Sequence[Row], labels: list[int]) -> list[int]:
        """A fitted row is never new."""
        known = (self.fitted.get(key_of(row), NO_CLUSTER) for row in X)
        return [own if label < 0 else label for label, own in zip(labels, known, strict=True)]

    def wanting(self, means: list[Mean], count: int) -> list[Vector]:
        """The rows that match worst make up the count, or else found clusters if they are far."""
        if (missing := max(count - len(means), 0)) == 0 and self.wanted:
            return []
        rows = [row for row in self.learned if means[self.labels_[row]][1] is not None]
        rows.sort(key=lambda row: (self.matches[row], self.keys[row]))
        copies = {
            row: min(math.ceil(self.weights[row]), 1024)
            for row in rows[: missing or self.shard_size]
        }
        worst = sorted(self.gathered(copies), key=lambda group: self.matches[group.row])
        return [g.content.point for g in worst] if missing else self.far_clusters(means, worst)

    def far_clusters(self, means: list[Mean], candidates: list[Cluster]) -> list[Vector]:
        def gap(group: Cluster, known: list[Vector]) -> float:
            return squared_distance(x := group.content.point, known[nearest(x, known)])

        known = [self.centre(mean) for mean, _ in means]
        gaps = [gap(group, known) for group in self.inliers]
        reach = max(sorted(gaps)[-1 - most_outliers(len(gaps))], 1e-9)
        some = zip(self.inliers, gaps[: 4 * self.shard_size], strict=False)
        known += [group.content.point for group, distance in some if distance <= reach]
        groups: list[list[tuple[Cluster, float]]] = []
        for group in candidates:
            if (distance := gap(group, known)) > reach:
                leaders = [
                    squared_distance(group.content.point, g[0][0].content.point) for g in groups
                ]
                if min(leaders, default=math.inf) > distance:
                    leaders = [*leaders, -1]
                    groups.append([])
                groups[leaders.index(min(leaders))].append((group, distance))
        return [
            mean_point([group for group, _ in members])
            for members in groups
            if running_sum(g.weight * (distance / reach - 1) for g, distance in members) >= 3
        ]

    def leaves(self, sampled: list[Cluster], rows: list[int]) -> list[Cluster]:
        """Parts a cluster's sampled members, and hangs each of its rows from its part's founder."""
        if len(sampled) > 16:
            plane = WardTree.split(sorted(sampled, key=lambda g: mix(g.key)), Level(0, 16, 0), 0)
            sides = [[group for group in sampled if plane(group) == side] for side in (False, True)]
            if all(sides):
                right = [row for row in rows if dot(self.inputs[row], plane.line) > plane.place]
                left = [row for row in rows if row not in right]
                return self.leaves(sides[0], left) + self.leaves(sides[1], right)
        if not (founders := [row for row in rows if row in self.weights]):
            return []
        self.hung |= dict.fromkeys(rows, founder := min(founders, key=self.keys.__getitem__))
        return [as_one(sorted(sampled, key=lambda g: mix(g.key)), founder, self.keys[founder])]

    def join_leaves(self, means: list[Mean]) -> None:
        """Ward's merges within each cluster, and then among them, at a typical row's match."""
        self.hung = {row: first for row, first in enumerate(self.firsts) if first in self.learned}
        within, clusters, scatter = [], [], 0.0
        self.hung = self.hung if self.is_whole else {}
        for label, (mean, sampled) in enumerate(means):
            rows = [row for row in self.inputs if self.labels_[row] == label]
            leaves = [group for group in self.points if self.labels_[group.row] == label]
            if not self.is_whole:
                leaves = self.leaves(sampled or [Group(0, 0, Centre(mean, 0.0), 1)], rows)
            central = max(
                (row for row in rows if row in self.weights), key=self.matches.__getitem__
            )
            self.hung = dict.fromkeys(rows, central) | self.hung
            tree = self.tree(leaves := sorted(leaves, key=lambda leaf: leaf.key))
            within += tree.merges
            clusters.append(as_one(leaves, tree.root.row, tree.root.key))
            scatter = running_sum([scatter, *(leaf.content.scatter for leaf in leaves)])
        self.merges = [
            Merge(1.0, self.keys[row], row, to) for row, to in self.hung.items() if row != to
        ]
        height, weight = 1.0, sum(cluster.weight for cluster in clusters)
        merges = sorted(within, reverse=True) + self.tree(clusters).merges
        for place, merge in enumerate(merges):
            variance = (scatter := scatter - merge.height) / weight
            match = math.sqrt(max(1 - variance, 0))
            if self.is_table:
                match = 1 - math.sqrt(variance) / math.sqrt(len(means[0][0]))
            if merge.height < 0 or place >= len(within):
                height = min(match, math.nextafter(height, -math.inf))
            self.merges.append(merge._replace(height=height))

    def cut(self, n_clusters: int) -> list[int]:
        merges = sorted(self.merges, reverse=True)
        kept = max(len(self.inputs) - n_clusters, sum(merge.height >= 1 for merge in merges))
        if kept == len(self.inputs) - len(self.network.categories):
            return self.labels_
        return labels_after(
            merges[:kept], {row: self.keys[row] for row in self.inputs}, len(self.keys)
        )
