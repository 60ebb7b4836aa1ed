"""ARTMAP (Carpenter, Grossberg and Reynolds 1991), with one voter."""

import copy
import itertools
import math
import statistics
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
        self.blur_ = 0.0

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

    def grade(self, row: Row, power: int = 6) -> dict[Hashable, float]:
        """Each class's share, by the 20 highest choices (Carpenter's Default ARTMAP, 2003)."""
        network = self.network
        votes: dict[Hashable, float] = {}
        if (I := network.encode(row)) is not None:
            matches = [network.match(I, prototype) for prototype in network.categories]
            excited = (j for j in network.winners(I) if network.resonates(matches[j], -math.inf))
            best = {j: network.categories[j] for j in itertools.islice(excited, 20)}
            furthest = max(
                (network.distance(I, prototype) ** 2 for prototype in best.values()), default=0
            )
            for j, prototype in best.items():
                vote = network.vote(I, prototype, self.sizes[j], power, self.blur_ * furthest)
                votes[self.class_of[j]] = votes.get(self.class_of[j], 0) + vote
        total = sum(votes.values())
        return {label: vote / total for label, vote in votes.items() if total}

    def mean(self, row: Row, means: dict[Hashable, float]) -> float:
        return sum(means[label] * share for label, share in self.grade(row, power=4).items())

    def choose_blur(
        self, X: Sequence[Row], y: Sequence[Hashable], means: dict[Hashable, float] | None = None
    ) -> Self:
        """For graded answers: the least blur whose error on held-out rows is near the best."""
        losses = dict.fromkeys([0.0, 1 / 32, 1 / 8, 1 / 2], 0.0)
        sample = sorted(range(len(X)), key=lambda i: i * 2654435761 % 2**32)[:5000]
        for fold in range(min(5000 // len(sample), 5) if len(X) >= 50 else 0):
            learned = [i for place, i in enumerate(sample) if place % 5 != fold]
            trial = copy.deepcopy(self).fit([X[i] for i in learned], [y[i] for i in learned])
            for blur, i in itertools.product(losses, sample[fold::5]):
                trial.blur_ = blur
                losses[blur] += trial.squared_error(X[i], y[i], means)
        self.blur_ = min(blur for blur in losses if losses[blur] <= 1.01 * min(losses.values()))
        return self

    def squared_error(
        self, row: Row, label: Hashable, means: dict[Hashable, float] | None
    ) -> float:
        if means is not None:
            return (self.mean(row, means) - means[label]) ** 2
        shares = {label: 0.0} | self.grade(row)
        return sum((share - (other == label)) ** 2 for other, share in shares.items())


class ARTMAPRegressor:
    """`targets` sorts the targets into classes."""

    def __init__(self, network: Network[Any, Any], targets: Network[Any, Any]) -> None:
        self.classifier, self.targets = ARTMAP(network), targets

    def fit(self, X: Sequence[Row], y: Sequence[float]) -> Self:
        classes = self.targets.partial_fit([[value] for value in y]).labels_
        self.classifier.fit(X, classes)
        self.means: dict[Hashable, float] = {
            label: statistics.mean(
                value for value, own in zip(y, classes, strict=True) if own == label
            )
            for label in set(classes)
        }
        self.classifier.choose_blur(X, classes, self.means)
        return self

    def predict(self, X: Iterable[Row]) -> list[float]:
        return [self.classifier.mean(row, self.means) for row in X]
