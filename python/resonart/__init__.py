"""Adaptive Resonance Theory networks: exact, fast, and shaped like scikit-learn's estimators."""

from resonart._art1 import ART1
from resonart._execution import build_info
from resonart._packed import PackedBits
from resonart._version import __version__

__all__ = [
    "ART1",
    "PackedBits",
    "__version__",
    "build_info",
]
