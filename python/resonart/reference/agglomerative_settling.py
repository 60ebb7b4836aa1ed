"""AgglomerativeART over vectors: settling the centres of a sample, and choosing their count."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from resonart.reference.agglomerative import mix
from resonart.reference.agglomerative_vectors import (
    Cluster,
    WardTree,
    as_one,
    mean_point,
    running_sum,
    squared_distance,
    squares,
    weighted_sum,
)
from resonart.reference.gaussian_art import log_of_product
from resonart.reference.vectors import Vector, blend, dot


def nearest(point: Vector, centres: list[Vector]) -> int:
    scores = [dot(centre, point) - dot(centre, centre) / 2 for centre in centres]
    return scores.index(max(scores))


def members_of(groups: list[Cluster], labels: list[int]) -> list[list[Cluster]]:
    pairs = list(zip(groups, labels, strict=True))
    return [[group for group, own in pairs if own == label] for label in range(max(labels) + 1)]


@dataclass
class Settler:
    """A partition of its groups is a list of labels."""

    groups: list[Cluster]
    #: From a cluster's mean to what its members are measured from.
    centre: Callable[[Vector], Vector]
    tree: Callable[[list[Cluster]], WardTree]
    #: How many are left to spend.
    rounds: int = 300

    def means(self, labels: list[int]) -> list[Cluster]:
        return [
            as_one(some, label, mix(label))
            for label, some in enumerate(members_of(self.groups, labels))
        ]

    def centres(self, labels: list[int]) -> list[Vector]:
        return [self.centre(mean_point(some)) for some in members_of(self.groups, labels)]

    def gains(self, labels: list[int]) -> list[float]:
        """How much less each cluster's squared distances are from its centre than from 0."""
        return [
            2 * dot(weighted_sum(some), z) - sum(group.weight for group in some) * dot(z, z)
            for some, z in zip(members_of(self.groups, labels), self.centres(labels), strict=True)
        ]

    def inertia(self, labels: list[int]) -> float:
        terms = [g.weight * dot(g.content.point, g.content.point) for g in self.groups]
        return running_sum([*terms, *(-gain for gain in self.gains(labels))])

    def assign(self, centres: list[Vector]) -> tuple[list[int], list[int]]:
        """Each group's nearest; and the same once each empty cluster has the farthest group."""
        points = [group.content.point for group in self.groups]
        labels = list(found := [nearest(point, centres) for point in points])
        gaps = [squared_distance(x, centres[own]) for x, own in zip(points, labels, strict=True)]
        farthest = iter(sorted(range(len(points)), key=lambda row: -gaps[row]))
        for empty in sorted(set(range(len(centres))) - set(found)):
            labels[next(row for row in farthest if labels.count(labels[row]) > 1)] = empty
        return found, labels

    def settled(self, labels: list[int], tolerance: float = 0.0) -> list[int]:
        while self.rounds > 0:
            self.rounds -= 1
            before, (found, labels) = labels, self.assign(self.centres(labels))
            gain = (inertia := self.inertia(before)) - self.inertia(labels)
            if found == before or (tolerance > 0 and gain <= tolerance * inertia):
                break
        return labels

    def split(self, labels: list[int], count: int, seed: int) -> list[int]:
        """Clusters of much scatter are parted, each towards a member and away from it."""
        while (size := max(labels) + 1) < count:
            draw, members, centres = (
                mix(seed + size),
                members_of(self.groups, labels),
                self.centres(labels),
            )
            ranked = sorted(
                (
                    (gain - squares(members[label])) * (1 + 3 * (mix(draw + label) >> 11) / 2**53),
                    label,
                )
                for label, gain in enumerate(self.gains(labels))
            )
            for _, label in ranked[: count - size]:
                member = min(members[label], key=lambda group: mix(group.key ^ draw)).content.point
                centres.append(self.centre(blend(15 / 16, centres[label], 1 / 16, member)))
                centres[label] = self.centre(blend(17 / 16, centres[label], -1 / 16, member))
            labels = self.assign(centres)[1]
        return labels

    def merged(self, labels: list[int], count: int) -> list[int]:
        joined = self.tree(self.means(labels)).cut(count)
        return [joined[label] for label in labels]

    def swapped(self, labels: list[int]) -> list[int]:
        tight, loose, count = 3e-5, 3e-4, max(labels) + 1
        deepest = min(count, len(labels) - count, max(count // 8, 5))
        best, failures, attempt = self.settled(labels, tight), 0, 0
        while count > 1 and deepest > 0 and failures < 16 and self.rounds > 0:
            depth = 1 + (seed := mix(attempt)) % deepest
            if attempt % 2 == 0:
                trial = self.merged(
                    self.settled(self.split(best, count + depth, seed), loose), count
                )
            else:
                trial = self.settled(self.merged(best, max(count - depth, 1)), loose)
            trial, least = self.settled(self.split(trial, count, seed), loose), self.inertia(best)
            if self.inertia(trial) < 1.003 * least:
                trial = self.settled(trial, tight)
            failures = 0 if self.inertia(trial) < (1 - tight) * least else failures + 1
            best, attempt = trial if self.inertia(trial) < least else best, attempt + 1
        return best


def usual_count(distinct_rows: int, is_table: bool) -> float:
    return min(max(math.sqrt(distinct_rows) / 2, 2), 24 if is_table else 128)


def leaps_in(costs: list[float], rows: float) -> dict[int, float]:
    """For each count, how many times the last merge's cost the next one's is, up to 12.

    At 12 the clusters are plainly apart. Such a count scores 1, and the finest one is taken.
    """
    counts = range(2, min(len(costs), int(rows) // 2) + 1)
    return {count: min(costs[count - 2] / costs[count - 1], 12) for count in counts}


def candidate_counts(leaps: dict[int, float], usual: float, most: int) -> list[int]:
    """A ladder, and the count of the greatest leap."""
    counts, count = [], 2
    while count <= min(most, max(4 * usual, 16)):
        counts.append(count)
        count += max(count // 8, 1)
    ranked = sorted((leap, count) for count, leap in leaps.items() if count <= most)
    return sorted({*counts, *(count for _, count in ranked[-1:])})


def silhouette(groups: list[Cluster], labels: list[int], rows: float) -> float:
    """Rousseeuw's, by mean squared distances. It fades as the clusters near the rows in number."""
    count, whole = max(labels) + 1, sum(group.weight for group in groups)
    members = members_of(groups, labels)
    weights, one_row = [sum(group.weight for group in some) for some in members], whole / rows

    def apart(left: Cluster, right: Cluster) -> float:
        variances = left.content.scatter / left.weight + right.content.scatter / right.weight
        return squared_distance(left.content.point, right.content.point) + variances

    total = 0.0
    for group, label in zip(groups, labels, strict=True):
        means = [
            running_sum(other.weight * apart(other, group) for other in some) / weight
            for some, weight in zip(members, weights, strict=True)
        ]
        if weights[label] > 1.5 * one_row:
            own = means.pop(label) * (weights[label] / (weights[label] - one_row))
            total += group.weight * (min(means) - own) / max(min(means), own, 1e-300)
    return total / whole * (1 - count / rows)


def count_scores(silhouettes: dict[int, float], usual: float, is_table: bool) -> dict[int, float]:
    logs, scores = {count: log_of_product([count]) for count in silhouettes}, {}
    for count, log in logs.items():
        shares = {other: max(1 - abs(logs[other] - log) / 0.6, 0) for other in logs}
        smooth = running_sum(share * silhouettes[other] for other, share in shares.items())
        # Chance moves a silhouette by about 0.03, so only a higher peak escapes the smoothing.
        best = max(smooth / running_sum(shares.values()), silhouettes[count] - 0.03)
        away, beyond = log - log_of_product([usual]), max(log - log_of_product([24]), 0) * is_table
        # A flat silhouette would give two clusters or hundreds, so the usual count decides. On a
        # table's categories it rises until each combination is a cluster, hence the second term.
        scores[count] = best - 0.016 * away * away - 0.032 * beyond * beyond
    return scores
