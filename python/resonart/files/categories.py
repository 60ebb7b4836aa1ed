"""One-hot coding: each value of a column of categories becomes a feature, "column=value"."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from resonart._types import Floats
from resonart.files.cells import Column, same_label
from resonart.files.header import is_number
from resonart.files.items import Vocabulary
from resonart.files.messages import counted, quoted
from resonart.files.reading import Reading

MISSING_CATEGORY = "(missing)"
#: A column with more values than this, in most of its rows, holds names.
FEWEST_NAMES = 30


class OneHot:
    """Beside columns of text, columns of numbers stay numbers, and are the first features."""

    def __init__(self, reading: Reading, first: dict[str, Column]) -> None:
        self.reading, recipe = reading, reading.recipe
        if recipe.vocabulary is None:
            dates = recipe.date_columns or []
            is_asked = reading.option("one-hot")  # Then yes and no are categories too.
            numbers = [
                name
                for name, column in first.items()
                if name in dates
                or (not column.holds_text() and (not is_asked or column.holds_numbers()))
            ]
            recipe.number_columns = (numbers if len(numbers) < len(first) else dates) or None
            recipe.vocabulary = list(recipe.number_columns or [])
            for name in first:
                if name not in recipe.vocabulary:
                    _refuse_names(first[name])

    def encode(self, numbers: list[Floats], categories: dict[str, Column]) -> Any:
        """Every row has an entry for each number, even a zero, and those come first."""
        self.vocabulary = Vocabulary(self.reading)
        codes = [self._features(name, column) for name, column in categories.items()]
        count, width = len((numbers + codes)[0]), len(numbers) + len(codes)
        columns = np.column_stack([np.full(count, at) for at in range(len(numbers))] + codes)
        columns.sort(axis=1)
        values = np.column_stack([*numbers, np.ones((count, len(codes)))])
        entries = values.ravel(), columns.ravel(), width * np.arange(count + 1)
        return sparse.csr_array(entries, (count, len(self.vocabulary.items)))

    def _features(self, name: str, column: Column) -> Any:
        coded = column.trimmed().dictionary_encode()
        values, codes = coded.dictionary.to_pylist(), np.asarray(coded.indices)
        for code, value in enumerate(values):
            if is_number(value) and re.search(r"[.,]\d*[1-9]", value):
                column.refuse(codes == code, "has {}, a measurement and no category: --ignore it")
            if not value and self.reading.recipe.missing == "refuse":
                column.refuse(codes == code, "has a missing value")
            if not value:
                what = f"missing in {quoted(name)}, which is a category"
                self.reading.tally(what, column.places[codes == code], column.unit)
        # An earlier model may know a whole number as 1.0.
        spellings = (
            [f"{name}={at}" for at in (value, f"{same_label(value)}.0", same_label(value))]
            if value
            else [f"{name}={MISSING_CATEGORY}"]
            for value in values
        )
        known = self.vocabulary.column_of
        items = (next((at for at in some if at in known), some[-1]) for some in spellings)
        return np.array(list(map(self.vocabulary.column, items)))[codes]


def _refuse_names(column: Column) -> None:
    distinct = len(column.trimmed().unique())
    if distinct > max(FEWEST_NAMES, len(column.cells) / 2):
        raise column.error(
            0,
            f"has {counted(distinct, 'value')} in {counted(len(column.cells), 'row')}, so it "
            "holds names and no categories. Give it as --id or --text, or --ignore it",
        )
