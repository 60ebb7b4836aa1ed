"""ARTMAP (Carpenter, Grossberg and Reynolds 1991), with one voter."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

from resonart.reference.network import NO_CLUSTER, Network, Row


class ARTMAP:
    def __init__(
        self, network: Network[Any, Any], *, epsilon: float | None = None, max_iter: int = 20
    ) -> None:
        self.network = network
        self.epsilon = epsilon
        self.max_iter = max_iter
        #: The map field: each category's class.
        self.class_of: list[Hashable] = []
        #: The rows that each category has taken.
        self.sizes: Counter[int] = Counter()

    def present(self, row: Row, label: Hashable) -> int:
        """Learns one row, and returns the category that took it."""
        network = self.network
        I = network.encode(row)
        if I is None:
            return NO_CLUSTER
        before = list(network.categories)
        winner = network.search(
            I, network.vigilance, lambda j: self.class_of[j] == label, self.epsilon
        )
        if (winner := network.update(I, winner)) == len(self.class_of):
            self.class_of.append(label)
        self.sizes[winner] += 1
        self.changed |= network.categories != before
        return winner

    def partial_fit(self, X: Iterable[Row], y: Iterable[Hashable]) -> Self:
        self.changed = False
        self.learners = [self.present(row, label) for row, label in zip(X, y, strict=True)]
        return self

    def fit(self, X: Sequence[Row], y: Sequence[Hashable]) -> Self:
        self.network.categories, self.class_of = [], []
        self.n_iter_, self.converged_ = 0, False
        while not self.converged_ and self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            self.converged_ = not self.partial_fit(X, y).changed or self.predict(X) == list(y)
        winners = self.network.predict(X, vigilance=-math.inf)
        self.sizes = Counter(
            j if j == NO_CLUSTER or self.class_of[j] == label else learner
            for j, learner, label in zip(winners, self.learners, y, strict=True)
        )
        return self

    def predict(self, X: Iterable[Row]) -> list[Hashable]:
        """The class of the highest choice. With no overlap all tie at 0, and the oldest wins."""
        winners = self.network.predict(X, vigilance=-math.inf)
        return [self.class_of[0 if j == NO_CLUSTER else j] for j in winners]
