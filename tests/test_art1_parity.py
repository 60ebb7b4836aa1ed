import numpy as np
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from parity import (
    BINARY_CONTAINERS,
    assert_fit_parity,
    assert_pass_parity,
    assert_settled,
    dense,
    each_configuration,
    each_instruction_set,
    learn_in_batches,
)
from resonart import ART1, reference
from samples import noisy_bits
from scipy import sparse

parameters = st.fixed_dictionaries(
    {
        "vigilance": samples.vigilances,
        "L": st.sampled_from([2.0, 1.1, 1 + 2**-52, 5.0, 1e6]),
        "max_clusters": samples.cluster_limits,
    }
)
containers = st.sampled_from(BINARY_CONTAINERS)


@given(samples.binary_rows, parameters, samples.cuts, containers, samples.threads)
def test_a_pass_equals_the_reference(X, parameters, cuts, container, threads):
    model = ART1(**parameters, n_threads=threads)
    assert_pass_parity(model, reference.ART1(**parameters), X, cuts, container)


@given(samples.binary_rows, parameters, st.sampled_from([1, 2, 100]), containers, samples.threads)
def test_fit_equals_the_reference(X, parameters, max_iter, container, threads):
    model = ART1(**parameters, max_iter=max_iter, n_threads=threads)
    assert_fit_parity(model, reference.ART1(**parameters, max_iter=max_iter), X, container)


@pytest.mark.parametrize("container", BINARY_CONTAINERS)
def test_every_container_equals_the_reference(container):
    assert_pass_parity(ART1(0.6), reference.ART1(0.6), noisy_bits(50, 77), [20], container)


def test_a_stream_of_several_blocks_equals_the_reference():
    X = noisy_bits(3500, 24, density=0.4, families=5, noise=0.1)
    assert_pass_parity(ART1(0.5, n_threads=2), reference.ART1(0.5), X, [3])


def brute_force(X, vigilance, passes):
    """ART1 with L = 2 in NumPy, for more categories than the reference has time for."""
    X = X.astype(np.float32)
    templates, sizes, count = (
        np.zeros((2 * len(X), X.shape[1]), np.float32),
        np.zeros(2 * len(X)),
        0,
    )
    for _ in range(passes):
        labels, changed = np.full(len(X), -1), False
        for row in np.flatnonzero(X.any(axis=1)):
            overlaps = (templates[:count] @ X[row]).astype(float)
            passing = (overlaps / float(X[row].sum()) >= vigilance) & (overlaps > 0)
            if passing.any():
                winner = np.argmax(np.where(passing, overlaps / (1 + sizes[:count]), -1))
                templates[winner] *= X[row]
            else:
                winner, count = count, count + 1
                templates[winner] = X[row]
            changed |= sizes[winner] != templates[winner].sum()
            labels[row], sizes[winner] = winner, templates[winner].sum()
        if not changed:
            break
    return labels, templates[:count]


def test_brute_force_equals_the_reference():
    X = noisy_bits(120, 20, density=0.4)
    assert brute_force(X, 0.6, 1)[0].tolist() == reference.ART1(0.6).partial_fit(X).labels_


def spread_out(X):
    """The same rows among a million columns, which takes them to the inverted index."""
    rows = sparse.csr_array(X)
    step = 1_000_000 // X.shape[1]
    return sparse.csr_array((rows.data, rows.indices * step, rows.indptr), (len(X), 1_000_000))


# Each case takes the screen down other paths.
LONG_CASES = {
    "fingerprints": (noisy_bits(5000, 300, 0.08, families=700, noise=0.3), 0.5),
    "shortlists overflow": (noisy_bits(4000, 900, 0.01, noise=1.0), 0.05),
    "ranks from the start": (
        np.vstack([np.eye(400, dtype=np.uint8), noisy_bits(2500, 400, 0.4, noise=1.0)]),
        0.0,
    ),
    "many ties": (noisy_bits(4000, 14, 0.5, noise=1.0), 0.7),
    "dense, long templates": (noisy_bits(1300, 700, 0.5, families=90, noise=0.15), 0.75),
    "sixteen-bit counters": (noisy_bits(300, 5000, 0.6, families=20, noise=0.1), 0.8),
    "too wide for lanes": (noisy_bits(150, 33_000, 0.01, families=9), 0.6),
    "all unlike": (noisy_bits(2500, 64, 0.5, noise=1.0), 1.0),
    "mixed sizes": (
        (np.random.default_rng(1).random((3000, 200)) < np.linspace(0.6, 0, 3000)[:, None])[::-1],
        0.3,
    ),
}


