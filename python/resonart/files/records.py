"""Cutting text into records and cells: CleverCSV finds the separator, and pyarrow parses."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from resonart._messages import InputError
from resonart._types import Integers
from resonart.files.frames import Frame
from resonart.files.streams import MOST_LINE_CHARACTERS, Piece, Source, extension

SNIFFED_CHARACTERS = 2**15
#: A stray quotation mark holds up a live stream for no more lines than this.
MOST_LIVE_RECORD_LINES = 100
UNPAIRED = "its quotation marks do not pair up. If they are plain text, give `no_quotes=True`"


def stated_separator(source: Source) -> str | None:
    """By the user, by Excel's hint on the first line, or by the file's name."""
    hint = re.fullmatch(r"sep=(.)", source.head[0].rstrip(" "))
    is_tsv = extension(source.path) in (".tsv", ".tab")
    by_name = "\t" if is_tsv and any("\t" in line for line in source.head) else None
    return source.reading.separator or (hint[1] if hint else by_name)


def sniffed_separator(lines: list[str], candidates: str) -> str | None:
    """None if the lines have none of the candidates."""
    quotes = itertools.accumulate(line.count('"') for line in lines)
    lengths = itertools.accumulate(map(len, lines))
    is_whole = [
        q % 2 == 0 and n <= SNIFFED_CHARACTERS for q, n in zip(quotes, lengths, strict=True)
    ]
    count = max(np.flatnonzero(is_whole), default=len(lines)) + 1
    sample = "\n".join(line.strip(" ") for line in lines[:count])[: SNIFFED_CHARACTERS + count]
    outside = "".join(sample.split('"')[::2]) if sample.count('"') % 2 == 0 else sample
    if not (marks := [mark for mark in candidates if mark in outside]):
        return None
    import clevercsv

    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    except clevercsv.Error:
        dialect = None
    if dialect is None:
        raise InputError("its separator is not clear: name it with `separator`")
    return str(dialect.delimiter) or None


class Records(NamedTuple):
    """Those of the expected width as columns, with their lines; and the others as text."""

    columns: list[pa.ChunkedArray]
    lines: Integers
    #: Each one's line, number of cells and text.
    ragged: list[tuple[int, int, str]]
    #: The start of a record whose quotation marks are still open.
    rest: Piece


@dataclass
class Dialect:
    separator: str
    has_quotes: bool = True
    threads: int = 1

    def parse(self, piece: Piece, width: int) -> Records:
        text, ragged = self._unpadded(piece.text), []
        is_quoted = self.has_quotes and '"' in text
        # An empty last line is a record of its own, unless a quoted cell is still open.
        data, names = (text + "\n" * is_quoted).encode(), list(map(str, range(width)))

        def note(row: Any) -> str:
            ragged.append(row)
            return "skip"

        def read(parts: int) -> Any:
            return csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(
                    use_threads=parts > 1, block_size=len(data) // parts + 1, column_names=names
                ),
                csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if is_quoted else False,
                    newlines_in_values=is_quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=None if parts > 1 else note,
                ),
                csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string()), null_values=[]
                ),
            )

        try:
            table = read(1 if is_quoted or len(data) < 2**20 else self.threads)
        except pa.ArrowInvalid:  # Only on one thread does it number the ragged rows.
            table = read(1)
        is_regular = np.ones(len(table) + len(ragged), bool)
        is_regular[[row.number - 1 for row in ragged]] = False
        lengths = np.ones(len(is_regular), np.int64)
        if is_quoted and len(lengths) <= text.count("\n"):
            lengths[is_regular] += sum(np.asarray(pc.count_substring(c, "\n")) for c in table)
            lengths[~is_regular] += np.array([row.text.count("\n") for row in ragged], np.int64)
        lines = piece.first_line + np.cumsum(lengths) - lengths
        end = len(lines) - is_quoted
        odd = [(lines[r.number - 1], r.actual_columns, r.text) for r in ragged if r.number <= end]
        regular = lines[:end][is_regular[:end]]
        rest = piece.since(int(lines[end])) if is_quoted else Piece(0, "")
        return Records(table[: len(regular)].columns, regular, odd, rest)

    def as_lists(self, records: Records) -> list[tuple[int, list[str]]]:
        """Each record's line and cells, whatever its width."""
        groups = [(records.lines.tolist(), records.columns)]
        by_width = sorted(records.ragged, key=lambda record: record[1])
        for width, some in itertools.groupby(by_width, lambda record: record[1]):
            lines, _, texts = zip(*some, strict=True)
            groups.append((lines, self.parse(Piece(1, "\n".join(texts) + "\n"), width).columns))
        return sorted(
            (int(line), list(cells))
            for lines, columns in groups
            for line, *cells in zip(lines, *(cells.to_pylist() for cells in columns), strict=True)
        )

    def stream(
        self, source: Source, width: int, first_line: int
    ) -> Iterator[tuple[Piece, Records] | Frame]:
        """All of a source's records from that line on. A frame stands for an unreadable one."""
        rest = Piece(0, "")
        for piece in itertools.chain(source.pieces(), [None]):
            if piece:
                rest = Piece(rest.first_line, rest.text + piece.text) if rest.text else piece
                rest = rest.since(first_line)
            while rest.text:
                yield rest, (records := self.parse(rest, width))
                rest = records.rest
                is_long = len(rest.text) > MOST_LINE_CHARACTERS
                is_long |= source.is_live and rest.text.count("\n") > MOST_LIVE_RECORD_LINES
                if not rest.text or (piece and not is_long):
                    break
                yield source.bad_row(InputError(UNPAIRED, rest.first_line))
                rest = rest.since(rest.first_line + 1)

    def _unpadded(self, text: str) -> str:
        """Without the spaces that only align cells, or that would hide an opening mark."""
        quoted = '("[^"]*")' if self.has_quotes and '"' in text else "((?!))"
        if self.separator == " ":
            return re.sub(f"(?m){quoted}|^ +| +$|(?<= ) +", r"\1", text)
        if quoted != "((?!))" and f'{self.separator} "' in text:
            return re.sub(f'{quoted}|(?<={re.escape(self.separator)}) +(?=")', r"\1", text)
        return text
