"""ART's differential equations, to run and to plot. Nothing here is on the estimators' path."""

from resonart.dynamics.art1 import (
    Presentation,
    RealTimeART1,
    comparison_field,
    orienting_subsystem,
    recognition_field,
)
from resonart.dynamics.art3 import ART3Circuit, ART3Run, art3_paper_figure
from resonart.dynamics.grossberg import (
    SIGNAL_FUNCTIONS,
    CompetitiveNetwork,
    enhance_contrast,
    instar,
    normalise,
    outstar,
)
from resonart.dynamics.shunting import Response

__all__ = [
    "SIGNAL_FUNCTIONS",
    "ART3Circuit",
    "ART3Run",
    "CompetitiveNetwork",
    "Presentation",
    "RealTimeART1",
    "Response",
    "art3_paper_figure",
    "comparison_field",
    "enhance_contrast",
    "instar",
    "normalise",
    "orienting_subsystem",
    "outstar",
    "recognition_field",
]
