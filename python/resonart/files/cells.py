"""A column's cells, and the places by which messages name them."""

import bisect
import contextlib
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from resonart._messages import InputError, quoted
from resonart._types import Array, Floats

MISSING = ("", "na", "n/a", "nan", "nat", "<na>", "#n/a", "null", "none", "?", "-", "--", "..", ".")
MISSING += ("n.a.", "nil", "missing", "unknown", "\\n")  # type: ignore[assignment]
SMILES_NAMES = ("smiles", "canonical_smiles", "cxsmiles", "isomeric_smiles")


def key(name: str) -> str:
    """Names are the same whatever their letter case, outer spaces and way of storing accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def same_label(text: str) -> str:
    """+1, 1 and 1.0 are one class, or one category."""
    return re.sub(r"^\+?(-?\d+)(\.0*)?$", r"\1", text.strip())


def is_numeric(kind: Any) -> bool:
    tests = types.is_integer, types.is_floating, types.is_boolean, types.is_decimal, types.is_null
    return any(test(kind) for test in tests)


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def as_cells(values: Any) -> Any:
    """Python's values as Arrow's, or as text if they share no type. NaN is a gap."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(map(_as_text, values), pa.string())


def texts_of(cells: Any) -> Any:
    """A missing cell is empty."""
    cells = plain(cells)
    if types.is_floating(cells.type):
        cells = pc.if_else(pc.is_null(cells, nan_is_null=True), None, cells)
    if not (types.is_boolean(cells.type) or types.is_temporal(cells.type)):
        with contextlib.suppress(pa.ArrowException):
            return cells.cast(pa.string()).fill_null("")
    return pa.chunked_array([pa.array(map(_as_text, cells.to_pylist()), pa.string())], pa.string())


def plain(cells: Any) -> Any:
    """In chunks, without a dictionary or an extension."""
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    if hasattr(cells.type, "storage_type"):
        cells = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    if types.is_dictionary(cells.type):
        chunks = [chunk.dictionary_decode() for chunk in cells.chunks]
        cells = pa.chunked_array(chunks, cells.type.value_type)
    return cells.cast(pa.large_string()) if types.is_string_view(cells.type) else cells


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, float) and cell != cell:
        return ""
    return "" if cell is None else cell.hex() if isinstance(cell, bytes) else str(cell)


class Places(NamedTuple):
    #: Each row's line, or its row in a form without lines.
    numbers: Array
    #: For each file, its first row, its name, and whether it has lines or rows.
    files: Sequence[tuple[int, str, str]] = ((0, "", "row"),)

    def part(self, rows: slice) -> "Places":
        files = [(first - rows.start, *others) for first, *others in self.files]
        return Places(self.numbers[rows], files)  # type: ignore[arg-type]

    def of(self, row: int, names_a_lone_file: bool = True) -> str:
        _, name, unit = self.files[bisect.bisect(self.files, row, key=lambda file: file[0]) - 1]
        is_named = name and (names_a_lone_file or len(self.files) > 1)
        return f"{f'{name}: ' if is_named else ''}{unit} {self.numbers[row]}"


@dataclass(eq=False)
class Column:
    name: str
    cells: pa.ChunkedArray
    places: Places
    #: Takes its numbers out of memory, in a long table.
    store: Callable[[Floats], Floats] = lambda numbers: numbers
    #: What others have worked out about the whole column.
    findings: dict[Any, Any] = field(default_factory=dict)

    def __getitem__(self, rows: slice) -> "Column":
        part = Column(self.name, self.cells[rows], self.places.part(rows))
        if "floats" in vars(self):
            part.floats = None if self.floats is None else self.floats[rows]
        return part

    def with_cells(self, cells: Any) -> "Column":
        return replace(self, cells=plain(cells), store=lambda numbers: numbers, findings={})

    def refuse(self, is_bad: Any, fault: str) -> None:
        """In `fault`, {} stands for the first bad cell."""
        for row in map(int, np.flatnonzero(is_bad)):
            fault = fault.replace("{}", quoted(self[row : row + 1].trimmed()[0]), 1)
            raise InputError(f"{self.places.of(row)}: column {quoted(self.name)} {fault}")

    def texts(self) -> pa.ChunkedArray:
        return texts_of(self.cells)

    def trimmed(self) -> pa.ChunkedArray:
        return pc.utf8_trim_whitespace(self.texts())

    def distinct(self) -> tuple[list[str], Array]:
        """The distinct trimmed texts, and the index of each row's."""
        coded = self.trimmed().cast(pa.large_string()).combine_chunks().dictionary_encode()
        return coded.dictionary.to_pylist(), np.asarray(coded.indices)

    def present(self) -> pa.ChunkedArray:
        """The trimmed texts, with null for each way of writing that a value is missing."""
        texts = self.trimmed()
        return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)

    @cached_property
    def floats(self) -> Floats | None:
        """If every cell is a plain number, or a gap, which gives NaN. A duration is in seconds."""
        if is_numeric(self.cells.type):
            return np.asarray(self.cells.cast(pa.float64(), safe=False))
        if types.is_duration(self.cells.type):
            return np.asarray(np.asarray(self.cells) / np.timedelta64(1, "s"))
        if is_text(self.cells.type):
            # A failed cast goes on to the end, so a few cells are tried first.
            for texts in (lambda column: column.cells, Column.present):
                with contextlib.suppress(pa.ArrowInvalid):
                    texts(self[0:64]).cast(pa.float64())
                    return self.store(np.asarray(texts(self).cast(pa.float64())))
        return None


def name_of(column: Column | None) -> str | None:
    return column.name if column else None
