"""ART3 as a clusterer. resonart.dynamics runs its circuit in real time."""

from dataclasses import KW_ONLY

from resonart._engine.layout import Layout
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.art2a import ART2A, check_noise_threshold
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Directions
from resonart._networks.estimator import registered
from resonart._types import Floats

#: The feature field's signals are its activities divided by the paper's p8.
P8 = 0.3


@registered
class ART3(BaseART):
    """ART3 (Carpenter and Grossberg 1990): a search that is driven by chemical transmitters.

    It is for study, not throughput: every row runs the paper's differential equations. They decide
    which cluster is tried next, and one that was reset may be tried again. The paper simulates no
    learning, so prototypes move as ART2A's do.

    Parameters
    ----------
    vigilance : float in [0, 1]
        The least match, which is about the cosine of half the angle between row and prototype.
    learning_rate, noise_threshold
        As for ART2A.
    max_steps : int
        The Euler steps that a search may take. After them, the clusters not yet tried take their
        turns by choice, so that the search always ends.
    max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> ART3().fit([[1, 0], [0, 2], [5, 1]]).labels_.tolist()
    [0, 1, 0]
    """

    vigilance: float = 0.95
    _: KW_ONLY
    learning_rate: float = 0.1
    noise_threshold: float = 0.0
    max_steps: int = 100

    _describer = Directions
    _typical_vigilances = (0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98)
    _scaling = ART2A._scaling
    _can_widen = True

    def _rule_for(self, layout: Layout) -> RuleSpec:
        parameters = {
            "learning_rate": check_number("learning_rate", self.learning_rate, 0, 1),
            "noise_threshold": check_noise_threshold(self.noise_threshold, layout.width),
            "max_steps": check_count("max_steps", self.max_steps),
        }
        return RuleSpec("art3", parameters)

    @property
    def bottom_up_(self) -> Floats:
        """z^bc: the prototype's signal. A negative weight is an off channel's."""
        weights: Floats = self.prototypes_ / P8
        return weights

    @property
    def top_down_(self) -> Floats:
        """z^cb, which is ten times z^bc."""
        return 10 * self.bottom_up_
