"""AgglomerativeART over ART1. A merge's height is its match."""

import itertools

import numpy as np

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Level, Levels, Tree
from resonart._agglomerative.linkage import Clustering, Linkage, Source


class SetLinkage(Linkage):
    usual_shard_size = 2**15
    height_of_copies = 1.0
    least_vigilance = 0.0

    @property
    def core(self) -> _core.Linkage:
        L, vigilance = self.rule.parameters["L"], self.settings.vigilance
        return _core.Linkage.sets(self.layout.width, L, vigilance, self.largest_shard)

    def last_cut(self, tree: Tree, n_clusters: int | None) -> Cut:
        if n_clusters is None:
            return Cut(self.settings.vigilance)
        return self.cut_for(tree, n_clusters)

    def cut_at(self, tree: Tree, vigilance: float) -> Cut:
        return Cut(vigilance)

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

    def clustering(self, source: Source, tree: Tree, n_clusters: int | None) -> Clustering:
        labels, sizes = self.labels(tree, tree.cut)
        if len(sizes) > (most := self.settings.max_clusters):
            labels = np.where(labels < most, labels, -1)
        central, templates, largest = source.summarise(self, labels)
        network = self.snapshot(templates, labels, central, largest_members=largest)
        return Clustering(labels, network, tree.cut.height)
