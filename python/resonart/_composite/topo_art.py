"""TopoART: a graph of categories, whose rare nodes are forgotten as noise."""

from collections import deque
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from resonart._composite.joined import Joined, with_categories
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.network import Field, Network, Snapshot
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import Settings
from resonart._engine.threads import quiet_call
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.networks import export_snapshot
from resonart._persistence.schema import State, array_entry, count_entry, require
from resonart._types import Data, Integers


@dataclass
class Graph:
    """Categories are known by their ids."""

    #: Each has the older end first.
    edges: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))
    permanent: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    #: One for each permanent category.
    clusters: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    next_cluster: int = 0

    def linked(self, links: Integers) -> Self:
        pairs = np.vstack([self.edges, np.sort(links[links >= 0].reshape(-1, 2))])
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        return replace(self, edges=pairs[np.diff(pairs, axis=0, prepend=-1).any(axis=1)])

    def within(self, ids: Integers) -> Self:
        kept, edges = np.isin(self.permanent, ids), self.edges[np.isin(self.edges, ids).all(axis=1)]
        return replace(
            self, edges=edges, permanent=self.permanent[kept], clusters=self.clusters[kept]
        )

    def settled(self, ids: Integers) -> "Graph":
        """With just these categories, all permanent. Joined clusters keep the oldest id."""
        graph, count = self.within(ids), len(ids)
        ends = np.searchsorted(ids, graph.edges).T
        links = sparse.coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (count, count))
        pieces, piece_of = connected_components(links, directed=False)
        oldest = np.full(pieces, self.next_cluster)
        np.minimum.at(oldest, piece_of[np.searchsorted(ids, graph.permanent)], graph.clusters)
        is_new = oldest == self.next_cluster
        oldest[is_new] += np.arange(is_new.sum())
        return Graph(graph.edges, ids, oldest[piece_of], self.next_cluster + int(is_new.sum()))

    def view(self, snapshot: Snapshot) -> Snapshot:
        """The permanent categories, in their clusters."""
        kept = with_categories(snapshot, np.searchsorted(snapshot.records[:, 0], self.permanent))
        kept.records[:, Field.CLUSTER] = self.clusters
        return kept


