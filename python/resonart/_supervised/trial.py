"""What kriging must know of the data, chosen by a trial on held-out rows.

Only the means leave those rows out, so a trial needs no learning of its own.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from resonart._engine.matrix import Matrix, as_matrix, dense_floats
from resonart._engine.network import Field, Network, Snapshot
from resonart._engine.threads import quiet_call
from resonart._supervised.means import average, described, holds_sets, new_means, reweighted
from resonart._types import Floats, Integers

NOISES = (0.008, 0.04, 0.2, 1.0, 5.0)
SHARPNESSES = (0.8, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)
#: A column weighs as its share of the targets' variance does, to one of these powers.
POWERS = (0.125, 0.5)
#: Weights come in so many steps. The least still lets a later class tell by that column.
WEIGHT_STEPS = 32
FOLDS, FEWEST_ROWS, FEWEST_TESTED, MOST_TESTED, MOST_CELLS = 5, 50, 600, 4000, 2**22


class Tuning(NamedTuple):
    #: How much of a row's target is chance, beside what its neighbours could tell.
    noise: float
    #: The power to which classes' shares are raised, to make them probabilities.
    sharpness: float = 2.0
    #: The number of rows at which a stream is tuned anew.
    next_trial: int = FEWEST_ROWS


def usual_tuning(voter: Network) -> Tuning:
    """Where there has been no trial."""
    return Tuning(0.2 if holds_sets(voter) else 0.04)


def probabilities(shares: Floats, sharpness: float) -> Floats:
    """A share below 0 is brought just above it, so that rows still rank by it."""
    softness = 0.04 / shares.shape[1]
    powers = (shares + np.sqrt(shares * shares + softness * softness)) ** sharpness
    return np.asarray(
        powers * (0.999 / powers.sum(axis=1, keepdims=True)) + 0.001 / shares.shape[1]
    )


@dataclass
class Lesson:
    """Rows, with each one's class or band, and in a regression its targets."""

    matrix: Matrix
    codes: Integers
    targets: Floats | None

    @property
    def target_count(self) -> int:
        return 0 if self.targets is None else self.targets.shape[1]

    def means(self, voter: Network, labels: Integers, weights: Floats | None) -> Network:
        """Of the rows that have a label."""
        rows = np.argsort(labels.astype(np.min_scalar_type(-voter.core.size() - 1)), kind="stable")
        empty = new_means(voter, self.target_count, weights)
        return average(empty, self.matrix, rows, labels[rows], self.codes, self.targets)


def tuned(
    voter: Network, lesson: Lesson, labels: Integers, n_threads: int | None
) -> tuple[Tuning, Floats | None]:
    """With a table's weights. `labels` has the category that learned each row."""
    if len(taken := np.flatnonzero(labels >= 0)) < FEWEST_ROWS:
        return usual_tuning(voter), None
    trial = _Trial(lesson, taken, n_threads)

    def without(fold: Integers, weights: Floats | None) -> Network:
        (others := labels.copy())[fold] = -1
        return lesson.means(voter, others, weights)

    is_table = voter.layout.bounds is not None
    weightings = _weightings(lesson, trial.mixed, trial.unit) if is_table else [None]
    best, tuning = trial.best([partial(without, weights=each) for each in weightings], 1.0)
    return tuning._replace(next_trial=2 * len(taken)), weightings[best]


def retuned(
    voter: Network, means: Network, tuning: Tuning, n_threads: int | None
) -> tuple[Tuning, Floats | None]:
    """A stream's rows are gone, so whole categories are held out, and their means are tested.

    It gives a table's weights only if they are to change.
    """
    learned, later = means.snapshot(), 2 * means.core.clock()
    learned = replace(learned, rule=learned.rule._replace(threshold=None))  # They are bits already.
    if (count := len(learned.records)) < FEWEST_ROWS:
        return tuning._replace(next_trial=later), None
    ids, sizes, codes = (learned.records[:, at] for at in (Field.ID, Field.SIZE, Field.CLASS))
    targets = np.column_stack(learned.targets) if learned.targets else None
    lesson = Lesson(as_matrix(described(learned).centres), codes, targets)
    trial = _Trial(lesson, np.arange(count), n_threads)

    def without(fold: Integers, whole: Snapshot) -> Network:
        (others := Network.of(whole)).drop(np.isin(ids, ids[fold]))
        return others

    others = [] if voter.layout.bounds is None else _weightings(lesson, trial.mixed, trial.unit)
    wholes = [learned, *(reweighted(means, voter, weights).snapshot() for weights in others)]
    best, tuning = trial.best([partial(without, whole=at) for at in wholes], sizes[trial.tested])
    return tuning._replace(next_trial=later), [None, *others][best]


