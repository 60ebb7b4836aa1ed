"""AgglomerativeART's speed on embeddings and tables, against the fastest k-means."""

import os
from functools import partial

import corpora
import numpy as np
import pytest
from measuring import MEGABYTE, in_a_fresh_process, median_seconds, peak_megabytes
from resonart import ART2A, ART2AE, AgglomerativeART, build_info
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale


def inertia(X, labels):
    """The mean squared distance of a row from its cluster's mean."""
    members = sparse.csr_array((np.ones(len(X), X.dtype), (labels, np.arange(len(X)))))
    sums, squares = (members @ X).astype(float), np.einsum("ij,ij->i", X, X).sum(dtype=float)
    return (squares - ((sums**2).sum(axis=1) / np.maximum(np.bincount(labels), 1)).sum()) / len(X)


def by_turns(X, rivals, rounds):
    """Each one's median seconds and its inertia. They take turns, so noise strikes all alike."""
    runs = [{name: median_seconds(work, 1) for name, work in rivals.items()} for _ in range(rounds)]
    return {
        name: (np.median([run[name][0] for run in runs]), inertia(X, runs[0][name][1]))
        for name in rivals
    }


def embeddings(rows=10**6):
    X = corpora.wordnet_blended(rows)
    X[:, ::64].sum()  # Brings the file into the page cache.
    return X


def ours(X, count, n_threads=None):
    return AgglomerativeART(ART2A(n_threads=n_threads), n_clusters=count).fit_predict(X)


def by_superkmeans(X, count, **options):
    from superkmeans import SuperKMeans

    kmeans = SuperKMeans(n_clusters=count, dimensionality=X.shape[1], **options)
    return kmeans.assign(X, kmeans.train(X)).astype(int)


def by_faiss(X, count):
    import faiss

    (kmeans := faiss.SuperKmeans(X.shape[1], count)).train(X)
    return faiss.knn(X, kmeans.centroids, 1)[1][:, 0]


@pytest.mark.parametrize(("count", "most_inertia"), [(1000, 0.975), (10_000, 1)])
def test_a_million_embeddings(note, headline, monkeypatch, count, most_inertia):
    X = embeddings()
    rivals = {"ours": partial(ours, X, count), "SuperKMeans": partial(by_superkmeans, X, count)}
    found = by_turns(X, rivals, 3)
    if count == 1000:
        modes = {"hierarchical": False, "sampling_fraction": 0.3, "quantizer": "rabitq"}
        others = {
            f"SuperKMeans, {name}={value}": partial(by_superkmeans, X, count, **{name: value})
            for name, value in modes.items()
        }
        found |= by_turns(X, others | {"faiss.SuperKmeans": partial(by_faiss, X, count)}, 1)
    if "avx512" in build_info()["supported_simd"]:
        monkeypatch.setenv("RESONART_SIMD", "avx2")
        found |= by_turns(X, {"ours, held to AVX2": rivals["ours"]}, 1)
    for name, (seconds, spread) in found.items():
        note(name, f"{seconds:.2f} s, inertia {spread:.4f}")
    seconds, inertias = zip(found["ours"], found["SuperKMeans"], strict=True)
    note("times SuperKMeans", seconds[1] / seconds[0], at_least=3)
    note("inertia over SuperKMeans's", inertias[0] / inertias[1], at_most=most_inertia)
    if count == 1000:
        headline("embeddings", fit=seconds)


def seconds_and_memory(rows):
    X = embeddings(rows)
    megabytes = peak_megabytes(partial(ours, X, 1000))[0]
    return median_seconds(partial(ours, X, 1000))[0], megabytes * MEGABYTE / X.nbytes


def test_ten_times_the_rows_from_a_memory_map(note):
    """It needs 16 GB of disk, and as much free memory to hold the file's pages."""
    found = {rows: in_a_fresh_process(seconds_and_memory, rows) for rows in (10**6, 10**7)}
    for rows, (seconds, share) in found.items():
        note(f"{rows:,} rows in {seconds:.1f} s: own memory over the input", share, at_most=0.1)
    note("times a million's time", found[10**7][0] / found[10**6][0], at_most=10)


def test_two_dask_workers(note):
    import dask
    from distributed import Client, wait
    from resonart import distributed

    X = embeddings(3 * 10**6)

    def part(path, start):
        return np.load(path, mmap_mode="r")[start : start + 500_000]

    with Client(
        n_workers=2, threads_per_worker=1, memory_limit=0, dashboard_address=None
    ) as client:
        starts = range(0, len(X), 500_000)
        wait(
            parts := client.persist(
                [dask.delayed(part)(os.fspath(X.filename), at) for at in starts]
            )
        )
        model = AgglomerativeART(ART2A(), n_clusters=1000)
        rivals = {
            "alone": partial(ours, X, 1000, 1),
            "Dask": lambda: distributed.fit(model, parts).labels_,
        }
        (alone, spread), (seconds, same_spread) = by_turns(X, rivals, 5).values()
    assert spread == same_spread
    note(f"times one thread, which takes {alone:.1f} s", alone / seconds, at_least=1.5)


def table(name, rows):
    """A real table's rows, drawn again and again with noise, and standardised."""
    X = scale(corpora.letter()[0] if name == "letter" else corpora.ten_tables()[name][0])
    rng = np.random.default_rng(1)
    return scale(X[rng.integers(len(X), size=rows)] + rng.normal(0, 0.25, (rows, X.shape[1])))


@pytest.mark.parametrize("name", ["letter", "Vehicle", "Satellite"])
@pytest.mark.parametrize(
    ("rows", "count"), [(1000, 6), (1000, 30), (10_000, 6), (10_000, 30), (10**6, 30)]
)
def test_a_table(note, monkeypatch, name, rows, count):
    X, is_large = table(name, rows), rows == 10**6
    peer = KMeans(count, n_init=1 if is_large else 10, random_state=0)
    model = AgglomerativeART(ART2AE(), n_clusters=count)
    rivals = {"ours": partial(model.fit_predict, X), "KMeans": partial(peer.fit_predict, X)}
    # One after the other, since KMeans's threads spin for a while when it has finished.
    found = {}
    for rival, work in rivals.items():
        found |= by_turns(X, {rival: work}, 3 if is_large else 15)
    if is_large:
        from sklearnex.cluster import KMeans as IntelKMeans

        intel = IntelKMeans(count, n_init=1, random_state=0)
        found |= by_turns(X, {"scikit-learn-intelex": partial(intel.fit_predict, X)}, 3)
        monkeypatch.setenv("RESONART_SIMD", "avx2")
        found |= by_turns(X, {"ours, held to AVX2": rivals["ours"]}, 3)
    for rival, (seconds, spread) in found.items():
        note(rival, f"{seconds:.4f} s, inertia {spread:.4f}")
    seconds, inertias = zip(found["ours"], found["KMeans"], strict=True)
    note("times KMeans", seconds[1] / seconds[0], at_least=5 if is_large else 1)
    note("inertia over KMeans's", inertias[0] / inertias[1], at_most=1.01 if is_large else 1.005)