@registered
class TopoART(Joined):
    """TopoART (Tscherepanow 2010): clusters of any shape from a noisy stream, with noise as -1.

    The two best categories that resonate with a row get an edge. Every `period` rows, those that
    have taken under `min_size` rows go, and the others become permanent. A cluster is a connected
    set of permanent categories. When two join, the older id stays. A row belongs to the permanent
    category that resonates with it, or else to none.

    Parameters
    ----------
    network : clusterer
        Its categories should be small beside the gaps between clusters.
    second_rate : float in [0, 1]
        The second category learns at this share of the network's learning rate, if it has one.
    min_size : int
        The rows that a category must take to become permanent.
    period : int
        The rows between two reviews. Until its category is permanent, a row gets -1.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from resonart import ART2AE
    >>> TopoART(ART2AE(0.95)).fit(make_moons(2000, noise=0.05, random_state=0)[0]).n_clusters_
    2
    """

    network: BaseART
    _: KW_ONLY
    second_rate: float = 0.3
    min_size: int = 5
    period: int = 500

    if TYPE_CHECKING:
        _graph: Graph = field(init=False)

    def _settings(self) -> Settings:
        check_number("second_rate", self.second_rate, 0, 1)
        check_count("min_size", self.min_size)
        check_count("period", self.period)
        return self._template()._settings()

    @from_scratch
    def fit(self, X: Data, y: None = None) -> Self:
        """One pass from scratch, and a last forgetting. Clusters are numbered from 0."""
        matrix, order = as_matrix(X), self._settings().order
        network, graph = self._new_engine(matrix, is_whole=True), Graph()
        [graph] = deque(self._learn(network, graph, matrix, order(matrix.count)), maxlen=1)
        graph = self._forget(network, graph)
        numbers, graph.clusters = np.unique(graph.clusters, return_inverse=True)
        graph.next_cluster = len(numbers)
        self._adopt(network, _graph=graph, _view=None)
        self._publish(labels_=self.predict(matrix), n_iter_=1)
        return self

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row once. ``labels_`` are the batch's, as the clusters stand after it."""
        self._settings()
        if self.__sklearn_is_fitted__():
            matrix, network, graph = self._check_input(X, learns=True), self._learner, self._graph
        else:
            network, graph = self._new_engine(matrix := as_matrix(X), is_whole=False), Graph()
        for grown in self._learn(network, graph, matrix, None):
            self._publish(_learned=network, _graph=grown, _view=None, n_iter_=1, converged_=False)
        self._publish(labels_=self.predict(matrix))
        return self

    @exclusive
    def widen(self, features: Any) -> Self:
        """As ART1's."""
        super().widen(features)
        self._learner.rebuild(self._view.rule, self._view.layout)
        return self

    @property
    def _engine(self) -> Network:
        """That of the permanent categories, which answers every question."""
        self._fitted()
        view: Network = self._view or self._new_view()
        return view.under(self._rule_for(view.layout))

    @property
    def edges_(self) -> Integers:
        """Pairs of places in ``prototypes_``."""
        self._fitted()
        graph = self._graph
        return np.searchsorted(graph.permanent, graph.within(graph.permanent).edges)

    @exclusive
    def _export_state(self) -> State:
        self._settings()
        learned = export_snapshot(self._learner.snapshot()) | {"labels": self.labels_}
        return learned | vars(self._graph) | self._export_outcome()

    def _restore_state(self, state: Any) -> None:
        permanent = array_entry(state, "permanent", np.int64, None)
        clusters = array_entry(state, "clusters", np.int64, len(permanent))
        edges = array_entry(state, "edges", np.int64, None, 2)
        graph = Graph(edges, permanent, clusters, count_entry(state, "next_cluster"))
        super()._restore_state(state)
        is_known = np.isin(permanent, self._learner.field(Field.ID)) & (
            np.diff(permanent, prepend=-1) > 0
        )
        is_known &= (clusters >= 0) & (clusters < graph.next_cluster)
        require(is_known.all(), "its graph is not of its categories")
        self._publish(_graph=graph, _view=None)

    def __getstate__(self) -> State:
        return {
            name: value
            for name, value in super().__getstate__().items()
            if name not in ("_graph", "_view")
        }

    @property
    def _learner(self) -> Network:
        return super()._engine

    @exclusive
    def _new_view(self) -> Network:
        self._view = Network.of(self._graph.view(self._learner.snapshot()))
        return self._view

    def _learn(self, network: Network, graph: Graph, matrix: Matrix, order: Integers | None) -> Any:
        """Yields the graph after each stretch of rows."""
        settings, start = self._settings(), 0
        network.check(matrix)
        while start < matrix.count:
            some = slice(start, start := start + self.period - network.core.clock() % self.period)
            rows = as_matrix(matrix.values[some if order is None else order[some]])
            links, call = np.full(2 * rows.count, -1), quiet_call(settings.n_threads, rows.count)
            network.run(
                network.core.link, rows, settings.pass_options(), self.second_rate, links, call
            )
            graph = graph.linked(links)
            yield (graph := graph if start > matrix.count else self._forget(network, graph))

    def _forget(self, network: Network, graph: Graph) -> Graph:
        ids, sizes = network.core.records()[:, [Field.ID, Field.SIZE]].T
        network.drop((sizes < self.min_size) & ~np.isin(ids, graph.permanent))
        return graph.settled(network.field(Field.ID))

    def _drop(self, ids: Integers) -> None:
        self._learner.drop(np.isin(self._learner.field(Field.ID), ids))
        self._publish(_graph=self._graph.within(self._learner.field(Field.ID)), _view=None)
