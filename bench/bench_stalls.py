"""Work that must not stall: a busy machine, many classes, long streams, low vigilance."""

import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import corpora
import numpy as np
import pytest
from measuring import in_a_fresh_process, median_seconds, own_megabytes, speedup
from resonart import ART1, ART2A, ART2AE, ARTMAP, FuzzyART
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

FITS = {
    "ART1": (ART1(0.4), lambda: [corpora.packed(corpora.zinc_100k())]),
    "ART2A": (ART2A(0.7), lambda: corpora.banking77()[:1]),
    "ART2AE": (ART2AE(), lambda: corpora.letter()[:1]),
    "ARTMAP": (ARTMAP(), corpora.letter),
}


@pytest.mark.parametrize("busy", [0, 1, 2])
def test_default_threads_beside_busy_processes(note, busy):
    with ExitStack() as stack:
        for _ in range(busy):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        for name, (estimator, load) in FITS.items():
            default, one = (
                partial(clone(estimator).set_params(n_threads=threads).fit, *load())
                for threads in (None, 1)
            )
            note(f"{name}.fit, over one thread's time", speedup(default, one, 9), at_most=1.5)


def test_one_row_among_many_classes(note):
    X, seconds = np.random.default_rng(0).random((10_000, 2)), []
    for classes in (2, 10_000):
        model = ARTMAP(FuzzyART(1.0), max_iter=1).fit(X, np.arange(10_000) % classes)
        seconds.append(median_seconds(partial(model.partial_fit, X[:1], [0]), 500)[0])
    note("partial_fit with 10,000 classes, over that with 2", seconds[1] / seconds[0], at_most=1.2)


def test_tf_idf_has_no_cliff(note):
    X = TfidfVectorizer().fit_transform(corpora.wordnet_texts()[:10_000])
    for vigilance in (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7):
        seconds, model = median_seconds(lambda at=vigilance: ART2A(at).fit(X))
        note(f"vigilance {vigilance}", f"{seconds:.2f} s, {model.n_clusters_:,} clusters")


def stream_new_words():
    """Each row has one of 50 topics, and five words that are never seen again."""
    model, megabytes, seconds = ART2A(0.3, max_clusters=50), [], []
    rng, count = np.random.default_rng(0), 100_000
    for batch in range(8):
        words = 50 + batch * 5 * count + np.arange(5 * count).reshape(count, 5)
        columns = np.column_stack([rng.integers(50, size=count), words]).ravel()
        values = np.tile([5.0, 1, 1, 1, 1, 1], count)
        rows = sparse.csr_array((values, columns, 6 * np.arange(count + 1)), (count, 2**30))
        start = time.perf_counter()
        model.partial_fit(rows)
        seconds.append(time.perf_counter() - start)
        megabytes.append(own_megabytes())
    return megabytes, seconds


def test_an_endless_sparse_stream(note):
    megabytes, seconds = in_a_fresh_process(stream_new_words)
    note("megabytes after each 100,000 rows", " ".join(f"{value:.0f}" for value in megabytes))
    note("seconds for each 100,000", " ".join(f"{value:.1f}" for value in seconds))
