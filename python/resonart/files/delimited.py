"""Text that is cut into cells by a separator."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import clevercsv

from resonart.files.recipe import Reading
from resonart.files.streams import MOST_LINE_CHARACTERS, InputError, filled_lines, lines

#: A record's line number, and its cells.
Record = tuple[int, list[str]]


def first_lines(path: Path, reading: Reading) -> list[str]:
    batches = filled_lines(path, reading.encoding)
    return [line for _, line in itertools.islice(itertools.chain.from_iterable(batches), 50)]


def separator_of(path: Path, reading: Reading, candidates: str) -> str | None:
    """None if the text has none of the candidates."""
    if reading.separator:
        return reading.separator
    sample = "\n".join(line[:1000].strip(" ") for line in first_lines(path, reading))
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=list(candidates))
    except clevercsv.Error:
        dialect = None
    if dialect is None:
        raise InputError("its separator is not clear: name it with --separator")
    return str(dialect.delimiter) or None


def records(path: Path, reading: Reading, separator: str) -> Iterator[Record]:
    """The records that have something in them."""
    csv.field_size_limit(MOST_LINE_CHARACTERS)
    # A run of spaces is one separator, and none at either end of a line.
    text = (
        f"{line.strip() if separator == ' ' else line}\n" for line in lines(path, reading.encoding)
    )
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            # Excel reads a first line such as "sep=;" as a hint, not as a row.
            if (text_of_row := "".join(cells).strip()) and (line, text_of_row) != (1, "sep="):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"its quotation marks do not pair up ({error})", line) from None
