"""`predict` over partitions."""

import math
from typing import Any

import dask.array
import numpy as np
from dask.delayed import delayed

from resonart._artmap import ARTMAP
from resonart._base import Estimator
from resonart._packed import PackedBits
from resonart._types import Array, Data
from resonart.distributed.partitions import delayed_partitions
from resonart.distributed.tasks import shipped


def predict(model: Estimator, X: Data) -> Any:
    """A lazy Dask array of what ``model.predict`` gives, by the model as it stands now."""
    model._check_fitted()
    parts = delayed_partitions(X)
    dtype = model.classes_.dtype if isinstance(model, ARTMAP) else np.dtype(np.int64)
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
