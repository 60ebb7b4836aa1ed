"""What runs on the workers. No task changes its arguments, so Dask may run one again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._engine.matrix import as_matrix, view_rows
from resonart._engine.network import Network, Snapshot
from resonart._engine.packed import PackedBits
from resonart._engine.settings import Settings
from resonart._engine.threads import quiet_call
from resonart._types import Data, Floats, Integers


@contextmanager
def _counting_from(first_row: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in the partition that starts at row {first_row}: {error}") from None


def present(
    state: Snapshot, settings: Settings, part: Data, first_row: int, moves_prototypes: bool
) -> tuple[Snapshot, Integers, tuple[bool, bool]]:
    """The state after this partition, its labels, and whether it changed and refused a row."""
    matrix, network = as_matrix(part), Network.of(state)
    labels, call = np.empty(matrix.count, np.int64), quiet_call(settings.n_threads, matrix.count)
    options = settings.pass_options(moves_prototypes)
    with _counting_from(first_row):
        report = network.ask(network.core.partial_fit, matrix, options, labels, None, call)
    return network.snapshot(), labels, report


def label(state: Snapshot, settings: Settings, part: Data) -> Integers:
    matrix, network = as_matrix(part), Network.of(state)
    call = quiet_call(settings.n_threads, matrix.count)
    return network.ask(network.core.predict, matrix, settings.vigilance, call)


def match(state: Snapshot, settings: Settings, part: Data, labels: Integers) -> Floats:
    matrix, network = as_matrix(part), Network.of(state)
    call = quiet_call(settings.n_threads, matrix.count)
    return network.ask(network.core.match_samples, matrix, labels, call)


def best_members(
    state: Snapshot, settings: Settings, part: Data, first_row: int, labels: Integers
) -> Any:
    """Each cluster in this partition, the match of its best member here, and that row."""
    matches = match(state, settings, part, labels)
    best_first = np.argsort(-matches, kind="stable")
    clusters, places = np.unique(labels[best_first], return_index=True)
    rows = best_first[places][clusters >= 0]
    return labels[rows], matches[rows], first_row + rows


def members_by_cluster(
    threshold: float, part: Data, first_row: int, labels: Integers, destinations: int
) -> list[tuple[int, Any]]:
    matrix = as_matrix(part)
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
    central = _core.central_members(view_rows(members), places, len(clusters), quiet_call())
    return clusters, np.concatenate(rows)[central]
