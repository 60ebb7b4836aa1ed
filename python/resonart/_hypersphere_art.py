"""Hypersphere ART, for tables of numbers whose clusters are balls."""

import math
from typing import Any

from resonart import _core
from resonart._bounded import EuclideanClusterer
from resonart._learned import Layout
from resonart._parameters import check_number
from resonart._types import Floats, Seed


class HypersphereART(EuclideanClusterer):
    """Hypersphere ART (Anagnostopoulos and Georgiopoulos 2000): Fuzzy ART with balls for boxes.

    Distances are Euclidean, once each column is scaled so that its bounds are 1 apart.
    ``prototypes_`` holds the centres in the table's own units.

    Parameters
    ----------
    vigilance : float in [0, 1]
        A ball's radius is at most (1 - vigilance) max_radius.
    max_radius : float > 0, optional
        By default the diagonal of the bounds, sqrt(n_features).
    choice, learning_rate, bounds
        As for FuzzyART.
    max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> model = HypersphereART(bounds=(0, 10)).fit([[1, 1], [3, 1], [9, 9]])
    >>> model.prototypes_.round(6).tolist(), model.radii_.round(6).tolist()
    ([[2.0, 1.0], [9.0, 9.0]], [0.1, 0.0])
    """

    _extra_columns = 1

    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        max_radius: float | None = None,
        choice: float = 0.001,
        learning_rate: float = 1.0,
        bounds: Any = None,
        max_iter: int = 5,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.max_radius = max_radius
        self.choice = choice
        self.learning_rate = learning_rate
        self.bounds = bounds
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def radii_(self) -> Floats:
        """Each ball's radius, where each column's bounds are 1 apart."""
        radii: Floats = self._fitted.snapshot().prototypes[:, -1].copy()
        return radii

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        return super()._could_have_learned(prototypes, layout) and bool(
            (prototypes[:, -1] >= 0).all()
        )

    def _rule_parameters(self) -> tuple[Any, ...]:
        return (
            None
            if self.max_radius is None
            else check_number("max_radius", self.max_radius, 1e-9, 1e9),
            check_number("choice", self.choice, 1e-12, 1e12),
            check_number("learning_rate", self.learning_rate, 0, 1, ends="(]"),
            self._bounds_key(),
        )

    def _new_network(self, layout: Layout) -> _core.Network:
        max_radius = self.max_radius or math.sqrt(layout.width)
        return _core.hypersphere_art(
            self._core_bounds(layout), max_radius, self.choice, self.learning_rate
        )
