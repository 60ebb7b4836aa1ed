"""One command's reading: its options, what it has to tell, and the rows that it gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from resonart.files.messages import Result, row_by_row
from resonart.files.recipe import Recipe

MOST_NAMED_PLACES = 10


@dataclass
class Reading:
    recipe: Recipe = field(default_factory=Recipe)
    #: Those given just now, by their names on the command line.
    options: dict[str, Any] = field(default_factory=dict)
    #: The model's width, if there is a model already.
    width: int | None = None
    #: Whether the recipe will be saved, and so must be fit for later files.
    is_saved: bool = False
    #: Whether all of a table's columns are wanted, beside its features.
    keeps_columns: bool = False
    #: Whether rows are labelled as they come, so that the first few must speak for all.
    is_live: bool = False
    #: In a live stream, it is told of each row that cannot be read, and the reading goes on.
    skip: "Callable[[ValueError, Batch | None], None] | None" = None
    threads: int = 1
    scratch: Path = Path()

    #: The options that some reader has looked at. Any other does not apply to the input.
    heeded: set[str] = field(default_factory=set)
    notes: dict[str, None] = field(default_factory=dict)
    #: For each thing that befell some rows: how many, and where the first were.
    tallies: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    #: The outcome's column, and the value to count if one was named.
    outcome: tuple[str, str | None] | None = None
    #: The current file's name, if there are several.
    file_name: str = ""
    #: Each item's feature.
    columns_of_items: dict[str, int] = field(default_factory=dict)

    def option(self, name: str) -> Any:
        self.heeded.add(name)
        return self.options.get(name)

    def by_rows(
        self,
        work: Callable[[slice], Result],
        count: int,
        about: "Callable[[slice], Batch | None]" = lambda _: None,
    ) -> Iterator[Result]:
        """Does the work on all rows or, where bad ones are skipped, on the stretches between."""
        if self.skip is None:
            yield work(slice(0, count))
            return

        def undone_on_failure(rows: slice) -> Result:
            known = len(self.recipe.vocabulary or [])
            try:
                return work(rows)
            except ValueError:
                del (self.recipe.vocabulary or [])[known:]
                raise

        for rows, result in row_by_row(undone_on_failure, 0, count):
            if not isinstance(result, ValueError):
                yield result
            elif self.skip is None:  # The stream has turned out to need reading whole.
                raise result
            else:
                self.skip(result, about(rows))

    def note(self, message: str) -> None:
        self.notes[message] = None

    def tally(self, what: str, places: Sequence[int], unit: str) -> None:
        if len(places):
            count, named = self.tallies.get(what, (0, []))
            more = places[: MOST_NAMED_PLACES - len(named)]
            named += [f"{self.file_name} {unit} {place}".lstrip() for place in more]
            self.tallies[what] = count + len(places), named

    def messages(self) -> Iterator[str]:
        yield from self.notes
        for what, (count, named) in self.tallies.items():
            yield f"{what}: {count:,} ({', '.join(named)}{', ...' * (count > len(named))})"


class Block(NamedTuple):
    """Some rows of a table."""

    #: Each row's line, or its row in a format without lines.
    places: Any
    columns: Sequence[pa.Array]
    #: An SDF's own text of each molecule.
    molblocks: pa.Array | None = None

    def part(self, rows: slice) -> "Block":
        molblocks = None if self.molblocks is None else self.molblocks[rows]
        return Block(self.places[rows], [cells[rows] for cells in self.columns], molblocks)


class Sheet(NamedTuple):
    names: list[str]
    blocks: Iterator[Block]
    unit: str = "line"
    #: Columns that the file itself calls an index, SMILES or sentences.
    indexes: Sequence[str] = ()
    smiles: str | None = None
    text: str | None = None
    #: The column that names the rows, if the options name none.
    id: str | None = None


@dataclass
class Batch:
    #: A 2-D array, PackedBits or a CSR matrix.
    values: Any
    #: Those that the input has, of id, target, outcome, smiles, molblock and sentence.
    roles: dict[str, Any] = field(default_factory=dict)
    columns: pa.Table | None = None
    #: Each row's line, where the reader knows it.
    places: Any = None

    def __getitem__(self, rows: slice) -> "Batch":
        roles = {name: cells[rows] for name, cells in self.roles.items()}
        others = (None if part is None else part[rows] for part in (self.columns, self.places))
        return Batch(self.values[rows], roles, *others)
