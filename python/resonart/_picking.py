"""Rows of which no two are similar: the founders of one ART pass that does not learn."""

import heapq
from typing import NamedTuple

import numpy as np

from resonart import _core
from resonart._engine.matrix import Matrix
from resonart._engine.network import Network
from resonart._engine.threads import quiet_call
from resonart._neighbours import Library
from resonart._types import Array, Floats, Integers

#: Coverage is counted on a sample that has no more of either.
MOST_CANDIDATES, MOST_PAIRS = 100_000, 10**7


class Picks(NamedTuple):
    """For each row."""

    is_picked: Array
    #: The picked row that covers it, or -1. The rows to avoid count on from the last row.
    neighbours: Integers
    similarities: Floats


def picks_of(library: Library, count: int | None, avoided: Matrix | None) -> Picks:
    rows, threads = library.rows, library.n_threads
    picks = Picks(np.zeros(rows.count, bool), np.full(rows.count, -1), np.zeros(rows.count))
    if avoided is not None:
        nearest = library.like_this(avoided, k=1).pairs(rows).tocoo()
        picks.neighbours[nearest.row] = rows.count + nearest.col.astype(np.int64)
        picks.similarities[nearest.row] = nearest.data
    hashes = rows.run(_core.hash_rows, None, call := quiet_call(threads, rows.count))
    order = np.argsort(hashes, kind="stable")
    is_free = picks.neighbours < 0
    if count is not None and is_free.any():
        best = _covering_most(library, order[is_free[order]], hashes, count)
        order = np.append(best, order[~np.isin(order, best)])
    # A row of no class takes no part in a pass.
    network, labels = Network(library.network.rule, library.network.layout), np.empty_like(order)
    most = min(count or _core.MOST_CATEGORIES, _core.MOST_CATEGORIES)
    options = _core.PassOptions(library.at_least, most, False, -np.inf, -np.inf)
    classes = None if avoided is None else np.where(is_free, 0, -1)
    network.run(network.core.partial_fit, rows, options, labels, order, None, call, classes=classes)
    found, firsts = np.unique(labels, return_index=True)
    founders = order[firsts[found >= 0]]
    (by_row := np.empty_like(labels))[order] = labels
    is_covered = by_row >= 0
    picks.neighbours[is_covered] = founders[by_row[is_covered]]
    matches = network.run(network.core.match_samples, rows, by_row, call)
    picks.similarities[is_covered] = matches[is_covered]
    picks.neighbours[founders], picks.is_picked[founders] = -1, True
    if count is None:  # A blank row is no row's duplicate, so it stays.
        picks.is_picked[picks.neighbours < 0] = True
    return picks


def _covering_most(library: Library, order: Integers, hashes: Array, count: int) -> Integers:
    """Greedily: of the rows that no pick covers, the one that covers most others like it."""
    _, firsts, copies = np.unique(hashes[order], return_index=True, return_counts=True)
    rows = order[firsts[:MOST_CANDIDATES]]
    sample = library.like_this(library.rows[rows])
    if (pairs := len(rows) * sample.usual_neighbours()) > MOST_PAIRS:
        rows = rows[: int(len(rows) * np.sqrt(MOST_PAIRS / pairs))]
        sample = library.like_this(library.rows[rows])
    near = sample.pairs(None)
    uncovered = copies[: len(rows)].copy()
    gains = uncovered + near.astype(bool) @ uncovered
    queue, best = sorted(zip((-gains).tolist(), range(len(rows)), strict=True)), list[int]()
    while queue and len(best) < count:
        # A gain can only fall, so one that still leads when it is counted again is the highest.
        place = heapq.heappop(queue)[1]
        if uncovered[place]:
            covered = np.append(near.indices[near.indptr[place] : near.indptr[place + 1]], place)
            entry = -int(uncovered[covered].sum()), place
            if queue and queue[0] < entry:
                heapq.heappush(queue, entry)
            else:
                best.append(place)
                uncovered[covered] = 0
    return rows[best]
