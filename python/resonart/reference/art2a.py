"""ART2-A (Carpenter, Grossberg and Rosen 1991)."""

from resonart.reference.network import Network, Row
from resonart.reference.vectors import N, Vector, as_vector, blend, dot, snap_to_one


class ART2A(Network[Vector, Vector]):
    def __init__(
        self,
        vigilance: float = 0.7,
        *,
        learning_rate: float = 0.1,
        noise_threshold: float = 0.0,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        self.rate = learning_rate
        self.threshold = noise_threshold

    def keep_where_large(self, values: Vector, gate: Vector) -> Vector:
        """The values whose gate is above the noise threshold, as a unit vector."""
        if self.threshold == 0:
            return values
        return N([v if abs(g) > self.threshold else 0.0 for v, g in zip(values, gate, strict=True)])

    def encode(self, row: Row) -> Vector | None:
        x = N(as_vector(row))
        I = self.keep_where_large(x, x)
        return I if any(I) else None

    def choice(self, I: Vector, z: Vector) -> float:
        return snap_to_one(dot(I, z), len(I))

    def match(self, I: Vector, z: Vector) -> float:
        return self.choice(I, z)

    def learn(self, I: Vector, z: Vector) -> Vector:
        if self.match(I, z) == 1 or self.rate == 0:
            return z
        moved = N(blend(self.rate, self.keep_where_large(I, z), 1 - self.rate, z))
        return moved if any(moved) else z

    def commit(self, I: Vector) -> Vector:
        return I

    @property
    def prototypes_(self) -> list[Vector]:
        return self.categories
