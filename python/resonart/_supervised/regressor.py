"""ARTMAP for numbers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array

from resonart._composite.composite import has_classes_within
from resonart._engine.bounds import bands_of, given_bounds
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.parameters import check_number
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.schema import State, array_entry, entry, require
from resonart._supervised.base import Supervised
from resonart._supervised.trial import Lesson
from resonart._types import Data, Floats, Seed

MOST_BANDS = 1000


@dataclass(frozen=True)
class Bands:
    """They only steer match tracking, which keeps rows of unlike targets apart."""

    #: For each target, ascending.
    edges: Floats
    #: Whether y was one flat column.
    is_flat: bool

    @property
    def count(self) -> int:
        return len(self.edges)

    target_count = count

    def lesson(self, matrix: Matrix, targets: Floats) -> Lesson:
        if targets.shape[1] != self.count:
            raise ValueError(f"y has {targets.shape[1]} targets, but the model has {self.count}")
        return Lesson(matrix, bands_of(self.edges, targets.T), targets)

    def export(self) -> State:
        return {"edges": self.edges, "is_flat": self.is_flat}


@registered
class ARTMAPRegressor(RegressorMixin, Supervised):  # type: ignore[misc]
    """ARTMAP for regression, of one target or several.

    Each category keeps its rows' mean and their targets' mean, and a row is answered by kriging
    over the 32 nearest. Match tracking keeps rows of unlike targets in different categories.

    Parameters
    ----------
    network : clusterer, optional
        By default ``ART2AE(0.98)``.
    target_vigilance : float in [0, 1]
        A category's targets span at most one less this of all that ``fit`` saw, by rank.
    target_bounds : (low, high), optional
        If given, they span at most that share of this range. After a first ``partial_fit``
        without it, the network's vigilance alone parts the rows.
    n_voters, random_state, n_threads
        As for ARTMAP.

    Examples
    --------
    >>> model = ARTMAPRegressor().fit([[0], [5], [10]], [1.0, 5.0, 9.0])
    >>> model.predict([[5]]).round(1).tolist()
    [5.0]
    """

    network: BaseART | None = None
    _: KW_ONLY
    target_vigilance: float = 0.9
    target_bounds: Any = None
    n_voters: int = 1
    random_state: Seed = None
    n_threads: int | None = None

    @from_scratch
    def fit(self, X: Data, y: Any) -> Self:
        """Learns from scratch. A trial on held-out rows then tunes the answers."""
        targets = _as_targets(y, matrix := as_matrix(X))
        bands = self._bands(y, targets, is_whole=True)
        return self._fit(bands.lesson(matrix, targets), bands)

    @exclusive
    def partial_fit(self, X: Data, y: Any) -> Self:
        """Presents each row once."""
        self._settings()
        if self.__sklearn_is_fitted__():
            targets = _as_targets(y, matrix := self._check_input(X, learns=True))
            ensemble = self._ensemble()
        else:
            targets = _as_targets(y, matrix := as_matrix(X))
            ensemble = self._start(matrix, False, self._bands(y, targets, is_whole=False))
        return self._learn(ensemble, ensemble.outputs.lesson(matrix, targets))

    def predict(self, X: Data) -> Floats:
        """Each row's targets, which stay within the range of those that were learned.

        A row that excites no category gets the mean of all targets.
        """
        answers = np.vstack([values for _, values, _ in self._answers(X)])
        return answers[:, 0] if self._learned.outputs.is_flat else answers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _default_network(self) -> BaseART:
        return ART2AE(0.98)

    def _bands(self, y: Any, targets: Floats, is_whole: bool) -> Bands:
        span = 1 - check_number("target_vigilance", self.target_vigilance, 0, 1)
        count = round(1 / max(span, 1 / MOST_BANDS))
        if self.target_bounds is not None:
            low, high = given_bounds(self.target_bounds, targets.shape[1])
            if not (np.isfinite([low, high]).all() and (low <= high).all()):
                raise ValueError("target_bounds must be finite, with no low above its high")
            edges = low + (high / count - low / count) * np.arange(1, count)[:, None]
        else:
            ranks = np.arange(1, count if is_whole else 1) * len(targets) // count
            edges = np.sort(targets, axis=0)[ranks]
        return Bands(np.ascontiguousarray(edges.T), np.asarray(y).ndim == 1)

    def _labels_of(self, voter: int) -> list[Any]:
        means = self._learned.means[voter].snapshot().targets
        if self._learned.outputs.is_flat:
            return list(means[0].tolist())
        return list(zip(*(each.tolist() for each in means), strict=True))

    def _restore_state(self, state: Any) -> None:
        edges = array_entry(state, "edges", np.float64, None, None)
        require(len(edges) > 0, "it has no targets")
        ensemble = self._restored(state, Bands(edges, entry(state, "is_flat", bool)))
        has_bands = all(has_classes_within(voter, 0, 2**40) for voter in ensemble.voters)
        require(has_bands, "a category has no band")
        self._restore_outcome(state, _learned=ensemble)


def _as_targets(y: Any, matrix: Matrix) -> Floats:
    if y is None:
        raise ValueError("ARTMAPRegressor requires y to be passed, but the target y is None")
    values: Floats = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    if len(values) != matrix.count:
        raise ValueError(f"X has {matrix.count} rows, but y has {len(values)}")
    if np.abs(values).max() > 1e150:
        raise ValueError("y has a value beyond 1e150, and the sums of such would overflow")
    return values.reshape(len(values), -1)
