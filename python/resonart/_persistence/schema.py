"""Helpers for a model's state: plain values and arrays, which files and pickles both hold."""

from typing import Any

import numpy as np

from resonart._types import Array

State = dict[str, Any]


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def entry(state: Any, name: str, *kinds: type) -> Any:
    """`state[name]`, which must be of exactly one of these types."""
    require(isinstance(state, dict) and name in state, f"{name} is missing")
    require(type(state[name]) in kinds, f"{name} is of the wrong type")
    return state[name]


def count_entry(state: Any, name: str, low: int = 0, high: int = 2**62) -> int:
    count: int = entry(state, name, int)
    require(low <= count <= high, f"{name} is out of range")
    return count


def array_entry(state: Any, name: str, dtype: Any, *shape: int | None) -> Array:
    """None in `shape` stands for any length."""
    array: Array = entry(state, name, np.ndarray, np.memmap)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
    require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} is not finite")
    return array
