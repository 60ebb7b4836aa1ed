"""What the clusterers share that take a table in its own units: each column's bounds."""

from typing import Any

import numpy as np

from resonart import _core
from resonart._clusterer import Clusterer
from resonart._column_bounds import tame_ranges, units_of
from resonart._learned import Layout, is_table
from resonart._matrix import Measurable
from resonart._trace import Comparison
from resonart._types import Floats


class BoundedClusterer(Clusterer):
    bounds: Any

    @property
    def bounds_(self) -> Floats:
        """A row of lows and a row of highs. Their difference is a column's unit, or 1 if none."""
        return np.array(self._layout.bounds)

    def _measure_bounds(self, matrix: Measurable) -> Floats:
        return tame_ranges(matrix)

    def _measure(self, matrix: Measurable, is_whole: bool) -> Floats:
        if self.bounds is not None:
            for side in self.bounds if isinstance(self.bounds, tuple | list) else ():
                _check_order(side, matrix)
            return _as_bounds(self.bounds, matrix.width)
        if not is_whole:
            raise ValueError(
                f"partial_fit on a fresh {type(self).__name__} needs bounds=(low, high), since a "
                "first batch is no measure of a stream. Set bounds, or call fit on a sample first"
            )
        with np.errstate(all="ignore"):
            return self._measure_bounds(matrix)

    def _bounds_key(self) -> bytes | None:
        """A rule parameter that changes when `bounds` does."""
        if self.bounds is None:
            return None
        return b"".join(side.tobytes() for side in _sides(self.bounds))

    def _check_change(self, old: tuple[Any, ...], new: tuple[Any, ...]) -> None:
        if self.bounds is not None and not np.array_equal(
            _as_bounds(self.bounds, self.n_features_in_), self.bounds_
        ):
            raise ValueError(
                "bounds cannot change once a model has learned in their units: fit anew"
            )

    @staticmethod
    def _core_bounds(layout: Layout) -> _core.Bounds:
        low, high = np.asarray(layout.bounds)
        with np.errstate(all="ignore"):
            units = high - low
        if (
            unusable := np.flatnonzero(~((units == 0) | ((units > 1e-300) & (units < 1e300))))
        ).size:
            column = unusable[0]
            raise ValueError(
                f"the bounds of column {column} ({layout.name_of(column)!r}) are "
                f"{low[column]} "
                f"to {high[column]}: high less low must be 0, or between 1e-300 and 1e300"
            )
        return _core.Bounds(low.tolist(), high.tolist())


class EuclideanClusterer(BoundedClusterer):
    """Its core stores centres in a space where the bounds span -0.5 to 0.5."""

    _typical_vigilances = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)
    #: How many numbers the rule stores after each centre.
    _extra_columns = 0

    @property
    def prototypes_(self) -> Floats:
        """The clusters' centres, in the table's own units."""
        centres, bounds = super().prototypes_[:, : self.n_features_in_], self.bounds_
        return np.asarray(bounds[0] + (centres + 0.5) * units_of(bounds))

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        has_form = layout.bounds is not None and is_table(
            prototypes, layout.width + self._extra_columns
        )
        return has_form and bool((np.abs(prototypes) < 2e12).all())

    def _compare(self, row: Any, place: int) -> Comparison:
        row = row.toarray()[0]
        bounds = self.bounds_
        I, centre = (np.array([row, self.prototypes_[place]]) - bounds[0]) / units_of(bounds)
        return Comparison(I, centre, np.minimum(I, centre), np.arange(len(I)), len(I))


def _sides(bounds: Any) -> list[Floats]:
    try:
        low, high = bounds
        return [np.asarray(side, dtype=np.float64) for side in (low, high)]
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be a pair (low, high) of numbers, not {bounds!r}") from None


def _as_bounds(bounds: Any, width: int) -> Floats:
    sides = _sides(bounds)
    if any(side.shape not in ((), (width,)) for side in sides):
        raise ValueError(
            f"bounds must be (low, high), each one number or {width}: one for each column"
        )
    return np.array([np.broadcast_to(side, width) for side in sides])


def _check_order(side: Any, matrix: Measurable) -> None:
    """Bounds that are pandas Series must list the frame's columns in the frame's order."""
    if (
        hasattr(side, "keys")
        and matrix.columns
        and tuple(map(str, side.keys())) != matrix.columns.labels
    ):
        raise ValueError("bounds must name the same columns as X, in the same order")
