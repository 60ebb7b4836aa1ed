"""What runs on the workers. No task changes its arguments, so Dask may run one again.

A pass hands on snapshots, which are cheaper to send than models. `blank` is the model before it
learned anything, for its parameters and columns.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from dask.delayed import delayed
from scipy import sparse

from resonart import _core
from resonart._clusterer import Clusterer
from resonart._execution import quiet_call
from resonart._learned import Snapshot
from resonart._matrix import as_matrix, view_rows
from resonart._packed import PackedBits
from resonart._types import Array, Data, Floats, Integers


@contextmanager
def _counting_from(first_row: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in the partition that starts at row {first_row}: {error}") from None


def survey(
    blank: Clusterer, state: Snapshot, part: Data, first_row: int, earlier: Array | None
) -> Array:
    """Each row's candidates among the categories of `state`, which may be well out of date."""
    matrix, network = as_matrix(part), state.restore_into(blank._new_network(blank._layout))
    call = quiet_call(blank.n_threads, matrix.count)
    with _counting_from(first_row):
        return blank._run(lambda rows: network.survey(rows, blank.vigilance, earlier, call), matrix)


def present(
    blank: Clusterer,
    state: Snapshot,
    part: Data,
    first_row: int,
    surveyed: Array | None,
    moves_prototypes: bool,
) -> tuple[Snapshot, Integers, tuple[bool, bool]]:
    """The state after this partition, its labels, and whether it changed and refused a row."""
    matrix, network = as_matrix(part), state.restore_into(blank._new_network(blank._layout))
    options = blank._pass_options(moves_prototypes=moves_prototypes)
    labels, call = np.empty(matrix.count, np.int64), quiet_call(blank.n_threads, matrix.count)
    with _counting_from(first_row):
        report = blank._run(
            lambda rows: network.partial_fit(rows, options, labels, None, call, surveyed), matrix
        )
    return (
        replace(blank._learned, network=network).snapshot(),
        labels,
        (report.changed, report.refused),
    )


def label(model: Clusterer, part: Data) -> Integers:
    return model.predict(as_matrix(part))


def match(model: Clusterer, part: Data, labels: Integers) -> Floats:
    return model.match_samples(as_matrix(part), labels)


def best_members(model: Clusterer, part: Data, first_row: int, labels: Integers) -> Any:
    """Each cluster in this partition, the match of its best member here, and that row."""
    matches = match(model, part, labels)
    best_first = np.argsort(-matches, kind="stable")
    clusters, places = np.unique(labels[best_first], return_index=True)
    rows = best_first[places][clusters >= 0]
    return labels[rows], matches[rows], first_row + rows


def members_by_cluster(
    model: Any, part: Data, first_row: int, labels: Integers, destinations: int
) -> list[tuple[int, Any]]:
    matrix, threshold = as_matrix(part), model.binarize or 0
    is_dense = isinstance(matrix.values, np.ndarray)
    parcels = []
    for destination in range(destinations):
        if (rows := np.flatnonzero((labels >= 0) & (labels % destinations == destination))).size:
            values = matrix.values[rows]
            if not isinstance(values, PackedBits):
                values = values > threshold
            bits = PackedBits.pack(values, bitorder="little") if is_dense else values
            parcels.append((destination, (first_row + rows, labels[rows], bits)))
    return parcels


def central_members(parcels: list[Any]) -> tuple[Integers, Integers]:
    """The clusters whose members these are, and the most central row of each."""
    rows, labels, bits = zip(*sorted(parcels, key=lambda parcel: parcel[0][0]), strict=True)
    clusters, places = np.unique(np.concatenate(labels), return_inverse=True)
    if isinstance(first := bits[0], PackedBits):
        data = np.concatenate([part.data for part in bits])
        members = PackedBits(data, first.n_bits, bitorder=first.bitorder)
    else:
        members = sparse.vstack(bits, "csr")
    central = _core.central_members(view_rows(members), places, len(clusters), 1)
    return clusters, np.concatenate(rows)[central]


def shipped(value: Any) -> Any:
    """One node of the graph, so that it is sent once, and again if a worker that held it dies."""
    return delayed(copy.copy(value), traverse=False, pure=False)
