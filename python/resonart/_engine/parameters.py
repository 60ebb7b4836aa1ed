"""Checks on parameters. Each raises a ValueError that names the parameter."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from resonart._types import Floats


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "[]"
) -> float:
    """`ends` holds the interval's two brackets. Infinity never passes."""
    # Abstract classes are slow to ask, and a one-row call checks every parameter.
    if type(value) is float or (isinstance(value, Real) and not isinstance(value, bool)):
        value = value if isinstance(value, int) else float(value)
        above = value > low if ends[0] == "(" else value >= low
        below = value < high if ends[1] == ")" else value <= high
        if above and below and abs(value) < 1e300:
            return float(value)
    opening = "(" if math.isinf(low) else ends[0]
    closing = ")" if math.isinf(high) else ends[1]
    raise ValueError(
        f"{name} must be a number in {opening}{low:g}, {high:g}{closing}, not {value!r}"
    )


def check_count(name: str, value: Any, low: int = 1, high: int = 2**62) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if is_whole and low <= value <= high:
        return int(value)
    limits = f"of at least {low}" if high == 2**62 else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, (int, np.bool_, np.integer)):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def checked_weights(weights: ArrayLike | None, count: int) -> Floats | None:
    """One for each row. If all are below 1, they are scaled so that the heaviest is one row."""
    if weights is None:
        return None
    values = np.ascontiguousarray(weights, np.float64)
    if values.shape != (count,):
        raise ValueError(f"sample_weight must have one number for each of the {count:,} rows")
    if (bad := np.flatnonzero(~(values >= 0) | np.isinf(values))).size:
        raise ValueError(
            f"row {bad[0]} has the weight {values[bad[0]]}, which is no number from 0 up"
        )
    if not values.any():
        raise ValueError("every weight is zero")
    # Sums are kept exact, so the total has a limit, and no weight may round away beside it.
    heaviest = float(values.max())
    scale = max(min(heaviest, 1.0), heaviest / 2**32 * float((values / heaviest).sum()))
    return np.where(values > 0, np.maximum(values / scale, 2.0**-18), 0.0)
