"""Generated rows with cluster structure, and the awkward ones mixed in."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)
cuts = st.lists(st.integers(0, 10_000), max_size=4)
threads = st.integers(1, 3)
cluster_limits = st.none() | st.integers(1, 12)
vigilances = st.sampled_from([0.0, 1.0, 0.25, 0.5, 0.55, 2 / 3, 0.75, 0.9]) | st.floats(0, 1)


def with_blanks_and_duplicates(X, rng):
    X[rng.random(len(X)) < 0.03] = 0
    copies = rng.random(len(X)) < 0.1
    X[copies] = X[rng.integers(len(X), size=copies.sum())]
    return X


def noisy_bits(count, width, density=0.2, families=8, noise=0.2, seed=0):
    """Each row is one of some random patterns, with a share of its bits drawn afresh."""
    rng = np.random.default_rng(seed)
    patterns = rng.random((families, width)) < density
    fresh = rng.random((count, width)) < density
    X = np.where(
        rng.random(fresh.shape) < noise, fresh, patterns[rng.integers(families, size=count)]
    )
    return with_blanks_and_duplicates(X.astype(np.uint8), rng)


binary_rows = st.builds(
    noisy_bits,
    count=st.integers(1, 70),
    width=st.sampled_from([1, 2, 5, 8, 13, 63, 64, 65, 130, 511, 513]),
    density=st.sampled_from([0.05, 0.3, 0.5, 0.9]),
    families=st.integers(1, 8),
    noise=st.sampled_from([0.0, 0.1, 0.4, 1.0]),
    seed=seeds,
)


def noisy_points(count, width, families=8, noise=0.3, signed=True, density=1.0, seed=0):
    """Each row is one of some random points, plus noise."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(families, width))
    X = points[rng.integers(families, size=count)] + noise * rng.normal(size=(count, width))
    X *= rng.random(X.shape) < density
    return with_blanks_and_duplicates(X if signed else np.abs(X), rng)


smooth_rows = st.builds(
    noisy_points,
    count=st.integers(1, 50),
    width=st.sampled_from([1, 2, 3, 8, 9, 16, 24, 33, 67]),
    families=st.integers(1, 8),
    noise=st.sampled_from([0.0, 1e-9, 0.1, 0.5, 2.0]),
    signed=st.booleans(),
    density=st.sampled_from([0.3, 1.0]),
    seed=seeds,
)
#: Rounding to whole numbers brings exact ties, and matches exactly at the vigilance.
real_rows = smooth_rows | smooth_rows.map(np.round)
