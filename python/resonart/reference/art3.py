"""ART3 as a clusterer: the paper's circuit orders the search, and it learns as ART2-A does."""

from collections.abc import Iterator

from resonart.reference.art2a import ART2A
from resonart.reference.art3_circuit import SWEEPS, Circuit, Code, Field, compressed
from resonart.reference.vectors import N, Vector, blend, dot, length, snap_to_one

FEATURE_CODE = Code(0, 0.3, 0, False)


def signals(unit_vector: Vector, gain: float = 1) -> Vector:
    """Transmitter cannot be negative, so each feature has an on and an off channel."""
    return [gain * FEATURE_CODE(sign * value) for sign in (1, -1) for value in unit_vector]


class ART3(ART2A):
    def __init__(
        self,
        vigilance: float = 0.95,
        *,
        learning_rate: float = 0.1,
        noise_threshold: float = 0.0,
        max_steps: int = 100,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(
            vigilance,
            learning_rate=learning_rate,
            noise_threshold=noise_threshold,
            max_iter=max_iter,
            max_clusters=max_clusters,
        )
        self.max_steps = max_steps

    def choice(self, I: Vector, z: Vector) -> float:
        return dot(signals(I), signals(z))

    def match(self, I: Vector, z: Vector) -> float:
        """The feature field's match, once all of the node's top-down transmitter is bound."""
        features = Field(2 * len(I), FEATURE_CODE)
        for _ in range(SWEEPS):
            features.sweep(signals(I), signals(z, gain=10))
        return snap_to_one(length(blend(0.5, N(signals(I)), 0.5, N(features.y[1]))), 2 * len(I))

    def winners(self, I: Vector) -> Iterator[int]:
        """Nothing holds a reset node off but its depleted transmitter, so it may win again."""
        committed = len(self.categories)
        nodes = max(committed + 1, 20)
        idle = [[0.001] * 2 * len(I)] * (nodes - committed)
        bottom_up = list(zip(*map(signals, self.categories), *idle, strict=True))
        circuit = Circuit([bottom_up], [FEATURE_CODE, compressed(nodes)])
        untried = set(range(committed))
        resets: list[bool] = []
        for _ in range(self.max_steps):
            if not untried:
                return
            is_resetting = bool(resets)
            circuit.step(signals(I), [is_resetting and resets.pop(0)])
            output = circuit.fields[1].S[0]
            if (
                not is_resetting
                and max(output) > 0
                and (winner := output.index(max(output))) < committed
            ):
                untried.discard(winner)
                yield winner
                resets = [False, True]  # The mismatch takes a step to reach the feature field.
        # Past the step limit, the nodes that are left take their turns by choice.
        yield from (j for j in super().winners(I) if j in untried)
