"""Brings what earlier releases stored up to the current format."""

from typing import Any

import numpy as np


def migrated(learned: Any, version: int, estimator: Any) -> Any:
    """Leaves the checking to whoever restores the state."""
    if version >= 3 or not isinstance(learned, dict):
        return learned
    if version == 2:  # An AgglomerativeART knew none of its outliers.
        return learned | {"outliers": {"vigilance": 0.0, "matches": np.empty(0)}}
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
