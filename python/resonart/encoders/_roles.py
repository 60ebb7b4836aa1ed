"""What each column is for. This is the one place that decides it."""

import itertools
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from resonart._engine.threads import default_threads
from resonart._messages import listed
from resonart.encoders._profile import Profile
from resonart.files.cells import SMILES_NAMES, Column, is_text, key
from resonart.files.frames import Frame
from resonart.files.header import SMILES
from resonart.files.scratch import slices

MOST_CATEGORIES, FEW_VALUES = 100, 10
OWNERS = "user|customer|client|account|order|product|item|movie|record|row|sample|patient|store"
OWNERS += "|subject|participant|individual"
ID_NAME = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid|guid|cid|sid)([\W_].*)?|({OWNERS})[\W_]?(id|no|num|number|key)\W?)"
    r"|.*[a-z]I[Dd]"
)
CODE_NAME = re.compile(
    rf"(?i:(.*[\W_])?(zip|zipcode|post(al)?code|phone|fips|code([\W_].*)?)|{OWNERS})"
)
#: These may count up, or have as many digits as a serial number.
MEASURE_NAME = re.compile(
    r"(?i:(.*[\W_])?(year|age|time(stamp)?|lat(itude)?|lon(g|gitude)?|price|amount)([\W_].*)?)"
)
#: As pandas, Dask and R call an index that had no name.
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|__null_dask_index__|rownames")


def _are_bits(p: Profile) -> bool:
    form, first = "^[01]{16,}$", p.column.cells[:64]
    is_likely = is_text(p.kind) and pc.any(pc.match_substring_regex(first, form)).as_py()
    return bool(is_likely) and p.share(form) == 1


def _are_dates(p: Profile) -> bool:
    is_typed = types.is_timestamp(p.kind) or types.is_date(p.kind)
    return bool(is_typed or ((p.is_text or not ID_NAME.fullmatch(p.name)) and p.date_forms))


def _are_codes(p: Profile) -> bool:
    """Whole numbers that measure nothing: by their name or digits, or as they count up."""
    if (numbers := p.whole_numbers) is None:
        return False
    if ID_NAME.fullmatch(p.name) or CODE_NAME.fullmatch(p.name):
        return True
    if MEASURE_NAME.fullmatch(p.name):
        return False
    counts_up = p.rows > 4 and np.ptp(numbers) + 1 == p.rows == len(np.unique(numbers))
    # An amount of so many digits would be round, or differ in length.
    is_serial = p.rows >= FEW_VALUES and numbers.min() >= 10**6 and (numbers % 10 > 0).mean() > 0.6
    is_serial = is_serial and len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}")
    is_padded = is_text(p.kind) and numbers.max() > 999 and p.share(r"^0\d{3}") > 0
    return bool(counts_up or is_serial or is_padded or (key(p.name) == "index" and p.is_unique))


def _are_numbers(p: Profile) -> bool:
    """Or nearly all. A stray text is then named, where it would have made them all categories."""
    if not p.is_text or ID_NAME.fullmatch(p.name) or CODE_NAME.fullmatch(p.name):
        return p.column.floats is not None
    if p.share(r"\d|^(?i:true|false|yes|no)$") < 0.5:
        return False
    others, words = p.weight(p.other_texts), p.other_texts.sum()
    is_stray = others <= 0.02 or round(others * p.filled) == 1
    are_remarks = words < FEW_VALUES <= len(p.values) - words  # Such as "tbd" and "pending".
    return bool(others <= 0.5 and (is_stray or are_remarks))


def _are_molecules(p: Profile) -> bool:
    """Codes such as CO and NB are SMILES too, but are short, and have no rings or branches."""
    is_rich = p.is_text and len(p.values) > 1 and p.share(r"^.{3,}[(=1].|^[BCNOSPFIcnos]{6}") > 0.5
    return is_rich and _may_be_molecules(p)


def _may_be_molecules(p: Profile) -> bool:
    return p.share(f"^(?:{SMILES_LETTERS})$") > 0.8 and p.share("[Cc].*[CcNnO]") > 0.5


