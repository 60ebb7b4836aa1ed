"""Fuzzy ART, for tables of numbers."""

from typing import Any

import numpy as np

from resonart import _core
from resonart._bounded import BoundedClusterer
from resonart._column_bounds import units_of
from resonart._learned import Layout, is_table
from resonart._parameters import check_number
from resonart._trace import Comparison
from resonart._types import Floats, Seed


class FuzzyART(BoundedClusterer):
    """Fuzzy ART (Carpenter, Grossberg and Rosen 1991): each cluster is a box that you can read.

    It takes a table in its own units, and scales and complement-codes it inside.

    Parameters
    ----------
    vigilance : float in [0, 1]
        A box's sides, each as a share of its column's bounds, average at most 1 - vigilance.
    choice : float > 0
        The higher, the more a row prefers a small box nearby to a large one that holds it.
    learning_rate : float in (0, 1]
        How far a box grows towards a row. At 1, fast learning, it grows to hold the row.
    bounds : (low, high), optional
        Each one number, or one for each column. They only set each column's unit: a row beyond
        them is neither clipped nor refused. ``fit`` measures them if they are not given.
    max_iter : int, optional
        The most passes that ``fit`` makes: by default 100 with fast learning, and 5 with slow.
    max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> model = FuzzyART(vigilance=0.7).fit([[150, 50], [160, 55], [200, 100]])
    >>> model.labels_.tolist()
    [0, 0, 1]
    >>> model.box(0)
    {'x0': (150.0, 160.0), 'x1': (50.0, 55.0)}
    """

    _typical_vigilances = (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)

    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        choice: float = 0.001,
        learning_rate: float = 1.0,
        bounds: Any = None,
        max_iter: int | None = None,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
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
    def boxes_(self) -> Floats:
        """Of shape (n_clusters, n_features, 2): each side's low and high, in the table's units."""
        return np.stack(np.hsplit(super().prototypes_, 2), axis=-1)

    def box(self, label: int) -> dict[str, tuple[float, float]]:
        """One cluster's low and high for each column, by the column's name."""
        sides = self.boxes_[self._place_of(label)].tolist()
        return {self._layout.name_of(at): (low, high) for at, (low, high) in enumerate(sides)}

    @property
    def prototypes_(self) -> Floats:
        """The paper's weights: each box's low corner, then one less its high corner, scaled."""
        bounds = self.bounds_
        low, high = (np.moveaxis(self.boxes_, -1, 0) - bounds[0]) / units_of(bounds)
        return np.hstack([low, 1 - high])

    @property
    def bottom_up_(self) -> Floats:
        """w / (choice + |w|). The paper has the one weight vector w, and divides as it chooses."""
        weights = self.prototypes_
        return np.asarray(weights / (self.choice + weights.sum(axis=1, keepdims=True)))

    def _compare(self, row: Any, place: int) -> Comparison:
        row = row.toarray()[0]
        scaled = (row - self.bounds_[0]) / units_of(self.bounds_)
        I, weights = np.concatenate([scaled, 1 - scaled]), self.prototypes_[place]
        return Comparison(I, weights, np.minimum(I, weights), np.arange(len(I)), len(I))

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        if layout.bounds is None or not is_table(prototypes, 2 * layout.width):
            return False
        low, high = np.hsplit(prototypes, 2)
        mean_sides = ((high - low) / units_of(layout.bounds)).mean(axis=1)
        return bool((low <= high).all() and (mean_sides <= 1 + 1e-9).all())

    def _rule_parameters(self) -> tuple[float, float, bytes | None]:
        return (
            check_number("choice", self.choice, 1e-12, 1e12),
            check_number("learning_rate", self.learning_rate, 0, 1, ends="(]"),
            self._bounds_key(),
        )

    def _new_network(self, layout: Layout) -> _core.Network:
        return _core.fuzzy_art(self._core_bounds(layout), self.choice, self.learning_rate)

    def _settles(self) -> bool:
        return self.learning_rate == 1
