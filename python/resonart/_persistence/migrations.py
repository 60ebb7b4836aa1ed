"""Brings what earlier releases stored up to the current format."""

from typing import Any

import numpy as np


def migrated(learned: Any, version: int, estimator: Any) -> Any:
    """Leaves the checking to whoever restores the state."""
    if version >= 3 or not isinstance(learned, dict):
        return learned
    if version == 2:
        return _agglomerative(learned, estimator.network) if "parents" in learned else learned
    if "voters" in learned:  # The highest choice took all of a vote.
        estimator.graded = False
    for name in learned.keys() & {"voters", "levels"}:
        return learned | {name: [migrated(part, version, estimator) for part in learned[name]]}
    # Each category was its own cluster, and a ball's radius was its prototype's last column.
    records = np.asarray(learned.get("records"))
    upgraded = learned | {"records": np.column_stack([records, records[:, :1]]), "arrays": {}}
    if hasattr(getattr(estimator, "network", estimator), "max_radius"):
        weights = np.asarray(learned.get("weights"))
        upgraded |= {"weights": weights[:, :-1], "arrays": {"radii": weights[:, -1].copy()}}
    return upgraded


def _agglomerative(learned: Any, network: Any) -> Any:
    """It knew none of its outliers. Over vectors, a merge's height was its cost, negated."""
    learned = learned | {
        "outliers": {"vigilance": 0.0, "matches": np.empty(0)},
        "scores": learned.get("silhouettes"),
        "representatives": np.empty(0, np.int64),
    }
    if not hasattr(network, "learning_rate"):
        return learned
    network.vigilance = None  # It was not used.
    parents, heights, keys = (np.array(learned[name]) for name in ("parents", "heights", "keys"))
    ended = np.flatnonzero((parents >= 0) & (parents != np.arange(len(parents))))
    ended = ended[np.lexsort((keys[ended], heights[ended]))[::-1]]
    costs, (height, key) = -heights[ended], (learned["cut"][name] for name in ("height", "key"))
    kept = np.count_nonzero((costs < -height) | ((costs == -height) & (keys[ended] >= key)))
    variances = np.cumsum(np.maximum(costs, 0)) / (len(ended) + 1)
    is_table = hasattr(network, "bounds")
    matches = (
        1 - np.sqrt(variances / learned["width"])
        if is_table
        else np.sqrt(np.maximum(1 - variances, 0))
    )
    heights[ended] = matches - np.cumsum(costs > 0) * 2.0**-48  # So that no two trade places.
    cut = {"height": float(heights[ended[kept - 1]]) if kept else 1.0, "key": 0}
    return learned | {"heights": heights, "cut": cut}
