"""Which of a table's columns become features, and how."""

from typing import Any

import numpy as np

from resonart._types import Floats
from resonart.files.arrays import as_bits
from resonart.files.categories import OneHot
from resonart.files.cells import Column
from resonart.files.dates import as_days, date_format
from resonart.files.items import Vocabulary
from resonart.files.messages import InputError, counted, listed, quoted
from resonart.files.names import LIKE_AN_ID, holds_words
from resonart.files.reading import Reading


def default_features(first: list[Column]) -> list[Column]:
    """Of the columns that have no other role. One of lists stands for the whole row."""
    vectors = [column for column in first if column.holds_vectors]
    sets = [column for column in first if column.holds_sets]
    if vectors or (sets and not any(column.holds_numbers() for column in first)):
        return vectors or sets
    for column in first:
        _refuse_an_index(column)
    return first


class Features:
    def __init__(self, first: list[Column], reading: Reading) -> None:
        self.reading, recipe = reading, reading.recipe
        if not first:
            raise InputError("no column is left to cluster by")
        if len(first) > 1 and any(column.holds_vectors for column in first):
            raise InputError("a column of lists must stand alone: choose one with --columns")
        names, is_new = [column.name for column in first], recipe.kind is None
        reading.note(f"{counted(len(names), 'column')}: {listed(names)}")
        self.names = recipe.columns = names if is_new or not recipe.columns else recipe.columns
        if is_new and not (reading.width or reading.is_live):
            worded = sum(holds_words(column, reading) for column in first)
            # Words alone may be baskets, unless one column is a target.
            if worded and (worded < len(first) or recipe.target):
                recipe.one_hot = True
        self.kind = "categories" if recipe.one_hot else "columns"
        if len(first) == 1 and (first[0].holds_sets or recipe.kind == "items"):
            self.kind = "items"
        elif first[0].holds_vectors:
            self.kind = (
                "matrix"
                if reading.option("packed") == "no" or recipe.packed in (None, "no")
                else "bits"
            )
        # An array's model has no names, so a table's columns are taken in their order.
        if recipe.kind not in ("matrix", "sparse", "bits") and not (is_new and reading.width):
            recipe.settle_kind(self.kind)
        if self.kind not in ("columns", "categories"):
            return
        for name in ("decimal", "one-hot", "missing"):
            reading.option(name)
        if is_new:
            self._find_dates(first)
        if recipe.date_columns:
            reading.note(f"dates, as days since 1970: {listed(recipe.date_columns)}")
            reading.option("date-format")
        if self.kind == "categories":
            self.one_hot = OneHot(reading, dict(zip(self.names, first, strict=True)))
            if recipe.number_columns:
                coded = [name for name in self.names if name not in recipe.number_columns]
                reading.note(f"as categories: {listed(coded)}")

    def encode(self, columns: list[Column]) -> Any:
        if self.kind == "items":
            if not columns[0].holds_sets:
                raise columns[0].error(0, "must hold lists of items, as the model's did")
            return Vocabulary(self.reading).encode(at or [] for at in columns[0].cells.to_pylist())
        if self.kind in ("bits", "matrix"):
            if not columns[0].holds_vectors:
                raise columns[0].error(0, "has no list of numbers")
            vectors = columns[0].vectors()
            return as_bits(vectors, self.reading) if self.kind == "bits" else vectors
        named = dict(zip(self.names, columns, strict=True))
        if self.kind == "columns":
            return np.array([self._numbers(*both) for both in named.items()]).T
        numbers = [
            self._numbers(at, named.pop(at)) for at in self.reading.recipe.number_columns or []
        ]
        return self.one_hot.encode(numbers, named)

    def _find_dates(self, first: list[Column]) -> None:
        given = self.reading.options.get("date-format")
        forms = {column.name: date_format(column, given) for column in first}
        if dates := {name: form for name, form in forms.items() if form is not None}:
            self.reading.recipe.date_columns = list(dates)
            self.reading.recipe.date_formats = list(dates.values())

    def _numbers(self, name: str, column: Column) -> Floats:
        recipe = self.reading.recipe
        forms = dict(zip(recipe.date_columns or [], recipe.date_formats or [], strict=True))
        if name in forms:
            values = as_days(column, self.reading.options.get("date-format") or forms[name])
        else:
            values = column.numbers(recipe.decimal)
        if recipe.missing == "refuse":
            column.refuse(np.isnan(values), "has a missing value, {}")
        return values


def _refuse_an_index(column: Column) -> None:
    texts = column.sample()
    are_whole = all(text.isdecimal() and len(text) < 19 for text in texts)
    if not (are_whole and len(set(texts)) == len(texts) > 2):
        return
    counts_up = len(texts) > 4 and set(np.diff(list(map(int, texts)))) == {1}
    is_padded = any(len(text) > 1 and text[0] == "0" for text in texts)
    if counts_up or is_padded or LIKE_AN_ID.fullmatch(column.name.strip()):
        name = quoted(column.name)
        raise InputError(
            f"column {name} looks like an index, which would distort the clusters. Give --id "
            f"{name} or --ignore {name}; if it is a feature after all, list it in --columns"
        )
