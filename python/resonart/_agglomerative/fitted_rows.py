"""Knowing a fitted row again, by the hash that the dendrogram keeps of it."""

from typing import NamedTuple

import numpy as np

from resonart._agglomerative.dendrogram import Tree
from resonart._agglomerative.linkage import Linkage
from resonart._engine.matrix import Matrix
from resonart._engine.threads import quiet_call
from resonart._types import Array, Integers


class Index(NamedTuple):
    tree: Tree
    #: In ascending order, and the id of each one's cluster now.
    keys: Array
    labels: Integers


class FittedRows:
    """It sorts the keys when they are first needed, and again if the tree has changed."""

    _index: Index | None = None

    def labels_of(self, matrix: Matrix, tree: Tree, linkage: Linkage) -> Integers:
        """-1 for any other row."""
        if (index := self._index) is None or index.tree is not tree:
            keys, labels = tree.dendrogram.keys, linkage.fitted_labels(tree)
            rows = np.flatnonzero((labels >= 0) & (keys != 0))
            rows = rows[np.argsort(keys[rows])]
            index = self._index = Index(tree, keys[rows], labels[rows])
        if not len(index.keys):
            return np.full(matrix.count, -1)
        call = quiet_call(linkage.settings.n_threads, matrix.count)
        keys = matrix.run(linkage.of_width(matrix.width).core.keys, linkage.rule.threshold, call)
        places = np.searchsorted(index.keys, keys) % len(index.keys)
        return np.where(index.keys[places] == keys, index.labels[places], -1)