def _are_categories(p: Profile) -> bool:
    values = len(p.values) if p.is_text else MOST_CATEGORIES + 1
    return values <= MOST_CATEGORIES and (
        2 * values <= p.filled or values < min(p.filled, FEW_VALUES)
    )


SMILES_LETTERS = SMILES.pattern.partition(")")[2]
#: A column has the role of the first rule that holds.
RULES: list[tuple[str, Callable[[Profile], object]]] = [
    ("empty", lambda p: not p.filled),
    ("index", lambda p: INDEX_NAME.fullmatch(key(p.name))),
    ("vector", lambda p: p.width),
    ("set", lambda p: p.holds_sets),
    ("bits", _are_bits),
    ("date", _are_dates),
    ("code", _are_codes),
    ("number", _are_numbers),
    ("smiles", _are_molecules),
    ("category", _are_categories),
    ("sentence", lambda p: p.is_text and p.length > 3),
    ("name", lambda p: p.is_text),
    ("other", lambda p: True),
]
FEATURES = ("number", "date", "category")
#: Such a column stands for the whole row. The first that a table has is taken.
CONTENTS = ("vector", "bits", "smiles")
#: What the main column of each of these forms of file holds.
FORMAT_CONTENTS = {"smiles": "smiles", "sdf": "smiles", "text": "sentence", "items": "set"}
FORMAT_CONTENTS |= {"log": "sentence"}


@dataclass
class Asked:
    """What the user has said. Columns are named, or numbered from 1."""

    id: str | None = None
    columns: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    text: str | None = None
    smiles: str | None = None
    one_hot: bool = False
    date_format: str | None = None
    #: The target, the outcome and the weight.
    reserved: dict[Column, str] = field(default_factory=dict)
    #: False for the first rows of a stream, which are too few to tell codes and names by.
    is_whole: bool = True


@dataclass
class Roles:
    #: The columns that become features, with their roles.
    used: dict[Column, str]
    #: What the others are, where that was looked into.
    others: dict[Column, str]
    id: Column | None = None
    #: The text that describes a row of stored features.
    caption: Column | None = None


def assign_roles(frame: Frame, asked: Asked, is_table: bool = False) -> Roles:
    """With `is_table`, molecules, sentences and sets are left out, and not taken for the rows."""
    others = {frame.column(name, True): "ignored" for name in asked.ignore or []} | asked.reserved
    others |= {frame.column(asked.id, True): "id"} if asked.id else {}
    chosen = [frame.column(name, True) for name in asked.columns or []]
    if clash := [column.name for column in chosen if column in asked.reserved]:
        raise frame.error(f"{listed(clash)} cannot also be one of `columns`")
    if not is_table and (content := _stated_content(frame, asked, others)):
        used = content
    elif chosen:
        used = {column: _as_feature(column, asked, len(chosen) == 1, is_table) for column in chosen}
    else:
        others |= {c: "index" for c in _stated_ids(frame) if c not in others}
        found = _found_roles([c for c in frame.columns if c not in others], asked)
        used = _used(frame, found, asked, is_table)
        others |= {column: role for column, role in found.items() if column not in used}
    if asked.one_hot:
        used = _as_categories(used, asked)
    roles = Roles({frame.in_every_file(column): role for column, role in used.items()}, others)
    roles.id = frame.column(asked.id, True) if asked.id else _found_id(frame, roles, asked)
    if {"vector", "bits"} & set(used.values()):
        texts = [column for column, role in others.items() if role == "sentence"]
        roles.caption = max(texts, key=lambda column: Profile.of(column).length, default=None)
    return roles


