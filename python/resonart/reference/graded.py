"""ARTMAP's graded answers, and the trials that tune them."""

import copy
import math
import statistics
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from resonart.reference.artmap import ARTMAP
from resonart.reference.kriging import Means, probabilities
from resonart.reference.network import NO_CLUSTER, Network, Row
from resonart.reference.vectors import Vector, dot

FEWEST_ROWS = 50


def mixed(items: list[int]) -> list[int]:
    return [items[i] for i in sorted(range(len(items)), key=lambda i: i * 2654435761 % 2**32)]


def one_hot(y: Sequence[int]) -> list[Vector]:
    return [[float(label == own) for label in range(max(y) + 1)] for own in y]


class GradedARTMAP:
    """One pass of ARTMAP, whose categories' means then answer by kriging. Classes count from 0."""

    regresses = False

    def __init__(self, network: Network[Any, Any]) -> None:
        self.voter, self.means = ARTMAP(network), Means(network, self.regresses)
        self.noise_, self.sharpness = 0.2 if self.means.of_sets else 0.04, 2.0

    def fit(self, X: Sequence[Row], y: Sequence[int]) -> Self:
        return self.learn(X, y, one_hot(y))

    def stream(self, X: Sequence[Row], y: Sequence[int]) -> Self:
        """A fresh model's partial_fit. Whenever the rows have doubled, the means are tested."""
        rows, next_trial = 0, FEWEST_ROWS
        for row, label, targets in zip(X, y, one_hot(y), strict=True):
            if (category := self.voter.partial_fit([row], [label]).learners[0]) != NO_CLUSTER:
                self.means.add(category, row, targets)
                rows += 1
            if rows == next_trial:
                next_trial *= 2
                self.retune()
        return self

    def predict_proba(self, X: Iterable[Row]) -> list[Vector]:
        return [probabilities(shares, self.sharpness) for shares in self.answers(X)]

    def answers(self, X: Iterable[Row]) -> list[Vector]:
        return [self.means.answer(row, self.noise_) for row in X]

    def learn(self, X: Sequence[Row], classes: Sequence[Hashable], Y: list[Vector]) -> Self:
        labels = self.voter.partial_fit(X, classes).learners
        taken = [i for i, label in enumerate(labels) if label != NO_CLUSTER]

        def without(fold: list[int], weights: Vector | None = None) -> Means:
            means = Means(self.voter.network, self.regresses, weights)
            for i in sorted(set(taken) - set(fold)):
                means.add(labels[i], X[i], Y[i])
            return means

        designs = [without]
        if len(taken) >= FEWEST_ROWS:
            sample = mixed(taken)[:4000]
            weightings = self.weightings(
                [X[i] for i in sample], [Y[i] for i in sample], self.units(Y)
            )
            designs = [partial(without, weights=weights) for weights in weightings]
            designs = [designs[self.trial(designs, X, Y, [1] * len(X), mixed(taken))]]
        self.means = designs[0]([])
        return self

    def retune(self) -> None:
        if len(means := list(self.means.by_category.values())) < FEWEST_ROWS:
            return
        X, Y = [self.means.as_row(mean) for mean in means], [mean.targets for mean in means]
        rows, wholes = mixed(list(range(len(means)))), [self.means]
        sample = [X[i] for i in rows[:4000]], [Y[i] for i in rows[:4000]]
        for weights in filter(None, self.weightings(*sample, self.units(Y))):
            wholes.append(whole := Means(self.voter.network, self.regresses, weights))
            for j, mean, row in zip(self.means.by_category, means, X, strict=True):
                whole.by_category[j] = replace(mean, point=whole.space.encode(row))

        def without(whole: Means, fold: list[int]) -> Means:
            others = copy.copy(whole)
            others.by_category = {j: mean for j, mean in whole.by_category.items() if j not in fold}
            return others

        designs, counts = [partial(without, whole) for whole in wholes], [m.count for m in means]
        self.means = wholes[self.trial(designs, X, Y, counts, rows)]

    def units(self, Y: list[Vector]) -> Vector:
        deviations = (statistics.pstdev(column) or 1 for column in zip(*Y, strict=True))
        return [deviation if self.regresses else 1 for deviation in deviations]

    def trial(
        self,
        designs: Sequence[Callable[[list[int]], Means]],
        X: Sequence[Row],
        Y: list[Vector],
        counts: list[int],
        rows: list[int],
    ) -> int:
        """Chooses the noise and the sharpness, and gives the best design's place."""
        most = min(max(len(rows) // 32, 600), 4000, max(2**20 // len(Y[0]), 50))
        size, units = min(len(rows) // 5, most), self.units(Y)
        tested = rows[: size * min(most // size, 5)]
        folds = [tested[start : start + size] for start in range(0, len(tested), size)]

        def loss(answers: Iterable[Vector]) -> float:
            return sum(
                counts[i] * ((value - truth) / unit) ** 2
                for i, answer in zip(tested, answers, strict=True)
                for value, truth, unit in zip(answer, Y[i], units, strict=True)
            )

        results = []
        for place, design in enumerate(designs):
            parts = [(design(fold), fold) for fold in folds]
            for noise in (0.008, 0.04, 0.2, 1.0, 5.0):
                answers = [means.answer(X[i], noise) for means, fold in parts for i in fold]
                results.append((answers, noise, place))
        best, self.noise_, place = min(results, key=lambda result: loss(result[0]))
        self.sharpness = min(
            (0.8, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0),
            key=lambda sharpness: loss(probabilities(shares, sharpness) for shares in best),
        )
        return place

    def weightings(self, X: list[Row], Y: list[Vector], units: Vector) -> list[Vector | None]:
        """A table's column weighs by how much of the targets' variance its eighths explain."""
        if not hasattr(self.voter.network, "bounds"):
            return [None]
        targets = [[own[at] / unit for own in Y] for at, unit in enumerate(units)]
        columns, shares = list(zip(*X, strict=True)), []
        for column in columns:
            edges = [sorted(column)[eighth * len(column) // 8] for eighth in range(1, 8)]
            bins = [sum((value > edge) + (value >= edge) for edge in edges) for value in column]
            shares.append(sum(variance_between(bins, values) for values in targets))
        top = max(shares)
        shares = [
            share if len(set(c)) > 1 else top for share, c in zip(shares, columns, strict=True)
        ]
        ratios = [(share + 1e-6) / (top + 1e-6) for share in shares]
        steps = ([max(round(32 * ratio**power), 1) for ratio in ratios] for power in (1 / 8, 1 / 2))
        return [[step / math.sqrt(dot(each, each) / len(each)) for step in each] for each in steps]


def variance_between(bins: list[int], values: Vector) -> float:
    groups = ([v for v, own in zip(values, bins, strict=True) if own == one] for one in set(bins))
    mean = statistics.fmean(values)
    return sum(len(group) * (statistics.fmean(group) - mean) ** 2 for group in groups)


class ARTMAPRegressor(GradedARTMAP):
    """Match tracking keeps apart the rows whose targets lie in different tenths, by rank."""

    regresses = True

    def fit(self, X: Sequence[Row], y: Sequence[float]) -> Self:
        edges = [sorted(y)[tenth * len(y) // 10] for tenth in range(1, 10)]
        bands = [sum(edge < value for edge in edges) for value in y]
        return self.learn(X, bands, [[value] for value in y])

    def predict(self, X: Iterable[Row]) -> list[float]:
        return [answer for [answer] in self.answers(X)]
