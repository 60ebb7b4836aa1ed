"""A table in text that is cut into cells by a separator."""

import statistics
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from resonart._messages import InputError, check_width
from resonart.files.frames import Frame
from resonart.files.header import HEAD_RECORDS, Header, Record, is_number, read_header
from resonart.files.records import Dialect, Records, sniffed_separator, stated_separator
from resonart.files.streams import Piece, Source, extension


def read_csv(source: Source) -> Iterator[Frame]:
    text, reading = source.peek(least_lines=2), source.reading
    words = " ".join(source.head)[:10_000].split()
    # Spaces in a column of text part no cells.
    is_prose = reading.wants_table or extension(source.path) == ".csv"
    is_prose = is_prose and 3 * sum(map(is_number, words)) < len(words)
    candidates = ",;\t|" + " " * (not is_prose)
    separator = stated_separator(source) or sniffed_separator(source.head, candidates) or ","
    dialect = Dialect(separator, not reading.no_quotes, reading.threads)
    head = first_records(Piece(1, text).since(reading.header or 1), dialect)
    if source.is_live and not reading.header and head and len(top := head[0][1]) > 1:
        # A ragged row among the first few says nothing of the table.
        head = [(line, cells) for line, cells in head if len(cells) == len(top)]
    header = read_header(head, reading, "line")
    source.check_text(Piece(head[0][0], "".join(header.names)))
    lengths = [len(cells) for line, cells in head if line >= header.first_place]
    width = max(statistics.mode(lengths or [0]), header.width)
    for parsed in dialect.stream(source, width, header.first_place):
        if isinstance(parsed, Frame):
            yield parsed
            continue
        piece, records = parsed
        faults, start = _faults(source, piece, records, dialect, header), 0
        for line in [*sorted(faults), np.inf]:
            stop = int(np.searchsorted(records.lines, line))
            columns = [cells[start:stop] for cells in records.columns]
            yield from header.frames(source, columns, records.lines[start:stop])
            if line in faults:
                yield source.bad_row(faults[line])
            start = int(np.searchsorted(records.lines, line, "right"))


def first_records(piece: Piece, dialect: Dialect) -> list[Record]:
    """Those that have something in them. Their lengths may differ."""
    head: list[Record] = []
    for count in (HEAD_RECORDS + 1, 2**12):
        lines = piece.text.split("\n", count)[:-1]
        if (widest := max((line.count(dialect.separator) for line in lines), default=0)) > 2**12:
            check_width(widest + 1, piece.first_line)
            lines = lines[:5]
        text = "".join(line + "\n" for line in lines)
        records = dialect.as_lists(dialect.parse(piece._replace(text=text), 1)) if text else []
        head = [
            (line, cells)
            for line, cells in records
            if "".join(cells).strip() and (line, "".join(cells).strip()) != (1, "sep=")
        ]
        if len(head) > HEAD_RECORDS / 2 or len(lines) < count:
            break
    return head[:HEAD_RECORDS]


def _faults(
    source: Source, piece: Piece, records: Records, dialect: Dialect, header: Header
) -> dict[float, InputError]:
    """By the lines of the records that are no rows of the table."""
    faults: dict[float, InputError] = {}
    separator = dialect.separator
    for line, count, text in records.ragged:
        if text.replace(separator, "").strip(' \t"'):
            faults[line] = header.ragged(count, line)
    if "\0" in piece.text:
        has_nul = [np.asarray(pc.match_substring(cells, "\0")) for cells in records.columns]
        for line in records.lines[np.any(has_nul, axis=0)]:
            faults[line] = source.not_text(line)
    # Programs write tabs with no regard for quotation marks, two of which would then join rows.
    if separator not in ",;" and '"' in piece.text and len(records.columns) > 1:
        lines = piece.text.split("\n")[:-1]
        counts = {line.count(separator) + 1 for line in lines if line.strip(f' \t"{separator}')}
        spans = np.flatnonzero(np.diff(records.lines, append=piece.first_line + len(lines)) > 1)
        if counts == {len(records.columns)} and spans.size and not records.rest.text:
            fault = "a quoted cell takes in lines that look like rows. If the marks are plain text"
            raise InputError(f"{fault}, give `no_quotes=True`", records.lines[spans[0]])
    return faults
