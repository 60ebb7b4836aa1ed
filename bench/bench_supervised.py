"""ARTMAP's answers, with its defaults and one voter, against a random forest and others.

None of these data played a part in choosing the defaults.
"""

from functools import partial

import corpora
import numpy as np
import pytest
from measuring import median_seconds
from resonart import ART1, ART2A, ART2AE, ARTMAP, AgglomerativeART, ARTMAPRegressor
from resonart._jobs.train import VIGILANCES
from resonart._jobs.verdict import SERIES_VIGILANCE
from resonart.encoders import MoleculeEncoder
from sklearn.datasets import load_diabetes, make_classification, make_friedman1
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.neighbors import NearestCentroid

FOLDS = KFold(5, shuffle=True, random_state=0)


def forest(kind=RandomForestClassifier):
    return kind(n_jobs=2, random_state=0)


def calibration_error(chances, codes):
    """The expected gap between the confidence and the accuracy, in ten bins."""
    confidence, is_right = chances.max(axis=1), chances.argmax(axis=1) == codes
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(codes)


def as_codes(y):
    return np.unique(y, return_inverse=True)[1]


@pytest.mark.parametrize(("name", "margin"), [("ten_tables", 0.005), ("noisy_tables", 0.01)])
def test_tables(note, name, margin):
    rows = []
    for table, (X, y) in getattr(corpora, name)().items():
        y, both = as_codes(y), []
        for model in (ARTMAP(), forest()):
            seconds, chances = median_seconds(
                lambda m=model, X=X, y=y: cross_val_predict(
                    m, X, y, cv=FOLDS, method="predict_proba"
                ),
                1,
            )
            both += [np.mean(chances.argmax(axis=1) == y), calibration_error(chances, y), seconds]
        note(table, "{:.3f}, error {:.3f}, {:.2f} s; forest {:.3f}, {:.3f}, {:.2f} s".format(*both))
        rows.append(both)
    ours, error, seconds, theirs, _, peer = np.mean(rows, axis=0)
    note("the forest's accuracy", theirs)
    note("accuracy", ours, at_least=theirs - margin)
    note("mean calibration error", error, at_most=0.05)
    note("highest calibration error", np.max(rows, axis=0)[1], at_most=0.05)
    note("mean seconds, and the forest's", f"{seconds:.2f}, {peer:.2f}")


def one_class_at_a_time(model, X, y):
    for label in np.unique(y):
        model.partial_fit(X[y == label], y[y == label])
    return model


def test_letter(note):
    X, y = corpora.letter()
    (X, test), (y, truth) = np.split(X, [16_000]), np.split(as_codes(y), [16_000])
    note("the forest's accuracy", forest().fit(X, y).score(test, truth))
    note("accuracy", accuracy := (model := ARTMAP().fit(X, y)).score(test, truth), at_least=0.968)
    note("calibration error", calibration_error(model.predict_proba(test), truth), at_most=0.05)
    fresh = ARTMAP(ART2AE(0.94, bounds=(0, 15)))
    seconds, model = median_seconds(lambda: one_class_at_a_time(fresh, X, y), 1)
    note("one letter after another", model.score(test, truth), at_least=accuracy - 0.01)
    note("its calibration error", calibration_error(model.predict_proba(test), truth), at_most=0.05)
    note("its milliseconds for a letter", 1000 * seconds / 26)


def fingerprints(smiles):
    return MoleculeEncoder().fit_transform(list(smiles))


def held_out_by_clusters(ours, theirs, bits, y, method):
    clusters = AgglomerativeART(ART1(SERIES_VIGILANCE)).fit_predict(bits)
    answers = np.zeros((2, len(y), 2) if method == "predict_proba" else (2, len(y)))
    for learned, test in GroupKFold(5, shuffle=True, random_state=0).split(y, groups=clusters):
        for own, model in zip(answers, (ours, theirs), strict=True):
            own[test] = getattr(model.fit(bits[learned], y[learned]), method)(bits[test])
    return answers


