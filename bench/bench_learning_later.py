"""Learning new things without forgetting, beside MiniBatchKMeans, Birch and river's DBSTREAM."""

import copy
import json
from pathlib import Path
from typing import NamedTuple

import corpora
import numpy as np
import pandas as pd
import pytest
from measuring import median_seconds, speedup
from resonart import ART1, ART2A, ART2AE, AgglomerativeART
from sklearn.cluster import Birch, MiniBatchKMeans
from sklearn.metrics import adjusted_mutual_info_score as mutual_information
from sklearn.preprocessing import normalize, scale

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "learning.json"


class Stream(NamedTuple):
    """Rows by their numbers, and the classes that only the batches have."""

    fitted: np.ndarray
    batches: list
    unseen: np.ndarray

    @classmethod
    def of(cls, y, unseen, seed):
        """Half of the known classes' rows are fitted. Each of five batches brings new classes."""
        rng = np.random.default_rng(seed)
        classes = rng.permutation(np.unique(y))[:unseen]
        fitted, rest = np.array_split(rng.permutation(np.flatnonzero(~np.isin(y, classes))), 2)
        parts = zip(np.array_split(rest, 5), np.array_split(classes, 5), strict=True)
        batches = [np.append(rows, np.flatnonzero(np.isin(y, some))) for rows, some in parts]
        return cls(fitted, [rng.permutation(rows) for rows in batches], classes)

    def history(self, model, X, y):
        """After the fit, and after each batch."""
        before = model.partial_fit(X[self.fitted]).predict(X[self.fitted])
        yield self.verdict(model.predict(X), before, y)
        for rows in self.batches:
            yield self.verdict(model.partial_fit(X[rows]).predict(X), before, y)

    def judged(self, model, X, y):
        return list(self.history(model, X, y))[-1]

    def verdict(self, labels, before, y):
        """A class is found if a new cluster holds over 40% of it, and is over half made of it."""
        last = self.batches[-1]
        counts = pd.crosstab(y, labels)
        new = counts.loc[:, counts.columns > before.max()]
        holds = new.gt(0.4 * counts.sum(axis=1), axis=0) & new.gt(0.5 * new.sum(), axis=1)
        return {
            "found": holds.loc[self.unseen].any(axis=1).sum(),
            "kept": np.mean(labels[self.fitted] == before),
            "born": new.shape[1],
            "information": mutual_information(y[last], labels[last]),
        }


