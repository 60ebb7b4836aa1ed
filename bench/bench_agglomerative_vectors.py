"""AgglomerativeART over ART2A and ART2AE, against k-means, EVoC and HDBSCAN."""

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
from sklearn.preprocessing import normalize, scale

MEASURE = "mutual information"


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


def test_banking77(note, headline):
    X, y = corpora.banking77()
    free, told, peer = against_kmeans(note, X, y, ART2A())
    note("mutual information, told", told, at_least=max(0.765, peer))
    note("mutual information, no options", free, at_least=0.72)
    seconds = seconds_against_kmeans(X, normalize(X), y, ART2A())
    headline("13,083 sentences", "KMeans, told the count", seconds, MEASURE, (free, peer))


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
    # These played no part in the defaults.
    "banking77_tfidf": lambda: (*banking77_tfidf(), ART2A()),
    "shuttle": lambda: (*corpora.shuttle(), ART2AE()),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_sets(note, name):
    against_kmeans(note, *OTHERS[name]())


def test_tables_that_played_no_part_in_the_defaults(note, headline):
    scores, seconds = [], []
    for name, (X, y) in corpora.ten_tables().items():
        named = lambda what, value, name=name: note(f"{name}: {what}", value)  # noqa: E731
        scores.append(against_kmeans(named, X, y, ART2AE()))
        seconds.append(seconds_against_kmeans(X, standardised(X), y, ART2AE()))
    free, told, peer = np.mean(scores, axis=0)
    note("means: no options, told, KMeans", f"{free:.3f}, {told:.3f}, {peer:.3f}")
    headline("ten tables", "KMeans, told the count", np.sum(seconds, 0), MEASURE, (free, peer))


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


def inertia(X, labels):
    """The mean squared distance of a unit row from its cluster's mean."""
    sums = np.zeros((labels.max() + 1, X.shape[1]))
    for at in range(0, len(X), 50_000):
        np.add.at(sums, labels[at : at + 50_000], X[at : at + 50_000])
    return 1 - ((sums**2).sum(axis=1) / np.maximum(np.bincount(labels), 1)).sum() / len(X)


def test_a_million_embeddings(note, headline):
    import faiss
    from superkmeans import SuperKMeans

    X = corpora.wordnet_blended()
    X[:, 0].sum()  # Brings the file into the page cache.
    model = AgglomerativeART(ART2A(), n_clusters=1000)

    def by_faiss():
        (kmeans := faiss.Kmeans(384, 1000)).train(X)
        return kmeans.index.search(X, 1)[1][:, 0]

    def by_superkmeans():
        kmeans = SuperKMeans(n_clusters=1000, dimensionality=384)
        return kmeans.assign(X, kmeans.train(X)).astype(int)

    tenth, _ = median_seconds(lambda: model.fit_predict(X[:100_000]))
    times, inertias = {}, {}
    for name, work, rounds in [
        ("ours", lambda: model.fit_predict(X), 3),
        ("faiss", by_faiss, 1),
        ("SuperKMeans", by_superkmeans, 1),
    ]:
        times[name], labels = median_seconds(work, rounds)
        inertias[name] = inertia(X, labels)
        note(name, f"{times[name]:.1f} s, inertia {inertias[name]:.4f}")
    note("times 100,000 rows", times["ours"] / tenth, at_most=12)
    note("times faiss", times["faiss"] / times["ours"], at_least=1)
    seconds, qualities = ((of["ours"], of["faiss"]) for of in (times, inertias))
    headline(
        "1,000,000 embeddings", "faiss's k-means", seconds, "inertia (lower is better)", qualities
    )
