"""Turns what users pass as X into rows that the core reads in place."""

import math
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._engine.objects import first_of, is_bit_vector, packed_bit_vectors, token_rows
from resonart._engine.packed import PackedBits, is_lazy
from resonart._messages import RAW_INPUT
from resonart._types import Array, Data, Floats, Integers

Result = TypeVar("Result")


@dataclass(frozen=True)
class Columns:
    """A frame's column labels. Those that are not strings still fix the columns' order."""

    labels: tuple[str, ...]
    are_names: bool


class Measurable(Protocol):
    """What starting a model needs to know of its first rows, wherever they are."""

    @property
    def count(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def is_sparse(self) -> bool: ...
    @property
    def columns(self) -> Columns | None: ...
    @property
    def tokens(self) -> dict[str, int] | None: ...
    def map(self, task: Callable[..., Result], *per_row: Array) -> list[Result]:
        """Runs `task` on each partition's Matrix, with its part of each array."""


@dataclass(slots=True)
class Matrix:
    rows: _core.Rows
    #: What `rows` points into: a 2-D array, a CSR matrix or PackedBits.
    values: Any
    columns: Columns | None = None
    #: If the rows were sets of tokens, each one's column.
    tokens: dict[str, int] | None = None
    #: Whether the rows are sparse and may have features beyond a network's, which no category has.
    is_open: bool = False
    #: An Arrow array to name topics by, if the rows are to be learned and were encoded from it.
    sentences: Any = None

    @property
    def count(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.values))

    def __getitem__(self, rows: Any) -> "Matrix":
        values = self.values[rows]
        return replace(self, rows=view_rows(values), values=values, sentences=None)

    def map(self, task: Callable[..., Result], *per_row: Array) -> list[Result]:
        return [task(self, *per_row)]

    def run(
        self,
        method: Callable[..., Result],
        threshold: float | None,
        *arguments: Any,
        classes: Integers | None = None,
    ) -> Result:
        """Calls a function of the core on the rows, binarised if there is a threshold."""
        rows = self.rows if threshold is None else self.rows.binarized(threshold)
        try:
            return method(rows if classes is None else rows.with_classes(classes), *arguments)
        except _core.BadValue as error:
            raise self._explain(error) from None

    def _explain(self, error: _core.BadValue) -> ValueError:
        """Words the core's refusal of a value."""
        row, column, value = error.args
        place = _place(row, column, self.columns)
        if math.isnan(value):
            return ValueError(f"X has a missing value (NaN) at {place}. {RAW_INPUT}")
        if math.isinf(value):
            return ValueError(f"X has an infinite value ({value}) at {place}")
        return ValueError(
            f"X has the value {value:.17g} at {place}, but ART1 takes only 0 and 1. Set "
            "binarize to a threshold or, if these are packed bytes, wrap them in PackedBits"
        )


def as_matrix(X: Data) -> Matrix:
    """Refuses what is not a table of numbers with at least one row and one column."""
    if isinstance(X, Matrix):
        return X
    if is_lazy(X.data if isinstance(X, PackedBits) else X):
        raise TypeError("X is a Dask collection: use resonart.distributed, or compute it first")
    if isinstance(first := first_of(X) if not sparse.issparse(X) else None, set | frozenset):
        tokens: dict[str, int] = {}
        return Matrix(view_rows(rows := token_rows(X, tokens, True)), rows, None, tokens)
    if is_bit_vector(first):
        X = packed_bit_vectors(X)
    elif isinstance(first, str | Mapping) or type(first).__module__.startswith("rdkit"):
        raise ValueError(f"X holds {type(first).__name__} objects, and no features. {RAW_INPUT}")
    columns = _columns_of(X)
    values: Any
    if isinstance(X, PackedBits):
        values = X
    elif sparse.issparse(X):
        values = _as_csr(X)
    else:
        values = _as_array(X) if columns is None else _frame_as_array(X, columns)
    if 0 in values.shape:
        missing = "feature" if values.shape[1] == 0 else "sample"
        raise ValueError(
            f"X has no {'columns' if values.shape[1] == 0 else 'rows'}: found 0 {missing}(s) "
            f"(shape={values.shape}) while a minimum of 1 is required."
        )
    return Matrix(view_rows(values), values, columns)


def as_one_row(x: Data) -> Data:
    """Gives a flat row its second dimension. A pandas Series keeps its labels."""
    if isinstance(x, Matrix):
        return x
    if isinstance(x, Set | str | Mapping) or type(x).__module__.startswith("rdkit"):
        return [x]
    if hasattr(x, "to_frame") and hasattr(x, "index"):
        return x.to_frame().T
    if sparse.issparse(x):
        return x.reshape(1, -1) if x.ndim == 1 else x
    return x if isinstance(x, PackedBits) or np.ndim(x) != 1 else [list(x)]


