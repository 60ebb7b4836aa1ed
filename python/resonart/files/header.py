"""Finding a table's header among its first records: below any title, or absent."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._messages import InputError
from resonart.files.cells import MISSING, SMILES_NAMES, key
from resonart.files.frames import Frame
from resonart.files.reading import Reading
from resonart.files.streams import Source

#: A record's line or row, and its cells.
Record = tuple[int, list[str]]

HEAD_RECORDS = 50
#: With any marks for decimals and thousands: enough to tell data from a name.
NUMBER = re.compile(r"[-+]?(\d[\d.,\s]*|[.,]\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE)
#: A row that has one of these is a header.
USUAL_NAMES = {"id", "name", "text", "title", "label", *SMILES_NAMES}
SMILES = re.compile(
    r"(?=[^A-Za-z]*[A-Za-z][^A-Za-z]*[A-Za-z])(\[[\w@+:-]+]|Br|Cl|[BCNOSPFIbcnosp\d()=#+/\\%.-])+"
)


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def is_smiles(cell: str) -> bool:
    """By its letters alone."""
    return SMILES.fullmatch(cell[:2000].strip()) is not None


@dataclass
class Header:
    #: A column without a name is called by its number, from 1.
    names: list[str]
    #: The place of each among a record's cells. The others must be empty.
    cells: list[int]
    first_place: int
    unit: str
    is_in_file: bool
    indexes: Sequence[str] = ()

    @property
    def width(self) -> int:
        return self.cells[-1] + 1

    def ragged(self, cells: int, place: int) -> InputError:
        return InputError(
            f"it has {cells} cells, but the table has {self.width} columns. If each line is a set "
            "of items, give `format='items'`; if the cells are cut wrongly, `separator`",
            place,
            self.unit,
        )

    def frames(self, source: Source, columns: list[Any], places: Any) -> Iterator[Frame]:
        """Without empty rows, repeats of the header, and the empty columns that have no name."""

        def is_filled(cells: Any) -> Any:
            return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0

        faults: dict[Any, InputError] = {}
        for place in sorted(set(range(len(columns))) - set(self.cells)):
            for row in np.flatnonzero(is_filled(columns[place])):
                fault = f"it has a value in column {place + 1}, which is empty above"
                faults[row] = InputError(fault, places[row], self.unit)
                faults[row] = (
                    self.ragged(place + 1, places[row]) if place >= self.width else faults[row]
                )
        named = [columns[place] for place in self.cells]
        is_empty, is_header = np.ones(len(places), bool), np.full(len(places), self.is_in_file)
        for name, cells in zip(self.names, named, strict=True):
            if not (is_empty.any() or is_header.any()):
                break
            trimmed = pc.utf8_trim_whitespace(cells)
            is_empty &= np.asarray(pc.equal(trimmed, ""))
            is_header &= np.asarray(pc.equal(trimmed, "" if name in self.indexes else name))
        is_header &= len(named) > 1 and not all(map(is_number, self.names))
        notes, where = source.reading.notes, source.places(places, self.unit)
        notes.tally("empty rows, skipped", is_empty, where)
        if source.is_live:
            for row in np.flatnonzero(is_header):
                faults[row] = InputError("it repeats the header", places[row])
        else:
            notes.tally("repeats of the header, skipped", is_header, where)
        table, is_kept = pa.table(named, self.names), ~(is_empty | is_header)
        marks = {"has_names": self.is_in_file, "indexes": self.indexes}
        for before, end in itertools.pairwise([-1, *sorted(faults), len(places)]):
            if (kept := is_kept[(rows := slice(before + 1, end))]).any():
                some = table[rows] if kept.all() else table[rows].filter(kept)
                yield source.frame(some, places[rows][kept], self.unit, **marks)
            if end in faults:
                yield source.bad_row(faults[end])


def read_header(head: list[Record], reading: Reading, unit: str) -> Header:
    if not head:
        raise InputError("it has no rows")
    head = [_without_comment_mark(record, head[-1][1]) for record in head]
    # The other columns are a margin, as of a table that starts at C4.
    filled = sorted(
        {place for _, cells in head for place, cell in enumerate(cells) if cell.strip()}
    )
    rows = [[cells[place] for place in filled if place < len(cells)] for _, cells in head]
    width, first = statistics.mode(map(extent, reversed(rows))), 0
    if reading.header is None:
        while extent(rows[first]) < width and not all(map(is_number, rows[first])):
            first += 1
        if first > 0 and _heads_named_rows(rows[first - 1], rows[first:], width):
            first -= 1
        if (has_header := _is_header(rows[first], rows[first + 1 :], width, reading)) is None:
            doubt = "this may be the header or a row of data: give"
            place = head[first][0]
            raise InputError(f"{doubt} `header={place}` or `header=0`", place, unit)
        if first > 0 and has_header:
            reading.notes.add(f"took what is above {unit} {head[first][0]} for a title")
    else:
        has_header = reading.header > 0
    if reading.origin.has_header is None:
        reading.origin.has_header = has_header
    if not has_header:
        reading.notes.add("no header, so the columns are called 1, 2 and so on")
        names = [str(column + 1) for column in range(len(filled))]
        return Header(names, filled, head[0][0], unit, False)
    place, cells = head[first][0], rows[first]
    if _heads_named_rows(cells, rows[first + 1 :], width):
        cells = ["", *cells]
    cells = cells[: max(extent(cells), min(width, len(cells)))]
    names = [cell.strip() or str(column + 1) for column, cell in enumerate(cells)]
    indexes = [] if cells[0].strip() else names[:1]
    first_place = place + 1 + (unit == "line") * sum(cell.count("\n") for cell in cells)
    return Header(names, filled[: len(names)], first_place, unit, True, indexes)


def _without_comment_mark(record: Record, data: list[str]) -> Record:
    """NumPy's savetxt puts "# " before its header."""
    place, cells = record
    if cells[0] == "#" and len(cells) == len(data) + 1:
        return place, cells[1:]
    return place, [cells[0].removeprefix("# "), *cells[1:]]


