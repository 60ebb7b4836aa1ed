"""Fuzzy ART, ARTMAP, and the networks for tables."""

import corpora
import numpy as np
import pytest
from measuring import median_seconds
from resonart import ART1, ART2AE, ARTMAP, FuzzyART, HypersphereART
from sklearn import datasets as shipped
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale


def complement_coded(X):
    return np.hstack([X, 1 - X])


def letter_split():
    X, y = corpora.letter()
    return X[:16_000], y[:16_000], X[16_000:], y[16_000:]


def test_fuzzy_art_against_artlib(timed, note):
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART as TheirFuzzyART

    X = corpora.fashion_mnist()[:5000] / 255
    coded = complement_coded(X)
    seconds, model = timed(lambda: FuzzyART(0.8003, bounds=(0, 1)).partial_fit(X), 11)
    peer, theirs = median_seconds(
        lambda: TheirFuzzyART(rho=0.8003, alpha=0.001, beta=1.0).fit(coded)
    )
    assert np.array_equal(model.labels_, theirs.labels_)
    note("ours", f"{seconds:.3f} s, {model.n_clusters_:,} clusters")
    note("times artlib's C++ FuzzyART, with the same labels", peer / seconds, at_least=50)


def test_artmap_against_artlib(timed, note):
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    X, y, X_test, y_test = letter_split()
    y, y_test = (np.unique(labels, return_inverse=True)[1] for labels in (y, y_test))
    coded, coded_test = complement_coded(X / 15), complement_coded(X_test / 15)
    # artlib's own match tracking.
    fitting, model = timed(
        lambda: ARTMAP(FuzzyART(0.9, bounds=(0, 15)), epsilon=1e-10, graded=False).partial_fit(
            X, y
        ),
        15,
    )
    predicting, ours = median_seconds(lambda: model.predict(X_test), 15)
    peer_fitting, peer = median_seconds(
        lambda: FuzzyARTMAP(rho=0.9, alpha=0.001, beta=1.0).fit(coded, y)
    )
    peer_predicting, theirs = median_seconds(lambda: peer.predict(coded_test))
    note(
        "ours",
        f"fit {fitting:.3f} s, predict {predicting:.4f} s, accuracy {np.mean(ours == y_test):.4f}",
    )
    note(
        "artlib's",
        f"fit {peer_fitting:.3f} s, predict {peer_predicting:.4f} s, accuracy "
        f"{np.mean(theirs == y_test):.4f}",
    )
    note("fit, times artlib's C++ FuzzyARTMAP", peer_fitting / fitting, at_least=20)
    note("predict, times artlib's C++ FuzzyARTMAP", peer_predicting / predicting, at_least=20)


def test_letter_taught_one_class_after_another(note):
    """One pass, in 26 batches: each of one letter, or each of rows in their own order."""
    X, y, X_test, y_test = letter_split()
    X, X_test = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, X_test))
    learners = {
        "ARTMAP": lambda: ARTMAP(ART2AE(0.94, bounds=(X.min(axis=0), X.max(axis=0)))),
        "SGDClassifier": lambda: SGDClassifier(random_state=0),
        "MLPClassifier": lambda: MLPClassifier(batch_size=16, random_state=0),
    }
    orders = {
        "by class": [np.flatnonzero(y == letter) for letter in np.unique(y)],
        "shuffled": np.array_split(np.arange(len(y)), 26),
    }
    for name, make in learners.items():
        for order, batches in orders.items():
            model = make()
            for rows in batches:
                model.partial_fit(X[rows], y[rows], classes=np.unique(y))
            note(f"{name}, {order}", model.score(X_test, y_test))


@pytest.mark.parametrize(
    ("count", "published"), [(100, 88.6), (1000, 92.5), (10_000, 96.7), (100_000, 98.0)]
)
def test_circle_in_the_square(note, count, published):
    scores = []
    for seed in range(20):
        X = np.random.default_rng(seed).random((count + 10_000, 2))
        y = ((X - 0.5) ** 2).sum(axis=1) < 0.5 / np.pi
        model = ARTMAP(FuzzyART(0.0, bounds=(0, 1)), epsilon=1e-6, graded=False, max_iter=1)
        scores.append(100 * model.fit(X[:count], y[:count]).score(X[count:], y[count:]))
    note(
        f"points from the published {published}%, at {np.mean(scores):.1f}%",
        abs(np.mean(scores) - published),
        at_most=3,
    )


def test_mushroom(note):
    X, y = corpora.mushroom()
    reported = {  # As quoted from Carpenter, Grossberg and Reynolds 1991.
        5: 73.1,
        15: 81.6,
        30: 87.6,
        60: 89.4,
        125: 95.6,
        250: 97.8,
        500: 98.4,
        1000: 99.8,
        2000: 99.96,
        4000: 100,
    }
    for count, theirs in reported.items():
        splits = (
            np.split(np.random.default_rng(seed).permutation(len(X)), [count]) for seed in range(50)
        )
        model = ARTMAP(ART1(0.0), epsilon=1e-6, graded=False, max_iter=100)
        ours = 100 * np.mean(
            [model.fit(X[train], y[train]).score(X[test], y[test]) for train, test in splits]
        )
        note(f"{count} rows: points from {theirs}%, at {ours:.1f}%", abs(ours - theirs), at_most=3)


@pytest.mark.parametrize("learning_rate", [1.0, 0.5])
def test_hypersphere_art_agrees_with_artlib(timed, note, learning_rate):
    import artlib

    X = scale(shipped.load_breast_cancer().data)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    # artlib also adds its choice parameter to a distance when it learns, so that must be tiny.
    ours = HypersphereART(
        0.8, max_radius=3, choice=1e-10, learning_rate=learning_rate, bounds=(0, 1)
    )
    seconds, model = timed(lambda: type(ours)(**ours.get_params()).partial_fit(X))
    peer, theirs = median_seconds(
        lambda: artlib.HypersphereART(0.8, 1e-10, learning_rate, 3.0).fit(X)
    )
    assert np.array_equal(model.labels_, theirs.labels_)
    assert np.allclose(np.column_stack([model.prototypes_, model.radii_]), theirs.W, atol=1e-6)
    note(f"times artlib's, with the same {model.n_clusters_} balls", peer / seconds)
