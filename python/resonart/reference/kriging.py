"""Answers by kriging over the means of a row's nearest categories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from resonart.reference.art1 import ART1
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.network import Network, Row
from resonart.reference.vectors import N, Vector, blend, dot, from_unit_range

NEIGHBOURS, FEW_CLASS_ROWS = 32, 32


@dataclass
class Mean:
    """Of a category's rows. For a class, the targets are a one among zeros."""

    point: Any
    targets: Vector
    count: int = 0


class Means:
    def __init__(
        self, network: Network[Any, Any], regresses: bool, weights: Vector | None = None
    ) -> None:
        self.regresses, self.of_sets = regresses, isinstance(network, ART1)
        self.space: Network[Any, Any] = ART1() if self.of_sets else ART2A()
        if bounds := getattr(network, "bounds", None):
            if weights:
                middles = [low + (high - low) / 2 for low, high in zip(*bounds, strict=True)]
                units = [(b - a or 1) / w for a, b, w in zip(*bounds, weights, strict=True)]
                bounds = blend(1, middles, -0.5, units), blend(1, middles, 0.5, units)
            self.space = ART2AE(bounds=bounds)
        self.by_category: dict[int, Mean] = {}

    def add(self, category: int, row: Row, targets: Vector) -> None:
        I = self.space.encode(row)
        mean = self.by_category.setdefault(category, Mean(I, [0.0] * len(targets)))
        mean.count += 1
        share = 1 / mean.count
        if isinstance(self.space, ART2AE):
            mean.point = blend(share, blend(1, I or [], -1, mean.point), 1, mean.point)
        elif share < 1 and not self.of_sets:  # Sets have no mean, so the first stands for all.
            moved = N(blend(share, I or [], 1 - share, mean.point))
            mean.point = moved if any(moved) else mean.point
        mean.targets = blend(share, blend(1, targets, -1, mean.targets), 1, mean.targets)

    def as_row(self, mean: Mean) -> Row:
        if isinstance(self.space, ART1):
            return [int(feature in mean.point) for feature in range(self.space.width)]
        is_table = isinstance(self.space, ART2AE)
        return from_unit_range(mean.point, vars(self.space)["bounds"]) if is_table else mean.point

    def match(self, a: Any, b: Any) -> float:
        return len(a & b) / len(a | b) if self.of_sets else self.space.match(a, b)

    def gap(self, a: Any, b: Any, is_row: bool = False) -> float:
        """A squared distance, or one less Tanimoto's similarity."""
        if not isinstance(self.space, ART2AE):
            return 1 - self.match(a, b)
        distance, difference = (1 - self.match(a, b)) * math.sqrt(len(a)), blend(1, a, -1, b)
        return distance * distance if is_row else dot(difference, difference)

    def answer(self, row: Row, noise: float) -> Vector:
        """Each class's share, or each target."""
        means = [self.by_category[category] for category in sorted(self.by_category)]
        totals = [0.0] * len(means[0].targets)
        for mean in means:
            totals = blend(1, totals, mean.count, mean.targets)
        overall = [total / sum(mean.count for mean in means) for total in totals]
        I = self.space.encode(row)
        excited = [m for m in means if I and (not self.of_sets or I & m.point)]
        near = sorted(excited, key=lambda mean: -self.match(I, mean.point))[:NEIGHBOURS]
        if not near:
            return overall
        to_row = [self.gap(I, mean.point, is_row=True) for mean in near]
        scale = 1 / max(*to_row, 1e-300)

        def covariance(gap: float) -> float:
            square = gap * scale
            return 1 - gap if self.of_sets else 1 / math.sqrt(1 + square + math.sqrt(square) / 8)

        def noise_of(mean: Mean) -> float:
            share = 1 if self.regresses else min(dot(totals, mean.targets) / FEW_CLASS_ROWS, 1)
            return noise * (share * share / mean.count)

        G = [[covariance(self.gap(a.point, b.point)) for b in near] for a in near]
        g, noises = list(map(covariance, to_row)), list(map(noise_of, near))
        weights, rest = solve(G, noises, g, sums_to_one=not self.of_sets), float(self.of_sets)
        for weight in weights if self.of_sets else []:
            rest -= weight
        answer = [value * rest for value in overall]
        for weight, mean in zip(weights, near, strict=True):
            answer = blend(1, answer, weight, mean.targets)
        if self.regresses:
            seen = zip(*(mean.targets for mean in means), strict=True)
            return [min(max(a, min(own)), max(own)) for a, own in zip(answer, seen, strict=True)]
        return answer


def solve(G: Sequence[Vector], noises: Vector, g: Vector, sums_to_one: bool) -> Vector:
    """(G + diag(noises)) w = g + m, where m is 0 or else makes w sum to 1. By elimination."""
    count, missing, spread = len(g), 1.0, 0.0
    rows, inverses = [[*row, right, 1.0] for row, right in zip(G, g, strict=True)], list[float]()
    for i in range(count):
        for earlier in range(i):
            rows[i] = blend(1, rows[i], -(rows[earlier][i] * inverses[earlier]), rows[earlier])
        inverses.append(1 / (max(rows[i][i], 0) + noises[i]))
        missing -= rows[i][-1] * inverses[i] * rows[i][-2]
        spread += rows[i][-1] * inverses[i] * rows[i][-1]
    m = missing / spread if sums_to_one else 0
    weights = [row[-2] + m * row[-1] for row in rows]
    for i in reversed(range(count)):
        weights[i] *= inverses[i]
        for earlier in range(i):
            weights[earlier] -= rows[earlier][i] * weights[i]
    return weights


def probabilities(shares: Vector, sharpness: float) -> Vector:
    powers = [(share + math.hypot(share, 0.04 / len(shares))) ** sharpness for share in shares]
    return [0.999 * power / sum(powers) + 0.001 / len(shares) for power in powers]
