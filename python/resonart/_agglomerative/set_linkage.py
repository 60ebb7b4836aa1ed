"""AgglomerativeART over ART1. A merge's height is its match."""

import itertools

import numpy as np

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Level, Levels, Tree
from resonart._agglomerative.linkage import Clustering, Linkage, Request, Source


class SetLinkage(Linkage):
    usual_shard_size = 2**15
    least_vigilance = 0.0

    @property
    def core(self) -> _core.Linkage:
        L, vigilance = self.rule.parameters["L"], self.settings.vigilance
        return _core.Linkage.sets(self.layout.width, L, vigilance, self.largest_shard)

    def levels(self, tree: Tree) -> Levels:
        cuts = {tree.cut.height: tree.cut}
        for height in map(self.core.height, itertools.count()):
            if height is None:
                break
            cuts.setdefault(height, Cut(height))
        ordered = sorted(cuts.values(), reverse=True)
        counted = zip(ordered, tree.dendrogram.core.counts_for_cuts(ordered), strict=True)
        levels = [Level(cut.height, *counts) for cut, counts in counted]
        return Levels(levels, ordered.index(tree.cut))

    def clustering(self, source: Source, request: Request) -> Clustering:
        if request.weights is not None:
            raise ValueError("`sample_weight` is for vectors: copies of a set change no cluster")
        with self.call(source, "level") as call:
            dendrogram = source.agglomerate(self, bool(request.n_clusters or request.pick), call)
            tree = Tree(dendrogram, {}, Cut(self.settings.vigilance))
            if request.n_clusters:
                tree = tree._replace(cut=self.cut_for(tree, request.n_clusters))
            if request.pick:
                tree = tree._replace(cut=Cut(request.pick(self.levels(tree))))
            labels, (central, templates, largest, sizes, last) = source.clusters(self, tree, call)
            rows = source.rows.count
            network = self.snapshot(templates, central, sizes, last, rows, largest_members=largest)
        if len(labels):
            tree = tree._replace(representatives=central, ids=np.arange(len(central)))
        return Clustering(labels, network, tree._replace(vigilance=tree.cut.height))
