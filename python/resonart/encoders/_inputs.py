"""Whatever Python holds as a Frame: paths, any frame, an array, or a list of rows."""

import itertools
import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from resonart._engine.matrix import as_matrix
from resonart._engine.objects import first_of, is_bit_vector
from resonart._engine.packed import PackedBits, is_lazy
from resonart._extras import import_extra
from resonart._origin import Origin
from resonart._types import Data
from resonart.encoders._vectors import as_stated
from resonart.files.cells import Places, as_cells
from resonart.files.formats import inputs_of, read_frames
from resonart.files.frames import Frame, Marks, whole
from resonart.files.reading import Reading
from resonart.files.typed_tables import marks_of


def frame_of(X: Data, reading: Reading | None = None) -> Frame:
    if isinstance(X, Frame):
        return X
    if hasattr(X, "collect_schema") and hasattr(X, "collect"):  # A lazy frame of polars.
        X = X.collect()
    if isinstance(X, Mapping) and all(value is None or np.isscalar(value) for value in X.values()):
        X = [X]
    if isinstance(X, os.PathLike) or isinstance(first_of(X), os.PathLike):
        paths = map(Path, [X] if isinstance(X, os.PathLike) else X)
        return whole(read_frames(inputs_of(paths), reading or Reading()))
    if isinstance(X, str | bytes):
        raise TypeError("X is one text: put it in a list or, if it names a file, in a Path")
    if isinstance(X, list | tuple) and hasattr(first_of(X), "columns"):
        return whole(map(frame_of, X))
    if is_features(X) or is_lazy(X):
        values = X if np.ndim(X if isinstance(X, np.ndarray) else 0) > 2 else as_matrix(X).values
        return Frame(pa.table({}), Places(np.arange(values.shape[0])), matrix=values)
    if not hasattr(X, "__len__") and hasattr(X, "__arrow_c_stream__"):
        batches, counter = pa.RecordBatchReader.from_stream(X), itertools.count()
        files = [(0, "", "row")]
        return whole(
            Frame(pa.table(batch), Places(np.fromiter(counter, int, len(batch)), files), marks)
            for marks in [Marks(**marks_of(batches.schema))]
            for batch in batches
        )
    table, marks = _table_of(X)
    if not len(table):
        raise ValueError("X has no rows")
    return Frame(table, Places(np.arange(len(table))), marks)


def later_frame(X: Data, origin: Origin | None, names: list[str], width: int) -> Frame:
    """Read as a model's first input was."""
    reading = Reading(origin=deepcopy(origin) or Origin(), expected=names)
    return as_stated(frame_of(X, reading), reading.origin, width)


def is_features(X: Data) -> bool:
    """Whether it is rows of numbers or bits, with no names."""
    if isinstance(X, Frame):
        return X.matrix is not None
    if hasattr(X, "collect_schema"):
        return False
    if isinstance(X, PackedBits) or sparse.issparse(X) or is_bit_vector(first := first_of(X)):
        return True
    if isinstance(first, list | tuple | np.ndarray):
        cells = first[:1] if isinstance(first, np.ndarray) else itertools.chain.from_iterable(X)
        return len(first) > 0 and all(isinstance(cell, Real | np.bool_) for cell in cells)
    is_array = hasattr(X, "__array__") and not hasattr(X, "columns") and np.ndim(X) > 1
    return is_array and np.dtype(X.dtype).kind in "biuf"


def _table_of(X: Data) -> tuple[pa.Table, Marks]:
    if hasattr(X, "iloc") and hasattr(X, "columns"):  # pandas' own export refuses mixed columns.
        names = list(map(str, X.columns))
        columns = [_cells(column) for _, column in X.items()]
        is_counter = type(X.index).__name__ == "RangeIndex" and X.index.name is None
        index = [] if is_counter else [str(X.index.name or "__index_level_0__")]
        index = [name for name in index if name not in names]
        table = pa.table(columns + [as_cells(X.index.to_numpy()) for _ in index], names + index)
        return table, Marks(indexes=index)
    if hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__"):
        return (table := pa.table(X)), Marks(**marks_of(table.schema))
    if isinstance(X, Mapping):
        return pa.table({str(name): _cells(column) for name, column in X.items()}), Marks()
    if hasattr(X, "__arrow_c_stream__") and not hasattr(X, "iloc"):
        return pa.table({"1": pa.chunked_array(X)}), Marks(has_names=False)
    rows, first = (listed := list(X)), next((row for row in listed if row is not None), None)
    if isinstance(first, Mapping) and not _are_counts(rows):
        names = list({name: None for row in rows for name in row})
        return _table_of({name: [row.get(name) for row in rows] for name in names})
    if getattr(X, "ndim", 1) == 2 or _are_records(rows):
        named = {str(place): list(cells) for place, cells in enumerate(zip(*rows, strict=True), 1)}
        return _table_of(named)[0], Marks(has_names=False)
    format_ = "smiles" if type(first).__name__ == "Mol" else None
    content = "1" if format_ else None
    return pa.table({"1": _cells(rows)}), Marks(format_, has_names=False, content=content)


def _cells(values: Any) -> Any:
    """Molecules become SMILES. Sets and RDKit's vectors become lists, or maps to their counts."""
    if (
        isinstance(values, pa.Array | pa.ChunkedArray)
        or str(getattr(values, "dtype", "object")) != "object"
    ):
        return as_cells(values)
    first = next((value for value in values if value is not None), None)

    def each(convert: Any, kind: Any = None) -> Any:
        return pa.array([None if value is None else convert(value) for value in values], kind)

    if type(first).__name__ == "Mol":
        return each(import_extra("rdkit.Chem", "smiles").MolToSmiles)
    if is_bit_vector(first):
        return each(lambda vector: vector.ToBitString())
    if isinstance(first, set | frozenset) or hasattr(first, "GetOnBits"):
        return each(
            lambda row: sorted(map(str, getattr(row, "GetOnBits", lambda: row)())),
            pa.list_(pa.string()),
        )
    if hasattr(first, "GetNonzeroElements") or (
        isinstance(first, Mapping) and _all_numbers(values)
    ):
        return each(_counts, pa.map_(pa.string(), pa.float64()))
    return as_cells(values)


def _counts(row: Any) -> list[tuple[str, float]]:
    counts = row.GetNonzeroElements() if hasattr(row, "GetNonzeroElements") else row
    return [(str(token), count) for token, count in counts.items()]


def _all_numbers(rows: Iterable[Any]) -> bool:
    return all(isinstance(value, Real) for row in rows if row for value in row.values())


def _are_counts(rows: list[Any]) -> bool:
    """Records have the same keys, but for gaps. Counts of tokens do not."""
    is_counter = type(rows[0]).__name__ == "Counter"
    cells = len(rows) * len({key for row in rows for key in row})
    return _all_numbers(rows) and (is_counter or 3 * sum(map(len, rows)) <= 2 * cells)


def _are_records(rows: list[Any]) -> bool:
    """Lists of text alone are tokens."""
    are_lists = all(isinstance(row, list | tuple) for row in rows)
    has_others = are_lists and not all(isinstance(cell, str) for row in rows for cell in row)
    return has_others and len(set(map(len, rows))) == 1
