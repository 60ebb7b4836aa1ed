"""AgglomerativeART over ART2A and ART2AE. A merge's height is the scatter it adds, negated."""

import itertools
import math
from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._agglomerative.counts import (
    SEGMENTS,
    TOPICS,
    Prior,
    best_count,
    count_scores,
    merge_costs,
)
from resonart._agglomerative.dendrogram import Cut, Levels, ScoredLevel, Tree
from resonart._agglomerative.linkage import Clustering, Linkage, Source
from resonart._engine.matrix import Matrix
from resonart._engine.network import Network, Snapshot
from resonart._engine.threads import quiet_call
from resonart._types import Floats, Integers

#: How often the centres are averaged and the rows given to the nearest; more while one is empty.
ROUNDS, MOST_ROUNDS = 2, 10


class VectorLinkage(Linkage):
    usual_shard_size = 1024
    height_of_copies = 0.0
    least_vigilance = -math.inf
    prior: Prior

    @property
    @abstractmethod
    def core(self) -> _core.VectorLinkage: ...

    @abstractmethod
    def match_at(self, variances: Floats) -> Floats:
        """That of a typical row, where this is the mean squared distance from the centres."""

    @abstractmethod
    def centres(self, sums: Any, sizes: Integers) -> Any:
        """As the rule stores them, from a CSR matrix of the members' sums."""

    def last_cut(self, tree: Tree, n_clusters: int | None) -> Cut:
        most = self.settings.max_clusters
        if n_clusters is None and (chosen := best_count(tree, self.prior)) <= most:
            return self.cut_for(tree, chosen)
        wanted = self._at_most(n_clusters)
        return self.cut_for(
            tree, tree.dendrogram.core.count_with_small_clusters(wanted, self.height_of_copies)
        )

    def cut_at(self, tree: Tree, vigilance: float) -> Cut:
        return self.cut_for(
            tree, 1 + int((self._typical_matches(merge_costs(tree)) < vigilance).sum())
        )

    def levels(self, tree: Tree) -> Levels:
        costs = merge_costs(tree)
        scores, matches = count_scores(tree, costs, self.prior), self._typical_matches(costs)
        [(fitted, _, _)] = tree.dendrogram.core.counts_for_cuts([tree.cut])
        by_size = itertools.groupby(sorted(scores), lambda count: (count * count).bit_length())
        counts = {max(alike, key=scores.__getitem__) for _, alike in by_size} | {fitted}
        cuts = [self.cut_for(tree, count) for count in sorted(counts, reverse=True)]
        levels = [
            ScoredLevel(float(matches[count - 1]), count, alone, most, scores.get(count, np.nan))
            for count, alone, most in tree.dendrogram.core.counts_for_cuts(cuts)
        ]
        return Levels(levels, sum(count > fitted for count in counts))

    def clustering(self, source: Source, tree: Tree, n_clusters: int | None) -> Clustering:
        members, sizes = self.labels(tree, tree.cut)
        count = min(len(sizes), self._at_most(n_clusters))
        if count == 0:
            network = self.snapshot(sparse.csr_array((0, self.layout.width)), members, sizes)
            return Clustering(members, network, self.settings.vigilance)
        # Rows of small clusters get the nearest large one, but do not move its centre.
        in_small_cluster = members >= count
        members[in_small_cluster] = -1
        for turn in range(1, MOST_ROUNDS + 1):
            centres, labels, matches = self._assign(source, self._average(source, members, count))
            found = int(labels.max()) + 1
            if found == count and turn >= ROUNDS:
                break
            members = np.where(in_small_cluster, -1, labels)
            if found < count:
                _reseed(members, range(found, count), labels, matches, tree.dendrogram.keys)
        central = _best_rows(labels, matches, found)
        network = self.snapshot(centres[:found], labels, central)
        vigilance = _core.novelty_threshold(matches := matches[labels >= 0])
        return Clustering(labels, network, vigilance, np.unique(matches[matches < vigilance]))

    def _at_most(self, n_clusters: int | None) -> int:
        return min(n_clusters or math.inf, self.settings.max_clusters)  # type: ignore[return-value]

    def _typical_matches(self, costs: Floats) -> Floats:
        """With one cluster, with two, and so on."""
        scatters = np.append(np.cumsum(costs[::-1])[::-1], 0)
        return self.match_at(scatters / len(scatters))

    def _average(self, source: Source, members: Integers, count: int) -> Any:
        clusters, parts = zip(*source.rows.map(partial(self._sum, count), members), strict=True)
        sums = sparse.vstack(parts, "coo")
        places = np.concatenate(clusters)[sums.row], sums.col
        total = sparse.csr_array((sums.data, places), (count, self.layout.width))
        total.eliminate_zeros()
        return self.centres(total, np.bincount(members + 1, minlength=count + 1)[1:])

    def _sum(self, count: int, rows: Matrix, labels: Integers) -> tuple[Integers, Any]:
        call = quiet_call(self.settings.n_threads, rows.count)
        clusters, sums = rows.run(self.core.sum_members, None, labels, count, call)
        return clusters, sparse.csr_array(sums, (len(clusters), self.layout.width))

    def _assign(self, source: Source, centres: Any) -> tuple[Any, Integers, Floats]:
        """The centres from the largest, each row's nearest one, and its match."""
        count = centres.shape[0]
        while True:
            network = self.snapshot(centres, np.arange(count), np.arange(count))
            labels, matches, ties = zip(
                *source.rows.map(partial(self._nearest, network)), strict=True
            )
            nearest = np.concatenate(labels)
            order = np.argsort(-np.bincount(nearest + 1, minlength=count + 1)[1:], kind="stable")
            centres = centres[order]
            # A row that ties goes to the first centre, which may be another in the new order.
            if not any(ties) or (order == np.arange(count)).all():
                return centres, np.append(np.argsort(order), -1)[nearest], np.concatenate(matches)

    def _nearest(self, snapshot: Snapshot, rows: Matrix) -> tuple[Integers, Floats, bool]:
        network, call = Network.of(snapshot), quiet_call(self.settings.n_threads, rows.count)
        ids, matches = network.run(network.core.nearest, rows, 2, call)
        ties = (ids[:, 1] >= 0) & (matches[:, 0] == matches[:, 1])
        return ids[:, 0].copy(), matches[:, 0].copy(), bool(ties.any())