class _Trial:
    def __init__(self, lesson: Lesson, rows: Integers, n_threads: int | None) -> None:
        self.lesson, self.n_threads, count = lesson, n_threads, len(rows)
        # Knuth's hash mixes sorted classes, and needs no seed.
        self.mixed = rows[np.argsort(np.arange(count, dtype=np.uint32) * np.uint32(2654435761))]
        self.outputs = lesson.target_count or int(lesson.codes.max()) + 1
        affordable = max(MOST_CELLS // 4 // self.outputs, FEWEST_ROWS)
        most = min(max(count // 32, FEWEST_TESTED), MOST_TESTED, affordable)
        size = min(count // FOLDS, most)
        self.tested = self.mixed[: size * min(most // size, FOLDS)]
        self.folds = self.tested.reshape(-1, size)
        if lesson.targets is None:
            self.truth = lesson.codes[self.tested, None] == np.arange(self.outputs)
            self.unit = np.ones(1)
        else:  # So that no target outweighs another.
            self.truth, deviations = lesson.targets[self.tested], lesson.targets.std(axis=0)
            self.unit = np.where(deviations > 0, deviations, 1)

    def best(self, designs: list[Callable[[Integers], Network]], counts: Any) -> tuple[int, Tuning]:
        """Each design gives the means without a fold. A tested row stands for `counts` rows."""

        def loss(answers: Floats) -> float:
            return float((np.square((answers - self.truth) / self.unit).sum(axis=1) * counts).sum())

        answers = [np.vstack([self._answers(at, fold) for fold in self.folds]) for at in designs]
        cases = itertools.product(range(len(designs)), range(len(NOISES)))
        design, noise = min(cases, key=lambda case: loss(answers[case[0]][:, case[1]]))
        if self.lesson.targets is not None:
            return design, Tuning(NOISES[noise])
        shares = answers[design][:, noise]
        sharpness = min(SHARPNESSES, key=lambda each: loss(probabilities(shares, each)))
        return design, Tuning(NOISES[noise], sharpness)

    def _answers(self, design: Callable[[Integers], Network], fold: Integers) -> Floats:
        means, call = design(fold), quiet_call(self.n_threads, len(fold))
        return means.run(means.core.krige, self.lesson.matrix[fold], self.outputs, NOISES, call)[0]


def _weightings(lesson: Lesson, mixed: Integers, unit: Floats) -> list[Floats | None]:
    sample = mixed[: min(MOST_TESTED, max(MOST_CELLS // lesson.matrix.width, 200))]
    columns = dense_floats(lesson.matrix.values[sample]).T
    truth: Floats | Integers
    if lesson.targets is None:
        truth = np.unique(lesson.codes[sample], return_inverse=True)[1]
    else:
        truth = lesson.targets[sample] / unit
    shares = np.array([_variance_explained(column, truth) for column in columns])
    # A column that never varied has told nothing of itself.
    shares = np.where(columns.min(axis=1) < columns.max(axis=1), shares, shares.max())
    ratios = (shares + 1e-6) / (shares.max() + 1e-6)
    steps = (np.maximum(np.round(WEIGHT_STEPS * ratios**power), 1) for power in POWERS)
    return [each / np.sqrt(np.square(each).sum() / len(each)) for each in steps]


def _variance_explained(column: Floats, truth: Floats | Integers) -> float:
    """By the column's eighths. A value on an edge is a bin of its own, so a rare 0 or 1 counts."""
    edges = np.sort(column)[np.arange(1, 8) * len(column) // 8, None]
    bins = (column > edges).sum(axis=0) + (column >= edges).sum(axis=0)
    if truth.ndim == 1:
        sums = np.bincount(15 * truth + bins, minlength=15 * (truth.max() + 1)).reshape(-1, 15)
    else:
        sums = np.array([np.bincount(bins, each - each.mean(), 15) for each in truth.T])
    counts = np.bincount(bins, minlength=15)
    excess = sums - sums.sum(axis=1, keepdims=True) * counts / len(column)
    return float((np.square(excess) / np.maximum(counts, 1)).sum())
