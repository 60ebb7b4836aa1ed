"""Hypersphere ART, for tables of numbers whose clusters are balls."""

import math
from dataclasses import KW_ONLY, replace

from resonart._engine.layout import Layout
from resonart._engine.network import Network
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BoundedART
from resonart._networks.descriptions import Centres
from resonart._networks.estimator import registered
from resonart._types import Floats


@registered
class HypersphereART(BoundedART):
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

    vigilance: float = 0.75
    _: KW_ONLY
    max_radius: float | None = None
    choice: float = 0.001
    learning_rate: float = 1.0

    _describer = Centres
    _typical_vigilances = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)

    def _rule_for(self, layout: Layout) -> RuleSpec:
        self._check_bounds(layout)
        radius = math.sqrt(layout.width) if self.max_radius is None else self.max_radius
        parameters = {
            "max_radius": check_number("max_radius", radius, 1e-9, 1e9),
            "choice": check_number("choice", self.choice, 1e-12, 1e12),
            "learning_rate": check_number("learning_rate", self.learning_rate, 0, 1, ends="(]"),
        }
        return RuleSpec("hypersphere_art", parameters)

    @property
    def radii_(self) -> Floats:
        """Each ball's radius, where each column's bounds are 1 apart."""
        return self._description.arrays["radii"]

    def _ruler(self) -> Network:
        """A large ball matches even its own centre poorly, so this goes by the centres."""
        rule = RuleSpec("art2ae", {"learning_rate": 0})
        return Network.of(replace(self._engine.snapshot(), rule=rule, arrays={}))
