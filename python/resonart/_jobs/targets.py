"""A column of classes or of amounts, as a supervised model takes it."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow.compute as pc

from resonart._jobs.options import TrainOptions
from resonart._messages import UsageError, log
from resonart._types import Array, Floats
from resonart.encoders._numbers import numbers_of
from resonart.files.cells import Column, same_label
from resonart.files.header import is_number
from resonart.report.outcome_values import QUALIFIER, without_qualifiers

MOST_CODES = 20
GAPS = ["", "NaN", "nan", "N/A", "n/a", "<NA>", "null", "NULL", "NA"]
SHEET_ERROR = r"^#([A-Z/0]+[!?]|N/A)$"


def labels_of(column: Column) -> Array:
    """As text, which is empty for a gap. NA is one, unless it stands among codes such as EU."""
    texts, codes = column.distinct()
    names = list(map(same_label, texts))
    has_codes = any(re.fullmatch("[A-Z]{2}|EMEA|APAC", name) for name in set(names) - set(GAPS))
    gaps = GAPS[:-1] if has_codes else GAPS
    names = ["" if name in gaps or re.match(SHEET_ERROR, name) else name for name in names]
    return np.take(np.array(names, object), codes)


def targets_of(column: Column, options: TrainOptions) -> tuple[Array, Any]:
    """The rows that have one, and theirs: floats if they are amounts."""
    column.refuse(pc.match_substring_regex(column.trimmed(), SHEET_ERROR), "has no label, but {}")
    labels = labels_of(column)
    if not (rows := np.flatnonzero(labels != "")).size:
        raise UsageError("no row has a value in the `target` column")
    names = set(labels := labels[rows])
    numbers = [name for name in names if is_number(name)]
    # With no plain number, <=50K and >50K are names of bands.
    limits = [name for name in names if numbers and is_number(re.sub(QUALIFIER, r"\1", name))]
    is_numeric = 2 * len(limits) >= len(names)
    if options.regress or (
        options.regress is None and is_numeric and _are_amounts(numbers, len(rows), column.name)
    ):
        values, limited = amounts_of(column, options.decimal)
        if limited:
            log.info(f"  targets such as >10, taken at their limit: {limited:,}")
        values = values[rows]
        return rows[values == values], values[values == values]
    if _mostly_differ(names, len(rows)):
        raise UsageError(f"most rows have a {column.name!r} of their own, so it holds no classes")
    # So that the model's answers equal the values in a frame of the same table.
    if names <= {"True", "False"}:
        return rows, labels == "True"
    are_whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in names)
    return rows, labels.astype(np.int64) if are_whole else labels


def amounts_of(column: Column, decimal: str | None) -> tuple[Floats, int]:
    """NaN for a gap. Also counts the values that were taken at their limit."""
    plain, limits = without_qualifiers(column)
    return numbers_of(plain, decimal), limits


def _mostly_differ(values: Collection[str], rows: int) -> bool:
    """Then they are no classes, unless the rows are too few to tell."""
    return rows >= MOST_CODES and len(values) > rows / 2


def _are_amounts(numbers: list[str], rows: int, name: str) -> bool:
    """Whole numbers are classes if they are few, or count up from 0 or 1."""
    if any(re.search(r"[.,]|e-", number) for number in numbers):
        return True
    if _mostly_differ(numbers, rows):
        return True
    if len(numbers) <= MOST_CODES or set(numbers) <= set(map(str, range(len(numbers) + 1))):
        return False
    raise UsageError(
        f"{name!r} has {len(numbers):,} different whole numbers. Give `regress=True` if they are "
        "amounts, or `regress=False` if they are codes"
    )
