"""Files with one thing on each line: a sentence, an event, a set of items, a word's vector."""

import re
import statistics
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._messages import InputError, blamed_on_the_file
from resonart.files.frames import Frame
from resonart.files.records import UNPAIRED, Dialect, stated_separator
from resonart.files.streams import Lines, Piece, Source, extension


def read_lines(source: Source) -> Iterator[Frame]:
    """Of sentences, or of a log."""
    name = "line" if source.format == "log" else "text"

    def parse(lines: Lines) -> Frame | None:
        kept = {number: line for number, line in lines if number > (source.reading.header or 0)}
        return source.frame({name: list(kept.values())}, list(kept), content=name) if kept else None

    return source.by_lines(parse)


def item_separator(source: Source) -> str:
    """A mark that many lines have, between short items. A stray one, as in a log, is none."""
    if stated := stated_separator(source):
        return stated
    known, suffix, lines = source.reading.origin.separator, extension(source.path), source.head
    if known == " " or (suffix == ".log" and not known):
        return " "
    counts = {mark: sum(mark in line for line in lines) for mark in (known or "") + "\t;,"}
    mark = max(counts, key=counts.__getitem__)
    if suffix == ".csv":
        return mark if counts[mark] else known or ","
    words = statistics.mean(len(item.split()) for line in lines for item in line.split(mark))
    # A few lines with spaces in them are too little to tell a separator from punctuation.
    is_usual = counts[mark] >= 3 and 4 * counts[mark] > len(lines) and words <= 3
    is_plain = counts[mark] > 0 and not any(re.search(r"\w +\w", line) for line in lines)
    is_everywhere = counts[mark] == len(lines) > 1 and words <= 3
    return mark if is_usual or is_plain or is_everywhere else known or " "


def read_items(source: Source) -> Iterator[Frame]:
    reading, separator = source.reading, item_separator(source)
    reading.origin.separator = reading.origin.separator or separator
    name = "spaces" if separator == " " else repr(separator)
    reading.notes.add(f"one set of items a line, separated by {name}")
    above = max(reading.header or 0, source.peek().startswith("sep="))

    def parse(lines: Lines) -> Frame | None:
        kept = {number: line for number, line in lines if number > above}
        texts = pa.array(kept.values(), pa.string())
        sets = (
            pc.utf8_split_whitespace(texts)
            if separator == " "
            else pc.split_pattern(texts, separator)
        )
        if (
            separator != " "
            and not reading.no_quotes
            and any('"' in line for line in kept.values())
        ):
            sets = _quoted_items(kept, Dialect(separator))
        is_filled = np.asarray(pc.utf8_trim(texts, f'{separator} \t"')) != ""
        table = pa.table({"items": sets}).filter(is_filled)
        return (
            source.frame(table, np.array(list(kept))[is_filled], content="items") if table else None
        )

    return source.by_lines(parse)


def _quoted_items(lines: dict[int, str], dialect: Dialect) -> pa.Array:
    parsed = dialect.as_lists(dialect.parse(Piece(0, "\n".join(lines.values()) + "\n"), 1))
    if len(parsed) < len(lines):
        row = next((row for row, (line, _) in enumerate(parsed, -1) if line > row + 1), len(parsed))
        raise InputError(UNPAIRED, list(lines)[row])
    return pa.array([cells for _, cells in parsed])


def read_word_vectors(source: Source) -> Iterator[Frame]:
    """word2vec's and GloVe's: a word and its numbers, below a line of two counts in the first."""
    has_counts = bool(re.fullmatch(r"\d+ \d+ ?", source.head[0]))
    width = len(source.head[-1 if has_counts else 0].split()) - 1
    width = int(source.head[0].split()[1]) if has_counts else width

    def parse(lines: Lines) -> Frame | None:
        if not (kept := {number: line.rstrip() for number, line in lines if number > has_counts}):
            return None
        # From the right, since a word may have a space in it.
        cells = pc.split_pattern(pa.array(kept.values()), " ", max_splits=width, reverse=True)
        for row in np.flatnonzero(np.asarray(cells.value_lengths()) != width + 1):
            raise InputError(f"expected a word and {width} numbers", list(kept)[row])
        with blamed_on_the_file("word vectors"):
            numbers = pc.list_slice(cells, 1).flatten().cast(pa.float32())
        vectors = pa.FixedSizeListArray.from_arrays(numbers, width)
        return source.frame(
            {"word": pc.list_element(cells, 0), "vector": vectors}, list(kept), title="word"
        )

    return source.by_lines(parse)
