"""ART 2A-E, for tables of numbers compared by their distance."""

from dataclasses import KW_ONLY

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BoundedART
from resonart._networks.descriptions import Centres
from resonart._networks.estimator import registered


@registered
class ART2AE(BoundedART):
    """ART 2A-E (Frank, Kraiss and Kuhlen 1998): ART2-A with a Euclidean match.

    The first network to try on a table of numbers. It standardises the columns itself, and
    ``prototypes_`` holds the clusters' centres in the table's own units.

    Parameters
    ----------
    vigilance : float in [0, 1], optional
        The match is one less the root mean square of a row's differences from a centre, each as
        a share of its column's bounds. With measured bounds, a row may so lie
        4 (1 - vigilance) standard deviations from its centre in a typical column. It is 0.66
        if none is given.
    learning_rate : float in [0, 1]
        How far a centre moves towards each row that it takes.
    bounds : (low, high), optional
        Each one number, or one for each column. Their difference is a column's unit. By default
        ``fit`` takes two standard deviations to either side of the mean, without outliers. Under
        AgglomerativeART, a value's distance beyond them is compressed by a square root.
    max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> model = ART2AE().fit([[150, 50], [152, 51], [198, 99], [200, 100]])
    >>> model.labels_.tolist()
    [0, 0, 1, 1]
    >>> model.predict([[151, 52], [2000, 1000]]).tolist()
    [0, -1]
    """

    vigilance: float | None = None
    _: KW_ONLY
    learning_rate: float = 0.1

    _usual_vigilance = 0.66
    _describer = Centres
    _typical_vigilances = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)
    _scaling = "each column standardised"
    _spread = _core.Spread.DEVIATIONS

    def _rule_for(self, layout: Layout) -> RuleSpec:
        self._check_bounds(layout)
        rate = check_number("learning_rate", self.learning_rate, 0, 1)
        return RuleSpec("art2ae", {"learning_rate": rate})
