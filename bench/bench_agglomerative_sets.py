"""AgglomerativeART over ART1, against BitBIRCH and Butina."""

import contextlib
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import corpora
import numpy as np
import pytest
from corpora import packed
from measuring import MEGABYTE, in_a_fresh_process, median_seconds, peak_megabytes, speedup
from resonart import ART1, ART2A, AgglomerativeART
from scipy import sparse
from sklearn.metrics import adjusted_rand_score


def fit(X, vigilance=0.4, n_threads=None, **options):
    return AgglomerativeART(ART1(vigilance, n_threads=n_threads), **options).fit(X)


def million():
    return np.array(corpora.zinc_large()[:1_000_000])


def mates_tanimoto(data, labels):
    """Of 200,000 random rows that are no singletons, each with a random mate."""
    rng, order = np.random.default_rng(0), np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)[labels[order]]
    starts = np.searchsorted(labels[order], labels[order])
    picked = rng.choice(np.flatnonzero(sizes > 1), 200_000)
    mates = (picked - starts[picked] + rng.integers(1, sizes[picked])) % sizes[picked]
    left, right = data[order[picked]], data[order[starts[picked] + mates]]
    return np.bitwise_count(left & right).sum(axis=1) / np.bitwise_count(left | right).sum(axis=1)


def quality(data, labels):
    sizes, similarities = np.bincount(labels), mates_tanimoto(data, labels)
    return (
        f"{(sizes > 0).sum():,} clusters, {(sizes == 1).sum():,} singletons, "
        f"Tanimoto {similarities.mean():.3f} mean, {similarities.min():.2f} lowest"
    )


def test_a_million_molecules(timed, note, headline):
    from bblean import BitBirch

    data = million()
    birch = BitBirch(threshold=0.3, branching_factor=254, merge_criterion="diameter")
    before, _ = median_seconds(lambda: fit(packed(data)))
    peer, _ = median_seconds(lambda: birch.fit(data), 1)
    after, model = timed(lambda: fit(packed(data)), 3)
    seconds = (before + after) / 2
    note("seconds", seconds)
    note("BitBirch", f"{peer:.1f} s, {quality(data, birch.get_assignments().astype(int))}")
    note("times BitBirch", peer / seconds, at_least=30)
    note("clusters", model.n_clusters_, at_most=55_000)
    note("singletons", (model.cluster_sizes_ == 1).sum(), at_most=1500)
    note("mean Tanimoto", (found := mates_tanimoto(data, model.labels_)).mean(), at_least=0.455)
    note("lowest Tanimoto", found.min(), at_least=0.25)
    headline("molecules", fit=(seconds, peer))


def test_bb_multiround(note, tmp_path):
    data = million()
    (tmp_path / "in").mkdir()
    for number, part in enumerate(np.split(data, 4)):
        np.save(tmp_path / "in" / f"{number}.npy", part)
    command = [Path(sys.executable).with_name("bb"), "multiround", tmp_path / "in"]
    options = ["-o", tmp_path / "out", "--ps", "2", "-t", "0.3"]
    # Version 0.14.0 fails while writing its settings, after it has written the clusters.
    seconds, _ = median_seconds(lambda: subprocess.run(command + options, capture_output=True), 1)
    labels = np.empty(len(data), int)
    for label, rows in enumerate(pickle.loads((tmp_path / "out" / "clusters.pkl").read_bytes())):
        labels[rows] = label
    note("bb multiround", f"{seconds:.1f} s, {quality(data, labels)}")
    note("times bb multiround", seconds / median_seconds(lambda: fit(packed(data)))[0])


def test_threads_and_a_count(note):
    X = packed(million())
    note("two threads against one", speedup(lambda: fit(X, n_threads=1), lambda: fit(X), 5), 1.8)
    ratio = speedup(lambda: fit(X, n_clusters=400), lambda: fit(X), 3)
    note("n_clusters=400, over a plain fit", ratio, at_most=1.3)
    note("its clusters, off by", abs(fit(X, n_clusters=400).n_clusters_ / 400 - 1), at_most=0.02)


def similar_pairs(data, least):
    bits = np.unpackbits(data, axis=1).astype(np.float32)
    ones, blocks = bits.sum(axis=1), []
    for block in np.array_split(bits, 24):
        shared = block @ bits.T
        similarities = shared / (block.sum(axis=1)[:, None] + ones - shared)
        blocks.append(sparse.csr_array(np.where(similarities >= least, similarities, 0)))
    return sparse.vstack(blocks, "csr")


def butina(neighbours):
    """Butina 1999, as RDKit has it: centres by their neighbours, most first, with no reordering."""
    labels, label = np.full(neighbours.shape[0], -1), 0
    for centre in np.argsort(np.diff(neighbours.indptr), kind="stable")[::-1]:
        if labels[centre] < 0:
            near = neighbours.indices[neighbours.indptr[centre] : neighbours.indptr[centre + 1]]
            labels[near[labels[near] < 0]], label = label, label + 1
    return labels


def purity(labels, targets):
    """For each molecule and each of its targets, the share of its mates that have that target."""
    sizes, (rows, columns) = np.bincount(labels), targets.nonzero()
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    having = (members @ targets).toarray()[labels[rows], columns]
    mates = sizes[labels[rows]] - 1
    return ((having - 1)[mates > 0] / mates[mates > 0]).mean()


