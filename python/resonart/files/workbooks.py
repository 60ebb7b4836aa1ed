"""xlsx, xls and ods, through calamine."""

import datetime
import itertools
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa

from resonart._extras import import_extra
from resonart._messages import InputError, blamed_on_the_file, listed, quoted
from resonart.files.frames import Frame
from resonart.files.header import HEAD_RECORDS, Record, read_header
from resonart.files.reading import Reading
from resonart.files.streams import Source, checked_archive

MOST_BYTES, BLOCK_CELLS = 2**32, 2**18
#: Beside a sheet of this many times its cells, another is taken for notes.
NOTES_RATIO = 5


def read_workbook(source: Source) -> Iterator[Frame]:
    reading, file = source.reading, source.seekable()
    with blamed_on_the_file("a workbook"):
        if zipfile.is_zipfile(file):
            _check_formulas(file)
        file.seek(0)
        sheet = _chosen_sheet(import_extra("python_calamine", "xlsx"), file, reading)
    below = (record for record in _records(sheet) if record[0] >= (reading.header or 0))
    header = read_header(list(itertools.islice(below, HEAD_RECORDS)), reading, "row")
    rows = (row for row in _records(sheet, True) if row[0] >= header.first_place)
    while block := list(itertools.islice(rows, BLOCK_CELLS // header.width + 1)):
        places, cells = zip(*block, strict=True)
        columns = [pa.array(column) for column in zip(*cells, strict=True)]
        yield from header.frames(source, columns, np.array(places))


def _check_formulas(file: IO[bytes]) -> None:
    """calamine gives a formula's stored result, and cannot say whether it has a true one."""
    archive = checked_archive(file, MOST_BYTES)
    names = archive.namelist()
    book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
    is_stale = b'fullCalcOnLoad="1"' in book
    # A formula that gives an empty text has the type "str".
    doubtful = rb"<f[ >]" if is_stale else rb'(?<!"str")><f[ >][^<]*(</f>)?(<v ?/>|<v></v>)?</c>'
    for name in filter(re.compile(r"xl/worksheets/[^/]*xml").fullmatch, names):
        if re.search(doubtful, archive.read(name)):
            raise InputError("its formulas have never been calculated. Open it, and save it")


def _chosen_sheet(calamine: Any, file: Any, reading: Reading) -> Any:
    book = calamine.CalamineWorkbook.from_filelike(file)
    if (asked := reading.sheet) is not None:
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
    if not (cells := {title: s.height * s.width for title, s in sheets.items() if s.end}):
        raise InputError("it has no rows")
    # Beside a table, a sheet of one column is a read-me.
    cells = {title: count for title, count in cells.items() if sheets[title].width > 1} or cells
    if len(large := [t for t in cells if NOTES_RATIO * cells[t] > max(cells.values())]) > 1:
        raise InputError(f"it has the sheets {listed(large)}: choose one, as `sheet={large[0]!r}`")
    others = listed([title for title in titles if title != large[0] and sheets[title].end])
    reading.notes.add(f"sheet {quoted(large[0])}" + f", and not {others}" * bool(others))
    return sheets[large[0]]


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
