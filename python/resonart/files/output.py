"""Result tables, as CSV, Parquet, xlsx or SDF. Users' text stays text in each."""

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet
from xopen import xopen

from resonart._engine.threads import threads_for
from resonart._extras import import_extra
from resonart._persistence.atomic import check_writable, is_stream, open_stream, replacing
from resonart._text import printable
from resonart.files.cells import texts_of
from resonart.files.formats import inputs_of
from resonart.files.streams import COMPRESSED, extension

#: Standard input, or standard output.
STANDARD = Path("-")
SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ",", ".out": ",", "": ","}
PAGES = {".html", ".htm", ""}
PICTURES = {".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ""}
#: A model may have any name but those that other programs would take for something else.
NO_MODELS = re.compile(
    r"\.(csv|tsv|txt|gz|bz2|xz|zst|html?|png|svg|pdf|parquet|xlsx|json|np[yz]|pkl|pickle|joblib)"
)
Write = Callable[[pa.Table], object]
BLOCK_ROWS = 2**16
MOST_SHEET_ROWS = 2**20 - 1
#: What a spreadsheet would run, as OWASP lists it. A signed number is only a number.
FORMULA = "^(\\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\\t\\r\\n])"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def check_targets(
    inputs: Sequence[Path],
    *,
    table: Path | None = None,
    page: Path | None = None,
    picture: Path | None = None,
    model: Path | None = None,
    summary: Path | None = None,
) -> None:
    """Refuses, before any work, outputs that cannot be written, would replace a file in use, or
    have a name that denies their content.
    """
    inputs = [path for path, _ in inputs_of(inputs) if path != STANDARD]
    table, summary = (None if path == STANDARD else path for path in (table, summary))
    named = [target for target in (table, summary, page, picture, model) if target is not None]
    for place, target in enumerate(named):
        check_writable(target)
        for other in [*inputs, *(named[:place] if target != Path(os.devnull) else [])]:
            if target.resolve() == other.resolve() or (
                target.exists() and other.exists() and target.samefile(other)
            ):
                raise ValueError(f"{target} would replace {other}, which this command also uses")
    for result in filter(None, (table, summary)):
        if result.suffix.lower() == ".xlsx":
            import_extra("xlsxwriter", "xlsx")
        elif not is_parquet(result) and extension(result) not in [*SEPARATORS, ".sdf"]:
            raise ValueError(
                f"cannot write {result}: results go to .parquet or .xlsx, or to .csv, .tsv or "
                ".sdf, which .gz, .bz2, .xz or .zst may follow"
            )
    if page and page.suffix.lower() not in PAGES:
        raise ValueError(f"cannot write {page}: a report goes to .html")
    if picture and picture.suffix.lower() not in PICTURES:
        raise ValueError(f"cannot write {picture}: a picture goes to .png, .svg or .pdf")
    if picture:
        import_extra("matplotlib", "plot")
    if model and NO_MODELS.fullmatch(model.suffix.lower()):
        raise ValueError(f"cannot write {model}: a model is no {model.suffix} file. Name it .art")


def write_table(path: Path, columns: dict[str, Any], metadata: Any = None) -> None:
    """An SDF takes its structures from a column called molblock."""
    table = pa.table(columns, metadata=metadata)
    if is_sdf(path) and "molblock" not in columns:
        raise ValueError(f"these results are no molecules: write {path} as .csv instead")
    if path.suffix.lower() == ".xlsx" and len(table) > MOST_SHEET_ROWS:
        raise ValueError(f"a sheet holds {MOST_SHEET_ROWS:,} rows: write {path} as .csv instead")
    with table_writer(path, table.schema) as write:
        for part in _parts(table, 8 * BLOCK_ROWS):
            write(part)


def _parts(table: pa.Table, rows: int) -> Iterator[pa.Table]:
    return (table[start : start + rows] for start in range(0, len(table), rows))


@contextlib.contextmanager
def table_writer(path: Path, schema: pa.Schema, is_live: bool = False) -> Iterator[Write]:
    """If live, each block can be read as soon as it is written."""
    with contextlib.ExitStack() as stack:
        file: Any = sys.stdout.buffer
        if path != STANDARD:
            opened = open_stream if is_stream(path) else _in_place if is_live else replacing
            file = stack.enter_context(opened(path))
        suffix, kind = path.suffix.lower(), extension(path)
        header = pa.table([[name] for name in schema.names], schema.names)
        if is_parquet(path):
            yield stack.enter_context(parquet.ParquetWriter(file, schema)).write_table
            return
        is_terminal = file.isatty()
        if suffix in COMPRESSED:
            file = stack.enter_context(xopen(file, "wb", threads=0, format=suffix[1:]))

        def as_text(table: pa.Table) -> Any:
            is_csv = kind in SEPARATORS
            return _as_csv(table, SEPARATORS[kind], is_terminal) if is_csv else _as_sdf(table)

        def write_text(table: pa.Table) -> None:
            with ThreadPoolExecutor(threads_for(None, len(table))) as pool:
                each = pool.map if len(table) > BLOCK_ROWS else map
                for text in each(as_text, _parts(table, BLOCK_ROWS)):
                    file.write(text)
            if is_live or suffix not in COMPRESSED:
                file.flush()

        write = stack.enter_context(_sheet_writer(file)) if suffix == ".xlsx" else write_text
        if kind != ".sdf":
            write(header)
        yield write


def is_sdf(path: Path | None) -> bool:
    return path is not None and extension(path) == ".sdf"


def _in_place(path: Path) -> IO[bytes]:
    return path.open("wb")


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _is_number(cells: Any) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def _as_csv(table: pa.Table, separator: str, is_terminal: bool) -> Any:
    columns, needs_quotes = [], False
    for cells in table.columns:
        if not _is_number(cells):
            cells = texts_of(cells).combine_chunks()
            if is_terminal:
                cells = pa.array(map(printable, _without_formulas(cells).to_pylist()), pa.string())
            # All of a column's bytes at once tell that most columns need no care.
            ends = np.frombuffer(cells.buffers()[1], np.int32)[
                [cells.offset, cells.offset + len(cells)]
            ]
            content = bytes(memoryview(cells.buffers()[2] or b"")[ends[0] : ends[1]])
            if content.translate(None, b"0123456789.") and not _are_numbers(cells):
                cells = _without_formulas(cells)
                # A spreadsheet set up for another separator would cut an unquoted text there.
                needs_quotes |= any(mark in content for mark in b',;"\t\r\n')
        columns.append(cells)
    style = "needed" if needs_quotes else "none"
    options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style)
    csv.write_csv(pa.table(columns, table.column_names), sink := pa.BufferOutputStream(), options)
    return sink.getvalue()


