"""A sheet's columns, each in its role: the id, the target, a SMILES, or a feature."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from resonart._types import Floats
from resonart.files.categories import OneHot
from resonart.files.cells import Column
from resonart.files.header import ID_NAME, SMILES_NAMES, key
from resonart.files.recipe import Batch, Reading
from resonart.files.sheets import Sheet
from resonart.files.smiles import fingerprints
from resonart.files.streams import InputError, counted, quoted

INDEX_NAME = re.compile(r"index|unnamed: \d+|__index_level_\d+__|.*[_ ]id")


def read_table(sheet: Sheet, reading: Reading) -> Iterator[Batch]:
    table = None
    for block in sheet.blocks:
        cells = zip(sheet.names, block.columns, strict=True)
        columns = [Column(name, column, block.places, sheet.unit) for name, column in cells]
        table = table or _Table(columns, reading)
        yield table.batch(columns)
    if table:
        table.check_last_row(columns)


class _Table:
    def __init__(self, first: list[Column], reading: Reading) -> None:
        self.reading, self.recipe = reading, reading.recipe
        self.names = [column.name for column in first]
        self.places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self.places.setdefault(key(name), []).append(place)
        recipe = self.recipe
        self.id = self.find(recipe.id_column, reading.needs_id)
        self.target = self.find(recipe.target, reading.needs_target)
        asked = {self.find(name) for name in recipe.columns or []}
        ignored = {self.find(name) for name in reading.ignored}
        if self.id is None and self.find(ID_NAME, False) not in asked | ignored | {self.target}:
            self.id = self.find(ID_NAME, False)
        self.smiles = self.find(recipe.smiles_column, recipe.kind is None)
        if self.smiles is None and recipe.columns is None:
            found = (self.find(name, False) for name in SMILES_NAMES)
            self.smiles = next((at for at in found if at not in ignored | {None, self.id}), None)
        self.features = [] if self.smiles is not None else self.choose_features(first, ignored)
        self.one_hot = None
        if recipe.one_hot and self.features and not first[self.features[0]].holds_vectors:
            self.one_hot = OneHot(recipe, [first[at] for at in self.features])
            if recipe.number_columns:
                reading.note(f"kept as numbers: {listed(recipe.number_columns)}")
        self.total: Any = 0.0
        self.last_row: Floats | None = None
        for role, column in [("ids", self.id), ("SMILES", self.smiles)]:
            if column is not None:
                reading.note(f"{role} from column {quoted(self.names[column])}")

    def find(self, name: str | None, is_needed: bool = True) -> int | None:
        """A column's place, from its name or else, for a new table, its number."""
        if name is None:
            return None
        places = self.places.get(key(name), [])
        if len(places) > 1:
            places = [place for place in places if self.names[place] == name] or places
        if len(places) > 1:
            raise InputError(f"it has {len(places)} columns called {quoted(name)}: rename one")
        is_by_number = self.recipe.kind is None or name not in (self.recipe.columns or [])
        if not places and is_by_number and name.isdecimal() and 0 < int(name) <= len(self.names):
            return int(name) - 1
        if not places and is_needed:
            raise InputError(f"it has no column {quoted(name)}, only {listed(self.names)}")
        return places[0] if places else None

    def choose_features(self, first: list[Column], ignored: set[int | None]) -> list[int]:
        recipe = self.recipe
        if recipe.columns is not None:
            chosen = [at for name in recipe.columns if (at := self.find(name)) is not None]
            if self.target in chosen:
                raise InputError("the target cannot also be one of --columns")
        else:
            chosen = [at for at in range(len(first)) if at not in ignored | {self.id, self.target}]
            chosen = [at for at in chosen if first[at].holds_vectors] or chosen
            for at in chosen:
                self.find(self.names[at])  # A name that repeats could not be found again.
                _refuse_an_index(
                    first[at],
                    is_unnamed=at == 0 and bool(recipe.has_header) and self.names[0] == "1",
                )
        if not chosen:
            raise InputError("no column is left to cluster by")
        is_embedding = first[chosen[0]].holds_vectors
        if len(chosen) > 1 and any(first[at].holds_vectors for at in chosen):
            raise InputError("a column of lists must stand alone: choose one with --columns")
        if recipe.kind is None:
            recipe.columns = [self.names[at] for at in chosen]
        # An array's model has no names, so a table's columns are taken in their order.
        if recipe.kind not in ("matrix", "sparse", "bits") and (
            recipe.kind or not self.reading.width
        ):
            recipe.settle_kind(
                "matrix" if is_embedding else "categories" if recipe.one_hot else "columns"
            )
        names = [self.names[at] for at in chosen]
        self.reading.note(f"{counted(len(names), 'column')}: {listed(names)}")
        return chosen

    def batch(self, columns: list[Column]) -> Batch:
        ids = None if self.id is None else columns[self.id].texts()
        targets = None
        if self.target is not None:
            target = columns[self.target]
            targets = (
                target.filled_texts("label")
                if self.reading.needs_target
                else [text.strip() for text in target.texts()]
            )
        if self.smiles is None:
            return Batch(self.values([columns[at] for at in self.features]), ids, targets)
        column = columns[self.smiles]
        smiles = [text.strip() for text in column.texts()]
        return Batch(
            fingerprints(smiles, column.places, column.unit, self.reading),
            ids or smiles,
            targets,
            smiles,
        )

    def values(self, features: list[Column]) -> Any:
        if features[0].holds_vectors:
            return features[0].vectors()
        if self.one_hot:
            return self.one_hot.encode(features)
        numbers = np.column_stack([column.numbers(self.recipe.decimal) for column in features])
        with np.errstate(all="ignore"):
            self.total, self.last_row = self.total + numbers.sum(axis=0), numbers[-1]
        return numbers

    def check_last_row(self, columns: list[Column]) -> None:
        """A spreadsheet's row of totals would pass for one more row, and a very odd one."""
        if self.last_row is not None and np.isclose(self.total / 2, self.last_row, 1e-3, 0).any():
            for column in columns:
                if not column.is_arrow and re.fullmatch(
                    r"(grand )?totals?:?|sum", key(column.cells[-1])
                ):
                    raise column.error(-1, "marks a row of totals: remove that row")


def listed(names: list[str]) -> str:
    shown = ", ".join(map(quoted, names[:12]))
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12:,} more"


def _refuse_an_index(column: Column, is_unnamed: bool) -> None:
    texts = [] if column.holds_vectors else [text.strip() for text in column.texts()[:200]]
    are_whole = all(text.isdecimal() and len(text) < 19 for text in texts)
    are_distinct = are_whole and len(set(texts)) == len(texts) > 2
    counts_up = are_distinct and len(texts) > 4 and set(np.diff(list(map(int, texts)))) == {1}
    is_padded = are_distinct and any(len(text) > 1 and text[0] == "0" for text in texts)
    if (
        is_unnamed
        or counts_up
        or is_padded
        or (are_distinct and INDEX_NAME.fullmatch(key(column.name)))
    ):
        name = quoted(column.name)
        raise InputError(
            f"column {name} looks like an index, which would distort the clusters. Give --id "
            f"{name} "
            f"or --ignore {name}; if it is a feature after all, list it in --columns"
        )