def _heads_named_rows(cells: list[str], below: list[list[str]], width: int) -> bool:
    """R's write.table gives the rows' names no heading."""
    if len(cells) != width - 1 or width < 3 or not below or any(map(is_number, cells)):
        return False
    names = [row[0] for row in below]
    are_names = not any(map(is_number, names)) or _counts_up(["0", *names])
    has_numbers = any(map(is_number, below[0][1:]))
    return are_names and has_numbers and len(set(names)) == len(names) and all(cells)


def _is_header(
    cells: list[str], rows: list[list[str]], width: int, reading: Reading
) -> bool | None:
    """None if the cells cannot tell."""
    below = [row for row in rows if len(row) >= width and row != cells]
    names = USUAL_NAMES | {key(name) for name in reading.expected if not name.isdecimal()}
    if _heads_named_rows(cells, below, width) or names & set(map(key, cells[:width])):
        return True
    if not below:
        return reading.origin.has_header is not False and not any(map(is_number, cells))
    columns = list(zip(cells[:width], zip(*below, strict=False), strict=False))
    numeric = [cell for cell, column in columns if 2 * sum(map(is_number, column)) > len(column)]
    if numeric:
        return _heads_numbers(cells[:width], numeric)
    return reading.origin.has_header is not False and _heads_words(columns)


def _heads_numbers(cells: list[str], above_numbers: list[str]) -> bool | None:
    # A gap in the first row of data says nothing either way.
    if not (above_numbers := [cell for cell in above_numbers if key(cell) not in MISSING]):
        return any(key(cell) not in MISSING for cell in cells) or None
    if not any(map(is_number, above_numbers)) or (not cells[0].strip() and _counts_up(cells[1:])):
        return True
    may_be_numbered = len(above_numbers) > 2 and _counts_up(above_numbers)
    may_be_dated = len(above_numbers) < len(cells) and _are_like_years(above_numbers)
    is_data = all(map(is_number, above_numbers)) and not (may_be_numbered or may_be_dated)
    return False if is_data else None


def _heads_words(columns: Sequence[tuple[str, Sequence[str]]]) -> bool | None:
    """Names differ from each other, never come again below, and are unlike what they head."""

    def kind(cell: str) -> tuple[bool, ...]:
        return len(cell.split()) > 3, is_smiles(cell), any(map(str.isdigit, cell)), cell.islower()

    if len({cell for cell, _ in columns}) < len(columns) or any(
        cell in column or any(map(all, zip(kind(cell)[:2], kind(column[0]), strict=False)))
        for cell, column in columns
    ):
        return False
    return (
        any(
            kind(cell) not in map(kind, column)
            or not min(map(len, column)) <= len(cell) <= max(map(len, column))
            or 5 * len(set(column)) <= len(column)  # A value would have come again.
            for cell, column in columns
        )
        or None
    )


def _counts_up(cells: list[str]) -> bool:
    """As pandas names the columns of an array."""
    return [cell.strip() for cell in cells] == [str(number) for number in range(len(cells))]


def _are_like_years(cells: list[str]) -> bool:
    """Evenly rising whole numbers beside a text, as in "country,2019,2020,2021"."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() and len(cell) < 9 for cell in cells):
        return False
    steps = {int(right) - int(left) for left, right in itertools.pairwise(cells)}
    return len(steps) == 1 and min(steps) > 0 and (len(cells) > 3 or int(cells[0]) > 1000)
