"""The public names. Importing them also enters every estimator for `load`."""

from resonart._engine.packed import PackedBits
from resonart._engine.threads import build_info
from resonart._log_tokens import log_tokens
from resonart._meta.agglomerative import AgglomerativeART
from resonart._meta.artmap import ARTMAP
from resonart._meta.hierarchy import Hierarchy
from resonart._meta.joined import DualVigilance
from resonart._meta.neighbours import linked_groups, similar_pairs
from resonart._meta.regressor import ARTMAPRegressor
from resonart._meta.topo_art import TopoART
from resonart._meta.vigilance import find_vigilance, sweep_vigilance
from resonart._models.art1 import ART1
from resonart._models.art2 import ART2
from resonart._models.art2a import ART2A
from resonart._models.art2ae import ART2AE
from resonart._models.art3 import ART3
from resonart._models.estimator import load
from resonart._models.fuzzy_art import FuzzyART
from resonart._models.gaussian_art import GaussianART
from resonart._models.hypersphere_art import HypersphereART

__all__ = [
    "ART1",
    "ART2",
    "ART2A",
    "ART2AE",
    "ART3",
    "ARTMAP",
    "ARTMAPRegressor",
    "AgglomerativeART",
    "DualVigilance",
    "FuzzyART",
    "GaussianART",
    "Hierarchy",
    "HypersphereART",
    "PackedBits",
    "TopoART",
    "build_info",
    "find_vigilance",
    "linked_groups",
    "load",
    "log_tokens",
    "similar_pairs",
    "sweep_vigilance",
]
