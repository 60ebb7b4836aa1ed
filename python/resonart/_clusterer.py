"""The interface that every ART clusterer shares. A subclass adds its rule and its parameters."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from resonart import _core
from resonart._base import Estimator
from resonart._execution import call_with_progress, check_threads, quiet_call
from resonart._learned import Field, Layout, Learned, Snapshot
from resonart._matrix import Matrix, Measurable, as_matrix, as_one_row, sparse_rows
from resonart._parameters import check_count, check_flag, check_number
from resonart._state import State, array_entry, count_entry, entry, require
from resonart._teaching import exclusive
from resonart._trace import Comparison, Step, Trace
from resonart._types import Data, Floats, Integers, Seed

Result = TypeVar("Result")

#: In the labels of a pass, a row that the pass has not reached.
NOT_REACHED = -2


class Clusterer(ClusterMixin, Estimator):  # type: ignore[misc]
    vigilance: float
    max_iter: int | None
    max_clusters: int | None
    shuffle: bool
    random_state: Seed
    n_threads: int | None
    verbose: bool

    #: What `sweep_vigilance` tries by default.
    _typical_vigilances: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

    labels_: Integers
    n_iter_: int
    converged_: bool
    _learned: Learned

    # What a subclass provides.

    @abstractmethod
    def _rule_parameters(self) -> tuple[Any, ...]:
        """Checks the parameters that the core's rule is built with, and returns them."""

    @abstractmethod
    def _new_network(self, layout: Layout) -> _core.Network: ...

    @abstractmethod
    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        """Whether prototypes from a file have the form and the values that this rule gives them."""

    @abstractmethod
    def _compare(self, row: Any, place: int) -> Comparison:
        """What F1 holds for this sparse row and the cluster at this place."""

    def _measure(self, matrix: Measurable, is_whole: bool) -> Floats | None:
        """The layout's bounds. `is_whole` is False for the first batch of a stream."""
        return None

    def _view(self, matrix: Matrix) -> _core.Rows:
        return matrix.rows

    def _check_change(self, old: tuple[Any, ...], new: tuple[Any, ...]) -> None:
        """Refuses new rule parameters that what was learned cannot be read under."""

    def _settles(self) -> bool:
        """Whether passes are sure to end with nothing changing."""
        return False

    # Learning.

    @exclusive
    def fit(self, X: Data, y: None = None) -> Self:
        """Clusters X from scratch, and leaves every row settled in its cluster.

        Afterwards ``labels_`` equals ``predict(X)``, and the clusters are numbered from 0 in
        order of birth, none empty. If the call fails or is interrupted, the earlier model stays.
        """
        return self._fit(as_matrix(X))

    def _fit(self, matrix: Matrix, classes: Integers | None = None) -> Self:
        options = self._pass_options()
        learned = self._start(matrix, is_whole=True)
        order = None
        if self.shuffle:
            order = check_random_state(self.random_state).permutation(matrix.count)
        with call_with_progress(self.n_threads, matrix.count, self.verbose) as call:
            labels, passes, converged = self._run(
                lambda rows: learned.network.fit(rows, options, self._max_passes(), order, call),
                matrix,
                classes,
            )
        self._warn_unless(converged)
        self._publish(_learned=learned, labels_=labels, n_iter_=passes, converged_=converged)
        self._forget_recipe()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row of X once, in order, and goes on from what the model has learned.

        ``labels_`` then holds this batch's labels. They are those of the moment: later rows may
        move a prototype, so ``predict`` can differ. Ids never change. If the call is interrupted,
        the model has taken the first ``len(labels_)`` rows, and the exception says how many.
        """
        return self._partial_fit(X)

    def _partial_fit(self, X: Data, classes: Integers | None = None) -> Self:
        options = self._pass_options()
        if self.__sklearn_is_fitted__():
            matrix, learned = self._as_known_matrix(X), self._current()
        else:
            matrix = as_matrix(X)
            learned = self._start(matrix, is_whole=False)
        labels = np.full(matrix.count, NOT_REACHED, dtype=np.int64)
        try:
            with call_with_progress(self.n_threads, matrix.count, self.verbose) as call:
                report = self._run(
                    lambda rows: learned.network.partial_fit(rows, options, labels, None, call),
                    matrix,
                    classes,
                )
            self._keep_batch(learned, labels, converged=not report.changed)
        except BaseException as error:
            taken = labels[labels != NOT_REACHED]
            if len(taken) or not isinstance(error, ValueError):
                self._keep_batch(learned, taken, converged=False)
                say_rows_taken(error, len(taken), matrix.count)
            raise
        return self

    def _keep_batch(self, learned: Learned, labels: Integers, converged: bool) -> None:
        self._publish(_learned=learned, labels_=labels, n_iter_=1, converged_=converged)

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> Integers:
        """Drops small or idle clusters, and returns their ids. No id changes or is used again.

        A cluster goes if it has taken fewer than `min_size` rows, or if more than `max_idle` rows
        have passed since one last resonated with it.
        """
        if min_size is None and max_idle is None:
            raise ValueError("prune needs min_size, max_idle or both")
        least = 0 if min_size is None else check_count("min_size", min_size, 0)
        longest = 2**62 if max_idle is None else check_count("max_idle", max_idle, 0)
        idle = self.n_samples_seen_ - self._current().field(Field.LAST_RESONANCE)
        return self._drop((self.cluster_sizes_ < least) | (idle > longest))

    def _drop(self, is_dropped: Any) -> Integers:
        ids: Integers = self.cluster_ids_[is_dropped]
        self._current().network.drop(ids, quiet_call())
        return ids

    # Asking, which never learns.

    def predict(self, X: Data, vigilance: float | None = None) -> Integers:
        """The id of the cluster that each row resonates with, or -1 if it is new.

        `vigilance`, if given, replaces the model's for this call alone.
        """
        return self._predict(self._as_known_matrix(X), self._vigilance(vigilance))

    def _predict(
        self, matrix: Matrix, vigilance: float, classes: Integers | None = None
    ) -> Integers:
        network, call = self._current().network, quiet_call(self.n_threads, matrix.count)
        return self._run(lambda rows: network.predict(rows, vigilance, call), matrix, classes)

    def score_samples(self, X: Data) -> Floats:
        """The highest match that any cluster gives each row. The lower, the more novel."""
        matrix = self._as_known_matrix(X)
        network, call = self._current().network, quiet_call(self.n_threads, matrix.count)
        return self._run(lambda rows: network.score_samples(rows, call), matrix)

    def match_samples(self, X: Data, labels: ArrayLike) -> Floats:
        """Each row's match with the cluster that its label names; 0 where the label is -1."""
        matrix = self._as_known_matrix(X)
        ids = np.asarray(labels)
        if ids.dtype.kind not in "iu":
            raise ValueError(f"labels must be whole numbers, not {ids.dtype}")
        ids = np.ascontiguousarray(ids, dtype=np.int64)
        network, call = self._current().network, quiet_call(self.n_threads, matrix.count)
        return self._run(lambda rows: network.match_samples(rows, ids, call), matrix)

    def trace(self, x: Data, vigilance: float | None = None) -> Trace:
        """The real search for one row, step by step. Its ``label`` is what ``predict`` gives."""
        matrix = self._as_known_matrix(as_one_row(x))
        if matrix.count != 1:
            raise ValueError(f"trace takes one row, not {matrix.count}")
        return self._trace(matrix, self._vigilance(vigilance))

    def _trace(self, matrix: Matrix, vigilance: float) -> Trace:
        network = self._current().network
        steps = self._run(lambda rows: network.trace(rows, vigilance, quiet_call()), matrix)
        row = sparse_rows(matrix.values).astype(float)

        def compare(label: int) -> Comparison:
            return self._compare(row, self._place_of(label))

        return Trace(tuple(map(Step._make, steps)), vigilance, compare)

    # The clusters. Each array is a copy, with one entry for each cluster in order of birth.

    @property
    def n_clusters_(self) -> int:
        """The number of clusters."""
        return self._fitted.network.size()

    @property
    def cluster_ids_(self) -> Integers:
        """Each cluster's label. They count from 0, with gaps only where clusters were pruned."""
        return self._fitted.field(Field.ID)

    @property
    def cluster_sizes_(self) -> Integers:
        """The number of rows that each cluster has taken."""
        return self._fitted.field(Field.SIZE)

    @property
    def representatives_(self) -> Integers:
        """Each cluster's most central row in ``fit``; -1 for one born in ``partial_fit``."""
        return self._fitted.field(Field.REPRESENTATIVE)

    @property
    def prototypes_(self) -> Any:
        """Each cluster's prototype."""
        return self._fitted.snapshot().prototypes

    @property
    def top_down_(self) -> Any:
        """The weights from F2 to F1, as the textbooks write them: one row for each cluster."""
        return self.prototypes_

    @property
    def bottom_up_(self) -> Any:
        """The weights from F1 to F2, likewise."""
        return self.top_down_

    @property
    def n_samples_seen_(self) -> int:
        """The number of rows in ``fit`` and in every ``partial_fit`` since."""
        return self._fitted.network.clock()

    # Plumbing.

    @property
    def _fitted(self) -> Learned:
        self._check_fitted()
        return self._learned

    @property
    def _layout(self) -> Layout:
        return self._fitted.layout

    def _vigilance(self, override: float | None = None) -> float:
        return check_number("vigilance", self.vigilance if override is None else override, 0, 1)

    def _max_passes(self) -> int:
        if self.max_iter is None:
            return 100 if self._settles() else 5
        return check_count("max_iter", self.max_iter)

    def _pass_options(
        self, epsilon: float = -np.inf, moves_prototypes: bool = True
    ) -> _core.PassOptions:
        """Checks every common parameter, so that a bad one shows before any work is done."""
        self._max_passes()
        check_flag("shuffle", self.shuffle)
        check_flag("verbose", self.verbose)
        check_threads(self.n_threads)
        most = _core.MOST_CATEGORIES
        if self.max_clusters is not None:
            most = min(most, check_count("max_clusters", self.max_clusters))
        return _core.PassOptions(self._vigilance(), most, moves_prototypes, epsilon)

    def _warn_unless(self, converged: bool) -> None:
        if self._settles() and not converged:
            warnings.warn(
                f"{type(self).__name__} was still learning after max_iter={self._max_passes()} "
                "passes. Every row resonates with its cluster, but more passes would change them.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _start(self, matrix: Measurable, is_whole: bool) -> Learned:
        parameters = self._rule_parameters()
        bounds = self._measure(matrix, is_whole)
        layout = Layout(matrix.width, matrix.is_sparse, matrix.columns, bounds)
        return Learned(self._new_network(layout), layout, parameters)

    def _begin(self, layout: Layout) -> Self:
        """Makes this a fitted model with no clusters, for an ARTMAP or a Hierarchy to teach."""
        learned = Learned(self._new_network(layout), layout, self._rule_parameters())
        self._keep_batch(learned, np.empty(0, np.int64), converged=False)
        return self

    def _follow(self, template: "Clusterer", **changes: Any) -> None:
        """Takes on the parameters of the network that this one was cloned from."""
        if type(template) is not type(self):
            raise ValueError("network cannot change its kind once the model has learned: fit anew")
        # Faster than get_params, which inspects the signature at each call.
        parameters = {
            name: value for name, value in vars(template).items() if "_" not in name[0] + name[-1]
        }
        self.__dict__.update(parameters | changes)

    def _place_of(self, label: int) -> int:
        places = np.flatnonzero(self.cluster_ids_ == label)
        if not places.size:
            raise ValueError(f"no cluster has the id {label!r}")
        return int(places[0])

    def _current(self) -> Learned:
        """What was learned, under a rule that has any parameters that were set since."""
        if self._fitted.rule_parameters != self._rule_parameters():
            self._rebuild()
        return self._learned

    @exclusive
    def _rebuild(self) -> None:
        old, parameters = self._learned, self._rule_parameters()
        self._check_change(old.rule_parameters, parameters)
        network = old.snapshot().restore_into(self._new_network(old.layout))
        self._learned = Learned(network, old.layout, parameters)

    def _export(self) -> State:
        self._pass_options()
        learned = self._current()
        outcome = {"labels": self.labels_, "n_iter": self.n_iter_, "converged": self.converged_}
        return learned.layout.export() | learned.snapshot().export() | outcome

    def _restore(self, state: Any) -> None:
        self._pass_options()
        parameters = self._rule_parameters()
        layout = Layout.restored(state)
        snapshot = Snapshot.restored(state, layout)
        with np.errstate(all="ignore"):
            is_sound = self._could_have_learned(snapshot.prototypes, layout)
        require(is_sound, f"its prototypes are not those of this {type(self).__name__}")
        self._publish(
            labels_=array_entry(state, "labels", np.int64, None),
            n_iter_=count_entry(state, "n_iter"),
            converged_=entry(state, "converged", bool),
            _learned=Learned(snapshot.restore_into(self._new_network(layout)), layout, parameters),
        )

    def _run(
        self,
        method: Callable[[_core.Rows], Result],
        matrix: Matrix,
        classes: Integers | None = None,
    ) -> Result:
        rows = self._view(matrix)
        try:
            return method(rows if classes is None else rows.taught(classes))
        except _core.BadValue as error:
            raise matrix.explain(error) from None


def say_rows_taken(error: BaseException, taken: int, total: int) -> None:
    message = f"partial_fit took the first {taken} of {total} rows"
    if error.args:
        error.add_note(message)
    else:
        error.args = (message,)
