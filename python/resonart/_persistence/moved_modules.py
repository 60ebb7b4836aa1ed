"""Lets the pickles of earlier releases find their classes."""

import importlib
import sys
from types import ModuleType
from typing import Any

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
