"""ART2-A, for real vectors compared by their cosine."""

import math
from dataclasses import KW_ONLY

from resonart._engine.layout import Layout
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Directions
from resonart._networks.estimator import registered

#: Sparse rows up to this width are faster against dense prototypes.
WIDEST_DENSE_SPARSE = 1024


@registered
class ART2A(BaseART):
    """ART2-A (Carpenter, Grossberg and Rosen 1991): clusters embeddings by a cosine threshold.

    A row's length does not matter. ``prototypes_`` holds unit vectors: an array, or a CSR matrix
    for sparse input of more than 1,024 columns.

    Parameters
    ----------
    vigilance : float in [0, 1], optional
        The least cosine between a row and its cluster's prototype; 0.7 if none is given.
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

    vigilance: float | None = None
    _: KW_ONLY
    learning_rate: float = 0.1
    noise_threshold: float = 0.0

    _usual_vigilance = 0.7
    _describer = Directions
    _typical_vigilances = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
    _scaling = "each row scaled to unit length"
    _can_widen = True

    def _rule_for(self, layout: Layout) -> RuleSpec:
        is_listed = layout.is_sparse and layout.width > WIDEST_DENSE_SPARSE
        parameters = {
            "learning_rate": check_number("learning_rate", self.learning_rate, 0, 1),
            "noise_threshold": check_noise_threshold(self.noise_threshold, layout.width),
        }
        return RuleSpec("sparse_art2a" if is_listed else "art2a", parameters)


def check_noise_threshold(noise_threshold: float, width: int) -> float:
    threshold = check_number("noise_threshold", noise_threshold, 0, 1)
    if threshold > (most := 1 / math.sqrt(width)) * (1 + 1e-12):
        raise ValueError(
            f"noise_threshold must be at most 1 / sqrt({width} features) = {most:.4g}, not "
            f"{noise_threshold}: a higher one can suppress a whole row"
        )
    return threshold
