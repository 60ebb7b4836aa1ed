"""Result tables, as CSV or Parquet."""

import csv
import gzip
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from resonart._atomic import replacing
from resonart._extras import import_extra
from resonart.files.streams import extension, is_gzipped

BLOCK_ROWS = 2**16
#: What a spreadsheet would run. A signed number is only a number.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)(\s*[-=+@]|[\t\r])")


def check_targets(targets: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Refuses, before any work, outputs that cannot be written or would replace a file in use."""
    named = [target for target in targets if target is not None]
    for place, target in enumerate(named):
        if not target.resolve().parent.is_dir():
            raise ValueError(f"cannot write {target}: its folder does not exist")
        for other in [*inputs, *named[:place]]:
            if target.resolve() == other.resolve() or (
                target.exists() and other.exists() and target.samefile(other)
            ):
                raise ValueError(f"{target} would replace {other}, which this command also uses")


def check_table_format(path: Path | None) -> None:
    if path is not None and extension(path) in (".xlsx", ".xls", ".npy", ".json", ".html"):
        raise ValueError(f"cannot write {path}: results go to .csv, .tsv, .csv.gz or .parquet")
    if path is not None and _is_parquet(path):
        import_extra("pyarrow", "parquet")


def write_table(path: Path | None, columns: dict[str, Iterable[Any]]) -> None:
    """Each column is an array of numbers, or any iterable of text. None is standard output."""
    with nullcontext(sys.stdout.buffer) if path is None else replacing(path) as file:
        if path is not None and _is_parquet(path):
            _write_parquet(file, columns)
        elif path is not None and is_gzipped(path):
            with gzip.GzipFile(path.stem, "wb", 6, file, mtime=0) as packed:
                packed.writelines(_csv_pieces(columns, path))
        else:
            file.writelines(_csv_pieces(columns, path))
        file.flush()


def as_text_cell(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _blocks(column: Iterable[Any]) -> Iterator[Any]:
    if isinstance(column, np.ndarray):
        return (column[at : at + BLOCK_ROWS] for at in range(0, len(column), BLOCK_ROWS))
    texts = iter(column)
    return iter(lambda: list(itertools.islice(texts, BLOCK_ROWS)), [])


def _csv_pieces(columns: dict[str, Iterable[Any]], path: Path | None) -> Iterator[bytes]:
    separator = "\t" if path is not None and extension(path) == ".tsv" else ","
    yield f"{separator.join(columns)}\n".encode()
    for block in zip(*map(_blocks, columns.values()), strict=True):
        cells = [
            list(map(as_text_cell, part)) if isinstance(part, list) else part.tolist()
            for part in block
        ]
        # A spreadsheet set up for another separator would cut an unquoted text there.
        texts = "".join("".join(part) for part in block if isinstance(part, list))
        quoting: Any = csv.QUOTE_NONNUMERIC if re.search(r"[;\t\r]", texts) else csv.QUOTE_MINIMAL
        piece = io.StringIO()
        csv.writer(piece, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(
            zip(*cells, strict=True)
        )
        yield piece.getvalue().encode()


def _write_parquet(file: BinaryIO, columns: dict[str, Iterable[Any]]) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    blocks = zip(*map(_blocks, columns.values()), strict=True)
    tables = (arrow.table(list(block), names=list(columns)) for block in blocks)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
