"""CSV, xlsx and Parquet, each as named columns that come a block of rows at a time."""

import datetime
import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from resonart._extras import import_extra
from resonart.files.delimited import Record, records, separator_of
from resonart.files.header import HEAD_RECORDS, extent, find_header
from resonart.files.recipe import Reading
from resonart.files.streams import (
    InputError,
    blamed_on_the_file,
    check_archive,
    check_width,
    quoted,
    seekable,
)

BLOCK_CELLS = 2**18
MOST_XLSX_BYTES = 2**32


@dataclass
class Block:
    #: Each row's line, or its row in a format without lines.
    places: Sequence[int]
    #: Each is a sequence of strings, or an Arrow array.
    columns: Sequence[Any]


@dataclass
class Sheet:
    names: list[str]
    blocks: Iterator[Block]
    unit: str = "line"


def open_csv(path: Path, reading: Reading) -> Sheet:
    separator = separator_of(path, reading, ",;\t| ") or ","
    return _from_records(records(path, reading, separator), reading, "line")


def open_xlsx(path: Path, reading: Reading) -> Sheet:
    return _from_records(_xlsx_records(seekable(path, reading.scratch), reading), reading, "row")


def open_parquet(path: Path, reading: Reading) -> Sheet:
    with blamed_on_the_file("Parquet"):
        file = import_extra("pyarrow.parquet", "parquet").ParquetFile(
            seekable(path, reading.scratch), buffer_size=2**20, pre_buffer=False
        )
    names = file.schema_arrow.names
    check_width(len(names))

    def blocks() -> Iterator[Block]:
        first = 0
        with blamed_on_the_file("Parquet"):
            for batch in file.iter_batches(
                min(max(16 * BLOCK_CELLS // max(len(names), 1), 1), 4096)
            ):
                yield Block(range(first, first + len(batch)), batch.columns)
                first += len(batch)

    return Sheet(names, blocks(), "row")


def _from_records(source: Iterator[Record], reading: Reading, unit: str) -> Sheet:
    skipped = (reading.header_line or 0) - 1
    source = itertools.dropwhile(lambda record: record[0] <= skipped, source)
    head: list[Record] = []
    for record in source:
        check_width(len(record[1]), record[0])
        head.append(record)
        if len(head) == HEAD_RECORDS or (
            len(head) > 4 and len(head) * len(record[1]) > BLOCK_CELLS
        ):
            break
    if not head:
        raise InputError("it has no rows")
    if spacers := _spacer_columns(head):
        head = [_without(spacers, record, unit) for record in head]
        source = (_without(spacers, record, unit) for record in source)
    names, first_row = find_header(head, reading, unit)
    rows = itertools.chain(head[first_row:], source)
    width = len(names)

    def fitted(place: int, cells: list[str]) -> list[str]:
        if unit == "row":  # A spreadsheet does not store the empty cells at the end of a row.
            cells = cells + [""] * (width - len(cells))
        if not extent(cells) <= width <= len(cells):
            raise InputError(
                f"it has {len(cells)} cells, but the table has {width} columns. If each line is a "
                "set of items, give --format items; if the cells are cut wrongly, --separator",
                place,
                unit,
            )
        return cells[:width]

    def blocks() -> Iterator[Block]:
        while block := list(itertools.islice(rows, min(max(BLOCK_CELLS // width, 8), 2**14))):
            cells = [row if len(row) == width else fitted(place, row) for place, row in block]
            yield Block([place for place, _ in block], list(zip(*cells, strict=True)))

    return Sheet(names, blocks(), unit)


def _spacer_columns(head: list[Record]) -> set[int]:
    """Columns with no name and no values, as in the margin of a table that starts at C4."""
    filled = {column for _, cells in head for column, cell in enumerate(cells) if cell.strip()}
    return set(range(max(filled))) - filled


def _without(spacers: set[int], record: Record, unit: str) -> Record:
    place, cells = record
    if stray := [column for column in spacers if column < len(cells) and cells[column].strip()]:
        raise InputError(
            f"it has a value in column {min(stray) + 1}, which is empty above", place, unit
        )
    return place, [cell for column, cell in enumerate(cells) if column not in spacers]


def _xlsx_records(path: Path, reading: Reading) -> Iterator[Record]:
    openpyxl = import_extra("openpyxl", "xlsx")
    with blamed_on_the_file("an xlsx workbook"), path.open("rb") as file:
        check_archive(path, MOST_XLSX_BYTES)
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if reading.sheet is None:
            shown = (sheet for sheet in sheets.values() if sheet.sheet_state == "visible")
            widths = {sheet.title: _width_of(sheet) for sheet in shown}
            # Beside a table, a sheet of one column is a read-me.
            filled = [
                title
                for title, width in widths.items()
                if width >= min(max(widths.values()), 2) > 0
            ]
            if len(filled) > 1:
                raise InputError(
                    f"it has the sheets {', '.join(map(quoted, filled))}: choose one with --sheet"
                )
        else:
            filled = [title for title in sheets if title.casefold() == reading.sheet.casefold()]
            if not filled:
                raise InputError(
                    f"it has no sheet {quoted(reading.sheet)}, only "
                    f"{', '.join(map(quoted, sheets))}"
                )
        for title in filled:
            reading.note(f"sheet {quoted(title)}")
            yield from _sheet_records(sheets[title])


def _width_of(sheet: Any) -> int:
    head = itertools.islice(_sheet_records(sheet), HEAD_RECORDS)
    return max((sum(map(bool, cells)) for _, cells in head), default=0)


def _sheet_records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state them wrongly, and openpyxl would stop early.
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_as_typed(cell) for cell in row]
        if "".join(cells).strip():
            yield number, cells


def _as_typed(cell: Any) -> str:
    value = cell.value
    if type(value) is int and set(cell.number_format) == {"0"}:  # The format 000 shows 7 as 007.
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)
