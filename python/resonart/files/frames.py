"""Rows as an Arrow table: one batch of a file, or all of the input."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from resonart._engine.packed import PackedBits
from resonart._messages import Mismatch, listed, quoted
from resonart.files.cells import SMILES_NAMES, Column, Places, key, plain, texts_of
from resonart.files.scratch import NumberStore, Stack, Tables

MOST_NAMED_PLACES = 10
#: A table of more cells keeps its numbers on disk.
MOST_CELLS_IN_MEMORY = 2**22


@dataclass
class Notes:
    """What the user should be told of the reading."""

    #: Each with whether it is a warning.
    lines: dict[str, bool] = field(default_factory=dict)
    #: For each thing that befell some rows: how many, and where the first were.
    tallies: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def add(self, line: str, is_warning: bool = False) -> None:
        self.lines[line] = is_warning

    def tally(self, what: str, is_meant: Any, places: Places) -> None:
        if len(rows := np.flatnonzero(is_meant)):
            count, named = self.tallies.get(what, (0, []))
            named += [places.of(row, False) for row in rows[: MOST_NAMED_PLACES - len(named)]]
            self.tallies[what] = count + len(rows), named

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        yield from self.lines.items()
        for what, (count, named) in self.tallies.items():
            yield f"{what}: {count:,} ({', '.join(named)}{', ...' * (count > len(named))})", False


@dataclass(frozen=True)
class Marks:
    """What the input says of itself."""

    format: str | None = None
    has_names: bool = True
    #: The columns that it calls an index, each record's title, and each record's content.
    indexes: Sequence[str] = ()
    title: str | None = None
    content: str | None = None
    #: Columns that are ours and not the user's: an SDF's structures, or encoded features.
    hidden: Sequence[str] = ()
    #: The stored encoder that made those features.
    encoder: str | None = None


@dataclass(eq=False)
class Frame:
    table: pa.Table
    places: Places
    marks: Marks = Marks()
    #: An array, PackedBits or a CSR matrix, where the input holds its features as one.
    matrix: Any = None
    notes: Notes = field(default_factory=Notes)
    #: In a live stream, why this one row could not be read.
    fault: ValueError | None = None
    #: For a column that not every file has, one that lacks it.
    lacking: dict[str, str] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.places.numbers)

    def __getitem__(self, rows: slice) -> "Frame":
        matrix = None if self.matrix is None else self.matrix[rows]
        return replace(self, table=self.table[rows], places=self.places.part(rows), matrix=matrix)

    @cached_property
    def columns(self) -> list[Column]:
        named = zip(self.table.column_names, self.table.columns, strict=True)
        shown = ((name, cells) for name, cells in named if name not in self.marks.hidden)
        columns = [Column(name, plain(cells), self.places) for name, cells in shown]
        if len(columns) * self.count > MOST_CELLS_IN_MEMORY:
            store = NumberStore(len(columns), self.count)
            for place, column in enumerate(columns):
                column.store = partial(store.keep, place)
        return columns

    def find(self, name: str | None) -> Column | None:
        found = self._by_key.get(key(name), []) if name else []
        if len(found := [column for column in found if column.name == name] or found) > 1:
            raise self.error(f"it has {len(found)} columns called {quoted(name)}: rename one")
        return found[0] if found else None

    def column(self, name: str, or_number: bool = False) -> Column:
        """By its name or, for a user's option, also by its number from 1."""
        if (found := self.find(name)) is not None:
            return found
        if or_number and name.isdecimal() and 0 < int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        names = listed([column.name for column in self.columns])
        raise self.error(f"it has no column {quoted(name)}" + f", only {names}" * bool(names))

    def in_every_file(self, column: Column) -> Column:
        if file := self.lacking.get(column.name):
            fault = f"it has no column {quoted(column.name)}, as the other files do"
            raise Mismatch(f"{file}: {fault}. Give `ignore={column.name!r}`, or `columns`")
        return column

    def error(self, fault: str) -> Mismatch:
        name = self.places.files[0][1]
        return Mismatch(f"{name}: {fault}" if name else fault.replace("it ", "the input ", 1))

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        by_key: dict[str, list[Column]] = {}
        for column in self.columns:
            by_key.setdefault(key(column.name), []).append(column)
        return by_key


