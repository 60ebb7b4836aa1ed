"""A table's clusters by their columns, in the table's own words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from resonart._engine.matrix import dense_floats
from resonart._networks.descriptions import NameOf
from resonart._types import Floats, Integers
from resonart.report.wording import membership

#: Words a value of a feature.
ShowValue = Callable[[int, float], str]
#: A column tells of a cluster whose mean lies so many standard deviations from that of all rows.
TELLING = 0.5
MOST_TERMS, MOST_LINES, MOST_NAMESAKES = 3, 40, 50


class Cell(NamedTuple):
    text: str
    #: "high", "low", or empty if the cluster is like all rows in this.
    side: str = ""


class Segments:
    def __init__(
        self,
        values: Any,
        places: Integers,
        clusters: int,
        name_of: NameOf,
        show: ShowValue,
        categories: dict[int, tuple[str, str]],
    ) -> None:
        """`categories` has the column and the value of each one-hot feature."""
        self.name_of, self.show, self.categories = name_of, show, categories
        count, width = values.shape
        origin, step = dense_floats(values[:1])[0], max(2**21 // width, 1)
        sums, total, squares = np.zeros((clusters, width)), np.zeros(width), np.zeros(width)
        self.is_binary = np.ones(width, bool)
        for start in range(0, count, step):
            block = dense_floats(values[start : start + step])
            if self.is_binary.any():
                self.is_binary &= ((block == 0) | (block == 1)).all(axis=0)
            block = block - origin
            sums += membership(places[start : start + step], clusters) @ block
            total, squares = (
                total + block.sum(axis=0),
                squares + np.einsum("ij,ij->j", block, block),
            )
        sizes = np.bincount(places + 1, minlength=clusters + 1)[1:, None]
        means: Floats = sums / sizes
        deviations = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 1e-300))
        # From the other rows, since a large cluster is always near the average of all.
        self.gaps = (
            (means - total / count)
            / deviations
            * count
            / np.maximum(count - sizes, 1)
            * (sizes < count)
        )
        self.means, self.overall = means + origin, total / count + origin
        # A category is told by what a cluster has, and never by what it lacks.
        self.strengths = np.abs(self.gaps)
        self.strengths[:, list(categories)] = self.gaps[:, list(categories)]

    def descriptions(self) -> list[str]:
        """Namesakes get more terms, until they differ."""
        terms = [self._telling(cluster) for cluster in range(len(self.gaps))]
        for _ in range(MOST_TERMS):
            namesakes = defaultdict(list)
            for cluster, own in enumerate(terms):
                namesakes[frozenset((at, self.gaps[cluster, at] > 0) for at in own)].append(cluster)
            for alike in (some for some in namesakes.values() if 1 < len(some) <= MOST_NAMESAKES):
                for cluster in alike:
                    terms[cluster] += self._parting(cluster, alike, terms[cluster])
        return [
            ", ".join(self._worded(cluster, feature) for feature in own) or "near the average"
            for cluster, own in enumerate(terms)
        ]

    def side_by_side(self, clusters: Sequence[int]) -> list[tuple[str, list[Cell]]]:
        """A line for each column, the most telling first: its cell for all rows, and for each."""
        features = defaultdict(list)
        for feature in np.argsort(
            -np.abs(self.gaps[clusters]).mean(axis=0), kind="stable"
        ).tolist():
            features[self._column_of(feature)].append(feature)
        return [
            (column, [self._cell(own, None), *(self._cell(own, cluster) for cluster in clusters)])
            for column, own in list(features.items())[:MOST_LINES]
        ]

    def _column_of(self, feature: int) -> str:
        return self.categories[feature][0] if feature in self.categories else self.name_of(feature)

    def _telling(self, cluster: int) -> list[int]:
        chosen: list[int] = []
        for feature in self._fresh(self.strengths[cluster], chosen):
            if len(chosen) == MOST_TERMS or self.strengths[cluster, feature] < TELLING:
                break
            chosen.append(feature)
        return chosen

    def _parting(self, cluster: int, alike: list[int], known: list[int]) -> list[int]:
        gaps = self.gaps[cluster] - self.gaps[alike].mean(axis=0)
        strengths = np.abs(gaps)
        strengths[list(self.categories)] = gaps[list(self.categories)]
        feature = next(self._fresh(strengths, known), None)
        return [] if feature is None or strengths[feature] < TELLING / 4 else [feature]

    def _fresh(self, strengths: Floats, chosen: list[int]) -> Iterator[int]:
        """From the strongest, the features that repeat none of those chosen."""

        def repeats(feature: int, other: int) -> bool:
            is_same_category = feature in self.categories and np.allclose(
                self.means[:64, feature], self.means[:64, other], rtol=0, atol=1e-9
            )
            return is_same_category or self._column_of(feature) == self._column_of(other)

        strongest = np.argsort(-strengths, kind="stable")[:32].tolist()
        # Of equals, the briefest: "Internet is No", and not "Backup is No internet".
        for feature in sorted(
            strongest, key=lambda at: (-strengths[at].round(9), len(self.name_of(at)))
        ):
            if not any(repeats(feature, other) for other in chosen):
                yield feature

    def _worded(self, cluster: int, feature: int) -> str:
        mean, is_high = self.means[cluster, feature], self.gaps[cluster, feature] > 0
        name = self.name_of(feature)
        if feature in self.categories:
            return "{} is {} ({:.0%})".format(*self.categories[feature], mean)
        if self.is_binary[feature]:
            return f"{name} ({mean:.0%})" if is_high else f"not {name} ({1 - mean:.0%})"
        return f"{'high' if is_high else 'low'} {name} (about {self.show(feature, mean)})"

    def _cell(self, features: list[int], cluster: int | None) -> Cell:
        means = self.overall if cluster is None else self.means[cluster]
        feature = max(features, key=means.__getitem__)
        gap = 0 if cluster is None else self.gaps[cluster, feature]
        side = "" if abs(gap) < TELLING else "high" if gap > 0 else "low"
        if feature in self.categories:
            return Cell(f"{self.categories[feature][1]} ({means[feature]:.0%})", side)
        is_flag = self.is_binary[feature]
        return Cell(
            f"{abs(means[feature]):.0%}" if is_flag else self.show(feature, means[feature]), side
        )
