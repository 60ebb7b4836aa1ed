"""The interface of every clusterer that holds one network."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, Measurable, as_matrix, as_one_row, sparse_rows
from resonart._engine.network import Field, Network, Outcome, Snapshot
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.streaming import learn_batch
from resonart._engine.threads import call_with_progress, quiet_call
from resonart._engine.trace import Comparison, Step, Trace
from resonart._networks.descriptions import Description
from resonart._networks.estimator import Estimator, from_scratch
from resonart._persistence.networks import export_snapshot, restored_layout, restored_snapshot
from resonart._persistence.schema import State, array_entry, require
from resonart._types import Data, Floats, Integers


class Clusterer(ClusterMixin, Estimator):  # type: ignore[misc]
    """The methods and attributes of the eight flat networks, and of the clusterers built on one.

    The label -1 means no cluster: a new row in ``predict``, a row that would exceed
    ``max_clusters``, or a row of zeros in ART1, ART2A, ART2 and ART3. Each array below is a copy
    that is made when you ask for it, so ask outside a loop.

    Attributes
    ----------
    labels_ : array of int
        The labels from ``fit``, or of the last batch.
    n_iter_, converged_ : int, bool
        The passes that the last call made, and whether the last of them changed nothing.
    """

    labels_: Integers

    # What a model provides. Estimators that are built on it call these too.

    @abstractmethod
    def _settings(self) -> Settings:
        """Checks the parameters that every network has."""

    @abstractmethod
    def _rule_for(self, layout: Layout) -> RuleSpec:
        """Checks the model's own parameters, and names the core's rule."""

    @abstractmethod
    def _describe(self, snapshot: Snapshot) -> Description:
        """Its categories in the user's terms."""

    def _layout_for(self, matrix: Measurable, is_whole: bool) -> Layout:
        """`is_whole` is False for the first batch of a stream."""
        if matrix.tokens is not None and not self._can_widen:
            raise ValueError("only ART1 and ART2A take sets of tokens")
        tokens = None if matrix.tokens is None else dict(matrix.tokens)
        return Layout(matrix.width, matrix.is_sparse, matrix.columns, tokens=tokens)

    # What it gets for that.

    def _new_engine(self, matrix: Measurable, is_whole: bool) -> Network:
        layout = self._layout_for(matrix, is_whole)
        return Network(self._rule_for(layout), layout)

    def _restored_engine(self, state: Any) -> Network:
        self._settings()
        layout = restored_layout(state)
        snapshot = restored_snapshot(state, self._rule_for(layout), layout)
        with np.errstate(all="ignore"):
            is_sound = self._describe(snapshot).is_sound()
        require(is_sound, f"its prototypes are not those of this {type(self).__name__}")
        return Network.of(snapshot)

    def _adopt(self, network: Network, outcome: Outcome | None = None, **others: Any) -> Self:
        """Makes this the fitted estimator of a network."""
        labels, passes, converged = outcome or (np.empty(0, np.int64), 0, False)
        self._publish(
            _learned=network, labels_=labels, n_iter_=passes, converged_=converged, **others
        )
        self._forget_input()
        return self

    @property
    def _engine(self) -> Network:
        """The network, under the parameters as they are set now."""
        network: Network = self._fitted()
        return network.under(self._rule_for(network.layout))

    @property
    def _layout(self) -> Layout:
        network: Network = self._fitted()
        return network.layout

    @property
    def _description(self) -> Description:
        return self._describe(self._engine.snapshot())

    def _export_state(self) -> State:
        self._settings()
        network = export_snapshot(self._engine.snapshot())
        return network | {"labels": self.labels_} | self._export_outcome()

    def _restore_state(self, state: Any) -> None:
        network, labels = self._restored_engine(state), array_entry(state, "labels", np.int64, None)
        self._restore_outcome(state, _learned=network, labels_=labels)

    # Learning.

    @from_scratch
    def fit(self, X: Data, y: None = None) -> Self:
        """Clusters X from scratch, and leaves every row settled in its cluster.

        Afterwards ``labels_`` equals ``predict(X)``, and the clusters are numbered from 0 in
        order of birth, none empty. If the call fails or is interrupted, the earlier model stays.

        ART1 and fast-learning FuzzyART repeat passes until nothing changes. The other networks'
        prototypes never stop moving, so after ``max_iter`` passes a closing one holds them still,
        and founds a cluster for each row that needs one.
        """
        matrix, settings = as_matrix(X), self._settings()
        network = self._new_engine(matrix, is_whole=True)
        with call_with_progress(settings.n_threads, matrix.count, settings.verbose) as call:
            outcome = network.fit(matrix, settings, settings.order(matrix.count), call)
        return self._adopt(network, outcome)

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row of X once, in order, and goes on from what the model has learned.

        ``labels_`` then holds this batch's labels. They are those of the moment: later rows may
        move a prototype, so ``predict`` can differ. Ids never change. If the call is interrupted,
        the model has taken the first ``len(labels_)`` rows, and the exception says how many.
        """
        settings = self._settings()
        if self.__sklearn_is_fitted__():
            matrix, network = self._check_input(X, learns=True), self._engine
        else:
            network = self._new_engine(matrix := as_matrix(X), is_whole=False)

        def present(labels: Integers) -> bool:
            with call_with_progress(settings.n_threads, matrix.count, settings.verbose) as call:
                return self._present(network, matrix, settings, labels[0], call)

        def keep(labels: Integers, converged: bool) -> None:
            self._publish(_learned=network, labels_=labels[0], n_iter_=1, converged_=converged)

        learn_batch(present, keep, 1, matrix.count)
        return self

    def _present(
        self,
        network: Network,
        matrix: Matrix,
        settings: Settings,
        labels: Integers,
        call: _core.Call,
    ) -> bool:
        """One batch. Returns whether anything changed."""
        return network.present(matrix, settings, labels, None, call)

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> Integers:
        """Drops small or idle clusters, and returns their ids. No id changes or is used again.

        A cluster goes if it has taken fewer than `min_size` rows, or if more than `max_idle` rows
        have passed since one last resonated with it.
        """
        return self._engine.prune(min_size, max_idle)

    @exclusive
    def widen(self, features: int | Sequence[str]) -> Self:
        """Adds columns at the end, for items that a stream has newly brought: ART1 and ART2A.

        `features` is the new number of columns or, for a model that learned from a frame, all of
        their labels, old and new. The model goes on as if the earlier rows had zeros there.
        """
        if not self._can_widen:
            raise TypeError(f"only ART1 and ART2A can be widened, not {type(self).__name__}")
        layout = self._layout.widened(features)
        self._engine.rebuild(self._rule_for(layout), layout)
        return self

    # Asking, which never learns.

    def predict(self, X: Data, vigilance: float | None = None) -> Integers:
        """The id of the cluster that each row resonates with, or -1 if it is new.

        `vigilance`, if given, replaces the model's for this call alone.
        """
        labels: Integers = self._query("predict", X, self._vigilance(vigilance))
        return labels

    def nearest(self, X: Data, k: int = 1) -> tuple[Integers, Floats]:
        """The ids of the `k` clusters that match each row best, and their matches, best first.

        Both have a row for each of X's. Where there are fewer, -1 and 0 fill the rest.
        """
        ids, matches = self._query("nearest", X, check_count("k", k, 1, 2**31 - 1))
        return ids, matches

    def score_samples(self, X: Data) -> Floats:
        """The highest match that any cluster gives each row. The lower, the more novel."""
        return self.nearest(X)[1][:, 0]

    def outlier_scores(self, X: Data) -> Floats:
        """How unusual each row is, even one that the model has learned. Higher is more unusual.

        It is one less the mean match with the nearest fifth of all rows, each standing at its
        cluster. So a small cluster does not vouch for its own rows. At most 16 clusters count.
        """
        matrix, network = self._check_input(X), self._ruler()
        call = quiet_call(self._settings().n_threads, matrix.count)
        return network.run(network.core.outlier_scores, matrix, call)

    def _ruler(self) -> Network:
        """A network whose matches say how far a row is from each cluster."""
        return self._engine

    def match_samples(self, X: Data, labels: ArrayLike) -> Floats:
        """Each row's match with the cluster that its label names; 0 where the label is -1."""
        ids = np.asarray(labels)
        if ids.dtype.kind not in "iu":
            raise ValueError(f"labels must be whole numbers, not {ids.dtype}")
        matches: Floats = self._query("match_samples", X, np.ascontiguousarray(ids, np.int64))
        return matches

    def trace(self, x: Data, vigilance: float | None = None) -> Trace:
        """The real search for one row, step by step. Its ``label`` is what ``predict`` gives."""
        return self._search(x, self._vigilance(vigilance))

    def _search(self, x: Data, vigilance: float) -> Trace:
        """The same at any vigilance, even -inf."""
        matrix = self._check_input(as_one_row(x))
        if matrix.count != 1:
            raise ValueError(f"trace takes one row, not {matrix.count}")
        steps = tuple(map(Step._make, self._query("trace", matrix, vigilance)))
        row = sparse_rows(matrix.values).astype(float)

        def compare(label: int) -> Comparison:
            description = self._description
            return description.compare(row, description.place_of(label))

        return Trace(steps, vigilance, compare)

    def _query(self, method: str, X: Data, argument: Any) -> Any:
        matrix, network = self._check_input(X), self._engine
        call = quiet_call(self._settings().n_threads, matrix.count)
        return network.run(getattr(network.core, method), matrix, argument, call)

    def _vigilance(self, override: float | None) -> float:
        if override is None:
            return self._settings().vigilance
        return check_number("vigilance", override, 0, 1)

    # The clusters. Each array is a copy, with one entry for each cluster in order of birth.

    @property
    def n_clusters_(self) -> int:
        """The number of clusters."""
        return self._engine.core.size()

    @property
    def cluster_ids_(self) -> Integers:
        """Each cluster's label. The other arrays of the clusters follow this order."""
        return self._engine.field(Field.ID)

    @property
    def cluster_names_(self) -> dict[int, str]:
        """Names by label. Those that you add are saved too. Topics of sentences have keywords."""
        self._fitted()
        names: dict[int, str] = self.__dict__.setdefault("_cluster_names", {})
        return names

    @property
    def cluster_sizes_(self) -> Integers:
        """The number of rows that each cluster has taken."""
        return self._engine.field(Field.SIZE)

    @property
    def representatives_(self) -> Integers:
        """Each cluster's most central row in ``fit``; -1 for one born in ``partial_fit``.

        In ART1 that is the member with about the highest mean Tanimoto similarity to the others.
        """
        return self._engine.field(Field.REPRESENTATIVE)

    @property
    def prototypes_(self) -> Any:
        """Each cluster's prototype, in the form that the network's own description gives."""
        return self._description.prototypes

    @property
    def n_samples_seen_(self) -> int:
        """The number of rows in ``fit`` and in every ``partial_fit`` since."""
        return self._engine.core.clock()
