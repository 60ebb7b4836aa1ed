"""One set of items on each line: baskets, tokens."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from resonart.files.delimited import records, separator_of
from resonart.files.recipe import Batch, Reading, Recipe
from resonart.files.streams import filled_lines


class Vocabulary:
    """Gives each item a column. A new item gets the next one, and the recipe learns of it."""

    def __init__(self, recipe: Recipe) -> None:
        recipe.vocabulary = recipe.vocabulary or []
        self.items = recipe.vocabulary
        self.column_of = {item: column for column, item in enumerate(self.items)}

    def encode(self, sets: Iterable[Iterable[str]]) -> Any:
        """A CSR matrix as wide as the vocabulary has become."""
        rows = [sorted({self._column(item) for item in items}) for items in sets]
        starts = np.cumsum([0, *map(len, rows)])
        columns = np.fromiter(itertools.chain.from_iterable(rows), np.int64, starts[-1])
        ones = np.ones(len(columns), np.uint8)
        return sparse.csr_array((ones, columns, starts), (len(rows), len(self.items)))

    def _column(self, item: str) -> int:
        if item not in self.column_of:
            # An accent may be a character of its own, and a space may be a no-break one.
            item = unicodedata.normalize("NFC", " ".join(item.split()))
            if self.column_of.setdefault(item, len(self.items)) == len(self.items):
                self.items.append(item)
        return self.column_of[item]


def read_items(path: Path, reading: Reading) -> Iterator[Batch]:
    recipe = reading.recipe
    recipe.settle_kind("items")
    # Once tokens, always tokens: a later file's stray comma is no separator.
    is_tokens = recipe.item_separator == " " and not reading.separator
    separator = (
        (None if is_tokens else separator_of(path, reading, ",;\t")) or recipe.item_separator or " "
    )
    recipe.item_separator = recipe.item_separator or separator
    reading.note(
        f"one set of items a line, separated by {'spaces' if separator == ' ' else repr(separator)}"
    )
    if separator == " ":
        lines = itertools.chain.from_iterable(filled_lines(path, reading.encoding))
        sets = (line.split() for number, line in lines if number > (reading.header_line or 0))
    else:
        cells = (
            cells
            for number, cells in records(path, reading, separator)
            if number > (reading.header_line or 0)
        )
        sets = ([item for cell in row if (item := cell.strip())] for row in cells)
    vocabulary = Vocabulary(recipe)
    while (rows := vocabulary.encode(itertools.islice(sets, 4096))).shape[0]:
        yield Batch(rows)
