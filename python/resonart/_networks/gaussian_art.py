"""Gaussian ART, whose categories learn their own spread in each column."""

from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any

import numpy as np

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BoundedART
from resonart._networks.descriptions import Centres
from resonart._networks.estimator import registered
from resonart._types import Floats


class Gaussians(Centres):
    """The core stores each mean, and then its variances."""

    @cached_property
    def prototypes(self) -> Any:
        return self.bounds[0] + (np.hsplit(self.stored, 2)[0] + 0.5) * self.units

    def is_sound(self) -> bool:
        if not (self._is_table(2) and (self.arrays["counts"] >= 1).all()):
            return False
        means, variances = np.hsplit(self.stored, 2)
        return bool(((np.abs(means) < 2e12) & (variances > 1e-13) & (variances < 1e25)).all())


@registered
class GaussianART(BoundedART):
    """Gaussian ART (Williamson 1996): a cluster is a mean, and a deviation in each column.

    It standardises the columns itself. Under ARTMAP it suits large tables of many classes.

    Parameters
    ----------
    vigilance : float in [0, 1]
        The match is exp(-z²), where z² is a row's mean squared distance in a cluster's deviations.
    initial_deviation : float, optional
        A new cluster's, in the column's standard deviations, or in quarters of any given bounds.
        By default 0.6 M / (M + 3) for M columns, since in few columns clusters lie closer, and a
        wide first one would swallow the others. Under ARTMAP it cannot, and 1 is better.
    bounds, max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART2AE.

    Examples
    --------
    >>> GaussianART().fit([[150, 50], [152, 51], [198, 99], [200, 100]]).labels_.tolist()
    [0, 0, 1, 1]
    """

    vigilance: float = 0.05
    _: KW_ONLY
    initial_deviation: float | None = None

    _describer = Gaussians
    _typical_vigilances = (0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6)
    _scaling = "each column standardised"
    _overfits = True
    _spread = _core.Spread.DEVIATIONS

    def _rule_for(self, layout: Layout) -> RuleSpec:
        self._check_bounds(layout)
        deviation = 0.6 * layout.width / (layout.width + 3)
        if self.initial_deviation is not None:
            deviation = check_number("initial_deviation", self.initial_deviation, 1e-3, 1e3)
        return RuleSpec("gaussian_art", {"initial_deviation": deviation})

    @property
    def deviations_(self) -> Floats:
        """Each cluster's standard deviations, in the columns' own units."""
        snapshot = self._engine.snapshot()
        return np.asarray(np.sqrt(np.hsplit(snapshot.prototypes, 2)[1]) * Gaussians(snapshot).units)
