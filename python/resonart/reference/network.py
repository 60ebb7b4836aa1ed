"""The search that every ART model shares, and the passes that are made of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Generic, Self, TypeVar

Row = Sequence[float]
Input = TypeVar("Input")
Prototype = TypeVar("Prototype")

NO_CLUSTER = -1


class Network(ABC, Generic[Input, Prototype]):
    """A model says how to encode a row, choose, match and learn. The rest is here."""

    def __init__(self, vigilance: float, max_iter: int, max_clusters: int | None) -> None:
        self.vigilance = vigilance
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.categories: list[Prototype] = []
        self.labels_: list[int] = []

    @abstractmethod
    def encode(self, row: Row) -> Input | None:
        """The pattern I that the row sets up on F1, or None if it sets up none."""

    @abstractmethod
    def choice(self, I: Input, prototype: Prototype) -> float | Fraction: ...

    @abstractmethod
    def match(self, I: Input, prototype: Prototype) -> float: ...

    @abstractmethod
    def learn(self, I: Input, prototype: Prototype) -> Prototype: ...

    @abstractmethod
    def commit(self, I: Input) -> Prototype:
        """The prototype of a new category."""

    def resonates(self, match: float, vigilance: float) -> bool:
        return match >= vigilance

    def winners(self, I: Input) -> Iterator[int]:
        """Lateral inhibition chooses a node. Each time that it is reset, F2 chooses again."""
        f2 = {j: self.choice(I, prototype) for j, prototype in enumerate(self.categories)}
        while f2:
            winner = max(f2, key=f2.__getitem__)  # A tie goes to the lowest index.
            yield winner
            del f2[winner]  # A reset holds it off for the rest of this input.

    def search(
        self,
        I: Input,
        baseline: float,
        is_right: Callable[[int], bool] = lambda winner: True,
        epsilon: float | None = None,
    ) -> int:
        """The category that resonates with I. ARTMAP objects to some, through `is_right`."""
        vigilance = baseline
        for winner in self.winners(I):  # Choose.
            match = self.match(I, self.categories[winner])  # Match.
            if self.resonates(match, vigilance):
                if is_right(winner):
                    return winner  # Resonance.
                # Match tracking: by default any higher match will do, and so will a match of 1.
                raised = math.nextafter(match, 1) if epsilon is None else match + epsilon
                vigilance = max(baseline, raised)
            # Reset, and try again.
        return NO_CLUSTER

    def present(self, row: Row, moves_prototypes: bool = True) -> int:
        """Learns one row, and returns its label."""
        I = self.encode(row)
        if I is None:
            return NO_CLUSTER
        winner = self.search(I, self.vigilance)
        return self.update(I, winner) if moves_prototypes or winner == NO_CLUSTER else winner

    def update(self, I: Input, winner: int) -> int:
        """The winner learns I. If there was none, a new category takes it."""
        if winner != NO_CLUSTER:
            self.categories[winner] = self.learn(I, self.categories[winner])
            return winner
        if self.max_clusters is not None and len(self.categories) >= self.max_clusters:
            return NO_CLUSTER
        self.categories.append(self.commit(I))
        return len(self.categories) - 1

    def partial_fit(self, X: Iterable[Row]) -> Self:
        self.labels_ = [self.present(row) for row in X]
        return self

    def predict(self, X: Iterable[Row], vigilance: float | None = None) -> list[int]:
        vigilance = self.vigilance if vigilance is None else vigilance
        return [NO_CLUSTER if I is None else self.search(I, vigilance) for I in map(self.encode, X)]

    def score_samples(self, X: Iterable[Row]) -> list[float]:
        return [
            0.0 if I is None else max((self.match(I, z) for z in self.categories), default=0.0)
            for I in map(self.encode, X)
        ]

    def fit(self, X: Sequence[Row]) -> Self:
        """Repeats passes until nothing changes, and then settles every row."""
        self.categories, self.n_iter_, self.converged_ = [], 0, False
        while not self.converged_ and self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            changed = False
            self.labels_ = []
            for row in X:
                before = list(self.categories)
                self.labels_.append(self.present(row))
                changed = changed or self.categories != before
            gave_places_back = self._refused_a_row(X) and self._drop_empty()
            self.converged_ = not changed and not gave_places_back
        if self.converged_:
            self._drop_empty()
        else:
            self._close(X)
        return self

    def _close(self, X: Sequence[Row]) -> None:
        """Moves no prototype, but founds a category for each row that needs one."""
        while True:
            self.labels_ = [self.present(row, moves_prototypes=False) for row in X]
            refused = self._refused_a_row(X)
            self.labels_ = self.predict(X)
            if not (self._drop_empty() and refused):
                return

    def _refused_a_row(self, X: Sequence[Row]) -> bool:
        unlabelled = (row for row, j in zip(X, self.labels_, strict=True) if j == NO_CLUSTER)
        return any(self.encode(row) is not None for row in unlabelled)

    def _drop_empty(self) -> bool:
        kept = sorted(set(self.labels_) - {NO_CLUSTER})
        dropped = len(kept) < len(self.categories)
        self.categories = [self.categories[j] for j in kept]
        self.labels_ = [j if j == NO_CLUSTER else kept.index(j) for j in self.labels_]
        return dropped

    @property
    def n_clusters_(self) -> int:
        return len(self.categories)
