"""Result tables, as CSV or Parquet."""

import bz2
import csv
import gzip
import io
import itertools
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from resonart._extras import import_extra
from resonart._persistence.atomic import check_writable, is_stream, open_stream, replacing
from resonart._text import printable

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ",", ".out": ",", "": ","}
COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}
PAGES = {".html", ".htm", ""}
PICTURES = {".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ""}
#: A model may have any name but those that other programs would take for something else.
NO_MODELS = re.compile(
    r"\.(csv|tsv|txt|gz|bz2|xz|zst|html?|png|svg|pdf|parquet|xlsx|json|np[yz]|pkl|pickle|joblib)"
)
BLOCK_ROWS = 2**16
#: What a spreadsheet would run. A signed number is only a number.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)(\s*[-=+@]|[\t\r])")


def check_targets(
    inputs: Sequence[Path],
    *,
    table: Path | None = None,
    page: Path | None = None,
    picture: Path | None = None,
    model: Path | None = None,
) -> None:
    """Refuses, before any work, outputs that cannot be written, would replace a file in use, or
    have a name that denies their content.
    """
    named = [target for target in (table, page, picture, model) if target is not None]
    for place, target in enumerate(named):
        check_writable(target)
        for other in [*inputs, *(named[:place] if target != Path(os.devnull) else [])]:
            if target.resolve() == other.resolve() or (
                target.exists() and other.exists() and target.samefile(other)
            ):
                raise ValueError(f"{target} would replace {other}, which this command also uses")
    if table and _is_parquet(table):
        import_extra("pyarrow", "parquet")
    elif table and _text_suffix(table) not in SEPARATORS:
        raise ValueError(
            f"cannot write {table}: results go to .parquet, or to .csv or .tsv, which may be "
            "followed by .gz, .bz2 or .xz"
        )
    if page and page.suffix.lower() not in PAGES:
        raise ValueError(f"cannot write {page}: a report goes to .html")
    if picture and picture.suffix.lower() not in PICTURES:
        raise ValueError(f"cannot write {picture}: a picture goes to .png, .svg or .pdf")
    if picture:
        import_extra("matplotlib", "plot")
    if model and NO_MODELS.fullmatch(model.suffix.lower()):
        raise ValueError(f"cannot write {model}: a model is no {model.suffix} file. Name it .art")


def write_table(path: Path | None, columns: dict[str, Iterable[Any]]) -> None:
    """Each column is an array of numbers, or any iterable of text. None is standard output."""
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdout.buffer
        if path is not None:
            file = stack.enter_context(open_stream(path) if is_stream(path) else replacing(path))
        if path is not None and _is_parquet(path):
            _write_parquet(file, columns)
            return
        separator = SEPARATORS[_text_suffix(path)] if path else ","
        pieces = _csv_pieces(columns, separator, file.isatty())
        if path is not None and (compressor := COMPRESSORS.get(path.suffix.lower())):
            file = stack.enter_context(compressor(file))
        file.writelines(pieces)
        file.flush()


def _text_suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path).suffix.lower()


def as_text_cell(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _blocks(column: Iterable[Any]) -> Iterator[Any]:
    if isinstance(column, np.ndarray):
        return (column[at : at + BLOCK_ROWS] for at in range(0, len(column), BLOCK_ROWS))
    texts = iter(column)
    return iter(lambda: list(itertools.islice(texts, BLOCK_ROWS)), [])


def _csv_pieces(
    columns: dict[str, Iterable[Any]], separator: str, is_terminal: bool
) -> Iterator[bytes]:
    as_cell = (lambda text: printable(as_text_cell(text))) if is_terminal else as_text_cell
    yield f"{separator.join(columns)}\n".encode()
    for block in zip(*map(_blocks, columns.values()), strict=True):
        cells = [
            list(map(as_cell, part)) if isinstance(part, list) else part.tolist() for part in block
        ]
        # A spreadsheet set up for another separator would cut an unquoted text there.
        texts = "".join("".join(part) for part in block if isinstance(part, list))
        quoting: Any = csv.QUOTE_NONNUMERIC if re.search(r"[;\t\r]", texts) else csv.QUOTE_MINIMAL
        piece = io.StringIO()
        csv.writer(piece, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(
            zip(*cells, strict=True)
        )
        yield piece.getvalue().encode()


def _write_parquet(file: IO[bytes], columns: dict[str, Iterable[Any]]) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    blocks = zip(*map(_blocks, columns.values()), strict=True)
    tables = (arrow.table(list(block), names=list(columns)) for block in blocks)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