@pytest.mark.parametrize(("X", "vigilance"), LONG_CASES.values(), ids=LONG_CASES)
def test_long_inputs_equal_brute_force(X, vigilance):
    labels, templates = brute_force(X, vigilance, passes=1)
    kept, settled = np.unique(brute_force(X, vigilance, passes=100)[0], return_inverse=True)
    settled -= kept[0] == -1
    for _ in each_instruction_set():
        for threads, cuts in [(1, []), (3, [5, 1111, 1112])]:
            model = ART1(vigilance, n_threads=threads)
            assert_array_equal(learn_in_batches(model, X, cuts), labels)
            assert_array_equal(dense(model.prototypes_), templates)
            assert_array_equal(model.fit(X).labels_, settled)
        assert_settled(model, X)
        overlaps = X[:200].astype(np.float32) @ dense(model.prototypes_).T.astype(np.float32)
        scores = overlaps.max(axis=1).astype(float) / np.maximum(X[:200].sum(axis=1), 1)
        assert_array_equal(model.score_samples(X[:200]), scores)
    assert_array_equal(learn_in_batches(ART1(vigilance), X, [7], spread_out), labels)
    assert_array_equal(ART1(vigilance).fit(spread_out(X)).labels_, settled)


@given(samples.binary_rows, parameters)
def test_the_inverted_index_equals_the_reference(X, parameters):
    twin = reference.ART1(**parameters).fit(X.tolist())
    for _ in each_configuration():
        model = ART1(**parameters).fit(spread_out(X))
        assert model.labels_.tolist() == twin.labels_
    assert model.score_samples(spread_out(X)).tolist() == twin.score_samples(X.tolist())
    assert_settled(model, spread_out(X))


def bits(*rows):
    return [[int(bit) for bit in row] for row in rows]


FAUSETT = bits("1100", "0001", "1000", "0011")
A, B, C, D = bits(
    "1010101110111110111010101",
    "0000000000000000111010101",
    "1010101110111110000000000",
    "1000101010000000000000000",
)


@pytest.mark.parametrize("network", [ART1, reference.ART1])
@pytest.mark.parametrize(
    ("X", "vigilance", "L", "labels", "templates"),
    [
        # Fausett 1994, chapter 5.
        (FAUSETT, 0.4, 2, [0, 1, 0, 1], bits("1000", "0001")),
        (FAUSETT, 0.7, 2, [0, 1, 0, 2], bits("1000", "0001", "0011")),
        # Hagan et al., Neural Network Design, problem 19.5.
        (bits("010", "100", "110"), 0.4, 2, [0, 1, 0], bits("010", "100")),
        # Carpenter and Grossberg 1985, figure 5b.
        ([A, B, C, A, D] * 3, 0.9, 5, [0, 0, 1, 2, 1, 2, 0, 2, 3, 1, 3, 0, 2, 3, 1], [B, D, C, A]),
    ],
)
def test_worked_examples(network, X, vigilance, L, labels, templates):
    model = network(vigilance, L=L).partial_fit(X)
    assert list(model.labels_) == labels
    assert dense(model.prototypes_).tolist() == templates


@pytest.mark.parametrize("L", [1 + 2**-52, 1.5, 300.0, 1e15])
def test_a_rising_bar_loses_no_category_at_any_l(L):
    X = noisy_bits(260, 48, 0.3, noise=0.7)
    X[:48] = np.eye(48)
    assert_fit_parity(ART1(0.2, L=L), reference.ART1(0.2, L=L), X)
