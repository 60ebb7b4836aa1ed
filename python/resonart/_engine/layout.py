"""What a model's first rows fix for its life."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from resonart._engine.matrix import Columns
from resonart._engine.parameters import check_count
from resonart._types import Floats


@dataclass(frozen=True)
class Layout:
    width: int
    is_sparse: bool = False
    columns: Columns | None = None
    #: A row of lows and a row of highs, for a model that takes a table in its own units.
    bounds: Floats | None = None
    #: For a model of sets of tokens, each one's column. It grows as the model learns.
    tokens: dict[str, int] | None = None

    def __post_init__(self) -> None:
        if self.bounds is None:
            return
        with np.errstate(all="ignore"):
            units = self.bounds[1] - self.bounds[0]
        for column in np.flatnonzero(~((units == 0) | ((units > 1e-300) & (units < 1e300)))):
            low, high = self.bounds[:, column]
            raise ValueError(
                f"the bounds of column {column} ({self.name_of(int(column))!r}) are {low} to "
                f"{high}: high less low must be 0, or between 1e-300 and 1e300"
            )

    def name_of(self, feature: int) -> str:
        """The frame's label, or x0, x1 and so on."""
        if self.tokens is not None:
            return next(itertools.islice(self.tokens, feature, None), "a new token")
        is_named = self.columns and self.columns.are_names
        return self.columns.labels[feature] if self.columns and is_named else f"x{feature}"

    def widened(self, features: int | Sequence[str]) -> Self:
        if self.columns is None:
            return replace(self, width=check_count("features", features, self.width, 2**31 - 1))
        labels = tuple(map(str, features)) if isinstance(features, Iterable) else ()
        if labels[: self.width] != self.columns.labels:
            raise ValueError("features must list the model's columns, and then the new ones")
        return replace(self, width=len(labels), columns=replace(self.columns, labels=labels))
