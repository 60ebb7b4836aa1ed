"""A sheet's columns, each in its role: the id, the target, a molecule, a sentence or a feature."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart.files.cells import Column
from resonart.files.features import Features, default_features
from resonart.files.header import ID_NAME, INDEX_NAME, SMILES_NAMES, key
from resonart.files.messages import InputError, listed, quoted
from resonart.files.molecules import fingerprints, settle_fingerprint
from resonart.files.names import holds_names, holds_words, is_code, is_id, never_repeats
from resonart.files.reading import Batch, Block, Reading, Sheet
from resonart.files.sentences import embeddings, settle_embedder

#: Molecules and sentences are slow, so they go a few at a time; fewer at first, to fail early.
FIRST_SLOW_ROWS, SLOW_ROWS = 2**10, 2**14


def read_table(sheet: Sheet, reading: Reading) -> Iterator[Batch]:
    table = None
    for block in sheet.blocks:
        if len(block.places):
            table = table or _Table(sheet, block, reading)
            for part in table.parts(block):
                yield from table.batches(part)
    if table and not reading.skip:
        table.check_last_row()


class _Table:
    def __init__(self, sheet: Sheet, first: Block, reading: Reading) -> None:
        self.sheet, self.reading, self.recipe = sheet, reading, reading.recipe
        self.places: dict[str, list[int]] = {}
        for place, name in enumerate(sheet.names):
            self.places.setdefault(key(name), []).append(place)
        self.rows = self.unread = 0
        self.total: Any = 0.0
        self.last_row: Any = None
        recipe, option = self.recipe, reading.option
        self.target = self.find(recipe.target, option("target") is not None)
        self.outcome = self.find_outcome(option("outcome"))
        taken = {self.target, self.outcome, *map(self.find, option("ignore") or [])}
        self.text = self.find(recipe.text_column, option("text") or sheet.text is None)
        self.text = self.find(sheet.text) if self.text is None else self.text
        self.smiles = self.find(recipe.smiles_column, option("smiles") is not None)
        if self.smiles is None and self.text is None and recipe.columns is None:
            self.smiles = self.first_of([sheet.smiles, *SMILES_NAMES], taken)
        if sheet.smiles and self.smiles is None and reading.options.get("columns"):
            raise InputError("--columns does not apply to molecules")
        indexes = [*sheet.indexes, *filter(lambda at: INDEX_NAME.fullmatch(key(at)), sheet.names)]
        taken |= {self.text, self.smiles}
        self.id = self.find(recipe.id_column, option("id") is not None)
        is_whole_row = self.smiles is not None or self.text is not None
        asked = [] if is_whole_row else [self.find(name) for name in recipe.columns or []]
        if self.id is None:
            self.id = self.first_of([ID_NAME, sheet.id, *indexes[:1]], taken | set(asked))
        is_first = recipe.kind is None and not reading.width and not reading.is_live
        if is_first and self.smiles is None and not asked:
            taken |= set(map(self.find, indexes))
            self.set_names_aside(self.columns(first), taken)
        if is_first and sheet.id and self.id == self.find(sheet.id) and not recipe.id_column:
            self.look_past_blank_titles(self.columns(first), taken)
        if self.id is not None and self.id != self.find(sheet.id):
            reading.note(f"ids from column {quoted(sheet.names[self.id])}")
        if self.text is not None:
            settle_embedder(reading, self.columns(first)[self.text].texts())
        elif self.smiles is not None:
            settle_fingerprint(reading)
            reading.option("keep-bad-smiles")
        else:
            taken |= {self.id, *map(self.find, indexes)}
            self.chosen = self.choose_features(self.columns(first), asked, taken)
            self.features = Features([self.columns(first)[at] for at in self.chosen], reading)
        if self.smiles is not None and self.text is not None:
            raise InputError("a row is a molecule or a sentence: give --smiles or --text")

    def find(self, name: str | None, is_needed: bool = True) -> int | None:
        """A column's place, from its name or else, for a new table, its number."""
        if name is None:
            return None
        names, places = self.sheet.names, self.places.get(key(name), [])
        if len(places) > 1:
            places = [place for place in places if names[place] == name] or places
        if len(places) > 1:
            raise InputError(f"it has {len(places)} columns called {quoted(name)}: rename one")
        is_by_number = self.recipe.kind is None or name not in (self.recipe.columns or [])
        if not places and is_by_number and name.isdecimal() and 0 < int(name) <= len(names):
            return int(name) - 1
        if not places and is_needed:
            raise InputError(f"it has no column {quoted(name)}, only {listed(names)}")
        return places[0] if places else None

    def find_outcome(self, asked: str | None) -> int | None:
        """COLUMN or COLUMN=VALUE, where either may have a = of its own."""
        if asked is None:
            return None
        name, value = asked, None
        while "=" in name and self.find(name, False) is None:
            name = name.rpartition("=")[0]
            value = asked[len(name) + 1 :]
        self.reading.outcome = name, value
        return self.find(name)

    def first_of(self, names: list[str | None], taken: set[int | None]) -> int | None:
        found = (self.find(name, False) for name in names)
        return next((at for at in found if at is not None and at not in taken), None)

    def set_names_aside(self, first: list[Column], taken: set[Any]) -> None:
        """The first column that can name the rows does. Other names are added to `taken`."""
        free = {at: column for at, column in enumerate(first) if at not in (*taken, self.id)}
        names = []
        if self.text is None and not self.recipe.one_hot:
            worded = [at for at in free if holds_words(free[at], self.reading)]
            if len(worded) < len(free) or self.target is not None:
                names = [at for at in worded if holds_names(free[at])]
            codes = [at for at in free if is_code(free[at])]
            names += codes if len(names) + len(codes) < len(free) else []
        distinct = (at for at in names if never_repeats(free[at]))
        if self.id is None and len(first) > 1:
            self.id = next((at for at in free if is_id(free[at])), next(distinct, None))
            self.recipe.id_column = None if self.id is None else first[self.id].name
        if left_out := [free[at].name for at in names if at != self.id]:
            self.reading.note(f"left out, as names or codes: {listed(left_out)}")
            self.reading.options["ignore"] = [*self.reading.options.get("ignore", []), *left_out]
            taken.update(names)

    def look_past_blank_titles(self, first: list[Column], taken: set[Any]) -> None:
        """A vendor's SDF may have its ids in a field, such as Compound_ID."""
        if self.id is not None and not first[self.id].present().drop_null():
            fields = (at for at, column in enumerate(first) if at not in taken and is_id(column))
            if (found := next(fields, None)) is not None:
                self.id, self.recipe.id_column = found, first[found].name

    def choose_features(self, first: list[Column], asked: list[Any], taken: set[Any]) -> list[int]:
        if self.target is not None and self.target in asked:
            raise InputError("the target cannot also be one of --columns")
        if self.reading.option("columns") or (asked and self.reading.width):
            return asked
        free = default_features([column for at, column in enumerate(first) if at not in taken])
        chosen: list[Any] = [self.find(column.name) for column in free]
        if asked and (extra := set(chosen) - set(asked)):
            names = listed([self.sheet.names[at] for at in sorted(extra)])
            raise InputError(f"the first file has no column {names}: give --columns")
        return asked or chosen

    def columns(self, block: Block) -> list[Column]:
        cells = zip(self.sheet.names, block.columns, strict=True)
        return [Column(name, column, block.places, self.sheet.unit) for name, column in cells]

    def parts(self, block: Block) -> Iterator[Block]:
        if self.smiles is None and self.text is None:
            yield block
            return
        start = 0
        while start < len(block.places):
            some = slice(start, start := start + (SLOW_ROWS if self.rows else FIRST_SLOW_ROWS))
            yield block.part(some)

    def batches(self, block: Block) -> Iterator[Batch]:
        def about(rows: slice) -> Batch:
            columns = self.columns(part := block.part(rows))
            roles = {} if self.id is None else {"id": columns[self.id].texts()}
            return Batch(None, roles, pa.table(list(part.columns), self.sheet.names))

        return self.reading.by_rows(lambda at: self.batch(block.part(at)), len(block.places), about)

    def batch(self, block: Block) -> Batch:
        self.last = columns = self.columns(block)
        self.rows += len(block.places)
        roles = {} if self.id is None else {"id": columns[self.id].texts()}
        if self.target is not None:
            roles["target"] = columns[self.target].labels("target" in self.reading.options)
        if self.outcome is not None:
            roles["outcome"] = columns[self.outcome].present()
        if self.text is not None:
            roles["sentence"] = columns[self.text].trimmed()
            values: Any = embeddings(roles["sentence"].to_pylist(), self.reading)
        elif self.smiles is not None:
            roles["smiles"] = smiles = columns[self.smiles].trimmed()
            ids = roles.get("id", smiles)
            roles["id"] = pc.if_else(pc.equal(ids, ""), smiles, ids)
            values = self.molecules(columns[self.smiles])
        else:
            values = self.features.encode([columns[at] for at in self.chosen])
            self.add_up(values)
        if not self.reading.keeps_columns:
            return Batch(values, roles, places=block.places)
        roles |= {} if block.molblocks is None else {"molblock": block.molblocks}
        return Batch(values, roles, pa.table(list(block.columns), self.sheet.names), block.places)

    def molecules(self, column: Column) -> Any:
        smiles = column.trimmed().to_pylist()
        bits = fingerprints(smiles, self.reading)
        failed = np.flatnonzero(~bits.data.any(axis=1))
        if self.reading.skip:
            column.refuse(~bits.data.any(axis=1), "has {}, which RDKit cannot read")
        self.unread += len(failed)
        what = "molecules that RDKit cannot read, which get -1"
        self.reading.tally(what, column.places[failed], column.unit)
        if self.recipe.strips_salts:
            salts = column.places[
                np.array(["." in text for text in smiles]) & bits.data.any(axis=1)
            ]
            self.reading.tally("salts and mixtures, taken as their parent", salts, column.unit)
        if 2 * self.unread > self.rows and not self.reading.option("keep-bad-smiles"):
            raise column.error(
                failed[0],
                f"has {quoted(smiles[failed[0]])}, and RDKit cannot read most of its SMILES. Name "
                "the right column with --smiles, and the ids with --id, or give the file's "
                "--format. --keep-bad-smiles goes on all the same",
            )
        return bits

    def add_up(self, values: Any) -> None:
        if self.features.kind == "categories":
            values = values[:, : len(self.recipe.number_columns or [])].toarray()
        elif self.features.kind != "columns":
            return
        with np.errstate(all="ignore"):
            self.total, self.last_row = self.total + np.nansum(values, 0), values[-1]

    def check_last_row(self) -> None:
        """A spreadsheet's row of totals would pass for one more row, and a very odd one."""
        if self.last_row is not None and np.isclose(self.total / 2, self.last_row, 1e-3, 0).any():
            for column in self.last:
                if re.fullmatch(r"(grand )?totals?:?|sum", key(str(column.cells[-1]))):
                    raise column.error(-1, "marks a row of totals: remove that row")
