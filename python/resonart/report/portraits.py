"""Rows and prototypes in the user's own terms: item names, column ranges, pictures, molecules."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from resonart._engine.matrix import dense_floats, sparse_rows
from resonart._networks.descriptions import MOST_COLUMNS, Portrait
from resonart._types import Integers
from resonart.report.pictures import draw_image, draw_molecule
from resonart.report.summary import Summary

MOST_NAME_CHARACTERS = 200


class Portraits:
    def __init__(
        self, summary: Summary, radius: int | None, image_shape: Sequence[int] | None
    ) -> None:
        width = summary.matrix.width
        if image_shape is not None and (
            math.prod(image_shape) != width or list(image_shape[2:]) not in ([], [1], [3])
        ):
            raise ValueError(f"the image shape {tuple(image_shape)} does not fit {width} features")
        self.description, self.values = summary.model._description, summary.matrix.values
        self.summary, self.radius, self.image_shape = summary, radius, image_shape

    def points(self, labels: Integers) -> Any:
        return self.description.points(np.searchsorted(self.description.ids, labels))

    def names(self) -> list[str]:
        """No two are the same. SMARTS is no name, so molecules go by their representative."""
        summary, names, seen = self.summary, [], Counter[str]()
        likes = summary.ids.take(summary.representatives).to_pylist()
        is_drawn = summary.smiles or self.image_shape
        for like, text in zip(
            likes, [""] * len(likes) if is_drawn else summary.descriptions, strict=True
        ):
            is_bare = not text or re.fullmatch(r"\d+ shared bits?", text)
            name = (f"like {like}" if is_bare else text)[:MOST_NAME_CHARACTERS]
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    def of_cluster(self, place: int, members: Integers) -> Portrait:
        own, smiles = self.description.place_of(self.summary.clusters[place]), self.summary.smiles
        centre = self.description.centres[[own]]
        if self.image_shape is not None:
            return Portrait(
                "Prototype", picture=draw_image(dense_floats(centre)[0], self.image_shape)
            )
        if smiles and self.description.layout.bounds is None:
            bits, core = set(sparse_rows(centre).indices.tolist()), self.summary.cores[place]
            picture = draw_molecule(
                smiles[self.summary.representatives[place]].as_py(),
                core,
                bits,
                self.radius,
                centre.shape[1],
            )
            marked = "and its representative" if self.radius is None else "marked"
            return Portrait(f"A template of {len(bits):,} bits, {marked}", picture=picture)
        if self.summary.categories or getattr(self.summary.encoder, "log", False):
            return Portrait()  # Its name says it better.
        if not (self.summary.names or self.description.numbers_features):
            return Portrait()  # An embedding's coordinates say nothing.
        return self.description.of_cluster(own, self.values, members, self._name)

    def of_row(self, row: int) -> Portrait:
        summary, label = self.summary, self.summary.labels[row]
        if summary.smiles:
            core = summary.cores.get(summary.places[row], "")
            return Portrait(picture=draw_molecule(summary.smiles[row].as_py(), core))
        if summary.sentences:
            return Portrait(terms=[(summary.sentences[row].as_py()[:300], False)])
        if self.image_shape is not None:
            return Portrait(
                picture=draw_image(dense_floats(self.values[[row]])[0], self.image_shape)
            )
        if not summary.names and self.description.layout.bounds is None:
            return Portrait()
        if summary.categories:
            return self._of_mixed_row(sparse_rows(self.values[[row]]).astype(float))
        place = self.description.place_of(label) if label >= 0 else None
        return self.description.of_row(
            sparse_rows(self.values[[row]]).astype(float), place, self._name
        )

    def _of_mixed_row(self, row: Any) -> Portrait:
        summary = self.summary
        numbers = range(min(summary.categories))
        terms = [self._number(at, row[0, at]) for at in numbers[:MOST_COLUMNS]]
        own = [summary.categories[at] for at in row.indices if at in summary.categories]
        terms += [f"{column}: {value}"[:80] for column, value in own]
        shown = [(term, False) for term in terms[:MOST_COLUMNS]]
        return Portrait("", shown, len(numbers) + len(own) - len(shown))

    def _number(self, feature: int, value: float) -> str:
        summary = self.summary
        is_flag = summary.segments and summary.segments.is_binary[feature]
        shown = ("yes" if value else "no") if is_flag else summary.show(feature, value)
        return f"{(summary.names or [])[feature][:60]}: {shown}"

    def _name(self, feature: int) -> str:
        if not (names := self.summary.scaled_names):
            return f"x{feature}"
        return str(names[feature])[:60] if feature < len(names) else "a new token"
