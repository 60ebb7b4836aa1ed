"""Adaptive Resonance Theory networks: exact, fast, and shaped like scikit-learn's estimators."""

import importlib
from typing import TYPE_CHECKING, Any

from resonart._persistence.moved_modules import let_pickle_find_moved_modules
from resonart._version import __version__ as __version__

if TYPE_CHECKING:
    from resonart._public import *  # noqa: F403

let_pickle_find_moved_modules()


def __getattr__(name: str) -> Any:
    """scikit-learn takes a second to import, which the command's help should not wait for."""
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module 'resonart' has no attribute {name!r}")
    public = importlib.import_module("resonart._public")
    globals().update({at: getattr(public, at) for at in public.__all__})
    globals()["__all__"] = [*public.__all__, "__version__"]
    if name not in globals():
        raise AttributeError(f"module 'resonart' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__getattr__("__all__"), "__version__"})