def whole(frames: Iterable[Frame]) -> Frame:
    """The batches of one file or several as one frame, which lies on disk if they are many."""
    tables, stack, numbers, files = Tables(), Stack(), [], []
    first, count, source = None, 0, None

    def keep(frame: Frame) -> None:
        tables.add(frame.table)
        if frame.matrix is not None:
            stack.add(frame.matrix)

    with ThreadPoolExecutor(1) as writer:
        written = None
        for frame in frames:
            if frame.fault:
                raise frame.fault
            if first is None:
                first = frame
            elif (form := _form(frame)) != _form(first):
                raise frame.error(f"it gives {form}, but {_form(first)} came before")
            else:
                (written or writer.submit(keep, first)).result()
                written = writer.submit(keep, _under_the_same_names(frame, first))
                indexes = dict.fromkeys([*first.marks.indexes, *frame.marks.indexes])
                first.marks = replace(first.marks, indexes=list(indexes))
                if frame.marks.encoder != first.marks.encoder:
                    first.marks = replace(first.marks, encoder=None)
            if frame.places.files is not source:
                files.append((count, *(source := frame.places.files)[0][1:]))
            numbers.append(frame.places.numbers)
            count += frame.count
        if first is None:
            raise Mismatch("the input has no rows")
        if written is None:
            return first
        written.result()
    starts = np.cumsum([0, *map(len, numbers[:-1])])
    owners = np.searchsorted([file[0] for file in files], starts, "right") - 1
    table, lacking = _joined(tables.all(), [files[owner][1] for owner in owners])
    places = Places(np.concatenate(numbers), files)
    pa.default_memory_pool().release_unused()  # The core cannot use what Arrow keeps.
    return replace(first, table=table, places=places, matrix=stack.matrix(), lacking=lacking)


def _under_the_same_names(frame: Frame, first: Frame) -> Frame:
    """Each form of file has its own name for a record's content, and for its title."""

    def own_names(one: Frame) -> list[str | None]:
        fields = [field for field in one.table.schema if field.name not in one.marks.hidden]
        contents = (
            f.name for f in fields if key(f.name) in SMILES_NAMES or pa.types.is_list(f.type)
        )
        titles = (field.name for field in fields if key(field.name) == "id")
        return [one.marks.content or next(contents, None), one.marks.title or next(titles, None)]

    if not (frame.marks.content or first.marks.content):
        return frame
    pairs = zip(own_names(frame), own_names(first), strict=True)
    new_names = {own: usual for own, usual in pairs if own and usual}
    names = [
        new_names.get(name) or name + " again" * (name in new_names.values())
        for name in frame.table.column_names
    ]
    return replace(frame, table=frame.table.rename_columns(names))


def _joined(tables: list[pa.Table], files: list[str]) -> tuple[pa.Table, dict[str, str]]:
    """Columns are matched by name. One whose types do not go together becomes text."""
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables), {}
    spellings: dict[str, str] = {}
    parts: dict[str, dict[int, Any]] = {}
    for place, table in enumerate(tables):
        for name, cells in zip(table.column_names, table.columns, strict=True):
            name = name if name in parts else spellings.setdefault(key(name), name)
            while place in parts.setdefault(name, {}):  # This table has the name twice.
                name += " again"
            parts[name][place] = plain(cells)

    def column(own: dict[int, Any]) -> Any:
        cells = [own.get(place) or pa.nulls(len(table)) for place, table in enumerate(tables)]
        with suppress(pa.ArrowException):
            pieces = [pa.table({"": piece}) for piece in cells]
            return pa.concat_tables(pieces, promote_options="permissive").column(0)
        return pa.chunked_array([chunk for piece in cells for chunk in texts_of(piece).chunks])

    absent = {name: set(files) - {files[place] for place in own} for name, own in parts.items()}
    lacking = {name: min(others) for name, others in absent.items() if others}
    return pa.table({name: column(own) for name, own in parts.items()}), lacking


def _form(frame: Frame) -> str:
    if (matrix := frame.matrix) is None:
        return "a table"
    if isinstance(matrix, PackedBits):
        return f"{matrix.n_bits:,} bits in {matrix.bitorder} order"
    shape = " by ".join(map("{:,}".format, matrix.shape[1:]))
    return "sparse rows" if sparse.issparse(matrix) else f"{shape} columns"
