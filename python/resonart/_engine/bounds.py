"""Each column's bounds: given, or measured by the core."""

from typing import Any

import numpy as np

from resonart import _core
from resonart._engine.matrix import Columns, Matrix, Measurable, as_matrix
from resonart._engine.threads import quiet_call
from resonart._types import Floats, Integers


def units_of(bounds: Floats) -> Floats:
    return np.where(bounds[1] > bounds[0], bounds[1] - bounds[0], 1.0)


def bands_of(edges: Floats, columns: Any) -> Integers:
    """One number for each row, from the bands that its values lie in. Each column has its edges."""
    codes = np.zeros(len(columns[0]), np.int64)
    for own, values in zip(edges, columns, strict=True):
        codes = (codes * (len(own) + 1) + np.searchsorted(own, values)) % 2**40
    return codes


def given_bounds(bounds: Any, width: int, columns: Columns | None = None) -> Floats:
    """Sides that are pandas Series must list the frame's columns in the frame's order."""
    rows = np.empty((2, width))
    try:
        low, high = bounds
        sides = [np.asarray(side, dtype=np.float64) for side in (low, high)]
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be a pair (low, high) of numbers, not {bounds!r}") from None
    for row, given, side in zip(rows, (low, high), sides, strict=True):
        if columns and hasattr(given, "keys") and tuple(map(str, given.keys())) != columns.labels:
            raise ValueError("bounds must name the same columns as X, in the same order")
        if side.shape not in ((), (width,)):
            raise ValueError(
                f"bounds must be (low, high), each one number or {width}: one for each column"
            )
        row[:] = side
    return rows


def measured_bounds(
    matrix: Measurable, spread: _core.Spread, n_threads: int | None, weights: Floats | None = None
) -> Floats:
    """A row of lows and a row of highs. Each partition is summarised where it lies."""
    per_row = [] if weights is None else [weights]
    copies = matrix.count if weights is None else int(np.ceil(weights).sum())

    def of_part(summarise: Any, *arguments: Any) -> Any:
        def task(rows: Matrix, own: Floats | None = None) -> Any:
            return rows.run(summarise, None, own, *arguments, quiet_call(n_threads, rows.count))

        return task

    def ends(count: int) -> Any:
        found = matrix.map(task := of_part(_core.column_ends, count), *per_row)
        if len(found) == 1:
            return found[0]
        return task(as_matrix(np.concatenate(found).reshape(-1, matrix.width)))

    def sums(ranges: Floats, centres: Floats) -> Any:
        return sum(matrix.map(of_part(_core.column_sums, ranges, centres, copies), *per_row))

    return _core.measure_bounds(copies, matrix.width, spread, ends, sums).reshape(2, -1)
