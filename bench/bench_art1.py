import functools

import corpora
import numpy as np
import pytest
from corpora import packed
from measuring import MEGABYTE, in_a_fresh_process, median_seconds, peak_megabytes
from resonart import ART1
from scipy import sparse


def run_bitbirch(data):
    from bblean import BitBirch

    return BitBirch(threshold=0.3, branching_factor=254, merge_criterion="diameter").fit(data)


@functools.cache
def bitbirch_100k():
    return median_seconds(lambda: run_bitbirch(corpora.zinc_100k()))


def test_zinc_100k_one_pass(timed, note):
    X, (peer, _) = packed(corpora.zinc_100k()), bitbirch_100k()
    seconds, model = timed(lambda: ART1(0.5).partial_fit(X), 15)
    alone, _ = median_seconds(lambda: ART1(0.5, n_threads=1).partial_fit(X), 9)
    assert model.n_clusters_ == 23_708
    note("seconds", seconds)
    note("BitBirch's seconds", peer)
    note("times BitBirch", peer / seconds, at_least=25)
    note("times BitBirch, on one thread", peer / alone)


def test_zinc_100k_fit(timed, note):
    X, (peer, _) = packed(corpora.zinc_100k()), bitbirch_100k()
    seconds, model = timed(lambda: ART1(0.5).fit(X), 9)
    assert (model.n_iter_, model.n_clusters_) == (7, 32_360)
    note("seconds", seconds)
    note("times BitBirch", peer / seconds, at_least=8)


def quality(data, labels):
    """The mean Tanimoto is over each cluster's pairs, weighted by its rows."""
    order = np.argsort(labels, kind="stable")
    clusters = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    means, sizes, lowest = [], [], 1.0
    for rows in (rows for rows in clusters if len(rows) > 1):
        bits = np.unpackbits(data[rows], axis=1).astype(np.float32)
        shared, ones = bits @ bits.T, bits.sum(axis=1)
        pairs = (shared / (ones[:, None] + ones - shared))[np.triu_indices(len(rows), 1)]
        means.append(pairs.mean())
        sizes.append(len(rows))
        lowest = min(lowest, pairs.min())
    mean = np.average(means, weights=sizes)
    counts = f"{len(clusters):,} clusters, {len(clusters) - len(sizes):,} singletons"
    return f"{counts}, Tanimoto {mean:.3f} mean, {lowest:.3f} lowest"


def test_zinc_100k_quality(note):
    data = corpora.zinc_100k()
    note("BitBirch", quality(data, bitbirch_100k()[1].get_assignments()))
    for vigilance in (0.4, 0.5):
        note(f"ART1 at {vigilance}", quality(data, ART1(vigilance).fit(packed(data)).labels_))


def test_fashion_mnist_against_artlib(timed, note):
    from artlib.optimized.backends.cpp.ART1 import ART1 as TheirART1
    from artlib.optimized.backends.cpp.BinaryFuzzyART import BinaryFuzzyART

    bright = corpora.fashion_mnist()[:10_000] > 127
    X = np.hstack([bright, ~bright])
    seconds, model = timed(lambda: ART1(0.75).partial_fit(X), 15)
    binary_fuzzy, peer = median_seconds(lambda: BinaryFuzzyART(rho=0.75).fit(X))
    # Its ART1 divides by the width, so its 0.375 is our 0.75.
    their_art1, _ = median_seconds(lambda: TheirART1(rho=0.375, L=2.0).fit(X.astype(float)), 1)
    assert model.n_clusters_ == 2657
    assert np.array_equal(model.labels_, peer.labels_)
    note("seconds", seconds)
    note("times artlib's C++ BinaryFuzzyART", binary_fuzzy / seconds, at_least=50)
    note("times artlib's C++ ART1", their_art1 / seconds, at_least=300)


def extreme_fit(rows, vigilance):
    data = corpora.zinc_100k()
    if rows == "all alike":
        data = np.tile(data[0], (len(data), 1))
    elif rows == "all unlike":  # As many bits as a fingerprint has, anywhere.
        places = np.random.default_rng(0).integers(2048, size=(len(data), 44))
        data = np.zeros_like(data)
        np.bitwise_or.at(
            data, (np.arange(len(data))[:, None], places // 8), (1 << places % 8).astype(np.uint8)
        )
    peak, model = peak_megabytes(lambda: ART1(vigilance).fit(packed(data)))
    seconds, _ = median_seconds(lambda: ART1(vigilance).fit(packed(data)))
    allowed = (3 * data.nbytes + model.prototypes_.data.nbytes) / MEGABYTE
    return f"{model.n_clusters_:,} clusters, {model.n_iter_} passes, {seconds:.2f} s", peak, allowed


EXTREMES = [("zinc", vigilance) for vigilance in (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)]


@pytest.mark.parametrize(
    ("rows", "vigilance"), [*EXTREMES, ("all alike", 0.5), ("all unlike", 0.5)]
)
def test_no_cliff(note, rows, vigilance):
    outcome, peak, allowed = in_a_fresh_process(extreme_fit, rows, vigilance)
    note("fit", outcome)
    note("peak megabytes", peak, at_most=allowed)


def test_a_million_sparse_columns(timed, note):
    """The same fingerprints, with their bits spread out. Only the non-zeros should count."""
    narrow = sparse.csr_array(packed(corpora.zinc_100k()[:20_000]).unpack())

    def spread(width):
        return sparse.csr_array(
            (narrow.data, narrow.indices * (width // 2048), narrow.indptr), (20_000, width)
        )

    seconds, _ = timed(lambda: ART1().partial_fit(spread(1_000_000)), 3)
    note("seconds, 1,000,000 columns", seconds)
    note("seconds, 10,000 columns", median_seconds(lambda: ART1().partial_fit(spread(10_000)))[0])
    note(
        "seconds, 2,048 columns, which are packed",
        median_seconds(lambda: ART1().partial_fit(narrow))[0],
    )


def test_a_million_molecules(timed, note):
    data = np.array(corpora.zinc_large()[:1_000_000])
    peer, theirs = median_seconds(lambda: run_bitbirch(data), 1)
    one_pass, streamed = timed(lambda: ART1(0.5).partial_fit(packed(data)), 5)
    settled, model = median_seconds(lambda: ART1(0.5).fit(packed(data)))
    note("BitBirch", f"{peer:.1f} s, {len(theirs.get_cluster_mol_ids()):,} clusters")
    note("one pass", f"{one_pass:.2f} s, {streamed.n_clusters_:,} clusters")
    note("fit", f"{settled:.2f} s, {model.n_clusters_:,} clusters, {model.n_iter_} passes")
    note("one pass, times BitBirch", peer / one_pass, at_least=30)
    note("fit, times BitBirch", peer / settled, at_least=10)


def mapped_fit(rows):
    X = packed(corpora.zinc_large()[:rows])
    return peak_megabytes(lambda: ART1(0.5).fit(X))[0], X.data.nbytes / MEGABYTE


def test_memory_on_a_mapped_million(note):
    peak, packed_input = in_a_fresh_process(mapped_fit, 1_000_000)
    note("peak megabytes of our own", peak, at_most=packed_input)