def _are_numbers(cells: pa.Array) -> bool:
    with contextlib.suppress(pa.ArrowInvalid):
        cells[:64].cast(pa.float64())  # A failed cast goes on to the end.
        return bool(np.isfinite(cells.cast(pa.float64())).all())
    return False


def _without_formulas(cells: pa.Array) -> pa.Array:
    is_formula = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(is_formula).as_py():
        return cells
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for part in _parts(table, BLOCK_ROWS):
        columns = (cells if _is_number(cells) else texts_of(cells) for cells in part.columns)
        yield from zip(*(cells.to_pylist() for cells in columns), strict=True)


@contextlib.contextmanager
def _sheet_writer(file: IO[bytes]) -> Iterator[Write]:
    options, numbers = {"constant_memory": True, "nan_inf_to_errors": True}, itertools.count()

    def write_rows(table: pa.Table) -> None:
        for row, number in zip(_rows(table), numbers, strict=False):
            for column, value in enumerate(row):
                if isinstance(value, int) and abs(value) >= 10**15:  # A sheet would round it.
                    value = str(value)
                write = sheet.write_string if isinstance(value, str) else sheet.write_number
                if value not in (None, "") and value == value and write(number, column, value):
                    raise ValueError(f"row {number + 1} does not fit a sheet: write a .csv instead")

    with import_extra("xlsxwriter", "xlsx").Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        yield write_rows


def _as_sdf(table: pa.Table) -> bytes:
    """A blank line would end a field, and $$$$ a record, so each value is kept to one line."""
    records = []
    for row in _rows(table):
        fields = dict(zip(table.column_names, row, strict=True))
        structure = fields.pop("molblock").partition("\n")[2]
        lines = [_one_line(row[0]), structure]
        for name, value in fields.items():
            lines += [f">  <{re.sub('[<>]', '_', _one_line(name))}>", _one_line(value), ""]
        records.append("\n".join([*lines, "$$$$\n"]))
    return "".join(records).encode()


def _one_line(value: Any) -> str:
    text = "" if value is None else " ".join(str(value).splitlines())
    return " " + text if re.match(r"\$\$\$\$|>.*<", text) else text
