"""The parameters that the flat ART networks share."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from resonart import _core
from resonart._engine.bounds import given_bounds, measured_bounds
from resonart._engine.layout import Layout
from resonart._engine.matrix import Measurable
from resonart._engine.network import Snapshot
from resonart._engine.settings import Settings, checked_settings
from resonart._networks.clusterer import Clusterer
from resonart._networks.descriptions import Description
from resonart._persistence.schema import require
from resonart._types import Floats, Seed

#: Checking them anew would take a third of a one-row call.
_remembered_settings = lru_cache(typed=True)(checked_settings)


@dataclass(eq=False, repr=False)
class BaseART(Clusterer):
    vigilance: float | None
    _: KW_ONLY
    max_iter: int | None = 5
    max_clusters: int | None = None
    shuffle: bool = False
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _describer: ClassVar[type[Description]]
    #: What a vigilance of None stands for, where AgglomerativeART must know that none was given.
    _usual_vigilance: ClassVar[float | None] = None
    #: What `sweep_vigilance` tries by default.
    _typical_vigilances: ClassVar[tuple[float, ...]]
    #: What it does to its input, in words.
    _scaling: ClassVar[str]
    #: Whether each pass narrows its categories, so that its max_iter holds under ARTMAP too.
    _overfits: ClassVar[bool] = False

    def _settles(self) -> bool:
        """Whether passes are sure to end with nothing changing."""
        return False

    def _settings(self) -> Settings:
        vigilance = self._usual_vigilance if self.vigilance is None else self.vigilance
        given = (vigilance, self.max_clusters, self.max_iter, self._settles(), self.shuffle)
        others = (self.random_state, self.n_threads, self.verbose)
        try:
            return _remembered_settings(*given, *others)
        except TypeError:  # Some parameter cannot be hashed, and the checks will name it.
            return checked_settings(*given, *others)

    def _describe(self, snapshot: Snapshot) -> Description:
        return self._describer(snapshot)

    @property
    def top_down_(self) -> Any:
        """The weights from F2 to F1, as the textbooks write them: one row for each cluster."""
        return self.prototypes_

    @property
    def bottom_up_(self) -> Any:
        """The weights from F1 to F2, as the textbooks write them: one row for each cluster."""
        return self.top_down_


@dataclass(eq=False, repr=False, kw_only=True)
class BoundedART(BaseART):
    """Takes a table in its own units."""

    bounds: Any = None

    _scaling = "each column scaled by its range"
    _spread = _core.Spread.RANGE

    @property
    def bounds_(self) -> Floats:
        """A row of lows and a row of highs. Their difference is a column's unit, or 1 if none."""
        return np.array(self._layout.bounds)

    def _layout_for(
        self,
        matrix: Measurable,
        is_whole: bool,
        spread: _core.Spread | None = None,
        weights: Floats | None = None,
    ) -> Layout:
        super()._layout_for(matrix, is_whole)
        if self.bounds is not None:
            bounds = given_bounds(self.bounds, matrix.width, matrix.columns)
        elif is_whole:
            bounds = measured_bounds(matrix, spread or self._spread, self.n_threads, weights)
        else:
            raise ValueError(
                f"partial_fit on a fresh {type(self).__name__} needs bounds=(low, high), since a "
                "first batch is no measure of a stream. Set bounds, or call fit on a sample first"
            )
        return Layout(matrix.width, matrix.is_sparse, matrix.columns, bounds)

    def _check_bounds(self, layout: Layout) -> None:
        require(layout.bounds is not None, "it has no bounds")
        if self.bounds is not None:
            given = given_bounds(self.bounds, layout.width)
            require(
                given.tobytes() == np.asarray(layout.bounds).tobytes(),
                "bounds cannot change once a model has learned in their units: fit anew",
            )
