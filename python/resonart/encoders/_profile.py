"""What a whole column holds. Each fact is worked out once, when a rule first asks for it."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from resonart._types import Floats
from resonart.encoders._dates import COMPACT_DATE, LIKE_A_DATE, fitting_forms
from resonart.encoders._numbers import TRUTHS, Decimal, parsed, units_of
from resonart.files.cells import Column, is_numeric, is_text


class Profile:
    def __init__(self, column: Column, date_format: str | None) -> None:
        self.column, self.date_format = column, date_format
        #: Empty until the rules have been tried.
        self.role = ""
        self.name, self.kind, self.rows = column.name.strip(), column.cells.type, len(column.cells)

    @classmethod
    def of(cls, column: Column, date_format: str | None = None) -> "Profile":
        profile: Profile = column.findings.setdefault((cls, date_format), cls(column, date_format))
        return profile

    @cached_property
    def filled(self) -> int:
        if (floats := self.column.floats) is not None:
            return int(np.count_nonzero(floats == floats))
        is_flat = self.is_text or types.is_temporal(self.kind)
        return int(self._counts.sum()) if is_flat else self.rows - self.column.cells.null_count

    @property
    def is_text(self) -> bool:
        """Other than plain numbers."""
        return (is_text(self.kind) or types.is_binary(self.kind)) and self.column.floats is None

    @property
    def values(self) -> pa.Array:
        """The distinct texts that are no gaps."""
        return self._value_counts.field(0)

    @property
    def is_unique(self) -> bool:
        """Whether every row has a value of its own."""
        return len(self.values) == self.rows

    def share(self, pattern: str) -> float:
        """Of the filled cells."""
        return self.weight(pc.match_substring_regex(self.values, pattern))

    def weight(self, is_meant: Any) -> float:
        return float(self._counts @ np.asarray(is_meant)) / max(self._counts.sum(), 1)

    @cached_property
    def length(self) -> float:
        """The mean number of words in a cell."""
        return self.weight(pc.count_substring_regex(self.values, r"\S+|\p{Han}|\p{Thai}{4}"))

    # Lists.

    @cached_property
    def width(self) -> int:
        """The most numbers in a cell, if they are vectors: as lists, or written as lists."""
        if self.is_text:
            is_written = self.share(r"^\[\s*[-\d.e+]+([,\s]+[-\d.e+]+){3,}[,\s]*\]$") > 0.5
            return len(self.values[0].as_py().replace(",", " ")[1:-1].split()) if is_written else 0
        item = getattr(self.kind, "value_type", pa.null())
        if is_text(item):
            texts = pc.list_flatten(self.column.cells)
            are_numbers = pc.all(pc.match_substring_regex(texts, r"^-?\d+\.\d+(e-?\d+)?$")).as_py()
        else:
            are_numbers = is_numeric(item) and not types.is_null(item)
        if not are_numbers:
            return 0
        lengths = set(pc.list_value_length(self.column.cells).unique().to_pylist()) - {0, None}
        return max(lengths, default=0) if len(lengths) == 1 or types.is_floating(item) else 0

    @property
    def holds_sets(self) -> bool:
        item = getattr(self.kind, "value_type", pa.null())
        return bool(types.is_map(self.kind) or is_text(item) or types.is_integer(item))

    # Numbers.

    @cached_property
    def whole_numbers(self) -> Floats | None:
        """If all are, and not merely true and false."""
        floats = self.column.floats
        with np.errstate(invalid="ignore"):
            if floats is None or types.is_boolean(self.kind) or (floats[:64] % 1 > 0).any():
                return None
            return None if ((known := floats[floats == floats]) % 1).any() else known

    @cached_property
    def unit(self) -> str:
        """The currency or the unit that every cell with one has."""
        if not self.is_text:
            return ""
        own = units_of(pc.utf8_lower(self.values))
        units = own.drop_null().unique()
        return str(units[0]) if len(units) == 1 and self.weight(own.is_valid()) > 0.1 else ""

    @cached_property
    def readings(self) -> dict[Decimal, Floats]:
        """Each distinct text as a number, by each decimal mark that reads the most of them."""
        marks: list[Decimal] = ["point", "comma"]
        both = {mark: parsed(self.values, mark, self.unit) for mark in marks}
        most = max(np.count_nonzero(numbers == numbers) for numbers in both.values())
        return {
            mark: numbers for mark, numbers in both.items() if (numbers == numbers).sum() == most
        }

    @cached_property
    def other_texts(self) -> Any:
        """Marks the distinct texts that are no numbers."""
        return np.isnan(next(iter(self.readings.values())))

    @property
    def holds_truths(self) -> bool:
        return self.is_text and self.share(f"^(?i:{'|'.join(TRUTHS)})$") == 1

    # Dates.

    @cached_property
    def date_forms(self) -> list[str]:
        given = self.date_format and self.filled and fitting_forms(self.values, self.date_format)
        days = self.whole_numbers
        is_compact = days is not None and len(days) and 19e6 < days.min() <= days.max() < 21e6
        if is_compact and not given and self.share(COMPACT_DATE) == 1:
            return ["%Y%m%d"]
        is_likely = self.is_text and self.share(f"(?i){LIKE_A_DATE}") > 0.5
        return given or (fitting_forms(self.values, None) if is_likely else [])

    @property
    def _counts(self) -> Any:
        return np.asarray(self._value_counts.field(1))

    @cached_property
    def _value_counts(self) -> Any:
        return pc.value_counts(self.column.present().drop_null().cast(pa.large_string()))
