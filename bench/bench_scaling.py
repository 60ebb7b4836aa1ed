"""Threads, hierarchies, Dask, and where to start with vigilance."""

from functools import partial

import corpora
import numpy as np
import pytest
from measuring import median_seconds, speedup
from resonart import (
    ART1,
    ART2A,
    ART2AE,
    FuzzyART,
    Hierarchy,
    PackedBits,
    find_vigilance,
    sweep_vigilance,
)
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score as mutual_information

WORK = {
    "ART1": (
        ART1(0.5),
        lambda: PackedBits(np.array(corpora.zinc_large()[:500_000]), bitorder="little"),
    ),
    "ART2A": (ART2A(0.9), lambda: corpora.fashion_mnist()[:30_000]),
    "FuzzyART": (FuzzyART(0.8, bounds=(0, 255)), lambda: corpora.fashion_mnist()[:20_000]),
}


@pytest.mark.parametrize("name", WORK)
def test_two_threads_against_one(note, name):
    estimator, X = WORK[name][0], WORK[name][1]()
    one, two = (clone(estimator).set_params(n_threads=threads) for threads in (1, 2))
    for method, rounds in [("fit", 5), ("predict", 7)]:
        ratio = speedup(partial(getattr(one, method), X), partial(getattr(two, method), X), rounds)
        note(f"{method}, times one thread", ratio, at_least=1.7)
        # Amdahl's law, solved for the share that two threads do not shorten.
        note(f"{method}, serial share", max(2 / ratio - 1, 0))


def test_hierarchy_on_zinc(note):
    X = PackedBits(corpora.zinc_100k(), bitorder="little")
    seconds, model = median_seconds(lambda: Hierarchy(ART1(), [0.14, 0.3, 0.5]).fit(X))
    note("hierarchy", f"{seconds:.2f} s, {model.n_clusters_} clusters")
    for vigilance in model.vigilances:
        seconds, flat = median_seconds(lambda at=vigilance: ART1(at).fit(X))
        note(f"flat at {vigilance}", f"{seconds:.2f} s, {flat.n_clusters_} clusters")


def test_hierarchy_on_banking77(note):
    X, y = corpora.banking77()
    seconds, model = median_seconds(lambda: Hierarchy(ART2A(), [0.3, 0.5, 0.7]).fit(X))
    scores = [round(mutual_information(y, labels), 3) for labels in model.level_labels_.T]
    note("hierarchy", f"{seconds:.2f} s, {model.n_clusters_} clusters, mutual information {scores}")
    for vigilance in model.vigilances:
        seconds, flat = median_seconds(lambda at=vigilance: ART2A(at).fit(X))
        note(
            f"flat at {vigilance}",
            f"{seconds:.2f} s, {flat.n_clusters_} clusters, "
            f"{mutual_information(y, flat.labels_):.3f}",
        )


def test_finding_400_clusters(note):
    X = PackedBits(corpora.zinc_100k(), bitorder="little")
    seconds, found = median_seconds(lambda: find_vigilance(ART1(), X, 400), 1)
    note(
        "found",
        f"{found.n_clusters} clusters at {found.vigilance}, {len(found.trials)} fits, "
        f"{seconds:.1f} s",
    )


def starting_values():
    table = corpora.letter()[0]
    return {
        "fingerprints": (
            ART1(),
            PackedBits(corpora.zinc_100k(), bitorder="little"),
            [0.2, 0.3, 0.4, 0.5, 0.7],
        ),
        "baskets": (ART1(), corpora.groceries(), [0.1, 0.2, 0.3, 0.5]),
        "categories": (ART1(), corpora.mushroom()[0], [0.3, 0.5, 0.7]),
        "embeddings": (ART2A(), corpora.banking77()[0], [0.3, 0.5, 0.7, 0.9]),
        "table, ART2AE": (ART2AE(), table, [0.6, 0.66, 0.75, 0.85]),
        "table, FuzzyART": (FuzzyART(), table, [0.5, 0.6, 0.75, 0.85]),
    }


def test_starting_values(note):
    for name, arguments in starting_values().items():
        trials = sweep_vigilance(*arguments)
        note(
            name,
            "; ".join(
                f"{trial.vigilance}: {trial.n_clusters} ({trial.singletons})" for trial in trials
            ),
        )
