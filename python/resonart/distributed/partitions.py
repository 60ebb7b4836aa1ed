"""A Dask collection as partitions of whole rows, held on the workers."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import delayed
from scipy import sparse

from resonart._engine.matrix import Columns, Result, as_matrix
from resonart._engine.packed import PackedBits, is_lazy
from resonart._types import Array, Data, Integers


def delayed_partitions(X: Data) -> list[Any]:
    """Each gives an array, a frame, a sparse matrix or PackedBits."""
    if isinstance(X, list) and X and all(map(is_lazy, X)):
        return X
    if isinstance(X, PackedBits) and is_lazy(X.data):
        packed = delayed(PackedBits)
        return [packed(part, X.n_bits, bitorder=X.bitorder) for part in delayed_partitions(X.data)]
    if not is_lazy(X) or X.ndim != 2:
        raise TypeError("X must be a 2-D Dask array, a Dask frame, or PackedBits over a Dask array")
    whole_rows = X.rechunk({1: -1}) if hasattr(X, "numblocks") and X.numblocks[1] > 1 else X
    return (
        list(np.ravel(whole_rows.to_delayed())) if hasattr(X, "numblocks") else list(X.to_delayed())
    )


class Partitions:
    """Stands in for the whole matrix. Empty partitions are left out."""

    tokens = None

    def __init__(self, client: Any, X: Data) -> None:
        self.client = client
        parts = client.persist(delayed_partitions(X))
        shapes = self.compute([delayed(_describe)(part) for part in parts])
        self.parts = [part for part, shape in zip(parts, shapes, strict=True) if shape]
        if not self.parts:
            raise ValueError("X has no rows")
        counts, forms = zip(*filter(None, shapes), strict=True)
        if len(set(forms)) > 1:
            raise ValueError("the partitions of X do not all have the same columns")
        self.width: int
        self.is_sparse: bool
        self.columns: Columns | None
        self.width, self.is_sparse, self.columns = forms[0]
        self.counts, self.count = counts, int(sum(counts))
        self.first_rows: list[int] = np.cumsum([0, *counts[:-1]]).tolist()

    def compute(self, tasks: list[Any]) -> list[Any]:
        return list(self.client.gather(self.client.compute(tasks)))

    def persist(self, left: list[Any], right: list[Any]) -> tuple[list[Any], list[Any]]:
        both = self.client.persist(left + right)
        return both[: len(left)], both[len(left) :]

    def split(self, labels: Integers) -> list[Any]:
        """Each partition's."""
        return list(map(shipped, np.split(labels, self.first_rows[1:])))

    def map(self, task: Callable[..., Result], *per_row: Array) -> list[Result]:
        return self.map_with(task, *(np.split(array, self.first_rows[1:]) for array in per_row))

    def map_with(self, task: Callable[..., Result], *per_part: list[Any]) -> list[Result]:
        """Each list has an argument for each partition."""
        run, pieces = (
            partial(delayed(_on_matrix), shipped(task)),
            (map(shipped, some) for some in per_part),
        )
        return self.compute(list(map(run, self.parts, self.first_rows, *pieces)))


def _describe(part: Data) -> Any:
    if part.shape[0] == 0:
        return None
    matrix = as_matrix(part)
    if matrix.tokens is not None:
        raise TypeError("each partition would number its tokens differently: pass sparse rows")
    return matrix.count, (matrix.width, sparse.issparse(part), matrix.columns)


def _on_matrix(task: Callable[..., Result], part: Data, first_row: int, *arguments: Any) -> Result:
    with counting_from(first_row):
        return task(as_matrix(part), *arguments)


@contextmanager
def counting_from(first_row: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in the partition that starts at row {first_row}: {error}") from None


def shipped(value: Any) -> Any:
    """One node of the graph, so that it is sent once, and again if a worker that held it dies."""
    return delayed(copy.copy(value), traverse=False, pure=False)
