"""AgglomerativeART: a falling vigilance."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Dendrogram, Levels, Tree, linkage_matrix
from resonart._agglomerative.linkage import Linkage, LocalRows, Request, Source
from resonart._agglomerative.set_linkage import SetLinkage
from resonart._agglomerative.vector_linkage import DirectionLinkage, TableLinkage
from resonart._composite.wrapper import Wrapper
from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Measurable, as_matrix
from resonart._engine.network import Network, Outcome
from resonart._engine.parameters import check_count, check_number, checked_weights
from resonart._engine.settings import Art1Match, RuleSpec, Settings
from resonart._engine.trace import Trace
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.container import FORMAT_VERSION
from resonart._persistence.schema import State, entry
from resonart._types import Data, Floats, Integers

LINKAGES: dict[type, type[Linkage]] = {
    ART1: SetLinkage,
    ART2A: DirectionLinkage,
    ART2AE: TableLinkage,
}


@registered
class AgglomerativeART(Wrapper):
    """Clusters by a falling vigilance, so that the closest rows join first.

    Each level's clusters are the inputs of the next. Time is linear in the rows, and their order
    does not matter. Clusters are numbered from the largest.

    Over ART1, any two members of a cluster have a Tanimoto similarity of at least v / (2 - v), at
    every level and after ``partial_fit``. ``predict`` gives a cluster only to a row that could
    join it with that floor kept.

    Over ART2A and ART2AE, the merges that add the least scatter come first, on a sample.
    The count is chosen from the data, and the centres are then settled. Each row ends in its
    nearest cluster, so ``labels_`` equals ``predict(X)``.

    Parameters
    ----------
    network : ART1, ART2A or ART2AE
        ART1's vigilance is where the tree of merges is cut. The others must be given none.
    n_clusters : int, optional
        End with this many clusters instead, or with the nearest number that the rows allow.
    shard_size : int, optional
        About how many similar inputs meet each other at one level. Larger shards are slower, and
        leave slightly fewer clusters.

    Attributes
    ----------
    vigilance_ : float
        That at which ``fit`` ended: over vectors, the lowest match of a fitted row that is no
        outlier. ``predict`` and ``partial_fit`` use it, and it can be set.

    Examples
    --------
    >>> from resonart import ART1
    >>> rows = [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [1, 1, 0, 0, 0]]
    >>> model = AgglomerativeART(ART1(vigilance=0.6)).fit(rows)
    >>> model.labels_.tolist()
    [1, 0, 0]
    >>> len(set(model.cut(vigilance=0.9)))
    3
    """

    network: BaseART
    _: KW_ONLY
    n_clusters: int | None = None
    shard_size: int | None = None

    @from_scratch
    def fit(self, X: Data, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Clusters X from scratch. If the call fails or is interrupted, the earlier model stays.

        Over vectors, `sample_weight` has a number for each row. A weight of 2 is two copies.
        """
        return self._fit_source(LocalRows(as_matrix(X)), sample_weight)

    def _fit_source(
        self,
        source: Source,
        sample_weight: ArrayLike | None = None,
        is_whole: bool = True,
        pick: Callable[[Levels], float] | None = None,
    ) -> Self:
        """The same for rows that may lie elsewhere. `pick` chooses a vigilance from the levels."""
        if self._kind() is not SetLinkage and self.network.vigilance is not None:
            raise ValueError(
                f"AgglomerativeART chooses its own level over {type(self.network).__name__}, and "
                f"cannot keep vigilance={self.network.vigilance}. Leave that out, and give "
                "n_clusters if you want finer clusters; or use the network alone, which keeps it"
            )
        weights = checked_weights(sample_weight, source.rows.count)
        linkage = self._linkage(self._layout_for(source.rows, is_whole, weights))
        request = Request(self.n_clusters, weights, pick)
        labels, network, vigilance, tree = linkage.clustering(source, request)
        outcome = Outcome(labels, 1, True)
        return self._adopt(Network.of(network), outcome, _tree=tree, vigilance_=vigilance)

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Presents each row once to the fitted clusters, at ``vigilance_``. Ids never change.

        A row that fits none founds a new one. A fresh model fits its first batch.
        """
        if self.__sklearn_is_fitted__():
            return super().partial_fit(X)
        return self._fit_source(LocalRows(as_matrix(X)), is_whole=False)

    def predict(self, X: Data, vigilance: float | None = None) -> Integers:
        """The id of the cluster that each row resonates with, or -1 if it is new.

        A fitted row is never new, even an outlier. `vigilance` stands in for ``vigilance_``.
        """
        labels = super().predict(matrix := self._check_input(X), vigilance)
        if vigilance is None and self._known_matches().size and (labels < 0).any():
            ids, matches = self.nearest(matrix[labels < 0])
            labels[labels < 0] = np.where(np.isin(matches, self._known_matches()), ids, -1)[:, 0]
        return labels

    def trace(self, x: Data, vigilance: float | None = None) -> Trace:
        """The real search for one row, step by step. Its ``label`` is what ``predict`` gives."""
        trace = super().trace(x, vigilance)
        best = max((step.match for step in trace), default=np.nan)
        return (
            self._search(x, best) if vigilance is None and best in self._known_matches() else trace
        )

    def _known_matches(self) -> Floats:
        """Those of the fitted outliers, by which they are known until the model changes."""
        vigilance, matches = self._tree.outliers
        return matches if vigilance == self.vigilance_ else matches[:0]

    def cut(self, *, vigilance: float | None = None, n_clusters: int | None = None) -> Integers:
        """The fitted rows' labels at another vigilance, or another count. All cuts are nested."""
        if (vigilance is None) == (n_clusters is None):
            raise ValueError("cut needs vigilance or n_clusters, and not both")
        linkage, tree = self._linkage(self._layout), self._tree
        if vigilance is None:
            cut = linkage.cut_for(tree, check_count("n_clusters", n_clusters))
        else:
            cut = Cut(self._checked("vigilance", vigilance))
        return linkage.labels(tree, cut)

    @property
    def dendrogram_(self) -> Dendrogram:
        """For each fitted row, the row that its group joined, and the height of that merge."""
        self._fitted()
        return copy.deepcopy(self._tree.dendrogram)

    @property
    def linkage_(self) -> Floats:
        """SciPy's linkage matrix over the clusters, in the order of ``cluster_ids_``.

        A distance is one less the vigilance at which two clusters join.
        """
        tree = self._fitted() and self._tree
        labels = self._linkage(self._layout).labels(tree, tree.cut)
        return linkage_matrix(tree.dendrogram, tree.cut, labels, self.representatives_)

    @property
    def levels_(self) -> Levels:
        """Other cuts: vigilance, clusters, singletons, the largest and, over vectors, a score."""
        return self._linkage(self._layout).levels(self._tree)

    def _adopt(self, network: Network, outcome: Outcome | None = None, **others: Any) -> Self:
        """Without a tree, it has only what `partial_fit` will teach it."""
        vigilance = self._template()._settings().vigilance
        blank = {"_tree": Tree(Dendrogram.blank(0), {}, Cut(vigilance)), "vigilance_": vigilance}
        return super()._adopt(network, outcome, **blank | others)

    def _template(self) -> BaseART:
        self._kind()
        return self.network

    def _settings(self) -> Settings:
        settings = self._template()._settings()
        fitted = self._checked("vigilance_", vars(self).get("vigilance_", settings.vigilance))
        return settings._replace(vigilance=fitted)

    def _layout_for(
        self, matrix: Measurable, is_whole: bool, weights: Floats | None = None
    ) -> Layout:
        network = self._template()
        if isinstance(network, ART2AE):
            return network._layout_for(matrix, is_whole, _core.Spread.DEVIATIONS_OR_GAP, weights)
        return network._layout_for(matrix, is_whole)

    def _rule_for(self, layout: Layout) -> RuleSpec:
        return self._template()._rule_for(layout).with_match(Art1Match.OF_LARGER)

    def _export_state(self) -> State:
        self._linkage(self._layout)
        vigilance = self._settings().vigilance
        return super()._export_state() | self._tree.exported() | {"vigilance": vigilance}

    def _restore_state(self, state: Any) -> None:
        self._tree = Tree.restored(state)
        self.vigilance_ = entry(state, "vigilance", float)
        super()._restore_state(state)
        self._linkage(self._layout)

    def __getstate__(self) -> State:
        state = {name: value for name, value in super().__getstate__().items() if name != "_tree"}
        return state | {"_format": FORMAT_VERSION}

    def __setstate__(self, state: State) -> None:
        # Pickles of version 2 hold a vigilance for vectors, whether or not one was given.
        if state.pop("_format", 2) == 2 and isinstance(state["network"], ART2A | ART2AE):
            state["network"].vigilance = None
        super().__setstate__(state)

    def _kind(self) -> type[Linkage]:
        for network, kind in LINKAGES.items():
            if isinstance(self.network, network):
                return kind
        raise ValueError(f"network must be an ART1, an ART2A or an ART2AE, not {self.network!r}")

    def _checked(self, name: str, vigilance: Any) -> float:
        return check_number(name, vigilance, self._kind().least_vigilance, 1)

    def _linkage(self, layout: Layout) -> Linkage:
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        if (size := self.shard_size) is not None:
            size = check_count("shard_size", size, 2, 2**30)
        return self._kind()(self._rule_for(layout), layout, self._template()._settings(), size)
