"""ARTMAP for numbers: a second network sorts the targets into classes."""

import copy
from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.utils import Tags, check_array

from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix, as_one_row
from resonart._engine.trace import Trace
from resonart._networks.base import BaseART
from resonart._networks.estimator import Estimator, from_scratch, registered
from resonart._networks.fuzzy_art import FuzzyART
from resonart._persistence.schema import State, array_entry, entry, require
from resonart._supervised.artmap import ARTMAP, MEAN_HALF_POWER
from resonart._supervised.rules import Rules
from resonart._types import Data, Floats, Seed


class Regression(NamedTuple):
    classifier: ARTMAP
    targets: FuzzyART
    #: For each of the targets' categories, the sum of its rows.
    sums: Floats
    #: Whether y was one flat column.
    is_flat: bool

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums / self.targets.cluster_sizes_[:, None])


@registered
class ARTMAPRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Fuzzy ARTMAP for regression (Carpenter, Grossberg, Markuzon, Reynolds and Rosen 1992).

    A FuzzyART clusters the targets, and its categories are an ARTMAP's classes. The answer is the
    mean of their targets, weighted by the graded vote. There may be several targets.

    Parameters
    ----------
    network, n_voters, random_state, n_threads
        As for ARTMAP.
    target_vigilance : float in [0, 1]
        A class spans at most one less this of the targets' range.
    target_bounds : (low, high), optional
        That range. ``fit`` measures it, and ``partial_fit`` on a fresh model needs it.

    Examples
    --------
    >>> model = ARTMAPRegressor().fit([[0], [5], [10]], [1.5, 2.5, 9.0])
    >>> model.predict([[5]]).round(3).tolist()
    [2.5]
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
        """Learns from scratch."""
        matrix, (classifier, targets) = as_matrix(X), self._parts()
        values = _as_targets(y, matrix)
        targets._adopt(targets._new_engine(as_matrix(values), is_whole=True)).partial_fit(values)
        sums = _added(np.zeros((0, values.shape[1])), targets, values)
        learned = Regression(classifier, targets, sums, np.asarray(y).ndim == 1)
        classifier._fit_for(matrix, targets.labels_, learned.means)
        self._keep(learned)
        self._forget_input()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: Any) -> Self:
        """Presents each row once."""
        if self.__sklearn_is_fitted__():
            matrix, known = self._check_input(X, learns=True), self._current()
            known.classifier.networks_[0]._engine.check(matrix)
        elif self.target_bounds is None:
            raise ValueError(
                "partial_fit on a fresh ARTMAPRegressor needs target_bounds=(low, high)"
            )
        else:
            matrix, known = (
                as_matrix(X),
                Regression(*self._parts(), np.zeros(0), np.asarray(y).ndim == 1),
            )
        values = _as_targets(y, matrix)
        targets = copy.deepcopy(known.targets).partial_fit(values)
        sums = _added(known.sums.reshape(-1, values.shape[1]), targets, values)
        learned = known._replace(targets=targets, sums=sums)
        if self.__sklearn_is_fitted__():  # Each class has its mean before it has a category.
            self._keep(learned)
        learned.classifier.partial_fit(matrix, targets.labels_)
        self._keep(learned)
        return self

    def predict(self, X: Data) -> Floats:
        """A row that excites no category gets the mean of all targets."""
        matrix, answers = self._check_input(X), []
        for votes in self._current().classifier._polls(matrix, MEAN_HALF_POWER):
            learned, has_votes = self._learned, votes.weights.any(axis=1, keepdims=True)
            overall = learned.sums.sum(axis=0) / learned.targets.n_samples_seen_
            answers.append(np.where(has_votes, votes.mean_of(learned.means), overall))
        return np.vstack(answers)[:, 0] if self._learned.is_flat else np.vstack(answers)

    def rules(self, voter: int = 0) -> Rules:
        """As ARTMAP's, over FuzzyART. A rule's label is its class's mean."""
        learned = self._current()
        means = (
            learned.means[:, 0].tolist()
            if learned.is_flat
            else list(map(tuple, learned.means.tolist()))
        )
        rules = (replace(rule, label=means[rule.label]) for rule in learned.classifier.rules(voter))
        return Rules(rules).in_words(self.encoder_)

    def trace(self, x: Data, voter: int = 0) -> Trace:
        """As ARTMAP's."""
        return self._current().classifier.trace(self._check_input(as_one_row(x)), voter)

    @exclusive
    def widen(self, features: Any) -> Self:
        """As ARTMAP's."""
        self._current().classifier.widen(features)
        return self

    def _template(self) -> BaseART:
        return ARTMAP(self.network)._template()

    @property
    def _can_widen(self) -> bool:  # type: ignore[override]
        return self._template()._can_widen

    @property
    def networks_(self) -> tuple[BaseART, ...]:
        """As ARTMAP's."""
        return self._current().classifier.networks_

    @property
    def n_categories_(self) -> int:
        """The number of categories, over all the voters."""
        return self._current().classifier.n_categories_

    @property
    def _layout(self) -> Layout:
        layout: Layout = self._fitted().classifier._layout
        return layout

    @exclusive
    def _export_state(self) -> State:
        classifier, targets, sums, is_flat = self._current()
        parts = {"classifier": classifier._export_state(), "targets": targets._export_state()}
        return parts | {"sums": sums, "is_flat": is_flat}

    def _restore_state(self, state: Any) -> None:
        classifier, targets = self._parts()
        classifier._restore_state(entry(state, "classifier", dict))
        targets._restore_state(entry(state, "targets", dict))
        sums = array_entry(state, "sums", np.float64, targets.n_clusters_, targets.n_features_in_)
        is_known = np.isin(classifier.classes_, np.arange(len(sums))).all()
        require(is_known and targets.cluster_sizes_.all(), "a class has no targets")
        self._keep(Regression(classifier, targets, sums, entry(state, "is_flat", bool)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _parts(self) -> tuple[ARTMAP, FuzzyART]:
        shared = {name: getattr(self, name) for name in ("n_voters", "random_state", "n_threads")}
        targets = FuzzyART(self.target_vigilance, bounds=self.target_bounds, n_threads=1)
        return ARTMAP(clone(self._template()), **shared), targets

    def _current(self) -> Regression:
        """What was learned, under the parameters as they are set now."""
        learned: Regression = self._fitted()
        classifier, targets = learned.classifier, learned.targets
        classifier.network, classifier.n_voters = self._template(), self.n_voters
        classifier.n_threads = self.n_threads
        targets.vigilance, targets.bounds = self.target_vigilance, self.target_bounds
        return learned

    def _keep(self, learned: Regression) -> None:
        passes, converged = learned.classifier.n_iter_, learned.classifier.converged_
        self._publish(_learned=learned, n_iter_=passes, converged_=converged)


def _as_targets(y: Any, matrix: Matrix) -> Floats:
    if y is None:
        raise ValueError("ARTMAPRegressor requires y to be passed, but the target y is None")
    values: Floats = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    if len(values) != matrix.count:
        raise ValueError(f"X has {matrix.count} rows, but y has {len(values)}")
    return values.reshape(len(values), -1)


def _added(sums: Floats, targets: FuzzyART, values: Floats) -> Floats:
    grown = np.pad(sums, [(0, targets.n_clusters_ - len(sums)), (0, 0)])
    np.add.at(grown, targets.labels_, values)
    return grown
