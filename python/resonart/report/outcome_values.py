"""An outcome as people record it, in words, ticks or assay values, as a number for each row."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._messages import InputError, listed, quoted
from resonart._types import Floats
from resonart.encoders._numbers import numbers_of
from resonart.encoders._profile import Profile
from resonart.files.cells import Column, Places, as_cells, plain, same_label
from resonart.files.frames import Frame
from resonart.files.header import is_number

#: Of these the first is counted.
OPPOSITES = [("positive", "negative"), ("pos", "neg"), ("yes", "no"), ("true", "false")]
OPPOSITES += [("y", "n"), ("t", "f"), ("present", "absent")]
NEGATION = re.compile(r"(non|not|no|in|un|im|ir)[\W_]*(.+)")
NEGATIVE = re.compile(r"non.*|(.*[\W_])?(not?|never)([\W_].*)?|inactive|neg(ative)?|false|absent|0")
#: As in >10, a value beyond an assay's range.
QUALIFIER = "^[<>=~\u2264\u2265]+ *([-0-9.])"


class Outcome(NamedTuple):
    #: NaN for a row that has none.
    values: Floats
    column: str | None
    #: The one that is counted, if they were words. It is empty if the blanks are.
    word: str | None = None
    #: How many values were taken at their limit.
    limits: int = 0


def outcome_column(frame: Frame, requested: str) -> tuple[Column, str | None]:
    """From COLUMN or COLUMN=VALUE, where either may have a = of its own."""
    name, value = requested, None
    while "=" in name and frame.find(name) is None:
        name = name.rpartition("=")[0]
        value = requested[len(name) + 1 :]
    return frame.column(name, True), value


def without_qualifiers(column: Column) -> tuple[Column, int]:
    """With each value such as >10 taken at its limit, and how many those were."""
    limits = pc.sum(pc.match_substring_regex(cells := column.present(), QUALIFIER)).as_py() or 0
    if limits:
        column = column.with_cells(pc.replace_substring_regex(cells, QUALIFIER, r"\1"))
    return column, limits


def read_outcome(given: Any, value: str | None = None, decimal: str | None = None) -> Outcome:
    """With `value`, the rows that have it are counted, against all others."""
    name, column = getattr(given, "name", None), given
    if not isinstance(given, Column):
        column = Column(
            str(name or "outcome"), plain(as_cells(given)), Places(np.arange(len(given)))
        )
    is_text = not (
        pa.types.is_integer(column.cells.type) or pa.types.is_floating(column.cells.type)
    )
    if not is_text and value is None and len(column.cells.drop_null().unique()) > 1:
        return Outcome(numbers_of(column), name)
    coded = pc.utf8_lower(column.present()).combine_chunks().dictionary_encode()
    words = coded.dictionary.to_pylist()
    if not words:
        raise InputError(f"column {quoted(column.name)} has no values")
    numbers = [word for word in words if is_number(word) and word not in ("true", "false")]
    # With no plain number, <=50K and >50K are names of bands. A lone number is a tick.
    if value is None and numbers and len(words) > 1:
        unqualified, limits = without_qualifiers(column)
        profile = Profile(unqualified, None)
        if not profile.is_text or profile.weight(profile.other_texts) <= 0.5:
            mark = decimal or (next(iter(profile.readings)) if profile.is_text else None)
            return Outcome(numbers_of(profile.column, mark, profile.unit), name, limits=limits)
    codes = np.asarray(coded.indices.fill_null(len(words)))
    words = [*map(same_label, words), ""]
    counts: Counter[str] = Counter()
    for word, count in zip(words[:-1], np.bincount(codes).tolist(), strict=False):
        counts[word] += count
    scores = _scores(counts, value, column.name)
    values = np.array([scores.get(word, np.nan) for word in words])[codes]
    return Outcome(values, name, next(word for word in scores if scores[word]))


def _scores(counts: Counter[str], value: str | None, name: str) -> dict[str, float]:
    """1 for the word that is counted, and 0 for those that it is counted against. "" is a blank."""
    words = sorted(counts, key=lambda word: (bool(NEGATIVE.fullmatch(word)), counts[word], word))
    if value is not None:
        if (word := same_label(value.lower())) not in counts:
            raise ValueError(f"{quoted(name)} is never {quoted(value)}, only {listed(words)}")
        return dict.fromkeys(words if words[1:] else [""], 0.0) | {word: 1.0}
    negated = [(found[2], word) for word in words if (found := NEGATION.fullmatch(word))]
    for word, opposite in [*negated, *OPPOSITES]:
        if word in counts and opposite in counts:  # A third, such as "inconclusive", is no outcome.
            return {word: 1.0, opposite: 0.0}
    if len(words) > 2:
        raise ValueError(
            f"an outcome is a number or one of two words, not {listed(words)}. Name the one to "
            f"count, as in `outcome={f'{name}={words[0]}'!r}`"
        )
    if len(words) == 1:  # A lone word is a tick among blanks.
        words = ["", *words] if NEGATIVE.fullmatch(words[0]) else [*words, ""]
    return dict(zip(words, [1.0, 0.0], strict=True))
