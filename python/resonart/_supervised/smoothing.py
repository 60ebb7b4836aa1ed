"""How evenly ARTMAP's categories share a vote, chosen by a trial on held-out rows.

A network learns its own rows by heart, wrong labels and all. So only other rows can tell whether
the nearest category should decide, or its neighbours too.
"""

from collections.abc import Callable, Sequence

import numpy as np

from resonart._types import Integers

#: More than the last would drown a class of a few rows that lies by itself.
SMOOTHINGS = (0.0, 1 / 32, 1 / 8, 1 / 2)
FOLDS, FEWEST_ROWS, MOST_ROWS = 5, 50, 5000
#: Less smoothing is taken if its loss is within this factor of the least.
TOLERANCE = 1.01


def chosen_smoothing(count: int, trial: Callable[[Integers, Integers], Sequence[float]]) -> float:
    """`trial` learns some rows, and gives each smoothing's loss on some others."""
    if count < FEWEST_ROWS:
        return 0.0
    # Knuth's hash mixes sorted classes, and needs no seed.
    sample = np.argsort(np.arange(count, dtype=np.uint32) * np.uint32(2654435761))[:MOST_ROWS]
    folds = np.arange(len(sample)) % FOLDS
    tried = range(min(MOST_ROWS // len(sample), FOLDS))  # One fold of many rows is enough.
    losses = np.sum([trial(sample[folds != fold], sample[folds == fold]) for fold in tried], axis=0)
    return SMOOTHINGS[int(np.argmax(losses <= TOLERANCE * losses.min()))]
