"""xlsx, xls and ods, through calamine."""

import datetime
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._extras import import_extra
from resonart.files.header import HEAD_RECORDS, Record, first_records, read_header
from resonart.files.messages import InputError, blamed_on_the_file, listed, quoted
from resonart.files.reading import Block, Reading, Sheet
from resonart.files.streams import Source, check_archive, seekable

MOST_BYTES, MOST_CELLS, BLOCK_CELLS = 2**32, 2**27, 2**18


def open_workbook(source: Source) -> Sheet:
    reading, path = source.reading, seekable(source.path, source.reading.scratch)
    with blamed_on_the_file("a workbook"), path.open("rb") as file:
        if zipfile.is_zipfile(path):
            _check_contents(path)
        sheet = _chosen_sheet(import_extra("python_calamine", "xlsx"), file, reading)
    header = read_header(first_records(_records(sheet), reading), reading, "row")

    def blocks() -> Iterator[Block]:
        rows = (row for row in _records(sheet, True) if row[0] >= header.first_place)
        while block := list(itertools.islice(rows, BLOCK_CELLS // header.width + 1)):
            places, cells = zip(*block, strict=True)
            columns = [pa.array(column) for column in zip(*cells, strict=True)]
            yield header.named_cells(Block(np.array(places), columns), reading)

    return Sheet(header.names, blocks(), "row", header.indexes)


def _check_contents(path: Path) -> None:
    """calamine holds a sheet's whole rectangle, and gives a formula's stored result unchecked."""
    check_archive(path, MOST_BYTES)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        is_stale = "xl/workbook.xml" in names and b'fullCalcOnLoad="1"' in archive.read(
            "xl/workbook.xml"
        )
        for name in filter(re.compile(r"xl/worksheets/[^/]*xml").fullmatch, names):
            content = archive.read(name)
            if is_stale and re.search(rb"<f[ >]", content):
                raise InputError(
                    "its formulas have never been calculated. Open the workbook and save it"
                )
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', content):
                columns = sum((at - 64) * 26**power for power, at in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MOST_CELLS:
                    raise InputError(f"a sheet spans over {MOST_CELLS:,} cells, which is the limit")


def _chosen_sheet(calamine: Any, file: Any, reading: Reading) -> Any:
    book = calamine.CalamineWorkbook.from_filelike(file)
    if (asked := reading.option("sheet")) is not None:
        titles = [title for title in book.sheet_names if title.casefold() == asked.casefold()]
        if not titles:
            raise InputError(f"it has no sheet {quoted(asked)}, only {listed(book.sheet_names)}")
    else:
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in titles}
    widths = {title: _width_of(sheet) for title, sheet in sheets.items()}
    # Beside a table, a sheet of one column is a read-me.
    least = min(max(widths.values(), default=0), 2) or 1
    if len(filled := [title for title in widths if widths[title] >= least]) > 1:
        raise InputError(f"it has the sheets {listed(filled)}: choose one with --sheet")
    if not filled:
        raise InputError("it has no rows")
    reading.note(f"sheet {quoted(filled[0])}")
    return sheets[filled[0]]


def _width_of(sheet: Any) -> int:
    head = itertools.islice(_records(sheet), HEAD_RECORDS)
    return max((sum(map(bool, cells)) for _, cells in head), default=0)


def _records(sheet: Any, with_empty: bool = False) -> Iterator[Record]:
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.end else [], 1):
        cells = list(map(_as_typed, row))
        if with_empty or "".join(cells).strip():
            yield number, cells


def _as_typed(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(getattr(value, "value", value))  # An error, such as #REF!, has a value.
