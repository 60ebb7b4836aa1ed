"""Gaussian ART (Williamson 1996)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from resonart.reference.network import Network, Row
from resonart.reference.vectors import Vector, from_unit_range, to_unit_range, total

LN2 = 0.6931471805599453


def exp(x: float) -> float:
    """By its series, for x <= 0, since libm's last bits differ between machines."""
    if x < -700:
        return 0.0
    halvings, series = int(0.5 - x / LN2), 1.0
    for term in range(13, 0, -1):
        series = 1 + (x + halvings * LN2) * (1 / term) * series
    return math.ldexp(series, -halvings)


def log_of_product(factors: Sequence[float]) -> float:
    """Likewise."""
    fraction, exponent, series = 1.0, 0, 0.0
    for factor in factors:
        fraction, shift = math.frexp(fraction * factor)
        exponent += shift
    ratio = (fraction - 1) / (fraction + 1)
    for term in range(31, 0, -2):
        series = 1 / term + ratio * ratio * series
    return 2 * ratio * series + exponent * LN2


class Gaussian(NamedTuple):
    mean: Vector
    variance: Vector
    size: int


class GaussianART(Network[Vector, Gaussian]):
    def __init__(
        self,
        vigilance: float = 0.05,
        *,
        bounds: tuple[Sequence[float], Sequence[float]],
        initial_deviation: float | None = None,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        if initial_deviation is None:
            initial_deviation = 0.6 * len(bounds[0]) / (len(bounds[0]) + 3)
        self.bounds, self.first_variance = bounds, initial_deviation * initial_deviation / 16

    def encode(self, row: Row) -> Vector:
        return to_unit_range(row, self.bounds)

    def quadratic(self, I: Vector, z: Gaussian) -> float:
        return total((x - m) * (x - m) * (1 / v) for x, m, v in zip(I, *z[:2], strict=True))

    def choice(self, I: Vector, z: Gaussian) -> float:
        height = log_of_product([z.size]) - log_of_product(z.variance) / 2
        return height - self.quadratic(I, z) / 2

    def match(self, I: Vector, z: Gaussian) -> float:
        return exp(-self.quadratic(I, z) / len(I))

    def learn(self, I: Vector, z: Gaussian) -> Gaussian:
        share = 1 / (z.size + 1)
        mean = [m + share * (x - m) for x, m in zip(I, z.mean, strict=True)]
        variance = [
            max((1 - share) * v + share * (x - m) * (x - m), 1e-4 * self.first_variance)
            for x, m, v in zip(I, mean, z.variance, strict=True)
        ]
        return Gaussian(mean, variance, z.size + 1)

    def commit(self, I: Vector) -> Gaussian:
        return Gaussian(I, [self.first_variance] * len(I), 1)

    @property
    def prototypes_(self) -> list[Vector]:
        return [from_unit_range(z.mean, self.bounds) for z in self.categories]
