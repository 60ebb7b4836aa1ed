"""What is done to columns of numbers once all are read: gaps filled, and a change of scale."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.matrix import row_blocks
from resonart._types import Floats
from resonart.files.messages import InputError, listed, quoted
from resonart.files.reading import Reading
from resonart.files.recipe import Recipe

PERCENTILES = np.linspace(0, 1, 101)
#: A wider array is taken for embeddings, and its model remembers no medians.
WIDEST_TABLE_ARRAY = 99


def prepared(X: Any, reading: Reading) -> Any:
    """It may change X in place."""
    recipe = reading.recipe
    is_array = isinstance(X, np.ndarray)
    if not (is_array or recipe.number_columns):
        return X
    width = X.shape[1] if is_array else len(recipe.number_columns or [])
    names = recipe.number_names or [str(column + 1) for column in range(width)]
    if len(names) != width or len(recipe.medians or names) != width:
        return X  # It does not fit the model, which will say so.
    is_new = reading.width is None and recipe.medians is None
    is_table = recipe.kind != "matrix" or width <= WIDEST_TABLE_ARRAY
    is_table &= recipe.kind != "text"
    gaps = _has_gaps(X if is_array else X.data)
    if recipe.scale or gaps or (is_new and is_table and reading.is_saved):
        if is_array and (X.dtype.kind != "f" or not X.flags.writeable) and (recipe.scale or gaps):
            X = X.astype(np.float64)
        medians, quantiles = [], []
        for at, (cells, index) in enumerate(_columns(X, width)):
            values = np.array(cells[index], np.float64)
            is_gap = np.isnan(values)
            if is_new:
                present = values[~is_gap] if not is_gap.all() else np.zeros(1)
                medians.append(float(np.median(present)))
                if recipe.scale == "quantile":
                    quantiles.append(np.quantile(present, PERCENTILES).tolist())
                recipe.medians, recipe.quantiles = medians, quantiles or None
            if is_gap.any():
                values[is_gap] = _fill(names[at], at, np.flatnonzero(is_gap), reading)
            if recipe.scale or is_gap.any():
                cells[index] = _scaled(values, at, recipe)
    if is_new and is_table and not recipe.scale:
        sample = X[:: X.shape[0] // 2000 + 1][:, :width]
        _suggest_a_scale(sample.toarray() if sparse.issparse(sample) else sample, names, reading)
    return X


def unscaled(values: Floats, column: int, recipe: Recipe) -> Floats:
    """In the table's own units again."""
    if recipe.scale == "log":
        return np.copysign(np.expm1(np.abs(values)), values)
    return np.interp(values, PERCENTILES, recipe.quantiles[column]) if recipe.quantiles else values


def shown(value: float, name: str, recipe: Recipe, digits: int = 10) -> str:
    if name in (recipe.date_columns or []):
        value = round(value) if digits < 10 else value
        return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
    return f"{value:.{digits}g}"


def _scaled(values: Floats, column: int, recipe: Recipe) -> Floats:
    if recipe.scale == "log":
        return np.copysign(np.log1p(np.abs(values)), values)
    if not recipe.quantiles:
        return values
    # A value that several percentiles share gets their middle.
    knots, places, counts = np.unique(recipe.quantiles[column], False, True, True)
    return np.interp(values, knots, np.bincount(places, PERCENTILES) / counts)


def _has_gaps(values: Any) -> bool:
    return values.dtype.kind == "f" and any(np.isnan(at).any() for at in row_blocks(values))


def _columns(X: Any, width: int) -> Iterator[tuple[Any, Any]]:
    """An array, and the index of one column's values in it."""
    for at in range(width):
        yield (X.data, X.indptr[:-1] + at) if sparse.issparse(X) else (X, (slice(None), at))


def _fill(name: str, column: int, rows: Any, reading: Reading) -> float:
    if reading.recipe.missing == "refuse" or reading.recipe.medians is None:
        reason = "" if reading.recipe.missing == "refuse" else ", and the model knows no median"
        fault = f"column {quoted(name)} has a missing value{reason}"
        raise InputError(fault, rows[0], "row")
    median = reading.recipe.medians[column]
    value = shown(median, name, reading.recipe, 6)
    reading.note(f"missing in {quoted(name)}: {len(rows):,}, filled with the median, {value}")
    return median


def _suggest_a_scale(sample: Any, names: list[str], reading: Reading) -> None:
    if len(sample) >= 50:
        low, middle, upper, top = np.quantile(sample.astype(float), [0.01, 0.5, 0.75, 0.99], 0)
        is_skewed = (top - middle > 15 * (middle - low)) & (top > upper) & (upper > middle)
        if skewed := [names[at] for at in np.flatnonzero(is_skewed)]:
            reading.note(f"long tails in {listed(skewed)}: try --scale log or --scale quantile")
