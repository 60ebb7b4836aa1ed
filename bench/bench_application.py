"""One row at a time, endless streams, threads and Ctrl-C."""

import contextlib
import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import corpora
import numpy as np
import pytest
from corpora import packed
from measuring import in_a_fresh_process, median_seconds, own_megabytes, speedup
from resonart import ART1, ART2A, ARTMAP, FuzzyART


def test_one_row_against_faiss(timed, note):
    import faiss

    model = ART1(0.5).partial_fit(packed(corpora.zinc_100k()))
    index = faiss.IndexBinaryFlat(2048)
    index.add(model.prototypes_.data)
    rows = np.array(corpora.zinc_large()[:900])[:, None]
    fresh = itertools.cycle(rows)
    peers = []
    for threads in (1, 2):  # Whichever suits it.
        faiss.omp_set_num_threads(threads)
        peers.append(median_seconds(lambda: index.search(next(fresh), 1), 300)[0])
    time.sleep(0.5)
    predicting, _ = timed(lambda: model.predict(packed(next(fresh))), 300)
    learning, _ = median_seconds(lambda: model.partial_fit(packed(next(fresh))), 300)
    note("faiss's microseconds", 1e6 * min(peers))
    note("predict's microseconds", 1e6 * predicting, at_most=1e6 * min(peers))
    note("partial_fit's microseconds", 1e6 * learning, at_most=1e6 * min(peers))


def stream_ten_million():
    data, model, megabytes, seconds = corpora.zinc_large(), ART1(0.5, max_clusters=20_000), [], []
    for million in range(10):
        start = time.perf_counter()
        for at in range(0, 1_000_000, 10_000):
            # Shifted, so that each million brings patterns that the model has never seen.
            model.partial_fit(packed(np.roll(data[at : at + 10_000], million, axis=1)))
            if at % 100_000 == 0:
                model.prune(max_idle=50_000)
        megabytes.append(own_megabytes())
        seconds.append(time.perf_counter() - start)
    return megabytes, seconds


def test_ten_million_rows_under_max_clusters(note):
    megabytes, seconds = in_a_fresh_process(stream_ten_million)
    note(
        "the process's megabytes after each million",
        " ".join(f"{value:.0f}" for value in megabytes),
    )
    note("seconds for each million", " ".join(f"{value:.1f}" for value in seconds))


def test_predict_from_two_threads(note):
    X = packed(corpora.zinc_100k())
    model = ART1(0.5, n_threads=1).partial_fit(X)
    with ThreadPoolExecutor(2) as pool:
        ratio = speedup(
            lambda: list(map(model.predict, [X, X])),
            lambda: list(pool.map(model.predict, [X, X])),
            7,
        )
    note("times one thread", ratio)


LONG_CALLS = {
    "ART1.fit": lambda X: ART1(0.7).fit(packed(corpora.zinc_large())),
    "ART2A.partial_fit": lambda X: ART2A(0.97).partial_fit(X),
    "FuzzyART.fit": lambda X: FuzzyART(0.9).fit(X),
    "ARTMAP.fit": lambda X: ARTMAP(n_voters=3).fit(X, np.arange(len(X)) % 7),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c(note, name):
    X, delays = corpora.fashion_mnist(), []
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for after in (0.02, 0.1, 0.4, 1.0, 2.0):
        signal.setitimer(signal.ITIMER_REAL, after)
        start = time.perf_counter()
        with contextlib.suppress(KeyboardInterrupt):
            while True:  # On a fast machine, one call may end before the alarm.
                LONG_CALLS[name](X)
        delays.append(time.perf_counter() - start - after)
    note("the longest wait, in seconds", max(delays), at_most=0.2)
