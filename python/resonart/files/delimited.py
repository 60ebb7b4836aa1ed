"""Text that is cut into cells by a separator."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from resonart.files.header import Header, Record, first_records, is_number, read_header
from resonart.files.messages import InputError
from resonart.files.reading import Block, Sheet
from resonart.files.streams import MOST_LINE_CHARACTERS, Piece, Source, extension

#: A stray quotation mark holds up a live stream for no more lines than this.
MOST_LIVE_RECORD_LINES = 100
UNPAIRED = "its quotation marks do not pair up. If they are plain text, give --no-quotes"


def separator_of(source: Source, candidates: str) -> str | None:
    """None if the text has none of the candidates."""
    if given := source.reading.option("separator"):
        return str(given)
    if hint := re.fullmatch(r"sep=(.)", source.head[0].rstrip(" ")):  # Excel's.
        return hint[1]
    sample = "\n".join(line[:1000].strip(" ") for line in source.head)
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=list(candidates))
    except clevercsv.Error:
        dialect = None
    if dialect is None:
        raise InputError("its separator is not clear: name it with --separator")
    return str(dialect.delimiter) or None


def records(piece: Piece, separator: str, has_quotes: bool) -> Iterator[Record]:
    """Those that have something in them. Their lengths may differ."""
    csv.field_size_limit(MOST_LINE_CHARACTERS)
    quoting: Any = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(piece.text), delimiter=separator, quoting=quoting)
    line = piece.first_line
    for cells in reader:
        if (text := "".join(cells).strip()) and (line, text) != (1, "sep="):
            yield line, cells
        line = piece.first_line + reader.line_num


def whole_records(source: Source, separator: str, has_quotes: bool) -> Iterator[Piece]:
    """Pieces that end outside quotation marks, which pair up. Spaces that align cells are gone."""
    other, opened, cells = _patterns(separator)
    padding = f'({opened}"?)|(?<!{other}) +(?=")'
    if separator == " ":
        padding = f"({opened + '.?' if has_quotes else '(?!)'})|^ +| +$|(?<= ) +"
    line, text = 1, ""
    for piece in itertools.chain(source.pieces(), [None]):
        text += piece.text if piece else ""
        is_quoted = has_quotes and '"' in text
        if separator == " " or (is_quoted and f"{separator} " in text):
            text = re.sub(padding, r"\1", text, flags=re.MULTILINE)
        while text:
            found = re.match(f"(?:{cells}\\n)*+", text) if is_quoted else None
            whole, text = (found[0], text[found.end() :]) if found else (text, "")
            if whole:
                yield Piece(line, whole)
            line += whole.count("\n")
            is_long = len(text) > MOST_LINE_CHARACTERS
            is_long |= source.is_live and text.count("\n") > MOST_LIVE_RECORD_LINES
            if not text or (piece and not is_long and not re.match(f'{cells}{opened}"', text)):
                break
            if source.reading.skip is None:
                raise InputError(UNPAIRED, line)
            source.reading.skip(InputError(UNPAIRED, line), None)
            line, text = line + 1, text.partition("\n")[2]


def record_pattern(separator: str, has_quotes: bool) -> str:
    return (_patterns(separator)[2] if has_quotes else ".*") + "\n"


def _patterns(separator: str) -> tuple[str, str, str]:
    """For a character within a cell, a quoted cell up to its closing mark, and whole cells."""
    other = f"[^{re.escape(separator)}\\n]"
    opened = f'(?<!{other})"(?:[^"]++|"")*+'
    return other, opened, f'(?:[^"\\n]++|{opened}"(?!{other})|(?<={other})")*+'


def open_csv(source: Source) -> Sheet:
    source.peek(least_lines=2)
    reading, words = source.reading, " ".join(source.head)[:10_000].split()
    # Spaces in a column of text part no cells.
    is_prose = reading.recipe.text_column or extension(source.path) in (".csv", ".tsv")
    is_prose = is_prose and 3 * sum(map(is_number, words)) < len(words)
    separator = separator_of(source, ",;\t|" + " " * (not is_prose)) or ","
    has_quotes = not reading.option("no-quotes")
    pieces, looked_at = whole_records(source, separator, has_quotes), []

    def first() -> Iterator[Record]:
        for piece in pieces:
            looked_at.append(piece)
            yield from records(piece, separator, has_quotes)
            if source.is_live:
                return

    head = first_records(first(), reading)
    if source.is_live and not reading.option("header") and len(head[0][1]) > 1:
        # A ragged row or a repeated header among the first few says nothing of the table.
        top = head[0][1]
        head[1:] = [
            (line, cells) for line, cells in head if len(cells) == len(top) and cells != top
        ]
    header = read_header(head, reading, "line")
    source.check_text(Piece(head[0][0], "".join(header.names)))
    lengths = [len(cells) for line, cells in head if line >= header.first_place]
    width = max(statistics.mode(lengths or [0]), header.width)

    def below_header() -> Iterator[Piece]:
        for line, text in itertools.chain(looked_at, pieces):
            if (above := header.first_place - line) > 0:
                line, text = line + above, "".join(text.split("\n", above)[above:])
            if text:
                yield Piece(line, text)

    def parse(piece: Piece) -> Block:
        block = header.named_cells(_parse(piece, separator, has_quotes, width, header), reading)
        if source.is_live and header.first_place > head[0][0]:
            pairs = zip(block.columns, header.names, strict=True)
            is_same = [pc.equal(pc.utf8_trim_whitespace(cells), name) for cells, name in pairs]
            for row in np.flatnonzero(np.all(is_same, axis=0)):
                raise InputError("it repeats the header", block.places[row])
        return block

    blocks = source.parsed(parse, below_header(), record_pattern(separator, has_quotes))
    return Sheet(header.names, blocks, indexes=header.indexes)


def _parse(piece: Piece, separator: str, has_quotes: bool, width: int, header: Header) -> Block:
    odd: list[Any] = []

    def note_odd(row: Any) -> str:
        odd.append(row)
        return "skip"

    names, data = list(map(str, range(width))), piece.text.encode()
    table = arrow_csv.read_csv(
        pa.py_buffer(data),
        arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if has_quotes else False,
            ignore_empty_lines=False,
            invalid_row_handler=note_odd,
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string()), null_values=[]
        ),
    )
    columns = [column.chunk(0) if len(table) else pa.array([], "string") for column in table]
    is_kept = np.ones(len(table) + len(odd), bool)
    is_kept[[row.number - 1 for row in odd]] = False
    lengths = np.ones(len(is_kept), np.int64)
    if '"' in piece.text and len(lengths) < piece.text.count("\n"):
        lengths[is_kept] += sum(pc.count_substring(cells, "\n").to_numpy() for cells in columns)
    places = piece.first_line + np.cumsum(lengths) - lengths
    for row in odd:
        if _is_filled(row.text, separator):
            raise header.ragged(row.actual_columns, places[row.number - 1])
    if (lengths > 1).any() and width > 1:
        spans = zip(places[lengths > 1], lengths[lengths > 1], strict=True)
        _refuse_stray_quotes(piece, spans, separator, width)
    if odd:  # They are empty, and are skipped as other empty rows are.
        rows = pa.array(np.cumsum(is_kept) - 1, mask=~is_kept)
        columns = [cells.take(rows).fill_null("") for cells in columns]
    return Block(places, columns)


def _is_filled(line: str, separator: str) -> bool:
    return bool(line.replace(separator, "").strip(' \t"'))


def _refuse_stray_quotes(
    piece: Piece, spans: Iterable[tuple[int, int]], separator: str, width: int
) -> None:
    """Two stray marks would join the rows between them. `spans` are first lines and lengths."""
    lines = piece.text.split("\n")
    if any(line.count(separator) != width - 1 and _is_filled(line, separator) for line in lines):
        return  # The marks are needed, so a program wrote them.
    for place, length in spans:
        own = lines[place - piece.first_line : place - piece.first_line + length]
        text = "\n".join(own)
        is_prose = separator in ",;" and 0 < text.count(f"{separator} ") < text.count(separator)
        if all(separator in line for line in own) and not is_prose:
            fault = f"a quoted cell takes in {length} lines that look like rows"
            raise InputError(f"{fault}. If the marks are plain text, give --no-quotes", place)
