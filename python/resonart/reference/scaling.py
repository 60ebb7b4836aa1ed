"""A table's bounds and a clustering's novelty threshold, which a few outliers do not set."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Literal

from resonart.reference.network import Row
from resonart.reference.vectors import Vector

Spread = Literal["range", "deviations", "deviations or gap"]


def most_outliers(count: int, limit: float = math.inf) -> int:
    """At each end of a column: 1% of the rows, or up to 5% of a small table, and none under 20."""
    return max(min(count // 20, 10), int(min(count // 100, limit)))


def highest_inlier(values: Sequence[float], few: int) -> float:
    """An outlier is among the highest few, beyond a gap of three times the range before it."""
    ordered = sorted(values)
    far_end, rising = ordered[few], ordered[-few - 1 :]
    if far_end in rising:  # Then the others are rare, and at most half of them are outliers.
        rising = rising[(rising.count(far_end) + few) // 2 :]
    for value, following in itertools.pairwise(rising):
        if following - value > 3 * (value - far_end):
            return value
    return rising[-1]


def on_sum_grid(term: float, most: int) -> float:
    """Rounded, so that terms that add up to `most` at most do so exactly, in any order."""
    shift = 1.5 * 2.0 ** most.bit_length()
    return term + shift - shift


def column_bounds(
    values: Sequence[float], weights: Sequence[float], few: int, spread: Spread
) -> tuple[float, float]:
    weighted = list(zip(values, weights, strict=True))
    copies = [value for value, weight in weighted for _ in range(math.ceil(weight))]
    low, high = -highest_inlier([-value for value in copies], few), highest_inlier(copies, few)
    if spread == "range":
        return low, high
    unit, bits, rounded = (
        high - low or 1,
        len(copies).bit_length(),
        partial(on_sum_grid, most=len(copies)),
    )
    shares = [(value - low) / unit for value in values if low <= value <= high]
    kept = [rounded(weight) for value, weight in weighted if low <= value <= high]

    def mean_of(terms: Sequence[float]) -> float:
        return sum(rounded(w * rounded(term)) for w, term in zip(kept, terms, strict=True)) / sum(
            kept
        )

    mean = mean_of(shares)
    variance = mean_of([(share - mean) * (share - mean) for share in shares])
    has_two_values = variance > 0 and mean * (1 - mean) - variance < 2.0 ** (bits - 50)
    reach = 2 if has_two_values and spread == "deviations or gap" else 2 * math.sqrt(variance)
    return low + unit * (mean - reach), low + unit * (mean + reach)


def measure_bounds(
    X: Sequence[Row], spread: Spread, weights: Sequence[float] | None = None
) -> tuple[Vector, Vector]:
    """The lows and the highs."""
    weights = weights or [1.0] * len(X)
    few = most_outliers(sum(map(math.ceil, weights)), 2**20 // len(X[0]))
    pairs = [column_bounds(column, weights, few, spread) for column in zip(*X, strict=True)]
    return [low for low, _ in pairs], [high for _, high in pairs]


def novelty_threshold(matches: Sequence[float]) -> float:
    ordered = sorted(matches)
    few = most_outliers(len(ordered))
    low, median = ordered[few], ordered[len(ordered) // 2]
    fence = low - (median - low) * max(0.5, 5 * math.sqrt(few / len(ordered)))
    return min(match for match in ordered[len(ordered) // 100 :] if match >= fence)
