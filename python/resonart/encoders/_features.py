"""How each column of a table is to be read: by which decimal mark, unit or form of date."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from resonart._messages import InputError, counted
from resonart._types import Floats
from resonart.encoders._dates import ISO, days_of
from resonart.encoders._numbers import numbers_of
from resonart.encoders._profile import Profile
from resonart.encoders._roles import MOST_CATEGORIES
from resonart.files.cells import Column


@dataclass
class Feature:
    """How one column is read."""

    name: str
    role: Literal["number", "date", "category", "vector", "bits"]
    #: A number's decimal mark, a date's strptime format, or the order of a vector's packed bits.
    form: str = ""
    unit: str = ""
    #: What stands for a missing number.
    median: float | None = None
    percentiles: list[float] | None = None
    #: Of a vector, or of bits.
    width: int = 1


def features_of(
    used: dict[Column, str],
    is_whole: bool,
    decimal: str | None,
    date_format: str | None,
    packed: str | None,
) -> list[Feature]:
    """Names every column that is in doubt at once."""
    profiles = {column: Profile.of(column, date_format) for column in used}
    numbers = [profiles[column] for column, role in used.items() if role == "number"]
    features, faults, usual = [], [], decimal or _table_decimal(numbers)
    for column, role in used.items():
        try:
            features.append(
                feature := _feature(profiles[column], role, usual, bool(decimal), packed)
            )
            if is_whole and role in ("number", "date") and profiles[column].is_text:
                values_of(feature, column)
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError("\n".join(faults))
    return features


def _feature(
    profile: Profile, role: Any, decimal: str | None, is_given: bool, packed: str | None
) -> Feature:
    column, feature = profile.column, Feature(profile.column.name, role)

    def refuse_first_value(fault: str) -> None:
        column.refuse(np.asarray(column.present().is_valid()), fault)

    if role == "date" and len(forms := profile.date_forms or [ISO]) > 1:
        options = " or ".join(f"`date_format={form!r}`" for form in forms)
        refuse_first_value(f"has dates such as {{}}, whose order is not clear: give {options}")
    if role == "date":
        return replace(feature, form=forms[0])
    if role == "number":
        marks = list(profile.readings) if profile.is_text else ["point", "comma"]
        if len(marks) > 1 and decimal is None and profile.is_text and _is_in_doubt(profile):
            advice = "give `decimal='comma'` if it marks decimals, or else `decimal='point'`"
            refuse_first_value(f"has numbers such as {{}}, whose comma is not clear: {advice}")
        is_own = not is_given and (len(marks) == 1 or not _fits(profile, decimal))
        return replace(feature, form=marks[0] if is_own else decimal or "point", unit=profile.unit)
    if role == "category" and len(profile.values) > max(MOST_CATEGORIES, profile.rows / 2):
        fault = f"has {counted(len(profile.values), 'value')} in {counted(profile.rows, 'row')}"
        column.refuse([True], f"{fault}, so it holds names and no categories. Leave it out")
    width = len(profile.values[0].as_py()) if role == "bits" else profile.width or 1
    is_packed = role == "vector" and packed in ("big", "little")
    return replace(
        feature,
        form=str(packed) if is_packed else "",
        width=width * (8 if is_packed else 1),
    )


def values_of(feature: Feature, column: Column) -> Floats:
    if feature.role == "date":
        return days_of(column, feature.form)
    return numbers_of(column, feature.form, feature.unit)


def _table_decimal(profiles: list[Profile]) -> str | None:
    """The mark of the columns that can be read by only one, if they agree."""
    texts = [profile for profile in profiles if profile.is_text]
    marks = {mark for profile in texts if len(profile.readings) == 1 for mark in profile.readings}
    if any(profile.share(",") for profile in texts):
        marks |= {"point" for p in profiles if not p.is_text and not _fits(p, "comma")}
    return marks.pop() if len(marks) == 1 else None


def _fits(profile: Profile, decimal: str | None) -> bool:
    """Plain numbers fit a decimal comma only if their points could mark thousands."""
    if decimal != "comma" or profile.is_text:
        return True
    return profile.share(r"^-?(\d+|[1-9]\d{0,2}\.\d{3})$") == 1


def _is_in_doubt(profile: Profile) -> bool:
    """As 1,250 alone is. Beside 950, or after a dollar sign, its comma marks thousands."""
    return profile.share(",") == 1 and not re.search(r"[$£]", profile.unit)
