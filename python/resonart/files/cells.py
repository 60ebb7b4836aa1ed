"""A column's cells as numbers or as text. A cell that will not do is named, never changed."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from resonart._types import Array, Floats
from resonart.files.header import is_number
from resonart.files.streams import InputError, check_width, quoted

TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


@dataclass
class Column:
    """One block's worth of one column."""

    name: str
    #: Strings, or an Arrow array.
    cells: Any
    places: Sequence[int]
    unit: str

    def error(self, row: int, fault: str) -> InputError:
        return InputError(f"column {quoted(self.name)} {fault}", self.places[row], self.unit)

    @property
    def is_arrow(self) -> bool:
        return hasattr(self.cells, "to_pylist")

    @property
    def holds_vectors(self) -> bool:
        is_list = (
            self.is_arrow
            and hasattr(self.cells, "flatten")
            and hasattr(self.cells.type, "value_type")
        )
        return is_list and np.dtype(self.cells.type.value_type.to_pandas_dtype()).kind in "biuf"

    def texts(self) -> list[str]:
        if self.is_arrow:
            return ["" if cell is None else str(cell) for cell in self.cells.to_pylist()]
        return list(self.cells)

    def filled_texts(self, what: str) -> list[str]:
        texts = [text.strip() for text in self.texts()]
        if "" in texts:
            raise self.error(texts.index(""), f"has no {what}")
        return texts

    def numbers(self, decimal: str | None) -> Floats:
        values: Array | None = None
        if self.is_arrow:
            stored = self.cells.to_numpy(zero_copy_only=False)
            values = stored if stored.dtype.kind in "biuf" else None
        elif decimal != "comma" and "_" not in "".join(self.cells):  # Python reads 1_0 as 10.
            with contextlib.suppress(ValueError):
                values = np.array(self.cells, dtype=np.float64)
        if values is not None and np.isfinite(values).all():
            return values.astype(np.float64, copy=False)
        mark = "," if decimal == "comma" and not self.is_arrow else "."
        return np.array(
            [self._number(row, text.strip(), mark) for row, text in enumerate(self.texts())]
        )

    def vectors(self) -> Array:
        lengths = self.cells.value_lengths().fill_null(0).to_numpy()
        if (odd := np.flatnonzero((lengths != lengths[0]) | (lengths == 0))).size:
            raise self.error(odd[0], f"has a list of {lengths[odd[0]]} numbers, unlike the others")
        check_width(lengths[0])
        values: Array = (
            self.cells.flatten().to_numpy(zero_copy_only=False).reshape(len(lengths), -1)
        )
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
        if (bad := np.flatnonzero(~np.isfinite(values).all(axis=1))).size:
            raise self.error(bad[0], "has a missing or infinite value")
        return values

    def _number(self, row: int, text: str, mark: str) -> float:
        other_mark = "." if mark == "," else ","
        if text.lower() in TRUTHS:
            return TRUTHS[text.lower()]
        if "_" not in text and other_mark not in text:
            with contextlib.suppress(ValueError):
                if math.isfinite(value := float(text.replace(",", "."))):
                    return value
        if is_number(text):
            flag = "--decimal comma" if mark == "." else "--decimal point"
            raise self.error(
                row,
                f"has {quoted(text)}. If that is a decimal mark, give {flag}; if it marks "
                "thousands, save the file without such marks",
            )
        if re.fullmatch(r"|[-+]?(nan|inf|infinity)|n/?a|null|none|\?|-|#.*", text, re.IGNORECASE):
            raise self.error(
                row,
                f"has a missing or infinite value, {quoted(text)}: fill it in or remove the row",
            )
        raise self.error(
            row,
            f"has the text {quoted(text)}. If the column names the rows, give --id; to leave it "
            "out, --ignore or --columns; if it holds categories, --one-hot; if the file is sets "
            "of items or SMILES, --format items or --format smiles",
        )
