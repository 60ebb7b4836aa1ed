"""Columns that name rows instead of describing them: ids, names, addresses."""

import re
from typing import Any

from resonart.files.cells import FEW_VALUES, Column
from resonart.files.dates import date_format
from resonart.files.header import is_smiles
from resonart.files.messages import quoted
from resonart.files.reading import Reading

LIKE_AN_ID = re.compile(r"(?i:index|.*[_ ]id)|.*[a-z]I[Dd]")
LIKE_AN_AMOUNT = re.compile(r"(\W|[A-Z]{3} ){0,3}\d[\d.,:\s]*\W{0,3}[^\W\d]{0,5}(/\w{1,4})?")
MOST_CATEGORIES = 100


def holds_words(column: Column, reading: Reading) -> bool:
    return column.holds_text() and date_format(column, reading.options.get("date-format")) is None


def is_code(column: Column) -> bool:
    """Numbers under a name such as store_id measure nothing."""
    name = column.name.strip()
    return bool(LIKE_AN_ID.fullmatch(name)) and name.lower() != "index" and not column.holds_text()


def is_id(column: Column) -> bool:
    return bool(LIKE_AN_ID.fullmatch(column.name.strip())) and never_repeats(column)


def never_repeats(column: Column) -> bool:
    return len(column.trimmed().unique()) == len(column.cells)


def holds_names(column: Column) -> bool:
    """Whether its words are too many for categories. Refuses text that has a better use."""
    texts, sample = column.present().drop_null(), column.sample()
    values = len(texts.unique())
    are_names = values > MOST_CATEGORIES or (
        2 * values > len(texts) and values >= min(len(texts), FEW_VALUES)
    )
    doubts: list[Any] = [
        (LIKE_AN_AMOUNT.fullmatch, "save it as plain numbers"),
        (is_smiles, "give --smiles"),
    ]
    doubts += [(_is_sentence, "give --text")] * are_names
    for test, advice in doubts if are_names or values > FEW_VALUES else []:
        if 2 * sum(bool(test(text)) for text in sample) > len(sample):
            fault = f"has text such as {quoted(sample[0])}. To cluster by it, {advice}"
            others = "--id or --ignore" if are_names else "--ignore, or --one-hot for categories"
            raise column.error(0, f"{fault}. Or else give {others}")
    return are_names


def _is_sentence(text: str) -> bool:
    return len(text.split()) > 3
