"""AgglomerativeART over partitions of vectors. Only a sample, centres and sums travel."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._agglomerative.vector_linkage import VectorLinkage
from resonart._engine.matrix import Matrix, view_rows
from resonart._engine.threads import quiet_call
from resonart._types import Array
from resonart.distributed.partitions import Partitions


class VectorSteps(NamedTuple):
    """The core's driver calls these, as agglomeration/vectors.hpp describes them."""

    data: Partitions
    linkage: VectorLinkage

    def hash(self) -> Array:
        return np.concatenate(self.data.map(partial(_hash, self.linkage)))

    def gather(self, picks: Array) -> list[Array]:
        found = self.data.map_with(
            partial(_gather, self.linkage), self.data.first_rows, self._by_part(picks)
        )
        return [chunk for chunks in found for chunk in chunks]

    def sum_nearest(self, picks: Array, means: Array) -> tuple[_core.Rows, Array]:
        found = self.data.map_with(partial(_sum_nearest, self.linkage, means), self._by_part(picks))
        sums, weights = map(sum, zip(*found, strict=True))
        return view_rows(sums), np.asarray(weights)

    def present(self, means: Array, trees: Array) -> tuple[Any, ...]:
        found = self.data.map(partial(_present, self.linkage, means, trees))
        *arrays, ties = zip(*found, strict=True)
        return *map(np.concatenate, arrays), any(ties)

    def _by_part(self, picks: Array) -> list[Array]:
        firsts = self.data.first_rows
        parts = np.split(picks, np.searchsorted(picks[:, 0], firsts[1:]))
        return [
            part - np.array([first, 0], np.uint32)
            for part, first in zip(parts, firsts, strict=True)
        ]


def _run(linkage: VectorLinkage, rows: Matrix, step: Any, *arguments: Any) -> Any:
    return rows.run(step, None, *arguments, quiet_call(linkage.settings.n_threads, rows.count))


def _hash(linkage: VectorLinkage, rows: Matrix) -> Any:
    return _run(linkage, rows, _core.hash_rows)


def _gather(linkage: VectorLinkage, rows: Matrix, first_row: int, picks: Array) -> Any:
    return _run(linkage, rows, linkage.core.gather, picks, first_row)


def _sum_nearest(linkage: VectorLinkage, means: Array, rows: Matrix, picks: Array) -> Any:
    sums, weights = _run(linkage, rows, linkage.core.sum_nearest, picks, means)
    sums = sparse.csr_array(sums, (len(weights), rows.width))
    return sums if linkage.rule.name == "sparse_art2a" else sums.toarray(), weights


def _present(linkage: VectorLinkage, means: Array, trees: Array, rows: Matrix) -> Any:
    return _run(linkage, rows, linkage.core.present, means, trees)
