"""Finding a table's header among its first records: below any title, or absent."""

import itertools
import re
import statistics
import unicodedata

from resonart.files.delimited import Record
from resonart.files.recipe import Reading
from resonart.files.streams import InputError

HEAD_RECORDS = 50
#: With any marks for decimals and thousands: enough to tell data from a name.
NUMBER = re.compile(r"[-+]?(\d[\d.,\s]*|[.,]\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE)
ID_NAME, SMILES_NAMES = "id", ("smiles", "canonical_smiles")


def key(name: str) -> str:
    """Names are the same whatever their letter case, outer spaces and way of storing accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def find_header(head: list[Record], reading: Reading, unit: str) -> tuple[list[str], int]:
    """The columns' names, and the place in `head` of the first row of data.

    A column without a name is called by its number, from 1.
    """
    width = statistics.mode(extent(cells) for _, cells in reversed(head))
    first = 0
    if reading.header_line is None:
        while extent(head[first][1]) < width and not all(map(is_number, head[first][1])):
            first += 1
        has_header = _is_header(head[first:], width, reading, unit)
        if first > 0 and has_header:
            reading.note(f"took what is above {unit} {head[first][0]} for a title")
    else:
        has_header = reading.header_line > 0
    if reading.recipe.has_header is None:
        reading.recipe.has_header = has_header
    if not has_header:
        reading.note("no header, so the columns are called 1, 2 and so on")
        return [str(column + 1) for column in range(width)], 0
    cells = head[first][1] + [""] * (width - len(head[first][1]) if unit == "row" else 0)
    named = cells[: max(extent(cells), min(width, len(cells)))]
    return [cell.strip() or str(column + 1) for column, cell in enumerate(named)], first + 1


def _is_header(head: list[Record], width: int, reading: Reading, unit: str) -> bool:
    recipe = reading.recipe
    (place, cells), below = head[0], [cells for _, cells in head[1:] if len(cells) >= width]
    cells = cells[:width]
    asked = [
        recipe.id_column,
        recipe.target,
        recipe.smiles_column,
        *(recipe.columns or []),
        *reading.ignored,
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
    if not above_numbers:  # A table of categories. Names differ, and do not come again below.
        recurs = any(cell in column for cell, column in zip(cells, columns, strict=False))
        return recipe.has_header is not False and not recurs and len(set(cells)) == len(cells)
    if not any(map(is_number, above_numbers)) or (not cells[0].strip() and _counts_up(cells[1:])):
        return True
    may_be_numbered = len(above_numbers) > 2 and _counts_up(above_numbers)
    may_be_dated = len(above_numbers) < len(cells) and _are_like_years(above_numbers)
    if all(map(is_number, above_numbers)) and not (may_be_numbered or may_be_dated):
        return False
    raise InputError(
        f"this may be the header or a row of data: give --header {place} or --header 0", place, unit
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
