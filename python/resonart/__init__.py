"""Adaptive Resonance Theory networks: exact, fast, and shaped like scikit-learn's estimators."""

from resonart._art1 import ART1
from resonart._art2 import ART2
from resonart._art2a import ART2A
from resonart._art2ae import ART2AE
from resonart._art3 import ART3
from resonart._artmap import ARTMAP
from resonart._base import load
from resonart._execution import build_info
from resonart._fuzzy_art import FuzzyART
from resonart._hierarchy import Hierarchy
from resonart._hypersphere_art import HypersphereART
from resonart._packed import PackedBits
from resonart._version import __version__
from resonart._vigilance import find_vigilance, sweep_vigilance

__all__ = [
    "ART1",
    "ART2",
    "ART2A",
    "ART2AE",
    "ART3",
    "ARTMAP",
    "FuzzyART",
    "Hierarchy",
    "HypersphereART",
    "PackedBits",
    "__version__",
    "build_info",
    "find_vigilance",
    "load",
    "sweep_vigilance",
]
