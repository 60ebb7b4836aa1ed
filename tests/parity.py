"""Holds a compiled estimator to its pure-Python twin."""

import itertools
import os
import warnings
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal
from resonart import ART1, PackedBits, _core, build_info
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

INSTRUCTION_SETS = build_info()["supported_simd"]


def each_instruction_set():
    for name in INSTRUCTION_SETS:
        with mock.patch.dict(os.environ, RESONART_SIMD=name):
            yield name


def each_configuration():
    """Then blocks and lists so small that a few rows cross and overflow them."""
    yield from each_instruction_set()
    try:
        for sizes in [(8, 1), (32, 2)]:
            _core.tune(*sizes)
            yield sizes
    finally:
        _core.tune()


def dense(rows):
    if isinstance(rows, PackedBits):
        return rows.unpack()
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


def strided(X):
    """The same values, in memory that runs backwards and has gaps."""
    return np.repeat(X[::-1, ::-1], 2, axis=1)[::-1, ::-2]


def unsorted_csr(X):
    flipped = sparse.csr_array(X[:, ::-1])
    columns = (X.shape[1] - 1 - flipped.indices).astype(np.int64)
    return sparse.csr_array((flipped.data, columns, flipped.indptr), shape=X.shape)


REAL_CONTAINERS = [np.asarray, np.asfortranarray, strided, np.ndarray.tolist]
SPARSE_CONTAINERS = [sparse.csr_matrix, sparse.csc_array, unsorted_csr]
BINARY_CONTAINERS = [
    *REAL_CONTAINERS,
    *SPARSE_CONTAINERS,
    lambda X: PackedBits.pack(X, bitorder="little"),
    lambda X: PackedBits.pack(X, bitorder="big"),
    *(lambda X, dtype=dtype: X.astype(dtype) for dtype in ("?", "i2", ">i4", "u8", "f2", "f4")),
]


def learn_in_batches(model, X, cuts=(), container=np.asarray):
    edges = sorted({0, len(X), *(cut % len(X) for cut in cuts)})
    batches = (container(X[begin:end]) for begin, end in itertools.pairwise(edges))
    return np.concatenate([model.partial_fit(batch).labels_ for batch in batches])


def assert_same_prototypes(model, twin):
    assert model.n_clusters_ == twin.n_clusters_
    if twin.n_clusters_:
        assert_array_equal(dense(model.prototypes_), twin.prototypes_)


def assert_pass_parity(estimator, twin, X, cuts=(), container=np.asarray):
    """One pass, then predictions and scores, bit for bit on every instruction set."""
    twin.partial_fit(X.tolist())
    probes = np.concatenate([X[:40], np.roll(X[:40], 1, axis=1)])
    predictions = {at: twin.predict(probes.tolist(), at) for at in (None, 0.0)}
    scores = twin.score_samples(probes.tolist())
    for _ in each_configuration():
        model = clone(estimator)
        assert_array_equal(learn_in_batches(model, X, cuts, container), twin.labels_)
        assert_same_prototypes(model, twin)
        for vigilance, expected in predictions.items():
            assert_array_equal(model.predict(container(probes), vigilance), expected)
            assert model.predict(container(probes[:1]), vigilance)[0] == expected[0]
        assert_array_equal(model.score_samples(container(probes)), scores)


def assert_fit_parity(estimator, twin, X, container=np.asarray):
    twin.fit(X.tolist())
    for _ in each_configuration():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = clone(estimator).fit(container(X))
        assert_array_equal(model.labels_, twin.labels_)
        assert_same_prototypes(model, twin)
        assert (model.n_iter_, model.converged_) == (twin.n_iter_, twin.converged_)
        assert_settled(model, container(X))


def assert_settled(model, X):
    """What `fit` promises of every clusterer."""
    labels = model.labels_
    assert_array_equal(model.predict(X), labels)
    clustered = labels >= 0
    assert_array_equal(np.unique(labels[clustered]), np.arange(model.n_clusters_))
    assert_array_equal(np.bincount(labels[clustered]), model.cluster_sizes_)
    matches = model.match_samples(X, labels)
    assert (matches[clustered] >= model._settings().vigilance).all()
    merits = centralities(X, labels) if isinstance(model, ART1) else matches
    highest = np.full(model.n_clusters_, -np.inf)
    np.maximum.at(highest, labels[clustered], merits[clustered])
    assert_array_equal(labels[model.representatives_], np.arange(model.n_clusters_))
    assert_array_equal(merits[model.representatives_], highest)


def centralities(X, labels):
    """Each row's overlaps with its mates over its unions with them."""
    bits = sparse.csr_array(X if sparse.issparse(X) else dense(X).astype(float)).astype(float)
    clusters = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels + 1)))
    ones, mates = bits.sum(axis=1), np.bincount(labels + 1)[labels + 1] - 1
    shared = (bits * (clusters @ (clusters.T @ bits))).sum(axis=1) - ones
    unions = mates * ones + (clusters @ (clusters.T @ ones) - ones) - shared
    return shared / np.maximum(unions, 1)


def search_unscreened(model, row):
    """A row's label from the search over every category, with no screen before it."""
    steps = model.trace(row) if hasattr(model, "labels_") else None
    return steps.label if steps else -1


def assert_screen_loses_nothing(estimator, X, container=np.asarray):
    """For more categories than a twin has time for: holds blocks, lanes and threads to the
    unscreened search, one row at a time. The twins hold that search to the papers.
    """
    oracle = clone(estimator)
    labels = []
    for row in range(len(X)):
        winner = search_unscreened(oracle, container(X[row : row + 1])) if row % 5 == 0 else None
        born = getattr(oracle, "n_clusters_", 0)
        labels.append(oracle.partial_fit(container(X[row : row + 1])).labels_[0])
        assert winner is None or labels[-1] == winner or (winner, labels[-1]) == (-1, born)
    probes = container(X[::23])
    traces = [oracle.trace(container(X[row : row + 1]), 1.0) for row in range(0, len(X), 23)]
    winners = [
        search_unscreened(oracle, container(X[row : row + 1])) for row in range(0, len(X), 23)
    ]
    scores = [max((step.match for step in trace), default=0.0) for trace in traces]
    fits = []
    for _ in each_instruction_set():
        for threads, cuts in [(1, []), (3, [5, 333, 334])]:
            model = clone(estimator).set_params(n_threads=threads)
            assert_array_equal(learn_in_batches(model, X, cuts, container), labels)
            assert_array_equal(dense(model.prototypes_), dense(oracle.prototypes_))
        assert_array_equal(model.predict(probes), winners)
        assert_array_equal(model.score_samples(probes), scores)
        assert_settled(model.fit(container(X)), container(X))
        fits.append(model.labels_)
    assert (np.array(fits) == fits[0]).all()
