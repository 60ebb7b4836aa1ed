"""One of each kind of model, with rows that suit it."""

import numpy as np
import pandas as pd
from numpy.testing import assert_equal
from resonart import (
    ART1,
    ART2,
    ART2A,
    ART2AE,
    ART3,
    ARTMAP,
    AgglomerativeART,
    ARTMAPRegressor,
    DualVigilance,
    FuzzyART,
    GaussianART,
    Hierarchy,
    HypersphereART,
    TopoART,
)
from resonart._networks.base import BaseART
from resonart._persistence.parameters import ESTIMATORS
from samples import noisy_bits, noisy_points
from scipy import sparse
from sklearn.base import clone

BITS = noisy_bits(60, 12, density=0.4)
POINTS = noisy_points(60, 4)
FRAME = pd.DataFrame(POINTS, columns=["größe", "b", "c", "d"])


def widened(X, width):
    return sparse.csr_array(np.pad(X, [(0, 0), (width - X.shape[1], 0)]))


MODELS = {
    "art1": (ART1(0.6, L=3, max_clusters=40), BITS),
    "art1_sparse": (ART1(0.6), widened(BITS, 5000)),
    "art2a": (ART2A(0.8, noise_threshold=0.1), FRAME),
    "art2a_sparse": (ART2A(0.8), widened(POINTS, 2000)),
    "art2": (ART2(0.97), POINTS),
    "art2_slow": (ART2(0.99, learning_steps=20), POINTS),
    "art2ae": (ART2AE(0.85), FRAME),
    "art3": (ART3(), POINTS),
    "fuzzy_art": (FuzzyART(0.8, bounds=(-4, [4, 5, 6, 7])), FRAME),
    "hypersphere_art": (HypersphereART(0.85), FRAME),
    "agglomerative_sets": (AgglomerativeART(ART1(0.6), shard_size=16), BITS),
    "agglomerative_directions": (AgglomerativeART(ART2A(), n_clusters=4), widened(POINTS, 2000)),
    "agglomerative_table": (AgglomerativeART(ART2AE(), shard_size=8), FRAME),
    "gaussian_art": (GaussianART(0.3), FRAME),
    "dual_vigilance": (DualVigilance(FuzzyART(0.9), 0.7), FRAME),
    "topo_art": (TopoART(ART2AE(0.85), min_size=2, period=20), FRAME),
    "regressor": (ARTMAPRegressor(n_voters=2, random_state=0), FRAME),
    "artmap": (ARTMAP(n_voters=3, random_state=0), FRAME),
    "hierarchy": (Hierarchy(ART1(), [0.3, 0.7]), BITS),
}
assert {type(model) for model, _ in MODELS.values()} == set(ESTIMATORS.values())
CLUSTERERS = [name for name, (model, _) in MODELS.items() if hasattr(model, "nearest")]
#: The second half brings a new class.
LABELS = np.array(["2", "3"] * 15 + ["1", "2", "3"] * 10, dtype=object)


def halfway(name):
    """The model, fitted on the first half of its rows."""
    model, X = MODELS[name]
    return clone(model).fit(X[:30], LABELS[:30])


def second_half(name):
    return MODELS[name][1][30:], LABELS[30:]


def assert_same_state(left, right):
    assert type(left) is type(right)
    assert_equal(left._export_state(), right._export_state())


NETWORKS = {name: kind for name, kind in sorted(ESTIMATORS.items()) if issubclass(kind, BaseART)}
