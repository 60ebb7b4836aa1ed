"""Counting the votes of ARTMAP's networks, in memory that does not grow with the classes."""

from dataclasses import dataclass

import numpy as np

from resonart._meta.classes import Classes
from resonart._types import Array, Floats, Integers


@dataclass(frozen=True)
class Votes:
    #: A row of class codes for each voter; -1 from one that has no category.
    codes: Integers
    #: False where the row excites no category, and the code is only that of the oldest.
    is_cast: Array
    classes: Classes

    def winners(self) -> tuple[Integers, Floats]:
        """Each row's class code, and its share of the vote. A tie goes to the first class."""
        even = 1 / len(self.classes.by_code)
        if len(self.codes) == 1 and self.codes.min() >= 0:
            return self.codes[0], np.where(self.is_cast[0], 1.0, even)
        cast = self.is_cast.sum(axis=0)
        counts = np.where(cast > 0, self.is_cast, self.codes >= 0)
        ranks = np.sort(np.where(counts, self.classes.ranks[self.codes], -1), axis=0)
        # In a sorted column, each vote's place within its run of equal ones.
        places = np.arange(len(ranks))[:, None]
        starts = np.where(np.diff(ranks, axis=0, prepend=-2) != 0, places, 0)
        runs = np.where(ranks >= 0, places - np.maximum.accumulate(starts) + 1, 0)
        best = ranks[runs.argmax(axis=0), np.arange(ranks.shape[1])]
        shares = np.where(cast > 0, runs.max(axis=0) / np.maximum(cast, 1), even)
        return self.classes.order[np.maximum(best, 0)], shares

    def shares(self) -> Floats:
        shares = np.zeros((self.codes.shape[1], len(self.classes.by_code)))
        for codes, is_cast in zip(self.codes, self.is_cast, strict=True):
            shares[np.flatnonzero(is_cast), self.classes.ranks[codes[is_cast]]] += 1
        shares[~self.is_cast.any(axis=0)] = 1
        shares /= shares.sum(axis=1, keepdims=True)
        return shares
