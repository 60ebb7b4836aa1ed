"""Rows and prototypes in the user's own terms: item names, column ranges, pictures, molecules."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from resonart._engine.matrix import Matrix, dense_floats, sparse_rows
from resonart._models.clusterer import Clusterer
from resonart._models.descriptions import Portrait
from resonart._types import Integers
from resonart.report.pictures import draw_image, draw_molecule


class Portraits:
    def __init__(
        self,
        model: Clusterer,
        matrix: Matrix,
        feature_names: Sequence[str] | None,
        smiles: dict[int, str] | None,
        radius: int | None,
        image_shape: Sequence[int] | None,
    ) -> None:
        columns = model.layout_.columns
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
        self.description, self.values = model.description_, matrix.values
        self.smiles, self.radius, self.image_shape = smiles, radius, image_shape

    def points(self, labels: Integers) -> Any:
        return self.description.points(np.searchsorted(self.description.ids, labels))

    def of_cluster(self, label: int, members: Integers) -> Portrait:
        place = self.description.place_of(label)
        centre = self.description.centres[[place]]
        if self.image_shape is not None:
            pixels = dense_floats(centre)[0]
            return Portrait("Prototype", picture=draw_image(pixels, self.image_shape))
        if self.smiles is not None and self.description.layout.bounds is None:
            bits = set(sparse_rows(centre).indices.tolist())
            picture = draw_molecule(self.smiles[members[0]], bits, self.radius, centre.shape[1])
            marked = "and its best member" if self.radius is None else "marked on the best member"
            caption = f"A template of {len(bits):,} bits, {marked}"
            return Portrait(caption, picture=picture)
        if self.names is None and not self.description.numbers_features:
            return Portrait()  # An embedding's coordinates say nothing.
        return self.description.of_cluster(place, self.values, members, self._name)

    def of_row(self, row: int, label: int) -> Portrait:
        values = dense_floats(self.values[[row]]) if self.image_shape else self.values[[row]]
        if self.smiles is not None:
            return Portrait(picture=draw_molecule(self.smiles[row], set(), self.radius, 1))
        if self.image_shape is not None:
            return Portrait(picture=draw_image(values[0], self.image_shape))
        if self.names is None and self.description.layout.bounds is None:
            return Portrait()
        place = self.description.place_of(label) if label >= 0 else None
        return self.description.of_row(sparse_rows(values).astype(float), place, self._name)

    def _name(self, feature: int) -> str:
        return f"x{feature}" if self.names is None else str(self.names[feature])[:60]
