"""Which network suits some rows, by their values alone."""

from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.matrix import dense_floats, row_blocks
from resonart._engine.packed import PackedBits
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A, WIDEST_DENSE_SPARSE
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART

#: No embedding in common use is narrower.
NARROWEST_EMBEDDING = 32


def suited_network(values: Any) -> type[BaseART]:
    """ART1 for zeros and ones, ART2A for directions, and ART2AE for a table's amounts."""
    if isinstance(values, PackedBits):
        return ART1
    stored = values.data if sparse.issparse(values) else values
    if all(((block == 0) | (block == 1)).all() for block in row_blocks(stored)):
        return ART1
    with np.errstate(all="ignore"):
        return ART2A if _are_directions(values, stored.size) else ART2AE


def _are_directions(values: Any, stored: int) -> bool:
    """The cosine cannot see a row's length, so it is for rows whose length says little."""
    sample, width = values[:: stored // 2**20 + 1], values.shape[1]
    filled = (sample != 0).sum() / sample.shape[0] / width
    if filled < 1 / 3 and width > WIDEST_DENSE_SPARSE:
        return True
    sample = dense_floats(sample[:: sample.shape[0] * width // 2**22 + 1])
    sample = sample[sample.any(axis=1) & np.isfinite(sample).all(axis=1)]
    lengths = np.linalg.norm(sample, axis=1)
    if width < 2 or not len(sample):
        return False
    if (is_unit := bool(np.allclose(lengths, 1, atol=0.01))) or width < NARROWEST_EMBEDDING:
        return is_unit
    if filled < 1 / 3:  # Counts of words, unless some column is an amount that every row has.
        return bool((sample != 0).mean(axis=0).max() < 0.95)
    # An embedding's row has both signs, where a table's amounts rise and fall together.
    has_both_signs = np.minimum((sample > 0).mean(axis=1), (sample < 0).mean(axis=1)) > 0.2
    return bool(has_both_signs.mean() > 0.95 and lengths.var() <= sample.var(axis=0).sum() / 4)
