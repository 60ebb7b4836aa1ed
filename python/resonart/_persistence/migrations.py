"""Brings what earlier releases stored up to the current format."""

import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np

#: Pickles of format version 1 name their classes by these modules.
VERSION_1_MODULES = {
    "_engine": ["packed", "trace"],
    "_models": ["art1", "art2", "art2a", "art2ae", "art3", "fuzzy_art", "hypersphere_art"],
    "_meta": ["artmap", "hierarchy", "rules", "vigilance"],
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools that look over every module must import nothing.
            raise AttributeError(name)
        return getattr(importlib.import_module(self.__name__), name)


def let_pickle_find_moved_modules() -> None:
    for folder, names in VERSION_1_MODULES.items():
        for name in names:
            sys.modules[f"resonart._{name}"] = _MovedModule(f"resonart.{folder}.{name}")


def migrated(learned: Any, version: int, estimator: Any) -> Any:
    """Leaves the checking to whoever restores the state."""
    if version >= 2 or not isinstance(learned, dict):
        return learned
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