def content_column(frame: Frame, name: str | None, role: str) -> Column:
    """For an encoder of one column."""
    if name or frame.marks.content:
        return frame.column(name or str(frame.marks.content), True)
    if len(frame.columns) == 1:
        return frame.columns[0]
    named = [c for c in frame.columns if role == "smiles" and key(c.name) in SMILES_NAMES]
    found = named[:1] or [column for column in frame.columns if _role_of(column, Asked()) == role]
    if len(found) != 1:
        kind = {"smiles": "SMILES", "sentence": "sentences", "set": "sets of items"}[role]
        raise frame.error(f"it has {len(found) or 'no'} columns of {kind}, and one must be named")
    return found[0]


def stated_id(frame: Frame, taken: Sequence[Column] = ()) -> Column | None:
    """By its name or by the file's word, unless it is blank."""
    columns = (column for column in _stated_ids(frame) if column not in taken)
    return next((column for column in columns if column[0:64].present().drop_null()), None)


def row_numbers(first: int, count: int) -> pa.ChunkedArray:
    parts = (
        np.arange(first + some.start, first + min(some.stop, count))
        for some in slices(count, 2**20)
    )
    return pa.chunked_array((pa.array(part).cast(pa.string()) for part in parts), pa.string())


def row_ids(frame: Frame, column: Column | None, encoder: Any, first: int = 0) -> pa.ChunkedArray:
    """As typed. Without one, a row goes by its SMILES, its line in a log, or its number."""
    smiles = (
        encoder
        and frame.matrix is None
        and encoder._input == "SMILES"
        and encoder._examples(frame)["smiles"]
    )
    if column is not None:
        ids = column.texts()
        others = [smiles] if smiles else []
        if column.name in frame.lacking:  # Then the other files may have ids of their own.
            named = [c for c in frame.columns if ID_NAME.fullmatch(c.name)] + _stated_ids(frame)
            own = [other.texts() for other in named if other.name in frame.lacking]
            others = [*own, *others, row_numbers(first, frame.count)]
        for other in others:
            ids = pc.if_else(pc.equal(ids, ""), other, ids)
        return ids
    if frame.marks.format == "log":
        return pa.chunked_array([frame.places.numbers]).cast(pa.string())
    return smiles or row_numbers(first, frame.count)


def _stated_ids(frame: Frame) -> list[Column]:
    names = ["id", frame.marks.title, *frame.marks.indexes]
    names += [column.name for column in frame.columns if INDEX_NAME.fullmatch(key(column.name))]
    return list(filter(None, map(frame.find, names)))


def _stated_content(frame: Frame, asked: Asked, taken: dict[Column, str]) -> dict[Column, str]:
    if asked.text and asked.smiles:
        raise frame.error("a row is a molecule or a sentence: give `smiles` or `text`")
    if name := asked.text or asked.smiles:
        return {frame.column(name, True): "sentence" if asked.text else "smiles"}
    if frame.marks.content:
        return {frame.column(frame.marks.content): FORMAT_CONTENTS[str(frame.marks.format)]}
    named = (column for column in map(frame.find, SMILES_NAMES) if column and column not in taken)
    return {} if asked.columns or (column := next(named, None)) is None else {column: "smiles"}


def _role_of(column: Column, asked: Asked) -> str:
    profile = Profile.of(column, asked.date_format)
    role = profile.role = profile.role or next(role for role, holds in RULES if holds(profile))
    if asked.is_whole:
        return role
    return {"empty": "number", "code": "number", "name": "category"}.get(role, role)


def _found_roles(columns: list[Column], asked: Asked) -> dict[Column, str]:
    if len(columns) * len(columns[0].cells if columns else []) < 2**20:
        return {column: _role_of(column, asked) for column in columns}
    with ThreadPoolExecutor(default_threads()) as threads:
        return dict(zip(columns, threads.map(lambda c: _role_of(c, asked), columns), strict=True))


