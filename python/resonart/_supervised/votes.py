"""Counting the votes of ARTMAP's networks, in memory that does not grow with the classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from resonart._supervised.classes import Classes
from resonart._types import Floats, Integers

#: Each class's least share of a graded answer, and the most that all of those may come to.
FLOOR, ALL_FLOORS = 0.001, 0.01


@dataclass(frozen=True)
class Votes:
    #: For each row, some class codes, which may repeat; -1 for none.
    codes: Integers
    #: One for each of those. All are 0 where the row excites no category.
    weights: Floats
    classes: Classes
    is_graded: bool

    def winners(self) -> tuple[Integers, Floats]:
        """Each row's class code, and its share of the vote. A tie goes to the first class."""
        ranks, shares = self._tally(self.weights)
        rows, best = np.arange(len(ranks)), shares.argmax(axis=1)
        if not self.is_graded:  # With no evidence, the voters' oldest categories decide.
            guesses = self._tally((self.codes >= 0).astype(float))[1]
            best = np.where(shares.any(axis=1), best, guesses.argmax(axis=1))
        shares = np.where(shares.any(axis=1), shares[rows, best], 1 / len(self.classes.by_code))
        return self.classes.order[np.maximum(ranks[rows, best], 0)], self._floored(shares)

    def shares(self) -> Floats:
        ranks, tallied = self._tally(self.weights)
        shares, (rows, places) = (
            np.zeros((len(ranks), len(self.classes.by_code))),
            tallied.nonzero(),
        )
        shares[rows, ranks[rows, places]] = tallied[rows, places]
        shares[~tallied.any(axis=1)] = 1 / shares.shape[1]
        return self._floored(shares)

    def mean_of(self, means: Floats) -> Floats:
        """`means` has a row for each class, by its label. A row with no votes gets zeros."""
        weighted = np.einsum("ij,ijk->ik", self.weights, means[self.classes.by_code][self.codes])
        return np.asarray(weighted / np.maximum(self.weights.sum(axis=1, keepdims=True), 1e-300))

    def loss(self, codes: Integers, means: Floats | None) -> float:
        """The squared error of the shares, which is Brier's score; or else that of the means."""
        if means is not None:
            return float(np.square(self.mean_of(means) - means[self.classes.by_code[codes]]).sum())
        ranks, shares = self._tally(self.weights)
        is_own = ranks == self.classes.ranks[codes, None]
        own = (shares * is_own).sum(axis=1)
        return float(np.square(shares[~is_own]).sum() + np.square(1 - own).sum())

    def _tally(self, weights: Floats) -> tuple[Integers, Floats]:
        """Each row's classes by their ranks, in order, with each one's share at its first place."""
        ranks = np.where(self.codes < 0, -1, self.classes.ranks[self.codes])
        order = np.argsort(ranks, axis=1, kind="stable")
        ranks, weights = (np.take_along_axis(array, order, 1) for array in (ranks, weights))
        firsts = np.flatnonzero(np.diff(ranks, axis=1, prepend=-2))
        sums = np.zeros(ranks.shape)
        sums.flat[firsts] = np.add.reduceat(weights.ravel(), firsts)
        return ranks, sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300)

    def _floored(self, shares: Any) -> Floats:
        count = len(self.classes.by_code)
        floor = min(FLOOR, ALL_FLOORS / count) * self.is_graded
        return np.asarray(shares * (1 - floor * count) + floor)
