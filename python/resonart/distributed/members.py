"""What each cluster of sets has in common, from members that meet on one worker."""

from typing import Any

import numpy as np
import pyarrow as pa
from dask.delayed import delayed
from scipy import sparse

from resonart._agglomerative.linkage import Linkage, Members, summarise_sets
from resonart._engine.matrix import as_matrix
from resonart._engine.packed import PackedBits
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.threads import quiet_call
from resonart._types import Array, Data, Integers
from resonart.distributed.partitions import Partitions, shipped
from resonart.distributed.shuffling import Messages, shuffle


def summarise_members(
    data: Partitions,
    rule: RuleSpec,
    settings: Settings,
    labels: list[Any],
    linkage: Linkage | None = None,
) -> tuple[Integers, Members, Array]:
    """The labels that occur, in ascending order, and their members. `labels` has each partition's.

    With a linkage, each label is a row of its own cluster, and the keys of those rows come last.
    """
    given, linkage = (rule.threshold or 0, len(labels)), shipped(linkage)
    parts = zip(data.parts, data.first_rows, labels, strict=True)
    sent = [delayed(_by_cluster)(*part, *given) for part in parts]
    tasks = [delayed(_summarise)(some, settings.n_threads, linkage) for some in shuffle(sent)]
    none, no_templates = np.empty(0, np.int64), sparse.csr_array((0, data.width))
    blank = none, np.empty(0, np.uint64), none, no_templates, np.empty(0), none, none
    ids, keys, *columns = (
        sparse.vstack(each, "csr") if sparse.issparse(each[0]) else np.concatenate(each)
        for each in zip(*(list(filter(None, data.compute(tasks))) or [blank]), strict=True)
    )
    order = np.argsort(ids)
    return ids[order], Members(*columns).take(order), keys[order]


def _by_cluster(
    part: Data, first_row: int, labels: Integers, threshold: float, tasks: int
) -> Messages:
    values = as_matrix(part).values
    if isinstance(values, np.ndarray):
        values = PackedBits(np.packbits(values > threshold, 1), values.shape[1], bitorder="big")
    elif sparse.issparse(values):
        values = values > threshold
    # NumPy sorts narrow integers by radix.
    task_of = np.where(labels >= 0, labels % tasks, tasks).astype(np.min_scalar_type(tasks))
    pieces = np.split(np.argsort(task_of, kind="stable"), np.bincount(task_of).cumsum())
    return [
        (task, (first_row + rows, labels[rows], values[rows]))
        for task, rows in enumerate(pieces[:tasks])
        if rows.size
    ]


def _summarise(messages: Messages, n_threads: int | None, linkage: Linkage | None) -> Any:
    if not messages:
        return None
    in_order = sorted((message for _, message in messages), key=lambda message: message[0][0])
    numbers, labels, bits = zip(*in_order, strict=True)
    rows, coded = np.concatenate(numbers), pa.array(np.concatenate(labels)).dictionary_encode()
    ids, places = np.asarray(coded.dictionary), np.asarray(coded.indices, np.int64)
    if isinstance(first := bits[0], PackedBits):
        data = np.concatenate([part.data for part in bits])
        matrix = as_matrix(PackedBits(data, first.n_bits, bitorder=first.bitorder))
    else:
        matrix = as_matrix(sparse.vstack(bits, "csr"))
    found = summarise_sets(matrix, None, places, len(ids), call := quiet_call(n_threads, len(rows)))
    keys = np.zeros(len(ids), np.uint64)
    if linkage:
        keys = matrix[np.searchsorted(rows, ids)].run(linkage.core.keys, None, call)
    return ids, keys, *found._replace(central=rows[found.central], last_rows=rows[found.last_rows])
