"""Graded answers, regression, Gaussian ART, dual vigilance and TopoART."""

from functools import partial

import corpora
import numpy as np
import pytest
from bench_tables import complement_coded, letter_split
from measuring import median_seconds
from resonart import ART2AE, ARTMAP, ARTMAPRegressor, DualVigilance, FuzzyART, GaussianART, TopoART
from sklearn import datasets
from sklearn.base import clone
from sklearn.cluster import HDBSCAN
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, log_loss
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CLASSIFIERS = {
    "default": ARTMAP(),
    "five voters": ARTMAP(n_voters=5, random_state=0),
    "Gaussian, five voters": ARTMAP(GaussianART(initial_deviation=1), n_voters=5, random_state=0),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_log_loss_and_accuracy(note, name):
    model, folds = CLASSIFIERS[name], StratifiedKFold(5, shuffle=True, random_state=0)
    X, y, X_test, y_test = letter_split()
    results = {"letter": (y_test, model.fit(X, y).predict_proba(X_test))}
    for table in ("pima", "breast_cancer", "wine", "digits"):
        X, y = (
            corpora.pima()
            if table == "pima"
            else getattr(datasets, f"load_{table}")(return_X_y=True)
        )
        results[table] = y, cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    for table, (y, shares) in results.items():
        accuracy = np.mean(np.unique(y)[shares.argmax(axis=1)] == y)
        note(table, f"{log_loss(y, shares):.3f} ({accuracy:.2%})")


def test_noisy_labels(note):
    """Neither these tables nor the ten played a part in choosing the blurs."""
    models = {
        "commonest class": DummyClassifier(),
        "ARTMAP, not graded": ARTMAP(graded=False),
        "ARTMAP": CLASSIFIERS["default"],
        "ARTMAP, five voters": CLASSIFIERS["five voters"],
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
        "random forest": RandomForestClassifier(random_state=0),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for kind, tables in {"noisy": corpora.noisy_tables(), "ten": corpora.ten_tables()}.items():
        for name, model in models.items():
            scores = [cross_val_score(model, X, y, cv=folds).mean() for X, y in tables.values()]
            note(f"{kind}: {name}", f"{np.mean(scores):.1%}, of {np.round(scores, 3).tolist()}")


def test_the_cost_of_choosing_a_blur(note):
    X, y = corpora.letter()
    for rows in (1000, 20_000):
        tried, plain = (
            median_seconds(partial(ARTMAP(graded=graded).fit, X[:rows], y[:rows]), 9)[0]
            for graded in (True, False)
        )
        note(f"{rows:,} rows", f"{tried:.3f} s, {tried / plain:.1f} times a fit without")


def test_gaussian_artmap_one_letter_after_another(note):
    X, y, X_test, y_test = letter_split()
    network = GaussianART(initial_deviation=1, bounds=GaussianART().fit(X).bounds_)
    for name, order in [("shuffled", np.arange(len(y))), ("sorted", np.argsort(y, kind="stable"))]:
        model = ARTMAP(network, n_voters=5, random_state=0)
        for batch in np.array_split(order, 26):
            model.partial_fit(X[batch], y[batch])
        note(f"one pass, {name}", model.score(X_test, y_test))


def test_regression(note):
    for name, (X, y) in {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "Friedman 1": datasets.make_friedman1(5000, noise=1, random_state=0),
    }.items():
        ours, peer = (
            cross_val_score(model, X, y, cv=KFold(5, shuffle=True, random_state=0)).mean()
            for model in (ARTMAPRegressor(), make_pipeline(StandardScaler(), KNeighborsRegressor()))
        )
        note(f"{name}: five neighbours", peer)
        note(f"{name}: ours", ours, at_least=peer - 0.02)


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
            lambda: ARTMAP(gaussian).partial_fit(X, y),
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
