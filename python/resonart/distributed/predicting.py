"""`predict` over partitions."""

import math
from typing import Any

import dask.array
import numpy as np
from dask.delayed import delayed
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from resonart._engine.packed import PackedBits
from resonart._networks.estimator import Estimator
from resonart._types import Array, Data
from resonart.distributed.partitions import delayed_partitions, shipped


def predict(model: Estimator, X: Data) -> Any:
    """A lazy Dask array of what ``model.predict`` gives, by the model as it stands now."""
    check_is_fitted(model)
    parts = delayed_partitions(X)
    if is_regressor(model):
        raise TypeError("this takes a clusterer or a classifier: map a regressor over X's blocks")
    dtype = getattr(model, "classes_", np.empty(0, np.int64)).dtype
    chunks = getattr(X.data if isinstance(X, PackedBits) else X, "chunks", None)
    counts = chunks[0] if isinstance(chunks, tuple) else [math.nan] * len(parts)
    copy = shipped(model)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(delayed(_predict)(copy, part, dtype), (count,), dtype)
            for part, count in zip(parts, counts, strict=True)
        ]
    )


def _predict(model: Any, part: Data, dtype: Any) -> Array:
    return np.asarray(model.predict(part) if part.shape[0] else [], dtype)
