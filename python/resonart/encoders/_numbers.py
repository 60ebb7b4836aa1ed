"""Numbers as people type them: with either decimal mark, thousands, a currency or a unit."""

import re
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._types import Floats
from resonart.files.cells import Column

Decimal = Literal["point", "comma"]
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
#: A currency before the digits, or any short unit after them.
UNIT_BEFORE = r"^[-(+]?(?P<unit>[a-z]{0,3}\p{Sc}|usd|eur|gbp|chf|inr|jpy|cad|aud|rs\.?) ?[-\d.]"
UNIT_AFTER = r"^[-+(]?[\d.][\d.,' \xa0]*?\s?(?P<unit>%|\p{Sc}|[°\pL][\pL/²³]{0,7})\)?$"


def units_of(texts: Any) -> Any:
    """Of texts in lower case; null where there is none."""
    found = (
        pc.struct_field(pc.extract_regex(texts, form), 0) for form in (UNIT_BEFORE, UNIT_AFTER)
    )
    return pc.coalesce(*found)


def parsed(texts: Any, decimal: Decimal, unit: str = "") -> Floats:
    """NaN for a null, and for what is no number in this notation."""
    texts = pc.replace_substring(pc.utf8_lower(texts), "\u2212", "-")
    truths = pa.array(TRUTHS.values()).take(pc.index_in(texts, pa.array(TRUTHS.keys())))
    texts = pc.coalesce(truths, texts)
    if unit:
        texts = pc.replace_substring_regex(
            texts, rf"\s?{re.escape(unit)}\s?", "", max_replacements=1
        )
    # Accountants put a negative amount in brackets.
    texts = pc.utf8_ltrim(pc.replace_substring_regex(texts, r"^\((.*)\)$", r"-\1"), "+")
    point, other = (".", ",") if decimal == "point" else (",", ".")
    gap = f"[{other}' \xa0\u202f\u2019]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({gap}\d{{2,3}})*{gap}\d{{3}})"
    form = rf"^-?(({whole}([{point}]\d*)?|[{point}]\d+)(e[-+]?\d+)?|inf(inity)?)$"
    plain = pc.replace_substring(pc.replace_substring_regex(texts, gap, ""), point, ".")
    return np.asarray(
        pc.if_else(pc.match_substring_regex(texts, form), plain, None).cast("float64")
    )


def numbers_of(column: Column, decimal: str | None = None, unit: str = "") -> Floats:
    """NaN where one is missing. A cell that will not do is named, never changed."""
    is_typed = not pa.types.is_string(column.cells.type) and not pa.types.is_large_string(
        column.cells.type
    )
    numbers = column.floats if is_typed or decimal != "comma" else None
    if numbers is None:
        mark, other = ("comma", "point") if decimal == "comma" else ("point", "comma")
        numbers = parsed(texts := column.present(), mark, unit)  # type: ignore[arg-type]
        if (is_bad := np.isnan(numbers) & np.asarray(texts.is_valid())).any():
            is_other = ~np.isnan(parsed(texts.filter(is_bad), other, unit)).any()  # type: ignore[arg-type]
            is_other &= not np.isnan(parsed(texts.drop_null(), other, unit)).any()  # type: ignore[arg-type]
            advice = f"give `decimal={other!r}`" if is_other else "empty it, remove its row"
            fault = f"among its numbers: {advice}, or give `ignore={column.name!r}`"
            column.refuse(is_bad, "has the text {} " + fault)
    column.refuse(np.isinf(numbers), "has the infinite value {}")
    return numbers
