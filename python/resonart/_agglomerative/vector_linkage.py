"""AgglomerativeART over ART2A and ART2AE. A merge's height is a typical row's match after it."""

import itertools
from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Dendrogram, Levels, ScoredLevel, Tree
from resonart._agglomerative.linkage import Clustering, Linkage, Request, Source


class VectorLinkage(Linkage):
    usual_shard_size = 1024
    least_vigilance = -np.inf

    @property
    @abstractmethod
    def core(self) -> _core.VectorLinkage: ...

    def clustering(self, source: Source, request: Request) -> Clustering:
        count, settings = source.rows.count, self.settings
        dendrogram = Dendrogram.unfilled(count)
        with self.call(source, "pass") as call:
            given = request.weights, request.earlier, settings.vigilance
            counts = request.n_clusters or 0, settings.max_clusters
            fit: dict[str, Any] = source.fit_vectors(self, *given, *counts, dendrogram.core, call)
        central, cut = fit["representatives"], Cut(fit["height"])
        prototypes = sparse.csr_array(fit["prototypes"], (len(central), self.layout.width))
        tree = Tree(
            dendrogram, fit["scores"], cut, fit["vigilance"], central, np.arange(len(central))
        )
        network = self.snapshot(prototypes, central, fit["sizes"], fit["last_rows"], count)
        return Clustering(fit["labels"], network, tree, fit["memory"])

    def levels(self, tree: Tree) -> Levels:
        """Two counts to each doubling: those of highest score, where counts were scored."""
        [(fitted, _, _)] = tree.dendrogram.core.counts_for_cuts([tree.cut])
        scores = tree.scores or dict.fromkeys(range(2, 4 * fitted + 1), np.nan)
        by_size = itertools.groupby(sorted(scores), lambda count: (count * count).bit_length())
        counts = {max(reversed([*alike]), key=scores.__getitem__) for _, alike in by_size} - {
            fitted
        }
        cuts = sorted({tree.cut, *(self.cut_for(tree, count) for count in counts)}, reverse=True)
        counted = zip(cuts, tree.dendrogram.core.counts_for_cuts(cuts), strict=True)
        levels = {
            count: ScoredLevel(cut.height, count, alone, most, scores.get(count, np.nan))
            for cut, (count, alone, most) in counted
        }
        return Levels(levels.values(), list(levels).index(fitted))


class DirectionLinkage(VectorLinkage):
    @property
    def core(self) -> _core.VectorLinkage:
        threshold, is_sparse = self.rule.parameters["noise_threshold"], self.rule.name != "art2a"
        return _core.VectorLinkage.directions(
            self.layout.width, threshold, is_sparse, self.largest_shard
        )


class TableLinkage(VectorLinkage):
    @property
    def core(self) -> _core.VectorLinkage:
        lows, highs = np.asarray(self.layout.bounds).tolist()
        return _core.VectorLinkage.tables(lows, highs, self.largest_shard)
