"""ART 2A-E, for tables of numbers compared by their distance."""

from typing import Any

from resonart import _core
from resonart._bounded import EuclideanClusterer
from resonart._column_bounds import two_deviations
from resonart._learned import Layout
from resonart._matrix import Measurable
from resonart._parameters import check_number
from resonart._types import Floats, Seed


class ART2AE(EuclideanClusterer):
    """ART 2A-E (Frank, Kraiss and Kuhlen 1998): ART2-A with a Euclidean match.

    The first network to try on a table of numbers. It standardises the columns itself, and
    ``prototypes_`` holds the clusters' centres in the table's own units.

    Parameters
    ----------
    vigilance : float in [0, 1]
        The match is one less the root mean square of a row's differences from a centre, each as
        a share of its column's bounds. With measured bounds, a row may so lie
        4 (1 - vigilance) standard deviations from its centre in a typical column.
    learning_rate : float in [0, 1]
        How far a centre moves towards each row that it takes.
    bounds : (low, high), optional
        Each one number, or one for each column. They only set each column's unit. If they are
        not given, ``fit`` takes two standard deviations to either side of the mean.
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

    def __init__(
        self,
        vigilance: float = 0.66,
        *,
        learning_rate: float = 0.1,
        bounds: Any = None,
        max_iter: int = 5,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.learning_rate = learning_rate
        self.bounds = bounds
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def _measure_bounds(self, matrix: Measurable) -> Floats:
        return two_deviations(matrix)

    def _rule_parameters(self) -> tuple[float, bytes | None]:
        return check_number("learning_rate", self.learning_rate, 0, 1), self._bounds_key()

    def _new_network(self, layout: Layout) -> _core.Network:
        return _core.art2ae(self._core_bounds(layout), self.learning_rate)
