"""Gaussian ART, dual vigilance, TopoART and the regressor, against artlib and others."""

import corpora
import numpy as np
import pytest
from bench_tables import complement_coded
from measuring import median_seconds
from resonart import (
    ART2AE,
    ARTMAP,
    AgglomerativeART,
    ARTMAPRegressor,
    DualVigilance,
    FuzzyART,
    GaussianART,
    TopoART,
)
from sklearn import datasets
from sklearn.base import clone
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_mutual_info_score


@pytest.mark.parametrize("shape", ["moons", "rings"])
def test_shapes_in_noise(note, shape):
    """Scored on the shapes' own points, since half of the noise lies on them."""
    from river.cluster import DBSTREAM

    X, y = datasets.make_moons(9500, noise=0.06, random_state=9)
    if shape == "rings":
        X, y = datasets.make_circles(9500, noise=0.04, factor=0.5, random_state=9)
    order = (rng := np.random.default_rng(9)).permutation(10_000)
    X = np.vstack([X, rng.uniform(X.min(axis=0), X.max(axis=0), (500, 2))])[order]
    y = np.append(y, [-1] * 500)[order]
    stream, rows = DBSTREAM(clustering_threshold=0.1), [dict(enumerate(row)) for row in X]
    for row in rows:
        stream.learn_one(row)
    for name, labels in {
        "TopoART": TopoART(ART2AE(0.95)).fit(X).labels_,
        "AgglomerativeART": AgglomerativeART(ART2AE()).fit(X).labels_,
        "HDBSCAN": HDBSCAN().fit_predict(X),
        "HDBSCAN, min_cluster_size=50": HDBSCAN(50).fit_predict(X),
        "DBSTREAM": np.array(list(map(stream.predict_one, rows))),
    }.items():
        score = adjusted_mutual_info_score(y[y >= 0], labels[y >= 0])
        note(name, score, at_least=0.9 if name == "TopoART" else None)
        note(f"{name}, with noise as a class", adjusted_mutual_info_score(y, labels))


def test_against_artlib(note):
    import artlib
    from artlib.optimized.backends.cpp.GaussianARTMAP import GaussianARTMAP

    X, letters = (part[:10_000] for part in corpora.letter())
    X = (X + np.random.default_rng(0).random(X.shape)) / 16  # So that no choices tie.
    y, coded = np.unique(letters, return_inverse=True)[1], complement_coded(X)
    gaussian, fuzzy = (
        GaussianART(0.2, initial_deviation=0.5, bounds=(0, 1)),
        FuzzyART(0.7, bounds=(0, 1)),
    )
    same = {"rho": 0.2**8, "sigma_init": np.full(16, 0.125), "alpha": 1e-300}

    def theirs(rho):
        return artlib.FuzzyART(rho, 0.001, 1.0)

    for name, ours, peer, bar, is_oracle in [
        (
            "GaussianART",
            lambda: clone(gaussian).partial_fit(X),
            lambda: artlib.GaussianART(**same).fit(X),
            50,
            True,
        ),
        (
            "Gaussian ARTMAP, C++",
            lambda: ARTMAP(gaussian, graded=False).partial_fit(X, y),
            lambda: GaussianARTMAP(**same).fit(X, y),
            10,
            False,
        ),
        (
            "dual vigilance",
            lambda: DualVigilance(fuzzy, 0.6).partial_fit(X),
            lambda: artlib.DualVigilanceART(theirs(0.7), 0.6).fit(coded),
            50,
            True,
        ),
        (
            "TopoART",
            lambda: TopoART(fuzzy).partial_fit(X),
            lambda: artlib.TopoART(theirs(0.7), 0.3, 500, 5).fit(coded),
            50,
            False,
        ),
        (
            "regressor",
            lambda: ARTMAPRegressor(fuzzy, target_bounds=(0, 1)).partial_fit(X, X[:, 0]),
            lambda: artlib.ARTMAP(theirs(0.7), theirs(0.9)).fit(coded, complement_coded(X[:, :1])),
            50,
            False,
        ),
    ]:
        (seconds, model), (slow, other) = median_seconds(ours, 5), median_seconds(peer, 1)
        note(f"{name}: times artlib", slow / seconds, at_least=bar)
        if is_oracle:
            note(
                f"{name}: the same clusters",
                adjusted_mutual_info_score(model.labels_, other.labels_),
            )
