"""A column's cells as numbers or as text. A cell that will not do is named, never changed."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from resonart._types import Array, Floats
from resonart.files.header import MISSING, is_number
from resonart.files.messages import InputError, check_width, quoted

TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
FEW_VALUES = 10
PLAIN_NUMBER = r"^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"


def _is_numeric(kind: Any) -> bool:
    tests = types.is_integer, types.is_floating, types.is_boolean, types.is_decimal, types.is_null
    return any(test(kind) for test in tests)


def _is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def same_label(text: str) -> str:
    """+1, 1 and 1.0 are one class, or one category."""
    return re.sub(r"^\+?(-?\d+)(\.0*)?$", r"\1", text.strip())


@dataclass
class Column:
    """One block's worth of one column."""

    name: str
    cells: pa.Array
    places: Any
    unit: str

    def __post_init__(self) -> None:
        self.cells = getattr(self.cells, "storage", self.cells)
        if types.is_dictionary(self.cells.type):
            self.cells = self.cells.dictionary_decode()

    def error(self, row: Any, fault: str) -> InputError:
        return InputError(f"column {quoted(self.name)} {fault}", self.places[row], self.unit)

    def refuse(self, is_bad: Any, fault: str) -> None:
        """In `fault`, {} stands for the first bad cell."""
        for row in np.flatnonzero(is_bad):
            raise self.error(row, fault.format(quoted(self.texts()[row].as_py().strip())))

    @property
    def holds_vectors(self) -> bool:
        kind = getattr(self.cells.type, "value_type", None)
        return kind is not None and _is_numeric(kind) and not types.is_null(kind)

    @property
    def holds_sets(self) -> bool:
        return hasattr(self.cells.type, "value_type") and _is_text(self.cells.type.value_type)

    def texts(self) -> pa.Array:
        """A missing cell is empty."""
        cells = self.cells
        if types.is_floating(cells.type):
            cells = pc.if_else(pc.is_null(cells, nan_is_null=True), None, cells)
        if not (types.is_boolean(cells.type) or types.is_temporal(cells.type)):
            with contextlib.suppress(pa.ArrowException):
                return cells.cast(pa.string()).fill_null("")
        return pa.array(map(_as_text, cells.to_pylist()), pa.string())

    def trimmed(self) -> pa.Array:
        return pc.utf8_trim_whitespace(self.texts())

    def present(self) -> pa.Array:
        """The trimmed texts, with null for each way of writing that a value is missing."""
        texts = self.trimmed()
        return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)

    def sample(self) -> list[str]:
        some = Column(self.name, self.cells.drop_null()[:1000], self.places, self.unit)
        present = some.present().drop_null() or self.present().drop_null()
        return list(present[:200].to_pylist())

    def holds_numbers(self) -> bool:
        """Mostly, so that a stray text among numbers is reported instead of becoming a category."""
        return 2 * sum(map(is_number, sample := self.sample())) >= len(sample)

    def holds_text(self) -> bool:
        """Other than yes and no, and other than a stray word among numbers."""
        if not _is_text(self.cells.type):
            return False
        with contextlib.suppress(pa.ArrowInvalid):
            self.cells.cast(pa.float64())
            return False
        counts = pc.value_counts(pc.ascii_lower(self.present().drop_null())).to_pylist()
        numbers = sum(at["counts"] for at in counts if is_number(at["values"]))
        others = (at for at in counts if not (is_number(at["values"]) or at["values"] in TRUTHS))
        words = sum(at["counts"] for at in others)
        # A scale such as 0, 1, 2, 3+ has few values, and its word is no rarity.
        is_scale = len(counts) <= FEW_VALUES and words > max(numbers / 50, 1)
        return bool(words > numbers or is_scale)

    def labels(self, is_needed: bool) -> pa.Array:
        """Empty where a row has none."""
        coded = self.trimmed().dictionary_encode()
        names = list(map(same_label, coded.dictionary.to_pylist()))
        is_void = np.array([bool(re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", name)) for name in names])
        if is_needed:
            self.refuse(is_void[coded.indices], "has no label, but {}")
        return pa.array(np.where(is_void, "", names), pa.string()).take(coded.indices)

    def numbers(self, decimal: str | None) -> Floats:
        """NaN where one is missing."""
        values = None
        if _is_numeric(self.cells.type) or (_is_text(self.cells.type) and decimal != "comma"):
            with contextlib.suppress(pa.ArrowInvalid):
                values = self.cells.cast(pa.float64(), safe=False)
        if values is None:
            values = self._typed_numbers(decimal == "comma")
        numbers: Floats = values.to_numpy(zero_copy_only=False)
        self.refuse(np.isinf(numbers), "has the infinite value {}")
        return numbers

    def vectors(self) -> Array:
        lengths = self.cells.value_lengths().fill_null(0).to_numpy()
        for row in np.flatnonzero((lengths != lengths[0]) | (lengths == 0)):
            raise self.error(row, f"has a list of {lengths[row]} numbers, unlike the others")
        check_width(lengths[0])
        flat = self.cells.flatten().to_numpy(zero_copy_only=False)
        values = (flat.astype(float) if flat.dtype.kind == "O" else flat).reshape(len(lengths), -1)
        self.refuse(~np.isfinite(values).all(axis=1), "has a missing or infinite value")
        return np.asarray(values)

    def _typed_numbers(self, has_commas: bool) -> pa.Array:
        texts = self.present()
        if not has_commas:
            with contextlib.suppress(pa.ArrowInvalid):
                return texts.cast(pa.float64())
        texts = pc.utf8_ltrim(pc.replace_substring(pc.ascii_lower(texts), "\u2212", "-"), "+")
        truths = pa.array(TRUTHS.values()).take(pc.index_in(texts, pa.array(TRUTHS.keys())))
        texts = pc.coalesce(truths, texts)
        if has_commas:
            texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
        is_plain = pc.match_substring_regex(texts, PLAIN_NUMBER + "|^-?inf(inity)?$")
        for row in np.flatnonzero(pc.invert(is_plain.fill_null(True))):
            raise self.error(row, _advice(self.trimmed()[row].as_py(), has_commas))
        return texts.cast(pa.float64())


def texts_of(cells: pa.ChunkedArray) -> pa.Array:
    return Column("", cells.combine_chunks(), None, "").texts()


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else cell.hex() if isinstance(cell, bytes) else str(cell)


def _advice(text: str, has_commas: bool) -> str:
    if is_number(text):
        flag = "--decimal point" if has_commas else "--decimal comma"
        return (
            f"has {quoted(text)}. If that is a decimal mark, give {flag}; if it marks thousands, "
            "save the file without such marks"
        )
    return (
        f"has the text {quoted(text)}. If the column names the rows, give --id; to leave it out, "
        "--ignore or --columns; if it holds categories, --one-hot; sentences, --text; SMILES, "
        "--smiles. If each line is a set of items, give --format items"
    )
