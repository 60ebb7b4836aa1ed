"""A Dask collection as partitions of whole rows, held on the workers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from dask.delayed import delayed
from scipy import sparse

from resonart._matrix import Columns, Result, as_matrix
from resonart._packed import PackedBits, is_lazy
from resonart._types import Data, Floats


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
        self.count = int(sum(counts))
        self.first_rows: list[int] = np.cumsum([0, *counts[:-1]]).tolist()

    def compute(self, tasks: list[Any]) -> list[Any]:
        return list(self.client.gather(self.client.compute(tasks)))

    def map_blocks(self, summarise: Callable[[Floats], Result]) -> Iterator[Result]:
        tasks = [delayed(_map_blocks)(part, summarise) for part in self.parts]
        return (summary for summaries in self.compute(tasks) for summary in summaries)


def _describe(part: Data) -> Any:
    if part.shape[0] == 0:
        return None
    matrix = as_matrix(part)
    return matrix.count, (matrix.width, sparse.issparse(part), matrix.columns)


def _map_blocks(part: Data, summarise: Callable[[Floats], Result]) -> list[Result]:
    with np.errstate(all="ignore"):
        return list(as_matrix(part).map_blocks(summarise))
