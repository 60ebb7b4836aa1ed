"""The models in plain Python, to be read beside the papers. The core must give their labels."""

from resonart.reference.agglomerative_centres import AgglomerativeART2
from resonart.reference.agglomerative_sets import AgglomerativeART1
from resonart.reference.art1 import ART1
from resonart.reference.art2 import ART2
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.art3 import ART3
from resonart.reference.artmap import ARTMAP
from resonart.reference.fuzzy_art import FuzzyART
from resonart.reference.gaussian_art import GaussianART
from resonart.reference.graded import ARTMAPRegressor, GradedARTMAP
from resonart.reference.hypersphere_art import HypersphereART
from resonart.reference.joined import DualVigilance, TopoART
from resonart.reference.scaling import measure_bounds

__all__ = [
    "ART1",
    "ART2",
    "ART2A",
    "ART2AE",
    "ART3",
    "ARTMAP",
    "ARTMAPRegressor",
    "AgglomerativeART1",
    "AgglomerativeART2",
    "DualVigilance",
    "FuzzyART",
    "GaussianART",
    "GradedARTMAP",
    "HypersphereART",
    "TopoART",
    "measure_bounds",
]
