"""Fuzzy ART, for tables of numbers."""

from dataclasses import KW_ONLY

import numpy as np

from resonart._engine.layout import Layout
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BoundedART
from resonart._networks.descriptions import Boxes
from resonart._networks.estimator import registered
from resonart._types import Floats


@registered
class FuzzyART(BoundedART):
    """Fuzzy ART (Carpenter, Grossberg and Rosen 1991): each cluster is a box that you can read.

    It takes a table in its own units, and scales and complement-codes it inside. ``prototypes_``
    holds the paper's weights: each box's low corner, then one less its high corner, scaled.

    Parameters
    ----------
    vigilance : float in [0, 1]
        A box's sides, each as a share of its column's bounds, average at most 1 - vigilance.
    choice : float > 0
        The higher, the more a row prefers a small box nearby to a large one that holds it.
    learning_rate : float in (0, 1]
        How far a box grows towards a row. At 1, fast learning, it grows to hold the row.
    bounds : (low, high), optional
        Each one number, or one for each column. Their difference is a column's unit, and a row
        beyond them is neither clipped nor refused. By default ``fit`` takes each column's range,
        without outliers. ``rules`` leaves out a column whose box spans them.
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

    vigilance: float = 0.75
    _: KW_ONLY
    choice: float = 0.001
    learning_rate: float = 1.0
    max_iter: int | None = None

    _describer = Boxes
    _typical_vigilances = (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)

    def _rule_for(self, layout: Layout) -> RuleSpec:
        self._check_bounds(layout)
        parameters = {
            "choice": check_number("choice", self.choice, 1e-12, 1e12),
            "learning_rate": check_number("learning_rate", self.learning_rate, 0, 1, ends="(]"),
        }
        return RuleSpec("fuzzy_art", parameters)

    def _settles(self) -> bool:
        return self.learning_rate == 1

    @property
    def boxes_(self) -> Floats:
        """Of shape (n_clusters, n_features, 2): each side's low and high, in the table's units."""
        return Boxes(self._engine.snapshot()).boxes

    def box(self, label: int) -> dict[str, tuple[float, float]]:
        """One cluster's low and high for each column, by the column's name."""
        sides = self.boxes_[self._description.place_of(label)].tolist()
        return {self._layout.name_of(at): (low, high) for at, (low, high) in enumerate(sides)}

    @property
    def bottom_up_(self) -> Floats:
        """``w / (choice + |w|)``. The paper has one weight vector w, and divides as it chooses."""
        weights = self.prototypes_
        return np.asarray(weights / (self.choice + weights.sum(axis=1, keepdims=True)))
