"""ART3's search in real time (Carpenter and Grossberg 1990): fields joined by chemical synapses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from resonart.reference.vectors import Vector, blend, length

P1, P2, P3, P4, P5, P6 = 10, 10, 0.0001, 0.9, 0.1, 1
TIME_STEP, SWEEPS = 0.005, 5

Weights = Sequence[Sequence[float]]


class Code(NamedTuple):
    """A signal function: (y - p7) / p8 above the threshold, squared for a compressed code."""

    p7: float
    p8: float
    threshold: float
    is_compressed: bool

    def __call__(self, y: float) -> float:
        signal = (y - self.p7) / self.p8 if y > self.threshold else 0.0
        return signal * signal if self.is_compressed else signal


def distributed(p8: float) -> Code:
    return Code(0, p8, p8, False)


def compressed(nodes: int) -> Code:
    return Code(1 / math.sqrt(nodes), 0.2, 1 / math.sqrt(nodes), True)


def normalised(x: Vector) -> Vector:
    divisor = P3 + length(x)
    return [value / divisor for value in x]


class Field:
    """Three layers, each with an input x, an activity y and a signal S. They count from 0 here."""

    def __init__(self, nodes: int, code: Code) -> None:
        self.code = code
        self.rest = [0.0] * nodes
        self.x, self.y, self.S = ([self.rest] * 3 for _ in range(3))

    def drive(self, layer: int, x: Vector) -> None:
        self.x[layer], self.y[layer] = x, normalised(x)
        self.S[layer] = [self.code(y) for y in self.y[layer]]

    def sweep(self, from_below: Vector, from_above: Vector, is_reset: bool = False) -> None:
        self.drive(2, self.rest if is_reset else blend(1, self.S[1], P4, from_above))
        self.drive(1, blend(1, self.S[0], P2, self.S[2]))
        self.drive(0, self.rest if is_reset else blend(1, from_below, P1, self.S[1]))

    def match(self, from_below: Vector) -> float:
        below = normalised(from_below)
        return length(blend(1, below, 1, self.y[1])) / (P3 + length(below) + length(self.y[1]))


class Synapses:
    """Transmitter accumulates up to the weight z, is released from u, and is bound as v."""

    def __init__(self, z: Weights) -> None:
        self.z = z
        self.u = [list(row) for row in z]
        self.inactivate()

    def inactivate(self) -> None:
        self.v = [[0.0] * len(row) for row in self.z]
        self.bound = [0.0] * len(self.z[0])

    def advance(self, signals: Vector, postsynaptic: Vector) -> None:
        self.bound = [0.0] * len(postsynaptic)
        for signal, z, u, v in zip(signals, self.z, self.u, self.v, strict=True):
            for j, x in enumerate(postsynaptic):
                released = u[j] * min(P5 * (x + P6) * signal, 1 / TIME_STEP - 1)
                u[j] += TIME_STEP * (z[j] - u[j] - released)
                v[j] += TIME_STEP * (released - v[j])
                self.bound[j] += v[j]


class Circuit:
    """A stack of fields. `bottom_up[k][i][j]` joins node i of field k to node j of the next."""

    def __init__(self, bottom_up: Sequence[Weights], codes: Sequence[Code]) -> None:
        sizes = [len(bottom_up[0]), *(len(z[0]) for z in bottom_up)]
        self.fields = [Field(size, code) for size, code in zip(sizes, codes, strict=True)]
        self.up = [Synapses(z) for z in bottom_up]
        self.down = [
            Synapses([[10 * weight for weight in row] for row in zip(*z, strict=True)])
            for z in bottom_up
        ]

    def matches(self, signal: Vector) -> Vector:
        """How well each field but the top agrees with what reaches it from below."""
        from_below = [signal, *(synapses.bound for synapses in self.up)]
        return [field.match(x) for field, x in zip(self.fields[:-1], from_below, strict=False)]

    def step(self, signal: Vector, resets: Sequence[bool]) -> None:
        """`resets[k]` resets fields k and k + 1. The depleted u stay so, and drive the search."""
        for up, down, is_reset in zip(self.up, self.down, resets, strict=True):
            if is_reset:
                up.inactivate()
                down.inactivate()
        from_below = [signal, *(synapses.bound for synapses in self.up)]
        from_above = [*(synapses.bound for synapses in self.down), self.fields[-1].rest]
        for _ in range(SWEEPS):
            for k, field in enumerate(self.fields):
                field.sweep(from_below[k], from_above[k], any(resets[max(k - 1, 0) : k + 1]))
        for up, down, lower, upper in zip(
            self.up, self.down, self.fields, self.fields[1:], strict=False
        ):
            up.advance(lower.S[2], upper.x[0])
            down.advance(upper.S[0], lower.x[2])
