"""AgglomerativeART over partitions of sets. Each level's shards are shuffled among the workers.

The client gets each merge, at 24 bytes. It never gets a row or a level's groups.
"""

import itertools
from typing import Any, NamedTuple

import joblib
import numpy as np
from dask.delayed import delayed
from scipy import sparse

from resonart import _core
from resonart._agglomerative.dendrogram import Dendrogram
from resonart._agglomerative.linkage import Linkage, Members, summarise_sets
from resonart._engine.matrix import as_matrix
from resonart._engine.packed import PackedBits
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.threads import quiet_call
from resonart._types import Array, Data, Integers
from resonart.distributed.partitions import Partitions, counting_from, shuffle
from resonart.distributed.vectors import VectorSteps

#: Dask places a destination by its hash, so it takes several to each partition to fill them evenly.
DESTINATIONS_TO_A_PARTITION = 4


class Agglomerating(NamedTuple):
    rows: Partitions

    def threads(self, n_threads: int | None) -> int | None:
        """A local cluster sets OMP_NUM_THREADS to 1 here too, after OpenMP has read it."""
        return n_threads or min(_core.openmp_thread_limit(), joblib.cpu_count())

    def agglomerate(self, linkage: Linkage) -> Dendrogram:
        data, dendrogram = self.rows, Dendrogram.blank(self.rows.count)
        steps = delayed(_Steps(linkage), traverse=False)
        groups = list(map(steps.encode, data.parts, data.first_rows))
        groups, counts = data.persist(groups, list(map(steps.count, groups)))
        left, core = sum(data.compute(counts)), linkage.core
        for level in itertools.count():
            if (is_last := core.height(level) is None) or left <= 2 * linkage.largest_shard:
                break
            tree = steps.grow([steps.sample(some, level) for some in groups], level)
            count = DESTINATIONS_TO_A_PARTITION * len(groups)
            messages = shuffle([steps.partition(some, tree, level, count) for some in groups])
            merged = [steps.merge(some, tree, level) for some in messages]
            groups, merges = data.persist([both[0] for both in merged], [b[1] for b in merged])
            for some in data.compute(merges):
                dendrogram.core.take(some)
                left -= len(some) // 3
        # Either few groups are left, or they never merge, and then each worker names its roots.
        for some in groups if is_last else [delayed(_joined)(groups)]:
            [last_merges] = data.compute([steps.finish(some, level)])
            dendrogram.core.take(last_merges)
        return dendrogram

    def fit_vectors(self, linkage: Any, *arguments: Any) -> Any:
        return linkage.core.fit(VectorSteps(self.rows, linkage), *arguments)

    def summarise(self, linkage: Linkage, labels: Integers) -> Members:
        return summarise_members(self.rows, linkage.rule, linkage.settings, labels)


class _Steps:
    """What runs on the workers. No step changes its arguments, so Dask may run one again."""

    def __init__(self, linkage: Linkage) -> None:
        self.linkage = linkage

    @property
    def call(self) -> _core.Call:
        return quiet_call(self.linkage.settings.n_threads, _core.FEW_ROWS + 1)

    def encode(self, part: Data, first_row: int) -> list[Array]:
        encode, threshold = self.linkage.core.encode, self.linkage.rule.threshold
        with counting_from(first_row):
            return as_matrix(part).run(encode, threshold, first_row, self.call)

    def count(self, chunks: list[Array]) -> int:
        return self.linkage.core.count(chunks)

    def sample(self, chunks: list[Array], level: int) -> Array:
        return self.linkage.core.sample(chunks, level, self.call)

    def grow(self, samples: list[Array], level: int) -> Array:
        return self.linkage.core.grow(samples, level, self.call)

    def partition(self, chunks: list[Array], tree: Array, level: int, count: int) -> list[Any]:
        messages = self.linkage.core.partition(chunks, tree, level, count, self.call)
        return [
            (destination, message) for destination, message in enumerate(messages) if message.size
        ]

    def merge(self, messages: list[list[Array]], tree: Array, level: int) -> Any:
        return self.linkage.core.merge(_joined(messages), tree, level, self.call)

    def finish(self, chunks: list[Array], level: int) -> Any:
        return self.linkage.core.finish(chunks, level, self.call)


def _joined(lists: list[list[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))


def summarise_members(
    data: Partitions, rule: RuleSpec, settings: Settings, labels: Integers
) -> Members:
    """Each cluster's members meet on one worker."""
    count = DESTINATIONS_TO_A_PARTITION * len(data.parts)
    threshold = rule.threshold or 0
    messages = [delayed(_by_cluster)(*piece, threshold, count) for piece in data.labelled(labels)]
    tasks = [delayed(_summarise)(some, settings.n_threads) for some in shuffle(messages)]
    if not (found := _joined(data.compute(tasks))):
        return Members(np.empty(0, np.int64), sparse.csr_array((0, data.width)), np.empty(0))
    clusters, central, templates, largest = zip(*found, strict=True)
    order = np.argsort(np.concatenate(clusters))
    stacked = sparse.vstack(templates, "csr")
    return Members(np.concatenate(central)[order], stacked[order], np.concatenate(largest)[order])


def _by_cluster(
    part: Data, first_row: int, labels: Integers, threshold: float, count: int
) -> list[Any]:
    values = as_matrix(part).values
    if isinstance(values, np.ndarray):
        values = PackedBits(np.packbits(values > threshold, 1), values.shape[1], bitorder="big")
    elif sparse.issparse(values):
        values = values > threshold
    destinations = np.where(labels >= 0, labels % count, count)
    pieces = np.split(np.argsort(destinations, kind="stable"), np.bincount(destinations).cumsum())
    return [
        (destination, (first_row + rows, labels[rows], values[rows]))
        for destination, rows in enumerate(pieces[:count])
        if rows.size
    ]


def _summarise(destinations: list[list[Any]], n_threads: int | None) -> list[Any]:
    found = []
    for messages in destinations:
        rows, labels, bits = zip(*sorted(messages, key=lambda message: message[0][0]), strict=True)
        clusters, places = np.unique(np.concatenate(labels), return_inverse=True)
        if isinstance(first := bits[0], PackedBits):
            data = np.concatenate([part.data for part in bits])
            members = PackedBits(data, first.n_bits, bitorder=first.bitorder)
        else:
            members = sparse.vstack(bits, "csr")
        central, *others = summarise_sets(as_matrix(members), None, places, n_threads)
        found.append((clusters, np.concatenate(rows)[central], *others))
    return found
