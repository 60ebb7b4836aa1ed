"""ART2-A, for real vectors compared by their cosine."""

import math
from typing import Any

import numpy as np
from scipy import linalg, sparse

from resonart import _core
from resonart._learned import Layout, is_table
from resonart._matrix import side_by_side_in_play
from resonart._parameters import check_number
from resonart._trace import Comparison
from resonart._types import Floats, Seed
from resonart._widening import Widenable

#: Sparse rows up to this width are faster against dense prototypes.
WIDEST_DENSE_SPARSE = 1024


class ART2A(Widenable):
    """ART2-A (Carpenter, Grossberg and Rosen 1991): clusters embeddings by a cosine threshold.

    A row's length does not matter. ``prototypes_`` holds unit vectors: an array, or a CSR matrix
    for sparse input of more than 1,024 columns.

    Parameters
    ----------
    vigilance : float in [0, 1]
        The least cosine between a row and its cluster's prototype.
    learning_rate : float in [0, 1]
        How far a prototype turns towards each row that it takes.
    noise_threshold : float in [0, 1 / sqrt(n_features)]
        Components of the normalised row that are no larger in magnitude become zero.
    max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> model = ART2A(vigilance=0.9).fit([[1, 0], [0, -2], [5, 1]])
    >>> model.labels_.tolist()
    [0, 1, 0]
    >>> model.predict([[-1, 1]]).tolist()
    [-1]
    """

    _typical_vigilances: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)

    def __init__(
        self,
        vigilance: float = 0.7,
        *,
        learning_rate: float = 0.1,
        noise_threshold: float = 0.0,
        max_iter: int = 5,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.learning_rate = learning_rate
        self.noise_threshold = noise_threshold
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def _compare(self, row: Any, place: int) -> Comparison:
        I, prototype, features = side_by_side_in_play(row, self.prototypes_[[place]])
        I = unit(np.where(np.abs(unit(I)) > self.noise_threshold, unit(I), 0))
        return Comparison(I, prototype, shared_part(I, prototype), features, self.n_features_in_)

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        is_listed = sparse.issparse(prototypes) and self._lists_features(layout)
        return (is_listed or is_table(prototypes, layout.width)) and are_unit_vectors(prototypes)

    def _lists_features(self, layout: Layout) -> bool:
        return layout.is_sparse and layout.width > WIDEST_DENSE_SPARSE

    def _rule_parameters(self) -> tuple[Any, ...]:
        return (
            check_number("learning_rate", self.learning_rate, 0, 1),
            check_number("noise_threshold", self.noise_threshold, 0, 1),
        )

    def _new_network(self, layout: Layout) -> _core.Network:
        check_noise_threshold(self.noise_threshold, layout.width)
        rule = _core.sparse_art2a if self._lists_features(layout) else _core.art2a
        return rule(layout.width, *self._rule_parameters())


def are_unit_vectors(prototypes: Any) -> bool:
    return bool(np.allclose((prototypes * prototypes).sum(axis=1), 1, rtol=0, atol=1e-9))


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / (linalg.norm(vector) or 1))


def shared_part(left: Floats, right: Floats) -> Floats:
    """What both vectors have: in each feature, the smaller, if they agree in sign."""
    return np.asarray(np.median([left, right, np.zeros_like(left)], axis=0))


def check_noise_threshold(noise_threshold: float, width: int) -> None:
    if noise_threshold > (most := 1 / math.sqrt(width)) * (1 + 1e-12):
        raise ValueError(
            f"noise_threshold must be at most 1 / sqrt({width} features) = {most:.4g}, not "
            f"{noise_threshold}: a higher one can suppress a whole row"
        )
