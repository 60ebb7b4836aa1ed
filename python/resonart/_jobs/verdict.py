"""How well a trained model does on rows that it has not learned, in words."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.base import clone

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._engine.matrix import Matrix
from resonart._engine.packed import PackedBits
from resonart._messages import counted, quoted
from resonart._networks.art1 import ART1
from resonart._supervised.regressor import ARTMAPRegressor
from resonart._types import Floats, Integers

FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 50, 100_000
#: Low, so that a cluster holds a whole series.
SERIES_VIGILANCE = 0.3


def verdict_on(model: Any, rows: Matrix, y: Any) -> str:
    """ARTMAP knows its own rows nearly by heart, so only others can tell how well it does."""
    some = np.random.default_rng(0).permutation(len(y))[:MOST_TRIAL_ROWS]
    is_test, others = np.arange(len(some)) < len(some) // 5, "others"
    if isinstance(rows.values, PackedBits):
        network = ART1(SERIES_VIGILANCE, n_threads=model.n_threads)
        clusters = AgglomerativeART(network).fit_predict(rows[some])
        some, is_test = some[clusters >= 0], _a_fifth_of(clusters[clusters >= 0])
        others = "others, of clusters that it had not seen"
    test, learned = np.sort(some[is_test]), np.sort(some[~is_test])
    if len(some) < FEWEST_TRIAL_ROWS or len(test) < FEWEST_TRIAL_ROWS // 5:
        return "They are too few, or too alike, to test it on. Predicting other labelled rows will."
    trial = clone(model).fit(rows[learned], y[learned])
    start = f"Trained on {len(learned):,} of them and tested on {len(test):,} {others},"
    if isinstance(model, ARTMAPRegressor):
        return f"{start} its R squared is {trial.score(rows[test], y[test]):.3f}."
    if is_binary := len(model.classes_) == len(trial.classes_) == 2:
        answers = trial.classes_[(chances := trial.predict_proba(rows[test])).argmax(axis=1)]
    else:
        answers = trial.predict(rows[test])
    [(commonest, _)] = Counter(y[learned]).most_common(1)
    baseline = f"Always answering {quoted(commonest)} gets {np.mean(y[test] == commonest):.1%}."
    verdict = f"{start} it is right on {np.mean(answers == y[test]):.1%}. {baseline}"
    counts, found = Counter(y[test]), Counter(answers[answers == y[test]])
    if is_binary and len(counts) == 2:
        rarer = int(trial.classes_[0] == commonest)
        verdict += _ranking(trial.classes_[rarer], y[test], chances[:, rarer])
    # Accuracy hides a rare class that is never answered.
    worst = min(counts, key=lambda label: (found[label] / counts[label], -counts[label]))
    if 2 * found[worst] >= counts[worst]:
        return verdict
    missed = f"{counted(counts[worst], 'row')} of {quoted(worst)}"
    return f"{verdict} Of {missed}, it finds {found[worst]:,}."


def _a_fifth_of(clusters: Integers) -> Any:
    """Marks the rows of whole clusters, drawn at random while they fit into a fifth."""
    sizes, room = np.bincount(clusters), len(clusters) // 5
    is_drawn = np.zeros(len(sizes), bool)
    for cluster in np.random.default_rng(0).permutation(len(sizes)):
        is_drawn[cluster] = sizes[cluster] <= room
        room -= sizes[cluster] * is_drawn[cluster]
    return is_drawn[clusters]


def _ranking(label: Any, y: Any, chances: Floats) -> str:
    from sklearn.metrics import average_precision_score, roc_auc_score

    area, precision = (
        score(y == label, chances) for score in (roc_auc_score, average_precision_score)
    )
    return (
        f" Ranked by the probability of {quoted(label)}, its AUC is {area:.3f} and its average "
        f"precision {precision:.3f}, where chance gives {np.mean(y == label):.3f}."
    )
