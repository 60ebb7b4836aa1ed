"""Dates and times as days since 1970."""

import contextlib
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._types import Floats
from resonart.files.cells import Column
from resonart.files.messages import quoted

ISO = ""
DAYS = ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"]
DAYS += ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
LIKE_A_DATE = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?![\d.])|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|\w+ \d\d?, \d{4}"
)


def date_format(column: Column, given: str | None) -> str | None:
    """The one format that reads this first block. None if it holds no dates."""
    sample = column.sample()
    if given and sample and not np.isnan(_days(pa.array(sample), given)).any():
        return given
    if 2 * sum(bool(LIKE_A_DATE.match(text)) for text in sample) <= len(sample):
        return None
    if re.match(r"\d{4}-", sample[0]):
        return ISO
    texts = column.present().drop_null()
    forms = [day + time for day in DAYS for time in TIMES] if re.search(r"\d{4}", sample[0]) else []
    forms = [form for form in forms if not np.isnan(_days(texts[:1], form)).any()]
    fitting = [form for form in forms if not np.isnan(_days(texts, form)).any()] or forms
    if len(fitting) != 1:
        options = " or ".join(map(repr, fitting or ["%d/%m/%y"]))
        fault = f"has dates such as {quoted(sample[0])}, whose order is not clear"
        raise column.error(0, f"{fault}: give --date-format {options}")
    return fitting[0]


def as_days(column: Column, form: str) -> Floats:
    """NaN where one is missing."""
    is_typed = pa.types.is_timestamp(column.cells.type) or pa.types.is_date(column.cells.type)
    cells = column.cells if is_typed else column.present()
    is_iso = is_typed or pc.all(pc.match_substring_regex(cells, r"^\d{4}-\d\d-")).as_py()
    values = _days(cells, ISO if is_iso and not form.startswith("%Y-") else form)
    is_bad = np.isnan(values) & np.asarray(cells.is_valid())
    column.refuse(is_bad, f"has {{}}, which is no date of the form {form or 'YYYY-MM-DD'}")
    return values


def _days(cells: pa.Array, form: str) -> Floats:
    """NaN for a cell that does not fit."""
    if form != ISO:
        cells = pc.strptime(cells, form, "us", error_is_null=True)
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            times = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
            return np.asarray(pc.divide(times.cast(pa.float64(), safe=False), 86_400e6))
    if len(cells) == 1:
        return np.full(1, np.nan)
    # A cast does not say where it failed. Halving finds the first place, and stops there.
    half, rest = _days(cells[: len(cells) // 2], ISO), cells[len(cells) // 2 :]
    has_failed = np.isnan(half).sum() > cells[: len(half)].null_count
    return np.append(half, np.full(len(rest), np.nan) if has_failed else _days(rest, ISO))