def row_blocks(values: Array) -> Iterator[Array]:
    """So that a memory map is never loaded whole."""
    step = max(2**20 * len(values) // max(values.size, 1), 1)
    return (values[start : start + step] for start in range(0, len(values), step))


def has_gaps(values: Array) -> bool:
    return values.dtype.kind == "f" and any(np.isnan(block).any() for block in row_blocks(values))


def as_wide_as(X: Any, width: int) -> Any:
    """Sparse rows at that width, without a copy. Other rows state their own."""
    if not sparse.issparse(X) or X.shape[1] == width:
        return X
    wide = sparse.csr_array((X.shape[0], width))
    wide.data, wide.indices, wide.indptr = X.data, X.indices, X.indptr
    return wide


def dense_floats(values: Any) -> Floats:
    if isinstance(values, PackedBits):
        values = values.unpack()
    return np.ascontiguousarray(values.toarray() if sparse.issparse(values) else values, np.float64)


def sparse_rows(values: Any) -> Any:
    if not isinstance(values, PackedBits):
        # SciPy holds no float16.
        return sparse.csr_array(values if sparse.issparse(values) else np.asarray(values, float))
    # In blocks, so that the bits are never all unpacked at once.
    starts = range(0, max(len(values), 1), 1024)
    return sparse.vstack(
        [sparse.csr_array(values[start : start + 1024].unpack()) for start in starts]
    )


def side_by_side_in_play(row: Any, prototype: Any) -> tuple[Floats, Floats, Integers]:
    """Two rows over just the features that either has, so that their width costs nothing."""
    both = [as_wide_as(sparse_rows(values), row.shape[1]) for values in (row, prototype)]
    pair = sparse.vstack(both, "csr", float)
    features, columns = np.unique(pair.indices, return_inverse=True)
    left, right = sparse.csr_array((pair.data, columns, pair.indptr), (2, len(features))).toarray()
    return left, right, features.astype(np.int64)


def view_rows(values: Any) -> _core.Rows:
    if isinstance(values, np.ndarray):
        return _core.Rows.dense(values)
    if isinstance(values, PackedBits):
        return _core.Rows.packed(values.data, values.n_bits, values.bitorder == "big")
    index_type = np.promote_types(values.indices.dtype, values.indptr.dtype)
    return _core.Rows.sparse(
        np.ascontiguousarray(_in_core_type(values.data)),
        np.ascontiguousarray(values.indices, index_type),
        np.ascontiguousarray(values.indptr, index_type),
        values.shape[1],
    )


def _columns_of(X: Data) -> Columns | None:
    labels = getattr(X, "column_names" if hasattr(X, "num_columns") else "columns", None)
    if labels is None:
        return None
    return Columns(tuple(map(str, labels)), all(isinstance(label, str) for label in labels))


def _place(row: int, column: int, columns: Columns | None) -> str:
    name = f" ({columns.labels[column]!r})" if columns and columns.are_names else ""
    return f"row {row}, column {column}{name}"


def _check_dimensions(ndim: int) -> None:
    if ndim != 2:
        raise ValueError(
            f"X must be 2-D, one row for each sample, not {ndim}-D. Reshape your data: "
            "X.reshape(1, -1) makes one row, and X.reshape(len(X), -1) flattens each sample"
        )


def _as_csr(X: Data) -> Any:
    _check_dimensions(X.ndim)
    return X.tocsr()


def _as_array(X: Data) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"the rows of X must all have one length: {error}") from None
    if array.ndim == 1 and array.size and isinstance(array[0], np.ndarray | list):
        return _as_array(list(array))  # A frame's column of embeddings.
    if array.ndim == 0 and array.dtype.kind in "OU":
        raise ValueError(f"X is one {type(X).__name__}, and no features. {RAW_INPUT}")
    _check_dimensions(array.ndim)
    if array.dtype.kind in "biufc":
        return _in_core_type(array)
    cells = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else array
    return _stack_columns(list(cells.T), len(cells), None)


def _frame_as_array(frame: Data, columns: Columns) -> Array:
    dtypes = list(getattr(frame, "dtypes", ()))
    if len(set(dtypes)) == 1 and (array := np.asarray(frame)).dtype.kind in "biuf":
        return _in_core_type(array)
    # Column by column, since NumPy would turn a mixed frame into Python objects.
    if hasattr(frame, "items"):
        series = [column for _, column in frame.items()]
    else:
        series = [frame[label] for label in columns.labels]
    return _stack_columns([np.asarray(column) for column in series], len(frame), columns)


def _stack_columns(arrays: list[Array], count: int, columns: Columns | None) -> Array:
    arrays = [_as_numbers(array, column, columns) for column, array in enumerate(arrays)]
    return _in_core_type(np.stack(arrays).T) if arrays else np.empty((count, 0))


def _as_numbers(cells: Array, column: int, columns: Columns | None) -> Array:
    if cells.dtype.kind in "biufc" and cells.ndim == 1:
        return cells
    numbers = np.empty(len(cells))
    for row, cell in enumerate(cells):
        if isinstance(cell, str | bytes | np.datetime64 | np.timedelta64):
            kind = "text" if isinstance(cell, str | bytes) else "time"
            raise ValueError(
                f"X has the {kind} {str(cell)[:40]!r} at {_place(row, column, columns)}: "
                f"encode it as numbers. {RAW_INPUT}"
            )
        try:
            # pandas marks a missing value with an object of its own.
            numbers[row] = math.nan if cell is None or str(cell) == "<NA>" else float(cell)
        except TypeError as error:
            raise TypeError(f"X has no number at {_place(row, column, columns)}: {error}") from None
    return numbers


def _in_core_type(array: Array) -> Array:
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers")
    if array.dtype.itemsize > 8:
        return array.astype(np.float64)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
