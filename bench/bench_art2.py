import time

import corpora
import numpy as np
import pytest
from measuring import in_a_fresh_process, median_seconds, speedup
from resonart import ART2, ART2A
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score as mutual_information
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

ROWS = {
    "banking77": lambda: corpora.banking77()[0],
    "fashion_mnist": lambda: corpora.fashion_mnist().astype(np.float32),
    "wordnet": corpora.wordnet_glosses,
    "random": lambda: np.random.default_rng(0).normal(size=(30_000, 384)).astype(np.float32),
}


def sgemm_pairs_a_second(X):
    """At NumPy's best: one large square product, into memory that is already there."""
    rows, prototypes, out = X[:4096], X[4096:8192].copy(), np.empty((4096, 4096), np.float32)
    seconds, _ = median_seconds(lambda: np.matmul(rows, prototypes.T, out=out), 9)
    time.sleep(0.5)  # Its threads go on spinning for a while.
    return out.size / seconds


@pytest.mark.parametrize(
    ("name", "vigilance", "bar"),
    [("banking77", 0.8, 0.7), ("fashion_mnist", 0.9, 2), ("wordnet", 0.8, 2), ("random", 0.8, 0.7)],
)
def test_one_pass_against_sgemm(timed, note, name, vigilance, bar):
    X = ROWS[name]()
    peer = sgemm_pairs_a_second(X)
    seconds, model = timed(lambda: ART2A(vigilance).partial_fit(X), 5)
    # Each row meets the categories that were born before it.
    pairs = (np.maximum.accumulate(model.labels_)[:-1] + 1).sum()
    note("one pass", f"{seconds:.3f} s, {len(X):,} rows, {model.n_clusters_:,} clusters")
    note("sgemm's GFLOP/s", peer * 2 * X.shape[1] / 1e9)
    note("times sgemm's rate", pairs / seconds / peer, at_least=bar)


def rate_on_avx2(vigilance):
    X = corpora.wordnet_glosses()
    before = sgemm_pairs_a_second(X)
    seconds, model = median_seconds(lambda: ART2A(vigilance).partial_fit(X), 5)
    pairs = (np.maximum.accumulate(model.labels_)[:-1] + 1).sum()
    return seconds, 2 * pairs / seconds / (before + sgemm_pairs_a_second(X))


@pytest.mark.parametrize(("vigilance", "bar"), [(0.8, 5), (0.9, 8)])
def test_one_pass_on_avx2(note, monkeypatch, vigilance, bar):
    """Both sides are held to AVX2."""
    monkeypatch.setenv("RESONART_SIMD", "avx2")
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Haswell")
    seconds, ratio = in_a_fresh_process(rate_on_avx2, vigilance)
    note("seconds", seconds)
    note("times sgemm's rate", ratio, at_least=bar)


def test_embeddings_that_share_a_large_mean(note):
    X = normalize(corpora.wordnet_glosses()[:20_000])
    shifted = X + 10 * normalize(np.random.default_rng(0).normal(size=(1, 384))).astype("f4")
    count = ART2A(0.6).partial_fit(X).n_clusters_
    vigilance = min(
        np.linspace(0.996, 0.997, 11),
        key=lambda at: abs(ART2A(at).partial_fit(shifted).n_clusters_ - count),
    )
    note("clusters", f"{count:,} and {ART2A(vigilance).partial_fit(shifted).n_clusters_:,}")
    passes = lambda: ART2A(vigilance).partial_fit(shifted), lambda: ART2A(0.6).partial_fit(X)
    note("times the unshifted", speedup(*passes, 5), at_most=3)


def test_against_artlib(timed, note):
    import artlib

    X = normalize(corpora.fashion_mnist()[:5000].astype(float))  # artlib does not normalise.
    seconds, model = timed(lambda: ART2A(0.9).partial_fit(X))
    peer, theirs = median_seconds(lambda: artlib.ART2A(rho=0.9, alpha=1e-7, beta=0.1).fit(X), 1)
    note("ours", f"{seconds:.3f} s, {model.n_clusters_:,} clusters")
    note("artlib's", f"{peer:.1f} s, {theirs.n_clusters:,} clusters")
    note("times artlib's ART2A", peer / seconds, at_least=100)


def test_fit_against_kmeans(timed, note):
    X, y = corpora.banking77()
    seconds, model = timed(lambda: ART2A(0.6).fit(X))
    kmeans = KMeans(model.n_clusters_, n_init=1, random_state=0)
    peer, labels = median_seconds(lambda: kmeans.fit_predict(normalize(X)))
    note("fit at 0.6", f"{seconds:.3f} s, {model.n_clusters_:,} clusters")
    note("times KMeans", peer / seconds, at_least=4)
    note(
        "mutual information at 0.6",
        mutual_information(y, model.labels_),
        at_least=mutual_information(y, labels),
    )
    note(
        "mutual information at 0.5", mutual_information(y, ART2A(0.5).fit(X).labels_), at_least=0.74
    )


def test_art2_against_art2a(note):
    X, y = corpora.banking77()
    art2, art2a = ART2(0.95791), ART2A(0.8)  # The same cosine.
    note(
        "ART2's time over ART2A's, one pass",
        speedup(lambda: ART2(0.95791).partial_fit(X), lambda: ART2A(0.8).partial_fit(X), 9),
        at_most=3,
    )
    note(
        "ART2's time over ART2A's, fit",
        speedup(lambda: art2.fit(X), lambda: art2a.fit(X), 3),
        at_most=3,
    )
    note("ART2's mutual information", mutual_information(y, art2.labels_))
    note("ART2A's mutual information", mutual_information(y, art2a.labels_))


@pytest.mark.parametrize("threshold", [0.6, 0.7, 0.8])
def test_against_community_detection(timed, note, threshold):
    from sentence_transformers.util import community_detection

    X, y = corpora.banking77()
    seconds, model = timed(lambda: ART2A(threshold).fit(X), 3)
    peer, groups = median_seconds(
        lambda: community_detection(X, threshold, min_community_size=1), 1
    )
    labels = -1 - np.arange(len(X))  # A row that it leaves out is alone.
    for label, rows in enumerate(groups):
        labels[rows] = label
    for name, took, found in [
        ("ours", seconds, model.labels_),
        ("community_detection", peer, labels),
    ]:
        note(
            name,
            f"{took:.2f} s, {len(set(found)):,} clusters, mutual information "
            f"{mutual_information(y, found):.3f}",
        )


def test_flagging_new_intents(note):
    """Fits on 70% of the rows of 62 intents, and tells their other rows from 15 unseen intents'."""
    X, y = corpora.banking77()
    areas = {"ART2A at 0.6": [], "ART2A at 0.8": [], "the nearest training row": []}
    for seed in range(5):
        rng = np.random.default_rng(seed)
        is_new = np.isin(y, rng.choice(77, 15, replace=False))
        trains = ~is_new & (rng.random(len(X)) < 0.7)
        scores = [
            ART2A(vigilance).fit(X[trains]).score_samples(X[~trains]) for vigilance in (0.6, 0.8)
        ]
        scores.append((normalize(X[~trains]) @ normalize(X[trains]).T).max(axis=1))
        for found, score in zip(areas.values(), scores, strict=True):
            found.append(roc_auc_score(is_new[~trains], -score))
    for name, found in areas.items():
        note(f"area under the ROC curve, {name}", np.mean(found))
