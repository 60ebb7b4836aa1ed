"""Rows and prototypes in the user's own terms: item names, column ranges, pictures, molecules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from resonart._art1 import ART1
from resonart._bounded import BoundedClusterer
from resonart._clusterer import Clusterer
from resonart._column_bounds import units_of
from resonart._fuzzy_art import FuzzyART
from resonart._matrix import Matrix, dense_floats, sparse_rows
from resonart._packed import PackedBits
from resonart._types import Floats, Integers
from resonart.report.pictures import draw_image, draw_molecule

MOST_TERMS, MOST_COLUMNS, MOST_CELLS = 24, 10, 2**22


@dataclass
class Portrait:
    caption: str = ""
    #: Short texts, each with whether it stands out.
    terms: list[tuple[str, bool]] = field(default_factory=list)
    more: int = 0
    #: A data URI.
    picture: str | None = None


class Portraits:
    def __init__(
        self,
        model: Clusterer,
        matrix: Matrix,
        feature_names: Sequence[str] | None,
        smiles: dict[int, str] | None,
        radius: int,
        image_shape: Sequence[int] | None,
    ) -> None:
        columns = model._layout.columns
        self.names = list(columns.labels) if feature_names is None and columns else feature_names
        if self.names is not None and len(self.names) != matrix.width:
            raise ValueError(
                f"X has {matrix.width} features, but feature_names has {len(self.names)}"
            )
        if image_shape is not None and (
            math.prod(image_shape) != matrix.width or list(image_shape[2:]) not in ([], [1], [3])
        ):
            raise ValueError(
                f"the image shape {tuple(image_shape)} does not fit {matrix.width} features"
            )
        self.model, self.values = model, matrix.values
        self.smiles, self.radius, self.image_shape = smiles, radius, image_shape
        self.ids = model.cluster_ids_
        self.boxes = model.boxes_ if isinstance(model, FuzzyART) else None
        self.prototypes: Any = (
            model.prototypes_ if self.boxes is None else (self.boxes / 2).sum(axis=2)
        )

    def points(self, labels: Integers) -> Any:
        """These clusters' prototypes, scaled so that distance means what it does to the model."""
        points = self.prototypes[np.searchsorted(self.ids, labels)]
        if isinstance(self.model, BoundedClusterer):
            return np.clip(
                (points - self.model.bounds_[0]) / units_of(self.model.bounds_), -1e6, 1e6
            )
        if isinstance(points, PackedBits):
            points = sparse_rows(points)
        if sparse.issparse(points):  # Only the columns in use: the rest may number a billion.
            used, columns = np.unique(points.indices, return_inverse=True)
            points = sparse.csr_array(
                (points.data, columns, points.indptr), (len(labels), max(len(used), 1))
            )
        return normalize(points.astype(float)) if len(labels) else points

    def of_cluster(self, label: int, members: Integers) -> Portrait:
        place = int(np.searchsorted(self.ids, label))
        if self.image_shape is not None:
            return Portrait(
                "Prototype",
                picture=draw_image(dense_floats(self.prototypes[[place]])[0], self.image_shape),
            )
        if isinstance(self.model, BoundedClusterer):
            return self._ranges(place, members)
        features, weights = _nonzeros(self.prototypes, place)
        if self.smiles is not None:
            picture = draw_molecule(
                self.smiles[int(members[0])], set(features), self.radius, self.values.shape[1]
            )
            return Portrait(
                f"A template of {len(features):,} bits, marked on the best member", picture=picture
            )
        if isinstance(self.model, ART1):
            return self._listing("The template", [(at, False) for at in features])
        if self.names is None:
            return Portrait()  # An embedding's coordinates say nothing.
        return self._listing(
            "Weighs most", [(features[at], False) for at in np.argsort(-np.abs(weights))]
        )

    def of_row(self, row: int, label: int) -> Portrait:
        if self.smiles is not None:
            return Portrait(picture=draw_molecule(self.smiles[row], set(), self.radius, 1))
        if self.image_shape is not None:
            return Portrait(
                picture=draw_image(dense_floats(self.values[[row]])[0], self.image_shape)
            )
        place = int(np.searchsorted(self.ids, label)) if label >= 0 else None
        if isinstance(self.model, BoundedClusterer):
            values = dense_floats(self.values[[row]])[0]
            centre = self.model.bounds_.mean(axis=0) if place is None else self.prototypes[place]
            columns = self._most_unlike(values, centre)
            return Portrait(
                terms=[(f"{self._name(at)} = {values[at]:.6g}", False) for at in columns],
                more=len(values) - len(columns),
            )
        if self.names is None:
            return Portrait()
        features, weights = _nonzeros(self.values, row)
        if isinstance(self.model, ART1):
            shared = set() if place is None else set(_nonzeros(self.prototypes, place)[0])
            ones = (
                at
                for at, value in zip(features, weights, strict=True)
                if value > (self.model.binarize or 0)
            )
            return self._listing("", [(at, at in shared) for at in ones])
        return self._listing("", [(features[at], False) for at in np.argsort(-np.abs(weights))])

    def _ranges(self, place: int, members: Integers) -> Portrait:
        centre = self.prototypes[place]
        columns = self._most_unlike(centre, self.model.bounds_.mean(axis=0))
        if self.boxes is not None:
            caption, ranges = "The box", self.boxes[place, columns]
        else:
            step = max(MOST_CELLS // len(centre), 1)
            blocks = (
                dense_floats(self.values[np.sort(members[at : at + step])])[:, columns]
                for at in range(0, len(members), step)
            )
            ends = np.vstack([[block.min(axis=0), block.max(axis=0)] for block in blocks])
            caption, ranges = (
                "The members' ranges",
                np.column_stack([ends.min(axis=0), ends.max(axis=0)]),
            )
        terms = [
            (f"{self._name(at)}: {low:.6g} to {high:.6g}", False)
            for at, (low, high) in zip(columns, ranges, strict=True)
        ]
        return Portrait(caption, terms, len(centre) - len(columns))

    def _most_unlike(self, values: Floats, usual: Floats) -> list[int]:
        """Of a wide table, the columns that say most, in the table's order."""
        gaps = np.abs(values / 2 - usual / 2) / units_of(self.model.bounds_)
        return sorted(np.argsort(-gaps, kind="stable")[:MOST_COLUMNS].tolist())

    def _listing(self, caption: str, features: list[tuple[int, bool]]) -> Portrait:
        terms = [(self._name(at), stands_out) for at, stands_out in features[:MOST_TERMS]]
        return Portrait(caption, terms, len(features) - len(terms))

    def _name(self, feature: int) -> str:
        return f"x{feature}" if self.names is None else str(self.names[feature])[:60]


def _nonzeros(rows: Any, row: int) -> tuple[list[int], Floats]:
    one = rows[row : row + 1]
    listed = sparse.csr_array(one if sparse.issparse(one) else dense_floats(one))
    return listed.indices.tolist(), listed.data.astype(float)
