"""AgglomerativeART over ART2A and ART2AE: quality and steadiness, beside k-means and others."""

import itertools

import corpora
import numpy as np
import pytest
from measuring import median_seconds
from resonart import ART2A, ART2AE, AgglomerativeART
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score as mutual_information
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize, scale


def judge(note, name, y, work):
    seconds, labels = median_seconds(work, 1)
    score = mutual_information(y, labels)
    note(name, f"{score:.3f}, {len(set(labels) - {-1}):,} clusters, {seconds:.2f} s")
    return score


def against_kmeans(note, X, y, network):
    """Ours with no options, ours told the count, and the mean of five KMeans told the count."""
    count, scaled = len(set(y)), normalize(X) if isinstance(network, ART2A) else standardised(X)
    free = judge(note, "no options", y, lambda: AgglomerativeART(network).fit_predict(X))
    model = AgglomerativeART(network, n_clusters=count)
    told = judge(note, f"told {count}", y, lambda: model.fit_predict(X))
    peers = (KMeans(count, random_state=seed).fit_predict(scaled) for seed in range(5))
    note("KMeans", peer := np.mean([mutual_information(y, labels) for labels in peers]))
    return free, told, peer


def seconds_against_kmeans(X, scaled, y, network):
    ours = median_seconds(lambda: AgglomerativeART(network).fit(X), 5)[0]
    return ours, median_seconds(lambda: KMeans(len(set(y)), random_state=0).fit(scaled), 5)[0]


def standardised(X):
    """Zeros and ones stay as they are, as is usual."""
    return np.where(np.isin(X, [0, 1]).all(axis=0), X, scale(X))


def test_banking77(note):
    X, y = corpora.banking77()
    free, told, peer = against_kmeans(note, X, y, ART2A())
    note("mutual information, told", told, at_least=max(0.765, peer))
    note("mutual information, no options", free, at_least=0.72)


def test_banking77_by_density(note):
    from evoc import EVoC

    X, y = corpora.banking77()
    EVoC().fit(X[:1000])  # It compiles on first use.
    judge(note, "EVoC", y, lambda: EVoC().fit_predict(X))
    judge(note, "HDBSCAN", y, lambda: HDBSCAN().fit_predict(normalize(X)))


def test_tables(note):
    names = ["iris", "wine", "digits", "breast_cancer"]
    tables = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    scores = [
        against_kmeans(
            lambda what, value, name=name: note(f"{name}: {what}", value), *both, ART2AE()
        )
        for name, both in (tables | {"letter": corpora.letter()}).items()
    ]
    free, _, peer = np.mean(scores, axis=0)
    note("mean with no options", free, at_least=peer)


def banking77_tfidf():
    table = corpora.banking77_texts()
    return TfidfVectorizer().fit_transform(table.text), table.category


OTHERS = {
    "wordnet": lambda: (corpora.wordnet_glosses(), corpora.wordnet_classes(), ART2A()),
    "fashion_mnist": lambda: (corpora.fashion_mnist(), corpora.fashion_mnist_classes(), ART2A()),
    "zoo": lambda: (*corpora.zoo(), ART2AE()),
    "mushroom": lambda: (*corpora.mushroom(), ART2AE()),
    "banking77_tfidf": lambda: (*banking77_tfidf(), ART2A()),
    "shuttle": lambda: (*corpora.shuttle(), ART2AE()),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_sets(note, name):
    against_kmeans(note, *OTHERS[name]())


def test_ten_tables(note):
    scores, seconds = [], []
    for name, (X, y) in corpora.ten_tables().items():
        named = lambda what, value, name=name: note(f"{name}: {what}", value)  # noqa: E731
        scores.append(against_kmeans(named, X, y, ART2AE()))
        seconds.append(seconds_against_kmeans(X, standardised(X), y, ART2AE()))
    free, told, peer = np.mean(scores, axis=0)
    note("means: no options, told, KMeans", f"{free:.3f}, {told:.3f}, {peer:.3f}")
    note("seconds in all, and KMeans's", "{:.2f}, {:.2f}".format(*np.sum(seconds, 0)))


def test_segments_of_tables_with_categories(note):
    """Their classes are no clusters, so only the count is of interest."""
    for name, (X, _) in corpora.noisy_tables().items():
        note(f"{name}, {len(X):,} rows", AgglomerativeART(ART2AE()).fit(X).n_clusters_)


def test_blobs(note):
    """Unit blobs whose centres are ten apart at least."""
    rng, verdicts = np.random.default_rng(1), []
    for count in (3, 4, 6, 10, 17, 30):
        for width in (2, 3, 5, 10, 50):
            while (
                pdist(centres := rng.random((count, width)) * 25 * count ** (1 / width)).min() < 10
            ):
                pass
            for rows in (600, 6000):
                X = centres[np.arange(rows) % count] + rng.normal(size=(rows, width))
                for far in (0, 1):
                    model = AgglomerativeART(ART2AE()).fit(np.vstack([X, [X[0] + 9999]][: far + 1]))
                    verdicts.append(model.n_clusters_ in (count, count + far))
    note(f"share of {len(verdicts)} with the true count", np.mean(verdicts), at_least=1)


@pytest.mark.parametrize("n_clusters", [6, 12, None])
def test_fits_that_differ_by_ten_rows(note, n_clusters):
    """The mean adjusted Rand index between five of them."""

    def agreement(X, model):
        dropped = np.random.default_rng(0).choice(len(X), (5, 10), replace=False)
        found = [
            np.insert(model.fit_predict(np.delete(X, rows, 0)), np.sort(rows) - np.arange(10), -1)
            for rows in dropped
        ]
        pairs = itertools.combinations(np.delete(found, dropped.ravel(), axis=1), 2)
        return np.mean([adjusted_rand_score(*pair) for pair in pairs])

    six = {
        "credit cards": corpora.credit_cards(),
        "telco": corpora.telco(),
        "letter": corpora.letter()[0],
        "pima": corpora.pima()[0],
        "digits": datasets.load_digits().data,
        "Satellite": corpora.ten_tables()["Satellite"][0],
    }
    noisy = {name: X for name, (X, _) in corpora.noisy_tables().items()}
    ours = AgglomerativeART(ART2AE(), n_clusters=n_clusters)
    for title, tables, bar in [("six", six, 0.95 if n_clusters else 0.85), ("noisy", noisy, None)]:
        found = {name: agreement(X, ours) for name, X in tables.items()}
        worst = min(found, key=found.get)
        note(f"{title} tables; worst {worst}, {found[worst]:.2f}", np.mean([*found.values()]), bar)
        if n_clusters:
            peer = KMeans(n_clusters, n_init=10, random_state=0)
            note(
                f"{title} tables, KMeans",
                np.mean([agreement(standardised(X), peer) for X in tables.values()]),
            )
