"""Hypersphere ART (Anagnostopoulos and Georgiopoulos 2000)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from resonart.reference.network import Network, Row
from resonart.reference.vectors import Vector, blend, from_unit_range, length, to_unit_range


class Ball(NamedTuple):
    centre: Vector
    radius: float


class HypersphereART(Network[Vector, Ball]):
    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        bounds: tuple[Sequence[float], Sequence[float]],
        max_radius: float | None = None,
        choice: float = 0.001,
        learning_rate: float = 1.0,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        self.bounds = bounds
        self.max_radius = max_radius or math.sqrt(len(bounds[0]))
        self.alpha = choice
        self.rate = learning_rate

    def reach(self, I: Vector, ball: Ball) -> float:
        return max(ball.radius, length(blend(1, I, -1, ball.centre)))

    def encode(self, row: Row) -> Vector:
        return to_unit_range(row, self.bounds)

    def choice(self, I: Vector, ball: Ball) -> float:
        return (self.max_radius - self.reach(I, ball)) / (
            self.max_radius - ball.radius + self.alpha
        )

    def match(self, I: Vector, ball: Ball) -> float:
        return 1 - self.reach(I, ball) / self.max_radius

    def learn(self, I: Vector, ball: Ball) -> Ball:
        centre, radius = ball
        if (reach := self.reach(I, ball)) == radius:
            return ball
        share = self.rate / 2 * (1 - radius / reach)
        return Ball(
            blend(share, blend(1, I, -1, centre), 1, centre),
            radius + self.rate / 2 * (reach - radius),
        )

    def commit(self, I: Vector) -> Ball:
        return Ball(I, 0.0)

    @property
    def prototypes_(self) -> list[Vector]:
        return [from_unit_range(ball.centre, self.bounds) for ball in self.categories]