class DirectionLinkage(VectorLinkage):
    prior = TOPICS

    @property
    def core(self) -> _core.VectorLinkage:
        threshold, is_sparse = self.rule.parameters["noise_threshold"], self.rule.name != "art2a"
        return _core.VectorLinkage.directions(
            self.layout.width, threshold, is_sparse, self.largest_shard
        )

    def match_at(self, variances: Floats) -> Floats:
        return np.sqrt(np.maximum(1 - variances, 0))

    def centres(self, sums: Any, sizes: Integers) -> Any:
        # Members that cancel out have no direction, so any will do.
        cancelled = np.flatnonzero(np.diff(sums.indptr) == 0)
        sums += sparse.csr_array((np.ones(len(cancelled)), (cancelled, 0 * cancelled)), sums.shape)
        owners = sums.tocoo().row
        sums.data /= np.sqrt(np.bincount(owners, sums.data**2))[owners]
        return sums


class TableLinkage(VectorLinkage):
    prior = SEGMENTS

    @property
    def core(self) -> _core.VectorLinkage:
        lows, highs = np.asarray(self.layout.bounds).tolist()
        return _core.VectorLinkage.tables(lows, highs, self.largest_shard)

    def match_at(self, variances: Floats) -> Floats:
        return 1 - np.sqrt(variances / self.layout.width)

    def centres(self, sums: Any, sizes: Integers) -> Any:
        return _core.with_long_tails(sums.toarray() / np.maximum(sizes, 1)[:, None])


def _reseed(members: Integers, empty: range, labels: Integers, matches: Floats, keys: Any) -> None:
    """Each empty cluster takes one of the rows that match worst, with its copies."""
    ranked = np.lexsort((keys, matches, labels < 0))
    _, firsts = np.unique(keys[ranked], return_index=True)
    for cluster, row in zip(empty, ranked[np.sort(firsts)], strict=False):
        members[(keys == keys[row]) & (labels >= 0)] = cluster


def _best_rows(labels: Integers, matches: Floats, count: int) -> Integers:
    highest, rows = np.full(count + 1, -np.inf), np.full(count + 1, len(labels))
    np.maximum.at(highest, labels, matches)
    best = np.flatnonzero(matches == highest[labels])
    np.minimum.at(rows, labels[best], best)
    return rows[:-1]