def _used(
    frame: Frame, found: dict[Column, str], asked: Asked, is_table: bool
) -> dict[Column, str]:
    def having(*roles: str) -> list[Column]:
        return [column for column, role in found.items() if role in roles]

    def only(
        columns: list[Column], size: Callable[[Profile], float], role: str
    ) -> dict[Column, str]:
        """The one that is by far the largest."""
        sizes = {column: size(Profile.of(column, asked.date_format)) for column in columns}
        if len(rivals := [c.name for c in columns if 2 * sizes[c] > max(sizes.values())]) > 1:
            option = {"sentence": "text", "smiles": "smiles"}.get(role, "columns")
            raise frame.error(f"it has {listed(rivals)}: choose one, as `{option}={rivals[0]!r}`")
        return {frame.column(rivals[0]): role}

    for role in CONTENTS[: 2 if is_table else None]:
        if columns := having(role):
            return only(columns, lambda p: p.width or 1, role)
    features = {column: found[column] for column in having(*FEATURES)}
    if asked.one_hot:  # Then any number of values is no bar, if they repeat.
        repeating = (
            c for c in having("name", "code") if 2 * len(Profile.of(c).values) <= frame.count
        )
        features |= dict.fromkeys(repeating, "category")
    elif not is_table:
        if having("set") and not having("number"):
            return only(having("set"), lambda p: 1, "set")
        # With nothing else to go by, even short SMILES are likelier than words.
        if (
            not features
            and not having("sentence")
            and (short := [c for c in having("name") if _may_be_molecules(Profile.of(c))])
        ):
            return only(short, lambda p: 1, "smiles")
        # One feature beside free text is a label or a rating, and no table.
        texts = [c for c in having("sentence", "category") if Profile.of(c).length > 3]
        texts = texts if having("sentence") or len(features) == 1 else []
        if len(features.keys() - texts) < 2 and (
            texts := texts or ([] if features else having("name"))
        ):
            return only(
                texts, lambda p: p.length / (1 + 9 * bool(ID_NAME.fullmatch(p.name))), "sentence"
            )
    if not (features := features or dict.fromkeys(having("code")[:1], "number")):
        names = f": {listed([c.name for c in having('name')])} hold names" * bool(having("name"))
        raise frame.error(f"it has no column of numbers, dates or categories{names}")
    return {column: features[column] for column in found if column in features}


def _as_feature(column: Column, asked: Asked, is_alone: bool, is_table: bool) -> str:
    """The role of a column that the user has asked for."""
    role = _role_of(column, asked)
    if role in FEATURES or (is_alone and role in CONTENTS[:2]):
        return role
    if is_alone and not is_table and not asked.one_hot and role in ("smiles", "set", "sentence"):
        return role
    if role in (*CONTENTS[:2], "set", "other"):
        column.refuse([True], "holds lists or records, so it can only stand alone in `columns`")
    return "category" if column.floats is None else "number"


def _as_categories(used: dict[Column, str], asked: Asked) -> dict[Column, str]:
    """Every column of text or, if there is none, every column."""
    texts = {c for c, role in used.items() if role == "category" or Profile.of(c).holds_truths}
    coded = texts or {column for column, role in used.items() if role == "number"}
    return {column: "category" if column in coded else role for column, role in used.items()}


def _found_id(frame: Frame, roles: Roles, asked: Asked) -> Column | None:
    taken = {
        *roles.used,
        *(c for c, role in roles.others.items() if role == "ignored"),
        *asked.reserved,
    }
    if (stated := stated_id(frame, list(taken))) or not asked.is_whole:
        return stated
    free = [column for column in frame.columns if column not in taken]
    named = [column for column in free if ID_NAME.fullmatch(column.name.strip())]
    named = [column for column in named if Profile.of(column).filled]
    # A molecule would else go by its SMILES, so for it even an id that repeats is better.
    repeating = named if "smiles" in roles.used.values() else []
    # The same customer may be in each month's file.
    files = list(itertools.pairwise([*(file[0] for file in frame.places.files), frame.count]))
    unique = (c for c in named if all(Profile.of(c[a:b]).is_unique for a, b in files if 0 <= a < b))
    others = (
        column
        for column in free
        if _role_of(column, asked) in ("name", "code") and Profile.of(column).is_unique
    )
    return next(unique, None) or next(iter(repeating), None) or next(others, None)
