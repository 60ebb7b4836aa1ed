"""Lets the pickles of earlier releases find their classes."""

import importlib
import sys
from types import ModuleType
from typing import Any

NETWORKS = ["art1", "art2", "art2a", "art2ae", "art3", "fuzzy_art", "hypersphere_art"]
#: Each module that has a pickled class, and the names that it has had.
EARLIER_NAMES = {
    "_engine.packed": ["_packed"],
    "_engine.trace": ["_trace"],
    **{f"_networks.{name}": [f"_{name}", f"_models.{name}"] for name in NETWORKS},
    "_networks.gaussian_art": ["_models.gaussian_art"],
    "_agglomerative.estimator": ["_meta.agglomerative"],
    "_agglomerative.dendrogram": ["_meta.dendrogram"],
    "_supervised.artmap": ["_artmap", "_meta.artmap"],
    "_supervised.regressor": ["_meta.regressor"],
    "_supervised.rules": ["_rules", "_meta.rules"],
    "_composite.hierarchy": ["_hierarchy", "_meta.hierarchy"],
    "_composite.joined": ["_meta.joined"],
    "_composite.topo_art": ["_meta.topo_art"],
    "_sweeps": ["_vigilance", "_meta.vigilance"],
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools that look over every module must import nothing.
            raise AttributeError(name)
        return getattr(importlib.import_module(self.__name__), name)


def let_pickle_find_moved_modules() -> None:
    for module, names in EARLIER_NAMES.items():
        for name in names:
            sys.modules[f"resonart.{name}"] = _MovedModule(f"resonart.{module}")
