"""ART 2A-E (Frank, Kraiss and Kuhlen 1998): ART2-A with a Euclidean match."""

import math
from collections.abc import Sequence

from resonart.reference.network import Network, Row
from resonart.reference.vectors import Vector, blend, from_unit_range, length, to_unit_range


class ART2AE(Network[Vector, Vector]):
    def __init__(
        self,
        vigilance: float = 0.66,
        *,
        bounds: tuple[Sequence[float], Sequence[float]] = ((), ()),
        learning_rate: float = 0.1,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        self.bounds = bounds
        self.rate = learning_rate

    def encode(self, row: Row) -> Vector:
        return to_unit_range(row, self.bounds)

    def choice(self, I: Vector, z: Vector) -> float:
        return 1 - length(blend(1, I, -1, z)) / math.sqrt(len(I))

    def match(self, I: Vector, z: Vector) -> float:
        return self.choice(I, z)

    def learn(self, I: Vector, z: Vector) -> Vector:
        return blend(self.rate, blend(1, I, -1, z), 1, z)

    def commit(self, I: Vector) -> Vector:
        return I

    @property
    def prototypes_(self) -> list[Vector]:
        return [from_unit_range(z, self.bounds) for z in self.categories]
