"""What a network's categories are, in the user's terms: sets, directions, centres or boxes.

Traces, reports and the command line ask a description, and so need to know no model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from resonart._engine.bounds import units_of
from resonart._engine.matrix import dense_floats, side_by_side_in_play, sparse_rows
from resonart._engine.network import Field, Snapshot
from resonart._engine.packed import PackedBits
from resonart._engine.trace import Comparison
from resonart._types import Floats, Integers

MOST_TERMS, MOST_COLUMNS, MOST_CELLS = 24, 10, 2**22

NameOf = Callable[[int], str]


@dataclass
class Portrait:
    caption: str = ""
    #: Short texts, each with whether it stands out.
    terms: list[tuple[str, bool]] = field(default_factory=list)
    more: int = 0
    #: A data URI.
    picture: str | None = None


class Description(ABC):
    """A `place` counts categories in order of birth, and a `row` is a CSR matrix of one row."""

    #: Whether x0, x1 and so on say anything, where the features have no names.
    numbers_features = True

    def __init__(self, snapshot: Snapshot) -> None:
        self.stored, self.arrays = snapshot.prototypes, snapshot.arrays
        self.layout, self.rule = snapshot.layout, snapshot.rule
        self.ids = snapshot.records[:, Field.ID]

    def place_of(self, label: int) -> int:
        for place in np.flatnonzero(self.ids == label):
            return int(place)
        raise ValueError(f"no cluster has the id {label!r}")

    @cached_property
    def prototypes(self) -> Any:
        """What ``prototypes_`` gives."""
        return self.stored

    @cached_property
    def centres(self) -> Any:
        """For each category, what a typical row looks like."""
        return self.prototypes

    def points(self, places: Integers) -> Any:
        """Those centres, scaled so that distance means what it does to the model."""
        points = sparse_rows(self.centres[places]).astype(float)
        # Only the columns in use: the rest may number a billion.
        used, columns = np.unique(points.indices, return_inverse=True)
        points = sparse.csr_array((points.data, columns, points.indptr), (len(places), len(used)))
        return sparse.diags_array(np.sqrt((points * points).sum(axis=1)) ** -1) @ points

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether prototypes from a file have the form and the values that the rule gives them."""

    @abstractmethod
    def compare(self, row: Any, place: int) -> Comparison:
        """What F1 holds for this row while that category is active."""

    def contrast(self, comparison: Comparison) -> dict[str, Integers]:
        """Lists of features, under headings in which {} stands for the category."""
        return furthest(np.abs(comparison.input - comparison.expectation), comparison.features)

    @abstractmethod
    def of_cluster(self, place: int, rows: Any, members: Integers, name_of: NameOf) -> Portrait: ...

    @abstractmethod
    def of_row(self, row: Any, place: int | None, name_of: NameOf) -> Portrait: ...

    def _is_table(self, parts: int = 1) -> bool:
        stored = self.stored
        return isinstance(stored, np.ndarray) and stored.shape[1] == parts * self.layout.width


class Sets(Description):
    @cached_property
    def prototypes(self) -> Any:
        return sparse_rows(self.stored).astype(np.uint8) if self.layout.is_sparse else self.stored

    def is_sound(self) -> bool:
        stored = self.stored
        if isinstance(stored, PackedBits):
            return bool(stored.data.any(axis=1).all())
        is_listed = sparse.issparse(stored) and self.layout.is_sparse
        return bool(is_listed and (stored.data == 1).all() and np.diff(stored.indptr).all())

    def compare(self, row: Any, place: int) -> Comparison:
        threshold = self.rule.threshold or 0
        ones = row > threshold if threshold >= 0 else row.toarray() > threshold
        I, template, features = side_by_side_in_play(ones, self.stored[[place]])
        return Comparison(I, template, I * template, features, row.shape[1])

    def contrast(self, comparison: Comparison) -> dict[str, Integers]:
        given, expected, shared, features, _ = comparison
        return {
            "shared with {}": features[shared > 0],
            "only in the row, not in {}": features[given > shared],
            "not in the row, only in {}": features[expected > shared],
        }

    def of_cluster(self, place: int, rows: Any, members: Integers, name_of: NameOf) -> Portrait:
        return listing("The template", sparse_rows(self.stored[[place]]).indices, name_of)

    def of_row(self, row: Any, place: int | None, name_of: NameOf) -> Portrait:
        shared = () if place is None else sparse_rows(self.stored[[place]]).indices
        return listing("", row.indices[row.data > (self.rule.threshold or 0)], name_of, shared)


class Directions(Description):
    numbers_features = False

    def is_sound(self) -> bool:
        is_listed = sparse.issparse(self.stored) and self.rule.name.startswith("sparse")
        return (is_listed or self._is_table()) and bool(
            np.allclose((self.stored * self.stored).sum(axis=1), 1, rtol=0, atol=1e-9)
        )

    def compare(self, row: Any, place: int) -> Comparison:
        I, prototype, features = side_by_side_in_play(row, self.stored[[place]])
        I = unit(np.where(np.abs(unit(I)) > self.rule.parameters["noise_threshold"], unit(I), 0))
        return Comparison(I, prototype, shared_part(I, prototype), features, row.shape[1])

    def of_cluster(self, place: int, rows: Any, members: Integers, name_of: NameOf) -> Portrait:
        return listing("Weighs most", heaviest(sparse_rows(self.centres[[place]])), name_of)

    def of_row(self, row: Any, place: int | None, name_of: NameOf) -> Portrait:
        return listing("", heaviest(row), name_of)


