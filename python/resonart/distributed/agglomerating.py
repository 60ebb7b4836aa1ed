"""AgglomerativeART over partitions of sets. Each stage's regions are shuffled among the workers.

The merges stay there, and each row's cluster is found by going back through the stages.
"""

from typing import Any, NamedTuple

import joblib
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import delayed

from resonart import _core
from resonart._agglomerative.dendrogram import Cut, Dendrogram, Tree
from resonart._agglomerative.linkage import Linkage, Members
from resonart._engine.matrix import as_matrix
from resonart._engine.threads import quiet_call
from resonart._types import Array, Data, Integers
from resonart.distributed.members import summarise_members
from resonart.distributed.partitions import Partitions, counting_from, shipped
from resonart.distributed.shuffling import Messages, joined, shuffle
from resonart.distributed.vectors import VectorSteps

#: As the core lays it out.
MERGE = np.dtype([("key", "u8"), ("height", "f8"), ("row", "u4"), ("parent", "u4")])


class Record(NamedTuple):
    """What one task keeps of a stage."""

    merges: Array
    #: For each task of the stage before, the rows of the groups that it sent.
    senders: list[tuple[int, Array]]


class Agglomerating:
    def __init__(self, rows: Partitions, keeps_rows: bool = True) -> None:
        """Unless it `keeps_rows`, a model of sets gets no labels, and no tree that it can spare."""
        self.rows, self.keeps_rows = rows, keeps_rows
        #: For each stage, each task's Record.
        self.stages: list[list[Any]] = []
        #: Each partition's, on the workers, after a fit over sets.
        self.labels: list[Any] = []

    def threads(self, n_threads: int | None) -> int | None:
        """A local cluster sets OMP_NUM_THREADS to 1 here too, after OpenMP has read it."""
        return n_threads or min(_core.openmp_thread_limit(), joblib.cpu_count())

    def agglomerate(self, linkage: Linkage, needs_tree: bool, call: _core.Call) -> Dendrogram:
        data, steps = self.rows, delayed(_Steps(linkage), traverse=False)
        groups = data.client.persist(list(map(steps.encode, data.parts, data.first_rows)))
        level, left, tasks = 0, data.count, len(groups)
        while end := linkage.core.end_of_stage(level, left):
            tree = steps.grow([steps.sample(some, level) for some in groups], level)
            sent = [steps.split(some, tree, level, task, tasks) for task, some in enumerate(groups)]
            merged = [steps.merge(messages, level) for messages in shuffle(sent)]
            groups, records = data.persist([both[0] for both in merged], [b[1] for b in merged])
            self.stages.append(records)
            level, left = end, sum(data.compute(list(map(steps.count, groups))))
        self.stages.append(data.client.persist([steps.finish(groups, level)]))
        dendrogram = Dendrogram.blank(data.count if needs_tree or self.keeps_rows else 0)
        for record in joined(self.stages) if len(dendrogram.parents) else []:
            dendrogram.core.take(*data.compute([record.merges]))
        return dendrogram

    def clusters(self, linkage: Linkage, tree: Tree, call: _core.Call) -> tuple[Integers, Members]:
        data = self.rows
        answers: list[Any] = [[]]
        for records in reversed(self.stages):
            replies = map(delayed(_reply), records, answers, [shipped(tree.cut)] * len(records))
            answers = shuffle([*replies, *[[]] * (len(data.parts) - len(records))])
        roots = data.client.persist(
            list(map(delayed(_in_order), answers, data.first_rows, data.counts))
        )
        ids, members, keys = summarise_members(data, linkage.rule, linkage.settings, roots, linkage)
        order = np.lexsort((ids, keys, -members.sizes))[: linkage.settings.max_clusters]
        ordered = shipped(ids[order])
        self.labels = data.client.persist([delayed(_places)(some, ordered) for some in roots])
        labels = data.compute(self.labels) if len(tree.dendrogram.parents) else []
        return np.concatenate([np.empty(0, np.int64), *labels]), members.take(order)

    def fit_vectors(self, linkage: Any, *arguments: Any) -> Any:
        return linkage.core.fit(VectorSteps(self.rows, linkage), *arguments)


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
        return len(self.linkage.core.rows_in(chunks))

    def sample(self, chunks: list[Array], level: int) -> Array:
        return self.linkage.core.sample(chunks, level, self.call)

    def grow(self, samples: list[Array], level: int) -> Array:
        return self.linkage.core.grow(samples, level, self.call)

    def split(
        self, chunks: list[Array], tree: Array, level: int, task: int, tasks: int
    ) -> Messages:
        parts = enumerate(self.linkage.core.split(chunks, tree, level, self.call))
        return [(region % tasks, (task, region, part)) for region, part in parts if part.size]

    def merge(self, messages: Messages, level: int) -> tuple[list[Array], Record]:
        regions: dict[int, list[Array]] = {}
        senders: dict[int, list[Array]] = {}
        for _, (task, region, part) in messages:
            regions.setdefault(region, []).append(part)
            senders.setdefault(task, []).append(part)
        left, merges = self.linkage.core.merge(list(regions.values()), level, self.call)
        return left, self._record(merges, senders)

    def finish(self, groups: list[list[Array]], level: int) -> Record:
        merges = self.linkage.core.finish(joined(groups), level, self.call)
        return self._record(merges, dict(enumerate(groups)))

    def _record(self, merges: Array, senders: dict[int, list[Array]]) -> Record:
        rows_in = self.linkage.core.rows_in
        return Record(merges, [(task, rows_in(chunks)) for task, chunks in senders.items()])


def _reply(record: Record, answers: Messages, cut: Cut) -> Messages:
    """Tells each sender the roots of its groups. `answers` has those of the groups left over."""
    merges = record.merges.view(MERGE)
    merges = merges[cut.keeps(merges["height"], merges["key"])]
    rows = np.concatenate([merges["row"], *(rows for _, (rows, _) in answers)])
    joins = np.concatenate([merges["parent"], *(roots for _, (_, roots) in answers)])
    asked = np.concatenate([joins, *(rows for _, rows in record.senders)])
    places = _places(asked, rows)
    # From each entry to that of the row that it joins, by ever longer steps.
    steps = np.where(places < 0, np.arange(len(asked)), places)
    while not np.array_equal(further := steps[steps], steps):
        steps = further
    ends = np.cumsum([len(joins), *(len(rows) for _, rows in record.senders)])
    roots = np.split(asked[steps], ends)[1:]
    return [(task, (rows, own)) for (task, rows), own in zip(record.senders, roots, strict=False)]


def _in_order(answers: Messages, first_row: int, count: int) -> Integers:
    """-1 for a blank row."""
    roots = np.full(count, -1)
    for _, (rows, own) in answers:
        roots[rows - first_row] = own
    return roots


def _places(values: Array, among: Array) -> Integers:
    """-1 for a value that is not there."""
    return np.asarray(pc.index_in(values, pa.array(among)).fill_null(-1), np.int64)
