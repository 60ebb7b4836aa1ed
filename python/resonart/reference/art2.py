"""ART2 (Carpenter and Grossberg 1987)."""

import math
from typing import NamedTuple

from resonart.reference.network import Network, Row
from resonart.reference.vectors import N, Vector, as_vector, blend, dot, length, snap_to_one


class Input(NamedTuple):
    raw: Vector
    #: Where F1 settles on the row alone.
    u: Vector


class F1(NamedTuple):
    p: Vector
    q: Vector
    w: Vector
    x: Vector
    v: Vector
    u: Vector


class Weights(NamedTuple):
    """Fast learning ends with both at u / (1 - d), and holds only that u in each."""

    top_down: Vector
    bottom_up: Vector


class ART2(Network[Input, Weights]):
    def __init__(
        self,
        vigilance: float = 0.93,
        *,
        a: float = 10,
        b: float = 10,
        c: float = 0.1,
        d: float = 0.9,
        noise_threshold: float = 0.0,
        learning_steps: int | None = None,
        initial_bottom_up: float | None = None,
        max_iter: int = 5,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        self.a, self.b, self.c, self.d = a, b, c, d
        self.threshold = noise_threshold
        self.steps = learning_steps
        self.initial_bottom_up = initial_bottom_up

    def f(self, x: Vector) -> Vector:
        return [value if abs(value) >= self.threshold else 0.0 for value in x]

    def sweep(self, raw: Vector, u: Vector, top_down: Vector) -> F1:
        """Updates each of F1's six sublayers once."""
        p = blend(1, u, self.d, top_down)
        q = N(p)
        w = blend(1, raw, self.a, u)
        x = N(w)
        v = blend(1, self.f(x), self.b, self.f(q))
        return F1(p, q, w, x, v, N(v))

    def step(self, z: Vector, u: Vector) -> Vector:
        """z + 0.6 d (u - (1 - d) z)."""
        return blend(1 - 0.6 * self.d * (1 - self.d), z, 0.6 * self.d, u)

    def encode(self, row: Row) -> Input | None:
        # With F2 off, the first sweep gives this u, and later ones leave it.
        raw = as_vector(row)
        u = N(self.f(N(raw))) if self.threshold else N(raw)
        return Input(raw, u) if any(u) else None

    def choice(self, I: Input, node: Weights) -> float:
        if self.steps is None:
            return self.cosine(I, node) / (1 - self.d)
        return dot(I.u, node.bottom_up)

    def match(self, I: Input, node: Weights) -> float:
        """The length of the reset vector (u + c p) / (|u| + c |p|), at the first read-out."""
        c = self.c
        if self.steps is not None:
            p = blend(1, I.u, self.d, node.top_down)
            return snap_to_one(length(blend(1, I.u, c, p)) / (1 + c * length(p)), len(p))
        # The same for a fully learned node, whose c p is c u plus s times a unit vector.
        s, cosine = c * self.d / (1 - self.d), self.cosine(I, node)
        upper, lower = (math.sqrt(max(k * k + 2 * k * s * cosine + s * s, 0)) for k in (1 + c, c))
        return 1.0 if cosine == 1 else min(upper / (1 + lower), 1.0)

    def cosine(self, I: Input, node: Weights) -> float:
        return snap_to_one(dot(I.u, node.top_down), len(I.u))

    def learn(self, I: Input, node: Weights) -> Weights:
        if self.steps is not None:
            u = I.u
            for _ in range(self.steps):
                node = Weights(self.step(node.top_down, u), self.step(node.bottom_up, u))
                u = self.sweep(I.raw, u, node.top_down).u
            return node
        if self.cosine(I, node) == 1:
            return node
        u = self.equilibrium(I, node.top_down) if self.threshold else I.u
        return Weights(u, u) if any(u) else node

    def commit(self, I: Input) -> Weights:
        if self.steps is None:
            return Weights(I.u, I.u)
        width, initial = len(I.u), self.initial_bottom_up
        if initial is None:
            initial = 1 / ((1 - self.d) * math.sqrt(width)) / 2
        return self.learn(I, Weights([0.0] * width, [initial] * width))

    def equilibrium(self, I: Input, old: Vector) -> Vector:
        """Where fast learning ends. Which features survive depends on the path, so it is followed:
        step by step at first, then in strides towards the fixed point of those still kept.
        """
        full = 1 / (1 - self.d)
        z, u = [full * value for value in old], I.u
        for _ in range(48):
            z = self.step(z, u)
            f1 = self.sweep(I.raw, u, z)
            u = f1.u
        for _ in range(2000):
            target = self.fixed_point(I.raw, f1)
            if self.kept(self.sweep(I.raw, target, target)) == self.kept(f1):
                break
            z = blend(full * (1 - 0.01), f1.u, full * 0.01, target)
            f1 = self.sweep(I.raw, self.sweep(I.raw, f1.u, z).u, z)
        return target

    def kept(self, f1: F1) -> list[int]:
        """The sign of each feature of x and q that passes the threshold."""
        return [(value > 0) - (value < 0) for value in self.f(f1.x + f1.q)]

    def fixed_point(self, raw: Vector, f1: F1) -> Vector:
        """With q = u, a feature kept in both x and q has u = g I, and one kept in x alone has
        u = g r I, where g makes u a unit vector and r = 1 / (1 + g b |w|).
        """
        I = N(raw)
        pull = self.a / max(dot(I, raw), 1e-100)
        paths = [bool(x) + bool(x and q) for x, q in zip(self.f(f1.x), self.f(f1.q), strict=True)]
        mass = [0.0, 0.0, 0.0]
        for value, path in zip(I, paths, strict=True):
            mass[path] += value * value
        r = 1.0
        for _ in range(24 if mass[2] > 1e-100 else 0):
            g = 1 / math.sqrt(mass[2] + r * r * mass[1])
            both, only_x = 1 + pull * g, 1 + pull * g * r
            w = math.sqrt(both * both * mass[2] + only_x * only_x * mass[1] + mass[0])
            r = 1 / (1 + g * self.b * w)
        return N([value * (0, r, 1)[path] for value, path in zip(I, paths, strict=True)])

    @property
    def prototypes_(self) -> list[Vector]:
        divisor = 1 - self.d if self.steps is None else 1
        return [[value / divisor for value in node.top_down] for node in self.categories]
