"""ARTMAP's labels, which may be of any type, as the whole numbers that the core takes."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from resonart._persistence.schema import State, entry, require
from resonart._types import Array, Floats, Integers


@dataclass(frozen=True)
class Classes:
    #: A class's code is its place here. New ones go at the end, so no code ever changes.
    by_code: Array
    #: Shared with the classes that grew from these, so that a batch costs by its own labels.
    #: Codes beyond `by_code` are theirs.
    code_of: dict[Any, int] = field(default_factory=dict, compare=False)
    target_count = 0

    @cached_property
    def order(self) -> Integers:
        """The codes in the order of scikit-learn's ``classes_``: sorted, if they can be."""
        with suppress(TypeError):
            return np.argsort(self.by_code, kind="stable")
        return np.arange(len(self.by_code))

    @property
    def count(self) -> int:
        return len(self.by_code)

    def winners(self, shares: Floats) -> Integers:
        """Each row's best class, by its place in that order. A tie goes to the first."""
        return np.asarray(shares[:, self.order].argmax(axis=1))

    def encode(self, labels: Array) -> tuple[Self, Integers]:
        """These classes with any new ones added, and each label's code."""
        distinct, inverse = _factorise(labels)
        known, code_of = self.by_code, self.code_of
        dtype = _common_type(known, distinct) if len(known) else distinct.dtype
        distinct = distinct.astype(dtype)
        if dtype != known.dtype or len(code_of) != len(known):
            known = known.astype(dtype)
            code_of = {label: code for code, label in enumerate(known.tolist())}
        codes = np.array(
            [code_of.setdefault(label, len(code_of)) for label in distinct.tolist()], np.int64
        )
        if (new := distinct[codes >= len(known)]).size:
            return type(self)(np.concatenate([known, new]), code_of), codes[inverse]
        keeps = code_of is self.code_of or dtype != self.by_code.dtype
        return self if keeps else type(self)(known, code_of), codes[inverse]

    def export(self) -> State:
        """An array or, for Python objects, a list in which a tuple is marked as one."""
        labels = self.by_code
        return {"classes": list(map(_marked, labels)) if labels.dtype.hasobject else labels}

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
    labels = _as_array(y) if isinstance(y, list | tuple) else np.asarray(y)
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
    if labels.dtype.kind in "fO" and (rows := np.flatnonzero(_are_fractional(labels))).size:
        raise ValueError(
            f"Unknown label type: continuous. y holds {labels[rows[0]]} at row {rows[0]}, and "
            "ARTMAP is a classifier. If such numbers are classes, pass them as text"
        )
    return labels


def _are_fractional(labels: Array) -> Array:
    if labels.dtype.kind == "f":
        return np.asarray(~np.isfinite(labels) | (labels != np.floor(labels)))
    kinds = tuple(
        kind
        for kind in set(map(type, labels))
        if issubclass(kind, Real | Decimal) and not issubclass(kind, Integral)
    )
    return np.array(
        [isinstance(label, kinds) and not float(label).is_integer() for label in labels]
        if kinds
        else []
    )


def _as_array(labels: list[Any] | tuple[Any, ...]) -> Array:
    """NumPy alone would turn numbers among strings into strings, tuples into columns, and large
    whole numbers into the nearest floats.
    """
    kinds = set(map(type, labels))
    objects = np.fromiter(labels, dtype=object, count=len(labels))
    has_texts = any(issubclass(kind, str | bytes) for kind in kinds)
    if tuple in kinds or (has_texts and not (kinds <= {str, np.str_} or kinds == {bytes})):
        return objects
    array = np.asarray(labels)
    if array.dtype.kind != "f" or array.ndim != 1 or not array.size:
        return array
    whole = [int(label) for label in labels if isinstance(label, Integral)]
    if len(whole) == len(labels):
        return np.array(whole, _integer_type(min(whole), max(whole)))
    return objects if any(abs(label) > 2**53 for label in whole) else array


def _integer_type(low: int, high: int) -> "np.dtype[Any]":
    fitting = (kind for kind in "qQ" if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)
    return np.dtype(next(fitting, object))


def _is_missing(label: Any) -> bool:
    # pandas' NA refuses to be compared, and every other missing value differs from itself.
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def _common_type(known: Array, new: Array) -> "np.dtype[Any]":
    """One that holds both exactly."""
    kinds = {known.dtype.kind, new.dtype.kind}
    if len(kinds) == 1:
        return np.result_type(known, new)
    if not kinds <= set("iuf"):
        return np.dtype(object)
    if (common := np.result_type(known, new)).kind != "f":
        return common
    whole = [
        int(end)
        for side in (known, new)
        if side.dtype.kind != "f"
        for end in (side.min(), side.max())
    ]
    if "f" not in kinds:
        return _integer_type(min(whole), max(whole))
    return common if max(map(abs, whole)) <= 2**53 else np.dtype(object)


def _factorise(labels: Array) -> tuple[Array, Integers]:
    if labels.dtype.kind != "O":
        return np.unique(labels, return_inverse=True)
    code_of: dict[Any, int] = {}
    codes = np.array(
        [code_of.setdefault(label, len(code_of)) for label in labels.tolist()], np.int64
    )
    return labels[np.unique(codes, return_index=True)[1]], codes
