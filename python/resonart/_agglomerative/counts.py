"""How many clusters a tree of vectors holds, by its silhouettes and the costs of its merges."""

import math
from typing import NamedTuple

import numpy as np

from resonart._agglomerative.dendrogram import Tree
from resonart._types import Floats

#: Among silhouettes that are much alike, the count nearest to the usual one wins.
PULL = 0.01
#: A merge that costs this many times the one before joins clusters that are plainly apart.
CLIFF = 12
#: A merge that costs no more joins copies, but for rounding. So few rows may each be a cluster.
COST_OF_COPIES, FEW_DISTINCT_ROWS = 1e-9, 16


class Prior(NamedTuple):
    #: The usual count is half the rows' square root, up to this.
    largest_usual: int
    #: Categories and whole numbers make a lattice, whose silhouette rises until each cell is a
    #: cluster. So there, more than the usual count must do better than finer cuts.
    needs_peak: bool


TOPICS, SEGMENTS = Prior(128, needs_peak=False), Prior(32, needs_peak=True)


def merge_costs(tree: Tree) -> Floats:
    """Of the merges that leave one cluster, two, and so on."""
    parents, heights, _ = tree.dendrogram
    return -np.sort(heights[(parents >= 0) & (parents != np.arange(len(parents)))])


def count_scores(tree: Tree, costs: Floats, prior: Prior) -> dict[int, float]:
    """Small clusters and copies flatter a silhouette, so it fades as the count nears the rows'."""
    rows, silhouettes = _distinct_rows(costs), tree.silhouettes
    usual = min(math.sqrt(rows) / 2, prior.largest_usual)

    def is_peak(count: int) -> bool:
        finer = (value for other, value in silhouettes.items() if count <= other <= 2 * count)
        is_known = count <= prior.largest_usual or 2 * count in silhouettes
        return is_known and silhouettes[count] == max(finer)

    def score(count: int) -> float:
        is_lattice = prior.needs_peak and count > usual and not is_peak(count)
        silhouette = 0.0 if is_lattice else silhouettes[count]
        return silhouette * (1 - count / rows) - PULL * math.log(count / usual) ** 2

    return {count: score(count) for count in silhouettes}


def best_count(tree: Tree, prior: Prior) -> int:
    """The highest at which the clusters are plainly apart, or else the one of highest score."""
    rows = _distinct_rows(costs := merge_costs(tree))
    scores = count_scores(tree, costs, prior)
    most = min(max(scores, default=len(costs)), rows - (rows > FEW_DISTINCT_ROWS))
    counts = np.arange(min(scores, default=2), most + 1)
    apart = counts[costs[counts - 2] > CLIFF * costs[counts - 1]]
    return int(apart[-1]) if apart.size else max(sorted(scores), key=scores.__getitem__, default=1)


def _distinct_rows(costs: Floats) -> int:
    return 1 + int(np.count_nonzero(costs > COST_OF_COPIES))
