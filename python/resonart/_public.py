"""The public names. Importing them also enters every estimator and encoder for `load`."""

from resonart import encoders
from resonart._agglomerative.estimator import AgglomerativeART
from resonart._composite.hierarchy import Hierarchy
from resonart._composite.joined import DualVigilance
from resonart._composite.topo_art import TopoART
from resonart._engine.packed import PackedBits
from resonart._engine.threads import build_info
from resonart._jobs.cluster import cluster
from resonart._jobs.pick import pick
from resonart._jobs.train import train
from resonart._log_tokens import log_tokens
from resonart._neighbours import linked_groups, similar_pairs
from resonart._networks.art1 import ART1
from resonart._networks.art2 import ART2
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.art3 import ART3
from resonart._networks.estimator import load
from resonart._networks.fuzzy_art import FuzzyART
from resonart._networks.gaussian_art import GaussianART
from resonart._networks.hypersphere_art import HypersphereART
from resonart._supervised.artmap import ARTMAP
from resonart._supervised.regressor import ARTMAPRegressor
from resonart._sweeps import find_vigilance, sweep_vigilance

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
    "cluster",
    "encoders",
    "find_vigilance",
    "linked_groups",
    "load",
    "log_tokens",
    "pick",
    "similar_pairs",
    "sweep_vigilance",
    "train",
]
