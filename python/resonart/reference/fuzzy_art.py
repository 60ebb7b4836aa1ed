"""Fuzzy ART (Carpenter, Grossberg and Rosen 1991).

With I = (a, 1 - a), a weight vector w = (low, 1 - high) is a box. Then |w| is M less the sum of
the box's sides, and min(I, w) is the box grown to hold a. The boxes are kept in the table's units.
"""

from collections.abc import Sequence

from resonart.reference.network import Network, Row
from resonart.reference.vectors import Vector, as_vector, total, weights_for

Box = list[tuple[float, float]]


class FuzzyART(Network[Vector, Box]):
    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        bounds: tuple[Sequence[float], Sequence[float]],
        choice: float = 0.001,
        learning_rate: float = 1.0,
        max_iter: int | None = None,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter or (100 if learning_rate == 1 else 5), max_clusters)
        self.bounds = bounds
        self.weights = weights_for(bounds)
        self.alpha = choice
        self.rate = learning_rate

    def fuzzy_and(self, I: Vector, w: Box) -> Box:
        return [(min(low, a), max(high, a)) for a, (low, high) in zip(I, w, strict=True)]

    def size(self, w: Box) -> float:
        """|w|."""
        sides = zip(w, self.weights, strict=True)
        return len(w) - total((high - low) * weight for (low, high), weight in sides)

    def encode(self, row: Row) -> Vector:
        return as_vector(row)

    def choice(self, I: Vector, w: Box) -> float:
        return self.size(self.fuzzy_and(I, w)) / (self.alpha + max(self.size(w), 0))

    def match(self, I: Vector, w: Box) -> float:
        return self.size(self.fuzzy_and(I, w)) / len(I)

    def learn(self, I: Vector, w: Box) -> Box:
        grown = self.fuzzy_and(I, w)
        if self.rate == 1:
            return grown
        return [
            (low - self.rate * (low - new_low), high + self.rate * (new_high - high))
            for (low, high), (new_low, new_high) in zip(w, grown, strict=True)
        ]

    def commit(self, I: Vector) -> Box:
        return [(a, a) for a in I]

    @property
    def prototypes_(self) -> list[Vector]:
        def scaled(corner: Sequence[float]) -> Vector:
            ranges = zip(corner, *self.bounds, strict=True)
            return [(value - low) / (high - low or 1) for value, low, high in ranges]

        corners = (zip(*w, strict=True) for w in self.categories)
        return [scaled(low) + [1 - a for a in scaled(high)] for low, high in corners]
