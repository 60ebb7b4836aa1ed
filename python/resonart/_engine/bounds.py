"""Each column's bounds: given, or measured in such a way that a few wild values do not set them.

Among a column's few most extreme values, one is wild if it lies beyond a gap of more than three
times the range of the values before it.
"""

from typing import Any

import numpy as np

from resonart._engine.matrix import Columns, Measurable
from resonart._types import Floats

WILD_GAP = 3
#: Where all but a few rows hold one value, the range so far rests on very little.
WILD_GAP_IN_A_RARE_COLUMN = 100


def units_of(bounds: Floats) -> Floats:
    return np.where(bounds[1] > bounds[0], bounds[1] - bounds[0], 1.0)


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


def tame_ranges(matrix: Measurable) -> Floats:
    """A row of lows and a row of highs: each column's range, without its wild values."""
    few = max(min(matrix.count // 20, 10), min(matrix.count // 100, 2**20 // matrix.width))
    # The range of some rows, without its ends, is within the tame range. That clears most columns.
    summary = matrix.reduce_blocks(lambda block: _ranges(block, few), _widest)
    ranges, inner = summary[:2], summary[3] - summary[2]
    gaps = np.maximum(summary[2] - ranges[0], ranges[1] - summary[3])
    if not np.isfinite(ranges).all():
        return np.zeros_like(ranges)  # The core refuses such a value, and can say where it is.
    if (doubtful := np.flatnonzero((gaps > WILD_GAP * inner) | (inner < 0))).size:
        ends = matrix.reduce_blocks(
            lambda block: _ends(block.T[doubtful], few + 1),
            lambda left, right: _ends(np.hstack([left, right]), few + 1),
        )
        ends.sort()
        lows, highs = ends[:, few::-1], ends[:, -few - 1 :]
        ranges[:, doubtful] = -_last_tame(-lows, -highs[:, 0]), _last_tame(highs, lows[:, 0])
    return ranges


def two_deviations(matrix: Measurable, to_agglomerate: bool = False) -> Floats:
    """Two standard deviations to either side of each column's mean, without its wild values.

    `to_agglomerate` rounds the terms so that their sums are exact, however the rows are arranged.
    It also takes the gap in a column of two values for its deviation. Standardised, one-hot
    columns would outweigh all others, and each combination of categories would be a cluster.
    """
    ranges = tame_ranges(matrix)
    low, unit, bits = ranges[0], units_of(ranges), matrix.count.bit_length()

    def mean_of(term: "np.ufunc", centre: Floats | float) -> Floats:
        # Taken as shares of each column's range, so that squares can neither overflow nor vanish.
        def summarise(block: Floats) -> Floats:
            is_wild = (block < low) | (block > ranges[1])
            terms = term((block - low) / unit - centre)
            terms[is_wild] = 0
            if to_agglomerate:
                terms += (shift := 1.5 * 2.0**bits)
                terms -= shift
            wild = is_wild.sum(axis=0) if is_wild.any() else np.zeros(len(low))
            return np.array([terms.sum(axis=0), len(block) - wild])

        total, count = matrix.reduce_blocks(summarise, np.add)
        return np.asarray(total / count)

    mean = mean_of(np.positive, 0.0)
    variance = mean_of(np.square, mean)
    if to_agglomerate:
        variance[(variance > 0) & (mean * (1 - mean) - variance < 2.0 ** (bits - 50))] = 1
    bounds = low + unit * (mean + np.outer([-2, 2], np.sqrt(variance)))
    return np.where(np.isfinite(bounds).all(axis=0), bounds, ranges)


def _ranges(block: Floats, few: int) -> Floats:
    """The lows and highs, then those of a sample without `few` values at each end."""
    sample = block[:: max(len(block) // (8 * few + 8), 1)]
    inner = np.repeat([[np.inf], [-np.inf]], block.shape[1], axis=1)
    if len(sample) > 2 * few:
        inner = np.sort(sample.T.copy())[:, [few, -few - 1]].T
    return np.vstack([block.min(axis=0), block.max(axis=0), inner])


def _widest(left: Floats, right: Floats) -> Floats:
    return np.where([[True], [False]] * 2, np.minimum(left, right), np.maximum(left, right))


def _ends(columns: Floats, count: int) -> Floats:
    """The `count` lowest and highest values in each row of `columns`."""
    if columns.shape[1] <= 2 * count:
        return columns
    ordered = np.sort(np.ascontiguousarray(columns))
    return np.hstack([ordered[:, :count], ordered[:, -count:]])


def _last_tame(rising: Floats, far_end: Floats) -> Floats:
    """Of each row of values, which rise from a column's bulk, the last one before a wild gap."""
    spans, gaps = rising[:, :-1] - far_end[:, None], np.diff(rising)
    is_rare = rising[:, :1] == far_end[:, None]
    is_wild = (spans > 0) & (gaps > np.where(is_rare, WILD_GAP_IN_A_RARE_COLUMN, WILD_GAP) * spans)
    # Nor can most of a rare column's values be wild.
    is_wild &= ~is_rare | ((spans > 0).cumsum(axis=1) >= np.arange(gaps.shape[1], 0, -1))
    places = np.column_stack([is_wild, np.ones(len(rising), bool)]).argmax(axis=1)
    return np.asarray(rising[np.arange(len(rising)), places])
