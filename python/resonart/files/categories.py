"""One-hot coding: each value of a column of categories becomes a feature, "column=value"."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from resonart.files.cells import Column
from resonart.files.header import is_number
from resonart.files.items import Vocabulary
from resonart.files.recipe import Recipe
from resonart.files.streams import quoted


class OneHot:
    """Beside columns of text, columns of numbers stay numbers, and are the first features."""

    def __init__(self, recipe: Recipe, first: list[Column]) -> None:
        self.recipe = recipe
        self.names = recipe.columns or [column.name for column in first]
        if recipe.vocabulary is None:
            numbers = [
                name
                for name, column in zip(self.names, first, strict=True)
                if _holds_numbers(column)
            ]
            recipe.number_columns = numbers if 0 < len(numbers) < len(first) else None
            recipe.vocabulary = list(recipe.number_columns or [])
        self.vocabulary = Vocabulary(recipe)

    def encode(self, features: list[Column]) -> Any:
        columns = dict(zip(self.names, features, strict=True))
        numbers = [
            columns.pop(name).numbers(self.recipe.decimal)
            for name in self.recipe.number_columns or []
        ]
        ones = self.vocabulary.encode(zip(*map(_as_items, columns, columns.values()), strict=True))
        if not numbers:
            return ones
        return sparse.hstack(
            [sparse.csr_array(np.column_stack(numbers)), ones[:, len(numbers) :]], "csr"
        )


def _holds_numbers(column: Column) -> bool:
    """Mostly, so that a stray text among numbers is reported instead of becoming a category."""
    texts = [text for text in column.texts() if text.strip()]
    return 2 * sum(map(is_number, texts)) > len(texts)


def _as_items(name: str, column: Column) -> list[str]:
    values = column.filled_texts("value")
    for value in set(values):
        if is_number(value) and re.search(r"[.,]\d*[1-9]", value):
            fault = f"has {quoted(value)}, which is a measurement and no category: --ignore it"
            raise column.error(values.index(value), fault)
    return [f"{name}={value}" for value in values]
