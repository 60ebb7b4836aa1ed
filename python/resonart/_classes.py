"""ARTMAP's labels, which may be of any type, as the whole numbers that the core takes."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from resonart._state import entry, require
from resonart._types import Array, Integers


@dataclass(frozen=True)
class Classes:
    #: A class's code is its place here. New ones go at the end, so no code ever changes.
    by_code: Array

    @cached_property
    def order(self) -> Integers:
        """The codes in the order of scikit-learn's ``classes_``: sorted, if they can be."""
        with suppress(TypeError):
            return np.argsort(self.by_code, kind="stable")
        return np.arange(len(self.by_code))

    def encode(self, labels: Array) -> tuple[Self, Integers]:
        """These classes with any new ones added, and each label's code."""
        distinct, inverse = _factorise(labels)
        known = self.by_code
        if len(known) and not _are_alike(known, distinct):
            known, distinct = known.astype(object), distinct.astype(object)
        merged = np.concatenate([known, distinct]) if len(known) else distinct
        by_code, codes = _in_order_of_arrival(merged)
        classes = self if len(by_code) == len(known) else type(self)(by_code)
        return classes, codes[len(known) :][inverse]

    def export(self) -> Array | list[Any]:
        """An array or, for Python objects, a list in which a tuple is marked as one."""
        return list(map(_marked, self.by_code)) if self.by_code.dtype.hasobject else self.by_code

    @classmethod
    def restored(cls, stored: Array | list[Any]) -> Self:
        if isinstance(stored, list):
            stored = np.fromiter(map(_unmarked, stored), dtype=object, count=len(stored))
        require(stored.ndim == 1 and 0 < len(stored) == len(set(stored.tolist())), "classes repeat")
        return cls(stored)


def _marked(label: Any) -> Any:
    return {"tuple": list(map(_marked, label))} if type(label) is tuple else label


def _unmarked(label: Any) -> Any:
    return tuple(map(_unmarked, entry(label, "tuple", list))) if isinstance(label, dict) else label


def as_labels(y: Any, count: int | None = None) -> Array:
    """Refuses labels that are missing, continuous, or not one for each of `count` rows."""
    if y is None:
        raise ValueError("ARTMAP requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and not _numpy_keeps(y):
        labels = np.fromiter(y, dtype=object, count=len(y))
    else:
        labels = np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if count is not None and len(labels) != count:
        raise ValueError(f"X has {count} rows, but y has {len(labels)} labels")
    if labels.dtype.kind == "O":
        is_missing = np.fromiter(map(_is_missing, labels), dtype=bool)
    else:
        is_missing = labels != labels
    if (missing := np.flatnonzero(is_missing | np.ma.getmask(y))).size:
        raise ValueError(f"y has a missing label (NaN or None) at row {missing[0]}")
    if labels.dtype.kind == "f":
        is_whole = np.isfinite(labels) & (labels == np.floor(labels))
        if (rows := np.flatnonzero(~is_whole)).size:
            raise ValueError(
                f"Unknown label type: continuous. y holds {labels[rows[0]]} at row {rows[0]}, and "
                "ARTMAP is a classifier. If such numbers are classes, pass them as text"
            )
    return labels


def _numpy_keeps(labels: list[Any] | tuple[Any, ...]) -> bool:
    """NumPy would turn numbers among strings into strings, and tuples into columns."""
    kinds = set(map(type, labels))
    texts = {kind for kind in kinds if issubclass(kind, str | bytes)}
    return tuple not in kinds and (not texts or kinds <= {str, np.str_} or kinds == {bytes})


def _is_missing(label: Any) -> bool:
    # pandas' NA refuses to be compared, and every other missing value differs from itself.
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def _are_alike(left: Array, right: Array) -> bool:
    kinds = {left.dtype.kind, right.dtype.kind}
    return len(kinds) == 1 or kinds <= set("iuf")


def _factorise(labels: Array) -> tuple[Array, Integers]:
    if labels.dtype.kind == "O":
        return _in_order_of_arrival(labels)
    return np.unique(labels, return_inverse=True)


def _in_order_of_arrival(labels: Array) -> tuple[Array, Integers]:
    code_of: dict[Any, int] = {}
    codes = np.array(
        [code_of.setdefault(label, len(code_of)) for label in labels.tolist()], np.int64
    )
    return labels[np.unique(codes, return_index=True)[1]], codes
