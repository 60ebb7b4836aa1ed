"""What runs on the workers. No task changes its arguments, so Dask may run one again."""

from typing import Any

import numpy as np

from resonart._engine.matrix import as_matrix
from resonart._engine.network import Network, Snapshot
from resonart._engine.settings import Settings
from resonart._engine.threads import quiet_call
from resonart._types import Data, Floats, Integers
from resonart.distributed.partitions import counting_from


def present(
    state: Snapshot, settings: Settings, part: Data, first_row: int, moves_prototypes: bool
) -> tuple[Snapshot, Integers, tuple[bool, bool]]:
    """The state after this partition, its labels, and whether it changed and refused a row."""
    matrix, network = as_matrix(part), Network.of(state)
    labels, call = np.empty(matrix.count, np.int64), quiet_call(settings.n_threads, matrix.count)
    options = settings.pass_options(moves_prototypes)
    with counting_from(first_row):
        report = network.run(network.core.partial_fit, matrix, options, labels, None, None, call)
    return network.snapshot(), labels, report


def label(state: Snapshot, settings: Settings, part: Data) -> Integers:
    matrix, network = as_matrix(part), Network.of(state)
    call = quiet_call(settings.n_threads, matrix.count)
    return network.run(network.core.predict, matrix, settings.vigilance, call)


def match(state: Snapshot, settings: Settings, part: Data, labels: Integers) -> Floats:
    matrix, network = as_matrix(part), Network.of(state)
    call = quiet_call(settings.n_threads, matrix.count)
    return network.run(network.core.match_samples, matrix, labels, call)


def best_members(
    state: Snapshot, settings: Settings, part: Data, first_row: int, labels: Integers
) -> Any:
    """Each cluster in this partition, the match of its best member here, and that row."""
    matches = match(state, settings, part, labels)
    best_first = np.argsort(-matches, kind="stable")
    clusters, places = np.unique(labels[best_first], return_index=True)
    rows = best_first[places][clusters >= 0]
    return labels[rows], matches[rows], first_row + rows