class RiverStream:
    """river's DBSTREAM takes dicts, one at a time. Its micro-clusters have lasting ids."""

    def __init__(self, radius):
        from river.cluster import DBSTREAM

        self.model = DBSTREAM(radius, fading_factor=1e-5, cleanup_interval=10**9)

    def partial_fit(self, X):
        for row in X.tolist():
            self.model.learn_one(dict(enumerate(row)))
        return self

    def predict(self, X):
        ids, groups = zip(*self.model.micro_clusters.items(), strict=True)
        centres = np.array([list(group.center.values()) for group in groups])
        return np.array(ids)[(X @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]


def banking77():
    X, y = corpora.banking77()
    return normalize(X), y


def test_twenty_new_intents(note):
    X, y = banking77()
    anew, found = AgglomerativeART(ART2A()).fit_predict(X), []
    for seed in range(10):
        stream = Stream.of(y, 20, seed)
        found.append(stream.judged(AgglomerativeART(ART2A()), X, y))
        found[-1]["information"] -= mutual_information(y[last := stream.batches[-1]], anew[last])
    note("intents found, over ten seeds", pd.DataFrame(found).found.mean())
    means = pd.DataFrame(found[:3]).mean()
    note("intents found, of 20", means.found, at_least=17)
    note("fitted rows that keep their id", means.kept, at_least=0.95)
    note("clusters born", means.born, at_most=45)
    note("mutual information, less a new fit's", means.information, at_least=-0.015)


@pytest.mark.parametrize("peer", ["AgglomerativeART", "MiniBatchKMeans", "Birch", "DBSTREAM"])
def test_peers_on_the_first_stream(note, peer):
    """Each peer is set to start with about as many clusters as we do."""
    X, y = banking77()
    model = {
        "AgglomerativeART": lambda: AgglomerativeART(ART2A()),
        "MiniBatchKMeans": lambda: MiniBatchKMeans(64, random_state=0),
        "Birch": lambda: Birch(threshold=0.65, n_clusters=None),
        "DBSTREAM": lambda: RiverStream(1.0),
    }[peer]()
    seconds, history = median_seconds(lambda: list(Stream.of(y, 20, 0).history(model, X, y)), 1)
    drawn = {name: [round(float(step[name]), 3) for step in history] for name in ("kept", "found")}
    FIGURE.write_text(json.dumps(json.loads(FIGURE.read_text()) | {peer: drawn}) + "\n")
    found = history[-1]
    note(f"{seconds:.1f} s", ", ".join(f"{name} {value:.3g}" for name, value in found.items()))


@pytest.mark.parametrize("name", ["banking77", "letter"])
def test_known_rows_to_fifty_times_the_fitted(note, name, tmp_path):
    X, y = banking77() if name == "banking77" else corpora.letter()
    stream, rng = Stream.of(y, len(set(y)) // 4 + 1, 0), np.random.default_rng(0)
    model = AgglomerativeART(ART2A() if name == "banking77" else ART2AE()).fit(X[stream.fitted])
    count, labels, sizes = model.n_clusters_, model.labels_, []
    known = X[~np.isin(y, stream.unseen)]
    for _ in range(50):
        rows = rng.choice(known, len(labels))
        model.partial_fit(rows + 0.2 * known.std(axis=0) * rng.normal(size=rows.shape))
        model.save(tmp_path / "model.art")
        sizes.append((tmp_path / "model.art").stat().st_size)
    note(f"more clusters than {count}", model.n_clusters_ / count - 1, at_most=0.05)
    growth = np.mean(sizes[-10:]) / np.mean(sizes[5:15])  # The pool fills and empties by turns.
    note("the model's size at the end, over that near the start", growth, at_most=1.05)
    note("fitted rows that keep their id", np.mean(model.predict(X[stream.fitted]) == labels))


def test_letter(note):
    X, y = corpora.letter()
    labels = (model := AgglomerativeART(ART2AE()).fit(X[:19_000])).labels_
    kept = np.mean(model.partial_fit(X[19_000:]).predict(X[:19_000]) == labels)
    note("19,000 rows that keep their id after 1,000 more", kept, at_least=0.99)
    for seed in range(3):
        found = Stream.of(y, 6, seed).judged(AgglomerativeART(ART2AE(bounds=table_bounds(X))), X, y)
        note(f"six new letters, seed {seed}", ", ".join(f"{k} {v:.3g}" for k, v in found.items()))


def table_bounds(X):
    return X.mean(axis=0) - 2 * X.std(axis=0), X.mean(axis=0) + 2 * X.std(axis=0)


def corpus(name):
    if name == "chembl":
        bits = corpora.chembl()[0]
        return corpora.packed(bits[np.random.default_rng(0).permutation(len(bits))]), ART1(0.4)
    if name == "letter":
        return scale(corpora.letter()[0]), ART2AE()
    return (banking77()[0] if name == "banking77" else corpora.wordnet_glosses()), ART2A()


@pytest.mark.parametrize("name", ["banking77", "wordnet", "letter", "chembl"])
def test_refit_after_a_tenth_more_rows(note, name):
    X, network = corpus(name)
    labels = (model := AgglomerativeART(network).fit(X[: len(X) * 10 // 11])).labels_
    note(
        "rows that keep their id",
        np.mean(model.refit(X).labels_[: len(labels)] == labels),
        at_least=0.85,
    )


@pytest.mark.parametrize("name", ["banking77", "wordnet", "letter"])
@pytest.mark.parametrize("fitted", [100, 1000, 6000])
def test_share_of_like_rows_that_are_new(note, name, fitted):
    X, network = corpus(name)
    note("share", np.mean(AgglomerativeART(network).fit(X[:fitted]).predict(X[-6000:]) < 0))


@pytest.mark.parametrize("name", ["banking77", "new intents", "letter", "chembl"])
@pytest.mark.parametrize("batch", [1, 1500])
def test_partial_fit_against_predict(note, name, batch):
    X, network = corpus("banking77" if name == "new intents" else name)
    fitted, later = np.arange(5000), np.arange(5000, 12_500)
    if name == "new intents":
        fitted, batches, _ = Stream.of(banking77()[1], 20, 0)
        later = np.concatenate(batches)[:7500]
    model = AgglomerativeART(network).fit(X[fitted])
    batches = [X[rows] for rows in np.split(later, 7500 // batch)]
    copies = iter([copy.deepcopy(model) for _ in range(7)])

    def learn():
        list(map(next(copies).partial_fit, batches))

    note(
        "times predict's time",
        speedup(learn, lambda: list(map(model.predict, batches)), 7),
        at_most=4,
    )
