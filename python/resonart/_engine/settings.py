"""An estimator's parameters, checked, in the form that a network takes them."""

import warnings
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from resonart import _core
from resonart._engine.parameters import check_count, check_flag, check_number
from resonart._engine.threads import check_threads
from resonart._types import Integers, Seed


class Art1Match(IntEnum):
    """What ART1's overlap is a share of, as rules/art1_equations.hpp has them."""

    OF_INPUT = 0
    OF_LARGER = 1
    OF_UNION = 2


class RuleSpec(NamedTuple):
    """Names one of the rules in cpp/models/, and its parameters."""

    name: str
    parameters: dict[str, float]
    #: Values above it are read as 1, and others as 0.
    threshold: float | None = None

    def with_match(self, match: Art1Match) -> "RuleSpec":
        """A rule other than ART1's has only its own."""
        return self._replace(parameters=self.parameters | {"match": match})


class Settings(NamedTuple):
    """What may change from one call to the next, with no effect on what was learned."""

    vigilance: float
    max_clusters: int
    max_passes: int
    #: Whether passes are sure to end with nothing changing.
    settles: bool
    shuffle: bool
    random_state: Seed
    n_threads: int | None
    verbose: bool
    #: The step of match tracking: -inf for none, and inf for any higher match.
    epsilon: float = -np.inf
    #: Under dual vigilance, what a winner must reach to learn.
    upper_vigilance: float = -np.inf

    def pass_options(self, moves_prototypes: bool = True) -> _core.PassOptions:
        return _core.PassOptions(
            self.vigilance, self.max_clusters, moves_prototypes, self.epsilon, self.upper_vigilance
        )

    def order(self, count: int) -> Integers | None:
        """That in which `fit` presents the rows; None for their own."""
        return check_random_state(self.random_state).permutation(count) if self.shuffle else None

    def warn_unless(self, converged: bool) -> None:
        if self.settles and not converged:
            warnings.warn(
                f"the network was still learning after max_iter={self.max_passes} passes. Every "
                "row resonates with its cluster, but more passes would change them.",
                ConvergenceWarning,
                stacklevel=5,
            )


def checked_settings(
    vigilance: float | None,
    max_clusters: int | None,
    max_iter: int | None,
    settles: bool,
    shuffle: bool,
    random_state: Seed,
    n_threads: int | None,
    verbose: bool,
) -> Settings:
    most = _core.MOST_CATEGORIES
    return Settings(
        check_number("vigilance", vigilance, 0, 1),
        most if max_clusters is None else min(most, check_count("max_clusters", max_clusters)),
        (100 if settles else 5) if max_iter is None else check_count("max_iter", max_iter),
        settles,
        check_flag("shuffle", shuffle),
        random_state,
        check_threads(n_threads),
        check_flag("verbose", verbose),
    )