def test_chembl_against_butina(note):
    data, targets = corpora.chembl()
    similar = similar_pairs(data, 0.35)
    left, right = sparse.triu(similar >= 0.7, 1).nonzero()

    def judged(name, labels):
        sizes, parted = np.bincount(labels), (labels[left] != labels[right]).mean()
        pure = purity(labels, targets)
        counts = f"{len(sizes):,} clusters, {(sizes == 1).sum():,} singletons"
        note(name, f"{counts}, purity {pure:.3f}, {parted:.1%} of close pairs parted")
        return len(sizes), pure, parted

    theirs = [judged(f"Butina at {at}", butina(similar >= at)) for at in (0.35, 0.4, 0.5, 0.6, 0.7)]
    ours = [
        judged(f"ours at {at}", fit(packed(data), at).labels_) for at in (0.3, 0.4, 0.5, 0.6, 0.7)
    ]
    judged("flat ART1 at 0.2", ART1(0.2).fit(packed(data)).labels_)
    note("clusters", ours[0][0], at_most=theirs[0][0])
    note("purity", ours[0][1], at_least=theirs[0][1])
    note("close pairs parted", ours[0][2], at_most=0.08)
    backwards = fit(packed(data[::-1])).labels_[::-1]
    note("adjusted Rand index, reversed", adjusted_rand_score(fit(packed(data)).labels_, backwards))
    seconds = median_seconds(lambda: fit(packed(data)), 9)[0]
    peer = median_seconds(lambda: butina(similar_pairs(data, 0.4)))[0]
    note("seconds, and Butina's", f"{seconds:.3f}, {peer:.1f}")


def mapped_fit(rows, threads=None):
    X = packed(corpora.zinc_recombined(max(rows, 10**7))[:rows])
    X.data[:, 0].sum()  # Brings the file into the page cache.
    peak, (seconds, model) = peak_megabytes(
        lambda: median_seconds(lambda: fit(X, n_threads=threads), 1)
    )
    return seconds, peak / (X.data.nbytes / MEGABYTE), model.n_clusters_


def test_ten_million_rows(note):
    before = in_a_fresh_process(mapped_fit, 10**6)[0]
    seconds, memory, clusters = in_a_fresh_process(mapped_fit, 10**7)
    note("ten million", f"{seconds:.1f} s, {clusters:,} clusters")
    after = in_a_fresh_process(mapped_fit, 10**6)[0]
    note("times one million", 2 * seconds / (before + after), at_most=11)
    note("our own memory over the packed input", memory, at_most=0.5)
    data = corpora.zinc_recombined()
    note("clusters, over those of 0.2.0", clusters / 141_803, at_most=1.03)
    tightness = mates_tanimoto(data, fit(packed(data)).labels_).mean()
    note("mean Tanimoto, which was 0.465", tightness, at_least=0.46)


@pytest.mark.skipif("RESONART_BENCH_ROWS" not in os.environ, reason="it takes all of the memory")
def test_the_largest_size(note):
    rows = int(os.environ["RESONART_BENCH_ROWS"])
    seconds, memory, clusters = in_a_fresh_process(mapped_fit, rows)
    note(f"{rows:,} rows", f"{seconds:.0f} s, {clusters:,} clusters")
    note("our own memory over the packed input", memory)


def serial_share(rows, model):
    """Of the processor time of a fit on two threads, by its own table of phases."""
    with contextlib.redirect_stderr(io.StringIO()) as said:
        model.fit(rows)
    seconds, serial = map(float, said.getvalue().split()[-2:])
    return serial / (serial + 2 * (seconds - serial))


@pytest.mark.parametrize("kind", ["fingerprints", "embeddings"])
def test_the_serial_share_of_ten_million_rows(note, kind):
    if kind == "fingerprints":
        rows, network = packed(corpora.zinc_recombined()), ART1(0.4, verbose=True)
    else:
        rows, network = corpora.wordnet_blended(10**7), ART2A(verbose=True)
    model = AgglomerativeART(network, n_clusters=None if kind == "fingerprints" else 1000)
    note("serial share", np.median([serial_share(rows, model) for _ in range(3)]), at_most=0.02)


def random_sets(rows, size, width):
    columns = np.random.default_rng(0).integers(width, size=rows * size)
    starts = np.arange(0, rows * size + 1, size)
    return sparse.csr_array((np.ones(len(columns), bool), columns, starts), (rows, width))


def spread(bits, width):
    narrow = sparse.csr_array(bits.unpack())
    return sparse.csr_array(
        (narrow.data, narrow.indices * (width // 2048), narrow.indptr), (len(bits), width)
    )


EXTREMES = {
    "all alike": lambda zinc: zinc[np.zeros(len(zinc), int)],
    "all unlike": lambda zinc: random_sets(len(zinc), 44, 2048),
    "half of the bits set": lambda zinc: packed(
        np.random.default_rng(0).integers(256, size=zinc.data.shape, dtype=np.uint8)
    ),
    "a million columns": lambda zinc: spread(zinc, 10**6),
    "one huge row": lambda zinc: sparse.vstack([spread(zinc, 10**6), np.ones((1, 10**6), bool)]),
    "very sparse": lambda zinc: random_sets(len(zinc), 3, 10**7),
}


@pytest.mark.parametrize("name", [*EXTREMES, 0, 0.05, 0.2, 0.7, 0.95, 1])
def test_no_cliff(note, name):
    zinc = packed(corpora.zinc_100k())
    X, vigilance = (EXTREMES[name](zinc), 0.4) if name in EXTREMES else (zinc, name)
    usual, _ = median_seconds(lambda: fit(zinc))
    seconds, model = median_seconds(lambda: fit(X, vigilance))
    half, _ = median_seconds(
        lambda: fit(sparse.csr_array(X)[::2] if sparse.issparse(X) else X[::2], vigilance)
    )
    note("fit", f"{seconds:.2f} s, {model.n_clusters_:,} clusters")
    note(
        "times ZINC at 0.4; times half of the rows", f"{seconds / usual:.1f}; {seconds / half:.1f}"
    )
