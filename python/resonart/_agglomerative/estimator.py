"""AgglomerativeART: a falling vigilance."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Dendrogram, Levels, Tree, linkage_matrix
from resonart._agglomerative.editing import absorbed, dropped, joined, refitted
from resonart._agglomerative.fitted_rows import FittedRows
from resonart._agglomerative.linkage import Clustering, Linkage, LocalRows, Request, Source
from resonart._agglomerative.memory import Memory, MemoryState
from resonart._agglomerative.names import RecentRows, topic_names
from resonart._agglomerative.set_linkage import SetLinkage
from resonart._agglomerative.vector_linkage import DirectionLinkage, TableLinkage
from resonart._composite.joined import Joined
from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, Measurable, as_matrix, as_one_row, as_wide_as
from resonart._engine.network import Field, Network, Outcome
from resonart._engine.parameters import check_count, check_number, checked_weights
from resonart._engine.settings import Art1Match, RuleSpec, Settings
from resonart._engine.trace import Trace
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.container import FORMAT_VERSION
from resonart._persistence.schema import State, entry, require
from resonart._types import Data, Floats, Integers

LINKAGES: dict[type, type[Linkage]] = {
    ART1: SetLinkage,
    ART2A: DirectionLinkage,
    ART2AE: TableLinkage,
}
#: What a pickle has in another form, or does without.
DERIVED = ("_tree", "_memory", "_fitted_rows", "_recent")


def _caches() -> dict[str, Any]:
    return {"_fitted_rows": FittedRows(), "_recent": RecentRows()}


@registered
class AgglomerativeART(Joined):
    """The model that ``cluster`` returns. Its vigilance falls, so the closest rows join first.

    The order of the rows does not matter, and identical rows share a cluster. Clusters are
    numbered from the largest. It takes its threads and ``verbose`` from the network.

    Over ART1 (fingerprints and sets), any two members of a cluster have a Tanimoto similarity of
    at least v / (2 - v), at every level and after ``partial_fit``. ``predict`` gives a cluster only
    to a row that could join it with that floor kept. A fit takes time about linear in the rows.

    Over ART2A (embeddings) and ART2AE (tables), it merges a sample, chooses the count, and settles
    the centres. Each row then goes to its nearest centre, so that step's time grows with rows
    times clusters. ``labels_`` equals ``predict(X)``.

    Parameters
    ----------
    network : ART1, ART2A or ART2AE
        ART1's vigilance is where the tree of merges is cut. The others must be given none. With
        the network's ``max_clusters``, a fit over sets keeps the largest clusters.
    n_clusters : int, optional
        End with this many clusters instead, or with the nearest number that the rows allow.
        Outliers then go to their nearest cluster, and get none of their own.
    shard_size : int, optional
        About how many similar inputs meet each other at one level: by default 32,768 sets or
        1,024 vectors. Larger shards are slower, and leave slightly fewer clusters.

    Attributes
    ----------
    vigilance_ : float
        The match below which ``predict`` and ``partial_fit`` call a row new. You can set it. Over
        vectors, about 1% of rows like the fitted ones fall below it, and more after a small fit.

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

    if TYPE_CHECKING:
        _tree: Tree = field(init=False)
        _memory: Memory | None = field(init=False)
        _fitted_rows: FittedRows = field(init=False)
        _recent: RecentRows = field(init=False)

    @from_scratch
    def fit(self, X: Data, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Clusters X from scratch. If the call fails or is interrupted, the earlier model stays.

        Over vectors, `sample_weight` says how much each row counts. A weight of 2 is two copies,
        and a row of weight 0 gets a label but teaches nothing. X may have up to 4,294,967,295 rows.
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
        self._refuse_a_vigilance()
        weights = checked_weights(sample_weight, source.rows.count)
        linkage = self._linkage(self._layout_for(source.rows, is_whole, weights))
        self._take(linkage.clustering(source, Request(self.n_clusters, weights, pick)))
        self._forget_input()
        if (sentences := getattr(source.rows, "sentences", None)) is not None:
            self.cluster_names_.update(topic_names(sentences, self.labels_))
        return self

    def _refuse_a_vigilance(self) -> None:
        if self._kind() is not SetLinkage and self.network.vigilance is not None:
            raise ValueError(
                f"AgglomerativeART chooses its own level over {type(self.network).__name__}, and "
                f"cannot keep vigilance={self.network.vigilance}. Leave that out, and give "
                "n_clusters if you want finer clusters; or use the network alone, which keeps it"
            )

    def _take(self, found: Clustering) -> None:
        width = found.network.layout.width
        memory = found.memory and Memory(MemoryState.of(found.memory, width))
        learned = {"_learned": Network.of(found.network), "_tree": found.tree, "_memory": memory}
        outcome = {"labels_": found.labels, "n_iter_": 1, "converged_": True}
        self._publish(**learned | outcome | _caches(), vigilance_=found.tree.vigilance)

    @exclusive
    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Goes on learning, without forgetting. Ids never change. A fresh model fits the batch.

        ``labels_`` then has what ``predict`` gave each row at its turn, or the cluster that it
        founded. Over sets, a row that fits no cluster founds one. Over vectors only a row that is
        far from all does: others wait in a short-term memory, until enough of them are alike.
        """
        if not self.__sklearn_is_fitted__():
            return self._fit_source(LocalRows(as_matrix(X)), is_whole=False)
        matrix, known = self._check_input(X, learns=True), self._engine.core.size()
        super().partial_fit(matrix)
        if matrix.sentences is not None:
            self._name_new_topics(matrix, has_births=self._engine.core.size() > known)
        return self

    def _present(
        self,
        network: Network,
        matrix: Matrix,
        settings: Settings,
        labels: Integers,
        call: _core.Call,
    ) -> bool:
        if self._memory is None:
            known = self._known_labels(matrix)
            return network.present(matrix, settings, labels, None, call, known=known)
        core, width = self._memory.core(self._linkage(layout := network.layout)), layout.width
        rows = as_matrix(as_wide_as(matrix.values, width)) if matrix.is_open else matrix
        rows.run(core.present, None, network.core, settings.pass_options(), labels, call)
        self._recall(rows, labels)
        return True

    def _name_new_topics(self, matrix: Matrix, has_births: bool) -> None:
        recent, names = self._recent, self.cluster_names_
        later = self.labels_[self.labels_ > self._tree.ids.max(initial=-1)]
        if has_births or not names.keys() >= set(later.tolist()):
            rows, sentences = recent.and_then(matrix)
            found = topic_names(sentences, self.predict(as_matrix(rows)))
            names.update({label: found[label] for label in sorted(found.keys() - names.keys())})
        recent.add(matrix)

    def predict(self, X: Data, vigilance: float | None = None) -> Integers:
        """The id of the cluster that each row resonates with, or -1 if it is new.

        `vigilance` stands in for ``vigilance_``. A fitted row gets its own label back, unless the
        vigilance is above that of the fit.
        """
        matrix = self._check_input(X)
        if self._memory is not None:
            return self._recall(matrix, super().predict(matrix, vigilance), vigilance)
        if (is_new := (labels := self._known_labels(matrix, vigilance)) < 0).any():
            labels[is_new] = super().predict(matrix if is_new.all() else matrix[is_new], vigilance)
        return labels

    def trace(self, x: Data, vigilance: float | None = None) -> Trace:
        """The real search for one row, step by step. Its ``label`` is what ``predict`` gives.

        A fitted row that the search would give another label has one step, to its own cluster.
        """
        trace = super().trace(row := self._check_input(as_one_row(x)), vigilance)
        if (label := self.predict(row, vigilance)[0]) == trace.label:
            return trace
        own = next(step for step in self._search(row, np.inf) if step.category == label)
        return Trace(
            (own._replace(resonance=True),), min(trace.vigilance, own.match), trace.compare
        )

    def _recall(self, matrix: Matrix, labels: Integers, vigilance: float | None = None) -> Integers:
        """Gives the fitted rows that fell below the vigilance their own labels, in place."""
        if labels.min() < 0:
            is_new = labels < 0
            labels[is_new] = self._known_labels(
                matrix if is_new.all() else matrix[is_new], vigilance
            )
        return labels

    def _known_labels(self, matrix: Matrix, vigilance: float | None = None) -> Integers:
        if self._vigilance(vigilance) > self._tree.vigilance:
            return np.full(matrix.count, -1)
        return self._fitted_rows.labels_of(matrix, self._tree, self._linkage(self._layout))

    # Looking after a model. editing.py has the work.

    @exclusive
    def refit(self, X: Data, sample_weight: ArrayLike | None = None) -> Self:
        """Fits X anew, and keeps the id and the name of each cluster that survives.

        Give it all the rows that should count, old and new. A cluster survives if it and a new one
        overlap more with each other than with any other, and share over 30% of their rows. The
        other clusters get ids that have not been used. The encoder stays as it is.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, None, sample_weight)
        refitted(self, self._check_input(X, learns=True), sample_weight)
        return self

    @exclusive
    def join(self, ids: ArrayLike) -> int:
        """Makes one cluster of these, under the lowest of their ids, which it returns.

        Each keeps its prototype, so no other row changes its cluster. Over sets, the floor no
        longer holds between the members of one and those of another.
        """
        return joined(self, self._checked_ids(ids))

    @exclusive
    def drop(self, ids: ArrayLike) -> None:
        """Forgets these clusters. No other id changes, and theirs are not used again."""
        is_dropped = np.isin(self.category_clusters_, gone := self._checked_ids(ids))
        self._drop(self._engine.field(Field.ID)[is_dropped])
        self.labels_ = np.where(np.isin(self.labels_, gone), -1, self.labels_)

    @exclusive
    def absorb(self, other: "AgglomerativeART") -> Integers:
        """Takes in another model's clusters, and gives our id for each of its ``cluster_ids_``.

        One that we have too is merged with ours, and over sets only if the floor holds. The others
        get new ids, and keep their names. Rows that wait in `other` for a cluster are not taken.
        Sizes add up, except for the rows of a fit that both models share. So a worker should go on
        from a copy of the merged model, or its rows are counted again the next time.
        """
        return absorbed(self, other)

    def _drop(self, ids: Integers) -> None:
        dropped(self, ids)

    def _checked_ids(self, ids: ArrayLike) -> Integers:
        given = np.atleast_1d(list(ids) if isinstance(ids, set | frozenset) else ids)
        if unknown := [
            label
            for label in given.tolist()
            if isinstance(label, bool) or label not in self.cluster_ids_
        ]:
            raise ValueError(f"no cluster has the id {unknown[0]!r}")
        return np.unique(given.astype(np.int64))

    # The tree.

    def cut(self, *, vigilance: float | None = None, n_clusters: int | None = None) -> Integers:
        """The fitted rows' labels at another vigilance, or another count. All cuts are nested.

        It describes the last ``fit`` or ``refit``. Over vectors, a large input is merged on a
        sample, so a cut has at most some 1,500 clusters, or a few for each one that was fitted.
        """
        if (vigilance is None) == (n_clusters is None):
            raise ValueError("cut needs vigilance or n_clusters, and not both")
        linkage, tree = self._linkage(self._layout), self._tree
        if vigilance is None:
            cut = linkage.cut_for(tree, check_count("n_clusters", n_clusters))
        else:
            cut = Cut(self._checked("vigilance", vigilance))
        labels = linkage.labels(tree, cut)
        is_fitted_cut = (
            labels.max(initial=-1) + 1 == len(np.unique(tree.ids[tree.ids >= 0])) == len(tree.ids)
        )
        return linkage.fitted_labels(tree) if is_fitted_cut else labels

    @property
    def dendrogram_(self) -> Dendrogram:
        """For each fitted row, the row that its group joined, and the height of that merge.

        It is saved with the model, at 24 bytes a row.
        """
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

    @property
    def prototypes_(self) -> Any:
        """Each cluster's prototype. One that was joined has that of its largest part."""
        return self._description.prototypes

    def _adopt(self, network: Network, outcome: Outcome | None = None, **others: Any) -> Self:
        """For sets. Without a tree, it has only what `partial_fit` will teach it."""
        vigilance = self._template()._settings().vigilance
        tree = Tree(Dendrogram.blank(0), {}, Cut(vigilance))
        blank = {"_tree": tree, "_memory": None, "vigilance_": vigilance}
        return super()._adopt(network, outcome, **blank | _caches() | others)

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

    @exclusive
    def _export_state(self) -> State:
        self._linkage(layout := self._layout)
        memory = self._memory and self._memory.state(layout.width).exported()
        others = {"vigilance": self._settings().vigilance, "memory": memory}
        return super()._export_state() | self._tree.exported() | others

    def _restore_state(self, state: Any) -> None:
        self._publish(_tree=Tree.restored(state), _memory=None, **_caches())
        self.vigilance_ = entry(state, "vigilance", float)
        super()._restore_state(state)
        core, width = self._engine.core, self._linkage(self._layout).layout.width
        require(np.isin(self._tree.ids, [-1, *self.cluster_ids_]).all(), "a fitted cluster is lost")
        if self._kind() is not SetLinkage:
            memory = entry(state, "memory", dict)
            self._memory = Memory(MemoryState.restored(memory, core.size(), width, core.clock()))

    def __getstate__(self) -> State:
        state = {
            name: value for name, value in super().__getstate__().items() if name not in DERIVED
        }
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
