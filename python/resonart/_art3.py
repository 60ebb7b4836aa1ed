"""ART3 as a clusterer. resonart.dynamics runs its circuit in real time."""

from typing import Any

from resonart import _core
from resonart._art2a import ART2A, check_noise_threshold
from resonart._learned import Layout
from resonart._parameters import check_count
from resonart._types import Floats, Seed

#: The feature field's signals are its activities divided by the paper's p8.
P8 = 0.3


class ART3(ART2A):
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

    _typical_vigilances = (0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98)

    def __init__(
        self,
        vigilance: float = 0.95,
        *,
        learning_rate: float = 0.1,
        noise_threshold: float = 0.0,
        max_steps: int = 100,
        max_iter: int = 5,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            vigilance,
            learning_rate=learning_rate,
            noise_threshold=noise_threshold,
            max_iter=max_iter,
            max_clusters=max_clusters,
            shuffle=shuffle,
            random_state=random_state,
            n_threads=n_threads,
            verbose=verbose,
        )
        self.max_steps = max_steps

    @property
    def bottom_up_(self) -> Floats:
        """z^bc: the prototype's signal. A negative weight is an off channel's."""
        weights: Floats = self.prototypes_ / P8
        return weights

    @property
    def top_down_(self) -> Floats:
        """z^cb, which is ten times z^bc."""
        return 10 * self.bottom_up_

    def _rule_parameters(self) -> tuple[Any, ...]:
        return *super()._rule_parameters(), check_count("max_steps", self.max_steps)

    def _lists_features(self, layout: Layout) -> bool:
        return False

    def _new_network(self, layout: Layout) -> _core.Network:
        check_noise_threshold(self.noise_threshold, layout.width)
        return _core.art3(layout.width, *self._rule_parameters())
