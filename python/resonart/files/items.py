"""One set of items on each line: baskets, tokens, the words of a log."""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from resonart._log_tokens import log_tokens, version_2_log_tokens
from resonart.files.delimited import record_pattern, records, whole_records
from resonart.files.reading import Batch, Reading
from resonart.files.streams import Source, extension


class Vocabulary:
    """Gives each item a column. A new item gets the next one, and the recipe learns of it."""

    def __init__(self, reading: Reading) -> None:
        self.items = reading.recipe.vocabulary = reading.recipe.vocabulary or []
        self.column_of = reading.columns_of_items
        if len(self.column_of) != len(self.items):
            self.column_of.clear()
            self.column_of.update((item, column) for column, item in enumerate(self.items))

    def encode(self, sets: Iterable[Iterable[str | None]]) -> Any:
        """A CSR matrix as wide as the vocabulary has become."""
        rows = [sorted({self.column(at) for at in items if at and at.strip()}) for items in sets]
        starts = np.cumsum([0, *map(len, rows)])
        columns = np.fromiter(itertools.chain.from_iterable(rows), np.int64, starts[-1])
        ones = np.ones(len(columns), np.uint8)
        return sparse.csr_array((ones, columns, starts), (len(rows), len(self.items)))

    def column(self, item: str) -> int:
        if item not in self.column_of:
            # An accent may be a character of its own, and a space may be a no-break one.
            item = unicodedata.normalize("NFC", " ".join(item.split()))
            if self.column_of.setdefault(item, len(self.items)) == len(self.items):
                self.items.append(item)
        return self.column_of[item]


def item_separator(source: Source) -> str:
    """A mark that many lines have, between short items. A stray one, as in a log, is none."""
    if given := source.reading.option("separator"):
        return str(given)
    known, suffix, lines = source.reading.recipe.item_separator, extension(source.path), source.head
    if len(lines[0]) == 5 and lines[0].startswith("sep="):  # Excel's hint.
        return lines[0][4]
    if known == " " or (suffix == ".log" and not known):
        return " "
    counts = {mark: sum(mark in line for line in lines) for mark in (known or "") + "\t;,"}
    mark = max(counts, key=counts.__getitem__)
    if suffix in (".csv", ".tsv"):
        return mark if counts[mark] else known or {".csv": ",", ".tsv": "\t"}[suffix]
    words = statistics.mean(len(item.split()) for line in lines for item in line.split(mark))
    # A few lines with spaces in them are too little to tell a separator from punctuation.
    is_usual = counts[mark] >= 3 and 4 * counts[mark] > len(lines) and words <= 3
    is_plain = counts[mark] > 0 and not any(re.search(r"\w +\w", line) for line in lines)
    is_everywhere = counts[mark] == len(lines) > 1 and words <= 3
    return mark if is_usual or is_plain or is_everywhere else known or " "


def read_items(source: Source) -> Iterator[Batch]:
    reading, separator = source.reading, item_separator(source)
    reading.recipe.settle_kind("items")
    reading.recipe.item_separator = reading.recipe.item_separator or separator
    name = "spaces" if separator == " " else repr(separator)
    reading.note(f"one set of items a line, separated by {name}")
    if separator == " ":
        blocks = source.by_lines(lambda lines: [(at, line.split()) for at, line in lines])
    else:
        has_quotes = not reading.option("no-quotes")
        blocks = source.parsed(
            lambda piece: list(records(piece, separator, has_quotes)),
            whole_records(source, separator, has_quotes),
            record_pattern(separator, has_quotes),
        )
    vocabulary, above = Vocabulary(reading), reading.option("header") or 0
    for block in blocks:
        if sets := [items for line, items in block if line > above]:
            lines = (
                pa.table({"items": list(map(separator.join, sets))})
                if reading.keeps_columns
                else None
            )
            yield Batch(vocabulary.encode(sets), columns=lines)


def read_log(source: Source) -> Iterator[Batch]:
    """Each line is known by its number."""
    reading = source.reading
    if not reading.recipe.is_log:
        reading.recipe.is_log, reading.recipe.log_version = True, 3
    reading.recipe.settle_kind("items")
    tokens_of = log_tokens if reading.recipe.log_version else version_2_log_tokens
    reading.note("lines of a log, by their words")
    vocabulary = Vocabulary(reading)
    for block in source.filled_lines():
        numbers, lines = zip(*block, strict=True)
        # Sorted, so that the columns do not follow a set's order.
        rows = vocabulary.encode(sorted(tokens_of(line)) for line in lines)
        roles = {"id": pa.array(map(str, numbers)), "sentence": pa.array(lines)}
        yield Batch(rows, roles, pa.table({"line": lines}))