def test_molecules(note):
    network, table = ART1(VIGILANCES[ART1]), corpora.deepchem_table("tox21.csv.gz")
    bits, rows = fingerprints(table["smiles"]), []
    for assay in table.columns[:12]:
        known = np.flatnonzero(table[assay].notna() & (bits.sum(axis=1) > 0))
        y = table[assay].to_numpy()[known].astype(int)
        both = held_out_by_clusters(ARTMAP(network), forest(), bits[known], y, "predict_proba")
        rows.append([*(roc_auc_score(y, at[:, 1]) for at in both), calibration_error(both[0], y)])
        note(assay, "AUC {:.3f}, forest {:.3f}; calibration error {:.3f}".format(*rows[-1]))
    ours, theirs, _ = np.mean(rows, axis=0)
    note("the forest's mean AUC", theirs)
    note("mean AUC", ours, at_least=theirs - 0.01)
    note("highest calibration error", np.max(rows, axis=0)[2], at_most=0.05)
    table = corpora.deepchem_table("bace.csv")
    smiles, y = table["smiles" if "smiles" in table else "mol"], table["pIC50"].to_numpy()
    models = ARTMAPRegressor(network), forest(RandomForestRegressor)
    both = held_out_by_clusters(*models, fingerprints(smiles), y, "predict")
    note("BACE's R squared", r2_score(y, both[0]), at_least=r2_score(y, both[1]))


def test_banking77_one_class_at_a_time(note):
    X, y = corpora.banking77()
    (X, test), (y, truth) = np.split(X, [10_003]), np.split(as_codes(y), [10_003])
    # Streaming LDA keeps the classes' means and one covariance, and so ends where this does.
    peers = {"nearest class mean": NearestCentroid()}
    peers["streaming LDA"] = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-4)
    peers |= {f"logistic regression, C={C}": LogisticRegression(C=C) for C in (1, 10, 100)}
    scores = {name: peer.fit(X, y).score(test, truth) for name, peer in peers.items()}
    for name, score in scores.items():
        note(name, score)
    model = one_class_at_a_time(ARTMAP(ART2A(VIGILANCES[ART2A])), X, y)
    note("accuracy", model.score(test, truth), at_least=max(list(scores.values())[2:]))
    note("calibration error", calibration_error(model.predict_proba(test), truth), at_most=0.05)


def test_regression(note):
    """These two did play a part in the defaults."""
    sets = {"diabetes": load_diabetes(return_X_y=True)}
    sets["Friedman 1"] = make_friedman1(2000, noise=1, random_state=0)
    for name, (X, y) in sets.items():
        models = ARTMAPRegressor(), forest(RandomForestRegressor)
        both = (r2_score(y, cross_val_predict(model, X, y, cv=FOLDS)) for model in models)
        note(name, "R squared {:.3f}, forest {:.3f}".format(*both))


@pytest.mark.parametrize("rows", [20_000, 500_000])
def test_speed(note, rows):
    X, y = corpora.letter()
    if rows > len(X):
        shape = {"n_informative": 10, "n_classes": 4, "n_clusters_per_class": 4, "flip_y": 0.05}
        X, y = make_classification(rows, 20, random_state=0, **shape)
    (X, test), (y, truth) = np.split(X, [rows * 4 // 5]), np.split(as_codes(y), [rows * 4 // 5])
    model, rounds = ARTMAP(), 7 if rows < 10**5 else 1
    (seconds, ours), (peer, theirs) = (
        median_seconds(lambda each=each: each.fit(X, y).score(test, truth), rounds)
        for each in (model, forest())
    )
    note(
        "seconds and accuracy; the forest's", f"{seconds:.2f}, {ours:.3f}; {peer:.2f}, {theirs:.3f}"
    )
    note("times the forest", peer / seconds, at_least=5)
    one_row = median_seconds(lambda: model.predict(test[:1]), 999)[0]
    note(f"microseconds for one row, among {model.n_categories_:,}", 1e6 * one_row, at_most=200)


def test_drift_on_electricity(note):
    """Each row is answered, and then learned."""
    from river.forest import ARFClassifier

    X, y = corpora.electricity()

    def ours(max_idle):
        model, right = ARTMAP(ART2AE(0.94, bounds=(0, 1))).partial_fit(X[:1], y[:1]), 0
        for row in range(1, len(y)):
            right += model.predict(X[row : row + 1])[0] == y[row]
            model.partial_fit(X[row : row + 1], y[row : row + 1])
            if max_idle and row % 48 == 0:
                model.prune(max_idle=max_idle)
        return right / (len(y) - 1)

    def adaptive_forest():
        model, right = ARFClassifier(seed=0), 0
        for row, label in zip(map(dict, map(enumerate, X.tolist())), y, strict=True):
            right += model.predict_one(row) == label
            model.learn_one(row, label)
        return right / len(y)

    runs = {f"ARTMAP, max_idle={idle}": partial(ours, idle) for idle in (None, 2000, 500, 100)}
    for name, run in (runs | {"river's adaptive forest": adaptive_forest}).items():
        note(name, "{1:.3f} in {0:.0f} s".format(*median_seconds(run, 1)))
    note("the same as the row before", np.mean(y[1:] == y[:-1]))
