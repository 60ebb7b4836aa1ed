"""Dates and times as days since 1970."""

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._types import Floats
from resonart.files.cells import Column

ISO = ""
DAYS = ["%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"]
DAYS += ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"]
DAYS += [day.replace("%Y", "%y") for day in DAYS[2:9]] + ["%Y-%m-%d", "%Y-%m"]
TIMES = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%H.%M.%S"]
FORMS = [ISO, *DAYS, *(f"{day} {time}" for day in DAYS for time in TIMES), *TIMES]
LIKE_A_DATE = (
    r"^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}($|[ t])|\d\d?[- ][a-z]{3,9}[- ]\d\d|[a-z]{3,9} \d\d?,? \d{4}"
    r"|\d\d?:\d\d(:\d\d)?( [ap]m)?$|(19|20)\d\d-\d\d$)"
)
COMPACT_DATE = r"^\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
#: The first of January 1000. An earlier date is a short year that was taken for a long one.
EARLIEST_DAY = -354_285


def fitting_forms(texts: Any, given: str | None) -> list[str]:
    """Those that read the most of these texts, one for each result. Unasked, over half."""
    some, results = texts.take(np.linspace(0, len(texts) - 1, 5).astype(int)), {}
    for form in [given] if given else FORMS:
        if not np.isnan(days(some, form)).all():
            results[form] = days(texts, form)
    most = max((np.count_nonzero(result == result) for result in results.values()), default=0)
    best = {form: result for form, result in results.items() if (result == result).sum() == most}
    distinct = {result.tobytes(): form for form, result in reversed(best.items())}
    return list(reversed(distinct.values())) if 2 * most > len(texts) * (not given) else []


def days_of(column: Column, form: str) -> Floats:
    """NaN where one is missing. ISO 8601 is read beside any form."""
    if pa.types.is_timestamp(column.cells.type) or pa.types.is_date(column.cells.type):
        return _since_1970(column.cells, None)
    values = days(texts := column.present(), form)
    is_bad = np.isnan(values) & np.asarray(texts.is_valid())
    if is_bad.any() and form != ISO:
        values = np.where(is_bad, days(texts, ISO), values)
    fault = f"is no date of the form {form or 'YYYY-MM-DD'}: mend it, remove its row"
    column.refuse(
        is_bad & np.isnan(values), f"has {{}}, which {fault}, or give `ignore={column.name!r}`"
    )
    return values


def days(texts: Any, form: str) -> Floats:
    """NaN for a text that does not fit."""
    if form != ISO:
        # Weather stations and meters end a day at 24:00.
        starts = pc.replace_substring_regex(texts, r"(^| )24(:00(:00)?)$", r"\100\2")
        values = _since_1970(pc.strptime(starts, form, "us", error_is_null=True), None)
        values = values + np.asarray(pc.not_equal(starts, texts).fill_null(False))
        return np.where(values < EARLIEST_DAY, np.nan, values)
    return _iso_days(pc.if_else(pc.match_substring_regex(texts, r"^\d{4}-\d\d-\d\d"), texts, None))


def shown_date(days: float) -> str:
    """A time of day alone is read as one in 1900."""
    text = str(np.datetime64(round(days * 86_400), "s"))
    return text.removeprefix("1900-01-01T").removesuffix("T00:00:00")


def _iso_days(texts: Any, failures: list[int] | None = None) -> Floats:
    """A cast does not say where it failed, so halves are tried, until many have."""
    failures = [] if failures is None else failures
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            return _since_1970(texts, zone)
    if len(texts) == 1 or len(failures) > 20:
        failures.append(len(texts))
        return np.full(len(texts), np.nan)
    halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    return np.concatenate([_iso_days(half, failures) for half in halves])


def _since_1970(cells: Any, zone: str | None) -> Floats:
    times = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return np.asarray(pc.divide(times.cast(pa.float64(), safe=False), 86_400e6))
