"""Keeping ids through a new fit, and taking in another model's clusters."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from resonart._agglomerative.memory import MemoryState
from resonart._engine.matrix import sparse_rows
from resonart._engine.network import Field, Snapshot
from resonart._types import Floats, Integers

#: An old cluster and a new one are the same only if they share more of their rows than this.
LEAST_OVERLAP = 0.3


def surviving_ids(old: Integers, new: Integers, count: int, next_id: int) -> Integers:
    """An id for each of `count` new clusters. Where an old and a new one each have most in common
    with the other, it is the old one's. The others count on from `next_id`.
    """
    has_both = (old >= 0) & (new >= 0)
    pairs, shared = np.unique(old[has_both] * count + new[has_both], return_counts=True)
    olds, news = np.divmod(pairs, max(count, 1))
    known, places = np.unique(olds, return_inverse=True)
    old_sizes, new_sizes = np.bincount(places, shared), np.bincount(news, shared)
    overlaps = shared / (old_sizes[places] + new_sizes[news] - shared)
    ranked = np.argsort(-overlaps, kind="stable")
    best = [ranked[np.unique(side[ranked], return_index=True)[1]] for side in (places, news)]
    same = np.intersect1d(best[0], best[1])
    same = same[overlaps[same] > LEAST_OVERLAP]
    ids = np.full(count, -1)
    ids[news[same]] = known[places[same]]
    ids[ids < 0] = next_id + np.arange(count - len(same))
    return ids


class Guests(NamedTuple):
    """Another model's categories, in our columns."""

    snapshot: Snapshot
    #: For each, the places of our categories that it may be the same as, likeliest first, or -1.
    candidates: Integers
    #: The rows that each has taken and we have not.
    sizes: Integers


def with_sets(ours: Snapshot, guests: Guests, vigilance: float) -> tuple[Snapshot, Integers]:
    """A guest joins a category only if the floor holds. Also gives each guest's place."""
    own, theirs = (sparse_rows(side.prototypes).tolil().rows for side in (ours, guests.snapshot))
    templates, largest = list(map(set, own)), ours.arrays["largest_members"].tolist()
    places = []
    sizes = guests.snapshot.arrays["largest_members"].tolist()
    for template, size, candidates in zip(map(set, theirs), sizes, guests.candidates, strict=True):
        for place in candidates[candidates >= 0].tolist():
            shared = templates[place] & template
            if shared and len(shared) / max(size, largest[place]) >= vigilance:
                templates[place], largest[place] = shared, max(size, largest[place])
                break
        else:
            place = len(templates)
            templates.append(template)
            largest.append(size)
        places.append(place)
    features = np.array([feature for template in templates for feature in sorted(template)], int)
    entries = np.ones(len(features)), features, np.cumsum([0, *map(len, templates)])
    prototypes = sparse.csr_array(entries, (len(templates), ours.layout.width))
    arrays = {"largest_members": np.array(largest, float)}
    return replace(ours, prototypes=prototypes, arrays=arrays), np.array(places, np.int64)


def with_vectors(
    ours: MemoryState, guests: Guests, means: Any, weights: Floats
) -> tuple[MemoryState, Integers]:
    """A guest joins its candidate if that costs no more than the price of a new cluster."""
    places = guests.candidates[:, 0].copy()
    found = np.flatnonzero(places >= 0)
    own = ours.weights[places[found]]
    gaps = ours.means[places[found]] - means[found]
    costs = own * weights[found] / (own + weights[found]) * (gaps * gaps).sum(axis=1)
    places[found[costs > ours.price]] = -1
    count = len(ours.weights) + np.count_nonzero(places < 0)
    places[places < 0] = np.arange(len(ours.weights), count)
    padded = sparse.csr_array((count - len(ours.weights), means.shape[1]))
    totals: Any = np.bincount(places, weights, count) + np.append(
        ours.weights, np.zeros(padded.shape[0])
    )
    # Each cluster's new mean is a blend of its own and its guests'.
    homes, parts = np.append(np.arange(len(ours.weights)), places), np.append(ours.weights, weights)
    shares = sparse.csr_array(
        (parts / totals[homes], (homes, np.arange(len(homes)))), (count, len(homes))
    )
    blended = sparse.csr_array(shares @ sparse.vstack([ours.means, means])).sorted_indices()
    later = {
        "sums": sparse.vstack([ours.sums, padded], "csr"),
        "later_rows": np.append(ours.later_rows, np.zeros(padded.shape[0])),
    }
    return ours._replace(means=blended, weights=totals, **later), places


def with_records(
    ours: Snapshot, guests: Guests, places: Integers, rows: int
) -> tuple[Snapshot, Integers]:
    """Records for guests that went to those places, and our id for each of their clusters."""
    theirs, known, clock = guests.snapshot.records, len(ours.records), ours.clock + rows
    added = np.full((max(places.max(initial=0) + 1 - known, 0) * bool(len(places)), len(Field)), -1)
    added[:, Field.ID] = added[:, Field.CLUSTER] = ours.next_id + np.arange(len(added))
    added[:, [Field.SIZE, Field.LAST_RESONANCE]] = 0
    records = np.vstack([ours.records, added])
    np.add.at(records[:, Field.SIZE], places, guests.sizes)
    idle = guests.snapshot.clock - theirs[:, Field.LAST_RESONANCE]
    records[:known, Field.LAST_RESONANCE] += rows
    np.maximum.at(records[:, Field.LAST_RESONANCE], places, np.maximum(clock - idle, 0))
    records[:, Field.SIZE] = np.minimum(records[:, Field.SIZE], clock)
    # What the other model had joined stays joined, where it is new to us.
    _, leads, clusters = np.unique(theirs[:, Field.CLUSTER], return_index=True, return_inverse=True)
    ids = records[places[leads], Field.CLUSTER]
    records[places[places >= known], Field.CLUSTER] = ids[clusters[places >= known]]
    return replace(ours, records=records, clock=clock, next_id=ours.next_id + len(added)), ids