class Centres(Description):
    """The core stores them in a space where the bounds span -0.5 to 0.5."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.bounds = np.asarray(self.layout.bounds)
        self.units = units_of(self.bounds)

    def scaled(self, values: Floats) -> Floats:
        return np.asarray((values - self.bounds[0]) / self.units)

    @cached_property
    def prototypes(self) -> Any:
        return self.bounds[0] + (self.stored + 0.5) * self.units

    def points(self, places: Integers) -> Any:
        return np.clip(self.scaled(self.centres[places]), -1e6, 1e6)

    def is_sound(self) -> bool:
        are_counts = all((values >= 0).all() for values in self.arrays.values())
        return self._is_table() and are_counts and bool((np.abs(self.stored) < 2e12).all())

    def compare(self, row: Any, place: int) -> Comparison:
        I, centre = self.scaled(row.toarray()[0]), self.scaled(self.centres[place])
        return Comparison(I, centre, np.minimum(I, centre), np.arange(len(I)), len(I))

    def of_cluster(self, place: int, rows: Any, members: Integers, name_of: NameOf) -> Portrait:
        columns = self._most_unlike(self.centres[place], None)
        caption, ranges = self._ranges(place, rows, members, columns)
        terms = [
            (f"{name_of(at)}: {low:.6g} to {high:.6g}", False)
            for at, (low, high) in zip(columns, ranges, strict=True)
        ]
        return Portrait(caption, terms, self.layout.width - len(columns))

    def of_row(self, row: Any, place: int | None, name_of: NameOf) -> Portrait:
        columns = self._most_unlike(values := row.toarray()[0], place)
        terms = [(f"{name_of(at)} = {values[at]:.6g}", False) for at in columns]
        return Portrait("", terms, len(values) - len(columns))

    def _ranges(
        self, place: int, rows: Any, members: Integers, columns: list[int]
    ) -> tuple[str, Floats]:
        pieces = np.array_split(np.sort(members), len(members) * len(self.units) // MOST_CELLS + 1)
        blocks = (dense_floats(rows[piece])[:, columns] for piece in pieces if len(piece))
        ends = np.vstack([[block.min(axis=0), block.max(axis=0)] for block in blocks])
        return "The members' ranges", np.column_stack([ends.min(axis=0), ends.max(axis=0)])

    def _most_unlike(self, values: Floats, place: int | None) -> list[int]:
        """Of a wide table, the columns that say most, in the table's order."""
        usual = self.bounds.mean(axis=0) if place is None else self.centres[place]
        gaps = np.abs(values / 2 - usual / 2) / self.units
        return sorted(np.argsort(-gaps, kind="stable")[:MOST_COLUMNS].tolist())


class Boxes(Centres):
    @cached_property
    def boxes(self) -> Floats:
        return np.stack(np.hsplit(self.stored, 2), axis=-1)

    @cached_property
    def prototypes(self) -> Any:
        low, high = map(self.scaled, np.hsplit(self.stored, 2))
        return np.hstack([low, 1 - high])

    @cached_property
    def centres(self) -> Any:
        return (self.boxes / 2).sum(axis=2)

    def is_sound(self) -> bool:
        if not self._is_table(2):
            return False
        sides = np.diff(self.boxes)[..., 0] / self.units
        return bool((sides >= 0).all() and (sides.mean(axis=1) <= 1 + 1e-9).all())

    def compare(self, row: Any, place: int) -> Comparison:
        scaled = self.scaled(row.toarray()[0])
        I, weights = np.concatenate([scaled, 1 - scaled]), self.prototypes[place]
        return Comparison(I, weights, np.minimum(I, weights), np.arange(len(I)), len(I))

    def contrast(self, comparison: Comparison) -> dict[str, Integers]:
        # A complement code has two entries for each column.
        gaps = (comparison.expectation - comparison.overlap).reshape(2, -1).sum(axis=0)
        return furthest(gaps, comparison.features)

    def _ranges(
        self, place: int, rows: Any, members: Integers, columns: list[int]
    ) -> tuple[str, Floats]:
        return "The box", self.boxes[place, columns]


def furthest(gaps: Floats, features: Integers) -> dict[str, Integers]:
    widest = np.argsort(-gaps, kind="stable")[:5]
    return {"furthest from {} in": features[widest[gaps[widest] > 0]]}


def listing(caption: str, features: Integers, name_of: NameOf, marked: Any = ()) -> Portrait:
    terms = [(name_of(at), at in marked) for at in features[:MOST_TERMS].tolist()]
    return Portrait(caption, terms, len(features) - len(terms))


def heaviest(row: Any) -> Integers:
    return np.asarray(row.indices[np.argsort(-np.abs(row.data))])


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / (linalg.norm(vector) or 1))


def shared_part(left: Floats, right: Floats) -> Floats:
    """What both vectors have: in each feature, the smaller, if they agree in sign."""
    return np.asarray(np.median([left, right, np.zeros_like(left)], axis=0))
