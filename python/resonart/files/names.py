"""Columns that name rows instead of describing them: ids, names, addresses."""

import re
from collections.abc import Callable

from resonart.files.cells import Column
from resonart.files.dates import date_format
from resonart.files.header import is_smiles
from resonart.files.messages import quoted
from resonart.files.reading import Reading

LIKE_AN_ID = re.compile(r"(?i:index|.*[_ ]id)|.*[a-z]I[Dd]")
LIKE_AN_AMOUNT = re.compile(r"(\W|[A-Z]{3} ){0,3}\d[\d.,:\s]*(\W{0,3}|[^\W\d]{1,5})")
MOST_CATEGORIES = 100
#: Text that must not be left out as if it were a name.
BETTER_USES: list[tuple[Callable[[str], object], str]] = [
    (LIKE_AN_AMOUNT.fullmatch, "save it as plain numbers"),
    (lambda text: len(text.split()) > 3, "give it as --text"),
    (is_smiles, "give it as --smiles"),
]


def holds_words(column: Column, reading: Reading) -> bool:
    return column.holds_text() and date_format(column, reading.options.get("date-format")) is None


def is_id(column: Column) -> bool:
    """By its name, if no value comes twice."""
    is_named = LIKE_AN_ID.fullmatch(column.name.strip()) is not None
    return is_named and len(column.trimmed().unique()) == len(column.cells)


def holds_names(column: Column) -> bool:
    """Whether its words are too many for categories. Refuses those that may be worth more."""
    texts, sample = column.present().drop_null(), column.sample()
    values = len(texts.unique())
    are_few = 2 * values <= len(texts) or values < min(len(texts), 10)
    if are_few and values <= MOST_CATEGORIES:
        return False

    for test, advice in BETTER_USES:
        if 2 * sum(bool(test(text)) for text in sample) > len(sample):
            fault = f"has text such as {quoted(sample[0])}. To cluster by it, {advice}"
            raise column.error(0, f"{fault}. Or else give it as --id, or --ignore it")
    return True
