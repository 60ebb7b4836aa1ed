"""Arithmetic on real vectors, rounded as the core rounds it, so that the two agree bit for bit."""

import math
import sys
from collections.abc import Iterable, Sequence

Vector = list[float]


def total(terms: Iterable[float]) -> float:
    """A sum in one fixed order: sixteen running sums, folded in halves."""
    sums = [0.0] * 16
    for i, term in enumerate(terms):
        sums[i % 16] += term
    while half := len(sums) // 2:
        sums = [sums[i] + sums[i + half] for i in range(half)]
    return sums[0]


def dot(x: Sequence[float], y: Sequence[float]) -> float:
    return total(a * b for a, b in zip(x, y, strict=True))


def length(x: Sequence[float]) -> float:
    return math.sqrt(dot(x, x))


def blend(a: float, x: Sequence[float], b: float, y: Sequence[float]) -> Vector:
    """a x + b y."""
    return [a * i + b * j for i, j in zip(x, y, strict=True)]


def N(x: Sequence[float]) -> Vector:
    """Scales to unit length. N(0) = 0."""
    if not 1e-200 < dot(x, x) < 1e200:  # A power of two brings it into range without rounding.
        exponent = math.frexp(max(map(abs, x)))[1]
        x = [math.ldexp(value, -exponent) for value in x]
    norm = length(x) or 1.0
    return [0.0 if abs(value / norm) < 2.0**-500 else value / norm for value in x]


def snap_to_one(match: float, width: int) -> float:
    """A match that only rounding keeps from 1 is 1."""
    return 1.0 if match >= 1 - (width + 16) * sys.float_info.epsilon else match


def as_vector(row: Sequence[float]) -> Vector:
    if not all(map(math.isfinite, row)):
        raise ValueError("a row must hold finite numbers")
    return [float(value) for value in row]


def weights_for(bounds: tuple[Sequence[float], Sequence[float]]) -> Vector:
    """One over each feature's unit, which is 1 where its low and high are equal."""
    return [1 / (high - low or 1) for low, high in zip(*bounds, strict=True)]


def to_unit_range(row: Sequence[float], bounds: tuple[Sequence[float], Sequence[float]]) -> Vector:
    """Scales a row so that the bounds span -0.5 to 0.5. Values are held within 1e12."""
    scaled = zip(as_vector(row), bounds[0], weights_for(bounds), strict=True)
    return [min(max((value - low) * weight - 0.5, -1e12), 1e12) for value, low, weight in scaled]


def from_unit_range(x: Vector, bounds: tuple[Sequence[float], Sequence[float]]) -> Vector:
    return [low + (a + 0.5) * (high - low or 1) for a, low, high in zip(x, *bounds, strict=True)]
