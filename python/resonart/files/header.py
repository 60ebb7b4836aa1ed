"""Finding a table's header among its first records: below any title, or absent."""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from resonart.files.messages import InputError, check_width
from resonart.files.reading import Block, Reading

#: A record's line or row, and its cells.
Record = tuple[int, list[str]]

HEAD_RECORDS = 50
#: With any marks for decimals and thousands: enough to tell data from a name.
NUMBER = re.compile(r"[-+]?(\d[\d.,\s]*|[.,]\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE)
MISSING = ("", "na", "n/a", "nan", "nat", "<na>", "#n/a", "null", "none", "?", "-")
ID_NAME, SMILES_NAMES = "id", ("smiles", "canonical_smiles", "cxsmiles", "isomeric_smiles")
SMILES = re.compile(
    r"(?=[^A-Za-z]*[A-Za-z][^A-Za-z]*[A-Za-z])(\[[\w@+:-]+]|Br|Cl|[BCNOSPFIbcnosp\d()=#+/\\%.-])+"
)
#: As pandas and Dask call an index that had no name.
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|__null_dask_index__")


def key(name: str) -> str:
    """Names are the same whatever their letter case, outer spaces and way of storing accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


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
    indexes: list[str]

    @property
    def width(self) -> int:
        return self.cells[-1] + 1

    def ragged(self, cells: int, place: int) -> InputError:
        return InputError(
            f"it has {cells} cells, but the table has {self.width} columns. If each line is a set "
            "of items, give --format items; if the cells are cut wrongly, --separator",
            place,
            self.unit,
        )

    def named_cells(self, block: Block, reading: Reading) -> Block:
        """Without the empty rows, and the empty columns that have no name."""
        places, columns, _ = block

        def is_filled(at: int) -> np.ndarray:
            return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(columns[at]))) > 0

        for at in sorted(set(range(len(columns))) - set(self.cells), reverse=True):
            for row in np.flatnonzero(is_filled(at)):
                if at >= self.width:
                    raise self.ragged(at + 1, places[row])
                fault = f"it has a value in column {at + 1}, which is empty above"
                raise InputError(fault, places[row], self.unit)
        has_value = np.zeros(len(places), bool)
        for at in self.cells:
            if (has_value := has_value | is_filled(at)).all():
                return Block(places, [columns[at] for at in self.cells])
        reading.tally("empty rows, skipped", places[~has_value], self.unit)
        return Block(places[has_value], [columns[at].filter(has_value) for at in self.cells])


def first_records(records: Iterable[Record], reading: Reading) -> list[Record]:
    head: list[Record] = []
    for place, cells in records:
        check_width(len(cells), place)
        if place >= (reading.option("header") or 0):
            head.append((place, cells))
        if len(head) == HEAD_RECORDS or (len(head) > 4 and len(head) * len(cells) > 2**18):
            break
    if not head:
        raise InputError("it has no rows")
    return head


def read_header(head: list[Record], reading: Reading, unit: str) -> Header:
    head = [_without_comment_mark(record, head[-1][1]) for record in head]
    # The other columns are a margin, as of a table that starts at C4.
    filled = sorted({at for _, cells in head for at, cell in enumerate(cells) if cell.strip()})
    rows = [[cells[at] for at in filled if at < len(cells)] for _, cells in head]
    width, first = statistics.mode(map(extent, reversed(rows))), 0
    if reading.option("header") is None:
        while extent(rows[first]) < width and not all(map(is_number, rows[first])):
            first += 1
        if first > 0 and _heads_named_rows(rows[first - 1], rows[first:], width):
            first -= 1
        has_header = _is_header(rows[first:], head[first][0], width, reading, unit)
        if first > 0 and has_header:
            reading.note(f"took what is above {unit} {head[first][0]} for a title")
    else:
        has_header = reading.option("header") > 0
    if reading.recipe.has_header is None:
        reading.recipe.has_header = has_header
    if not has_header:
        reading.note("no header, so the columns are called 1, 2 and so on")
        names = [str(column + 1) for column in range(len(filled))]
        return Header(names, filled, head[0][0], unit, [])
    place, cells = head[first][0], rows[first]
    if _heads_named_rows(cells, rows[first + 1 :], width):
        cells = ["", *cells]
    cells = cells[: max(extent(cells), min(width, len(cells)))]
    names = [cell.strip() or str(column + 1) for column, cell in enumerate(cells)]
    indexes = [] if cells[0].strip() else names[:1]
    first_place = place + 1 + (unit == "line") * sum(cell.count("\n") for cell in cells)
    return Header(names, filled[: len(names)], first_place, unit, indexes)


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


def _is_header(rows: list[list[str]], place: int, width: int, reading: Reading, unit: str) -> bool:
    recipe = reading.recipe
    cells, below = rows[0], [cells for cells in rows[1:] if len(cells) >= width]
    if _heads_named_rows(cells, below, width):
        return True
    cells = cells[:width]
    asked = [
        recipe.id_column,
        recipe.target,
        recipe.smiles_column,
        *(recipe.columns or []),
        recipe.text_column,
        *(reading.options.get("ignore") or []),
    ]
    names = {key(name) for name in asked if name and not name.isdecimal()}
    if (names | {ID_NAME, *SMILES_NAMES}) & set(map(key, cells)):
        return True
    columns = list(zip(*below, strict=False))
    above_numbers = [
        cell
        for cell, column in zip(cells, columns, strict=False)
        if 2 * sum(map(is_number, column)) > len(column)
    ]
    if not below:
        return recipe.has_header is not False and not any(map(is_number, cells))
    doubt = f"this may be the header or a row of data: give --header {place} or --header 0"
    if not above_numbers:  # Names differ, and do not come again below.
        pairs = list(zip(cells, columns, strict=False))
        if recipe.has_header is False or len(set(cells)) < len(cells):
            return False
        if any(cell in column for cell, column in pairs):
            return False
        for cell, column in pairs:
            if recipe.smiles_column and 2 * sum(map(is_smiles, column)) > len(column):
                return not is_smiles(cell)
        has_categories = any(len(set(column)) < len(column) for column in columns)
        if not has_categories and (recipe.one_hot or recipe.smiles_column or recipe.text_column):
            raise InputError(doubt, place, unit)
        return True
    # A gap in the first row of data says nothing either way.
    if not (above_numbers := [cell for cell in above_numbers if key(cell) not in MISSING]):
        if any(key(cell) not in MISSING for cell in cells):
            return True
        raise InputError(doubt, place, unit)
    if not any(map(is_number, above_numbers)) or (not cells[0].strip() and _counts_up(cells[1:])):
        return True
    may_be_numbered = len(above_numbers) > 2 and _counts_up(above_numbers)
    may_be_dated = len(above_numbers) < len(cells) and _are_like_years(above_numbers)
    if all(map(is_number, above_numbers)) and not (may_be_numbered or may_be_dated):
        return False
    raise InputError(doubt, place, unit)


def _counts_up(cells: list[str]) -> bool:
    """As pandas names the columns of an array."""
    return [cell.strip() for cell in cells] == [str(number) for number in range(len(cells))]


def _are_like_years(cells: list[str]) -> bool:
    """Evenly rising whole numbers beside a text, as in "country,2019,2020,2021"."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() and len(cell) < 9 for cell in cells):
        return False
    steps = {int(right) - int(left) for left, right in itertools.pairwise(cells)}
    return len(steps) == 1 and min(steps) > 0 and (len(cells) > 3 or int(cells[0]) > 1000)
