"""The short-term memory, in which rows of vectors wait until they make a case for a cluster."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, cast

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._agglomerative.linkage import Linkage
from resonart._engine.matrix import as_wide_as, view_rows
from resonart._persistence.networks import export_sparse, restored_sparse
from resonart._persistence.schema import State, array_entry, count_entry, entry, require
from resonart._types import Array, Floats, Integers

#: The columns of `groups`, as agglomeration/short_term_memory.hpp has them.
WEIGHT, HOME, COUNTED, EXAMPLE = range(4)


class MemoryState(NamedTuple):
    """The core's, with CSR matrices for its tables."""

    means: Any
    weights: Floats
    sums: Any
    later_rows: Floats
    waiting: Any
    gains: Floats
    groups: Integers
    doubt: float
    price: float
    window: int
    unpublished: int
    arrivals: int

    def with_tables(self, change: Callable[[Any], Any]) -> Self:
        return self._replace(
            means=change(self.means), sums=change(self.sums), waiting=change(self.waiting)
        )

    @classmethod
    def of(cls, state: State, width: int) -> Self:
        return cls(**state).with_tables(
            lambda parts: sparse.csr_array(parts, (len(parts[2]) - 1, width))
        )

    def exported(self) -> State:
        return self.with_tables(export_sparse)._asdict()

    @classmethod
    def restored(cls, state: Any, categories: int, width: int, clock: int) -> Self:
        def table(name: str, rows: int) -> Any:
            return restored_sparse(entry(state, name, dict), rows, width)

        groups = array_entry(state, "groups", np.int64, None, 4)
        weights, later = (
            array_entry(state, name, np.float64, categories) for name in ("weights", "later_rows")
        )
        doubt, price = (entry(state, name, float) for name in ("doubt", "price"))
        is_sound = (weights > 0).all() and (groups >= 0).all() and (groups[:, WEIGHT] > 0).all()
        is_sound &= (groups[:, HOME] < categories).all() and (groups[:, EXAMPLE] < clock).all()
        is_sound &= ((later > 0) >= (np.diff(table("sums", categories).indptr) > 0)).all()
        is_sound &= np.isfinite([doubt, price]).all() and groups[:, WEIGHT].sum(dtype=float) < 2**31
        require(is_sound, "its short-term memory is unsound")
        return cls(
            table("means", categories),
            weights,
            table("sums", categories),
            later,
            table("waiting", len(groups)),
            array_entry(state, "gains", np.float64, len(groups)),
            groups,
            doubt,
            price,
            count_entry(state, "window", 1, 2**28),
            count_entry(state, "unpublished"),
            count_entry(state, "arrivals"),
        )

    def with_categories(self, places: Array) -> Self:
        """Those, in that order. Groups whose home is gone are forgotten."""
        new_places = np.full(len(self.weights), -1)
        new_places[places] = np.arange(len(places))
        groups = self.groups.copy()
        groups[:, HOME] = new_places[groups[:, HOME]]
        stay = np.flatnonzero(groups[:, HOME] >= 0)
        return self._replace(
            means=self.means[places],
            weights=self.weights[places],
            sums=self.sums[places],
            later_rows=self.later_rows[places],
            waiting=self.waiting[stay],
            gains=self.gains[stay],
            groups=groups[stay],
        )


class Memory:
    """The core's, which is made when it is first needed, and anew if the parameters change."""

    def __init__(self, state: MemoryState) -> None:
        self._state, self._core = state, None
        self._made_for: Any = None

    def state(self, width: int) -> MemoryState:
        if self._core is not None:
            return MemoryState.of(self._core.state(), width)
        return self._state.with_tables(lambda table: as_wide_as(table, width))

    def core(self, linkage: Linkage) -> _core.ShortTermMemory:
        width = linkage.layout.width
        if self._core is None or self._made_for != (linkage.rule, width, linkage.shard_size):
            state = self.state(width).with_tables(view_rows)._asdict()
            self._core = linkage.core.memory(state)  # type: ignore[attr-defined]
            self._made_for = linkage.rule, width, linkage.shard_size
        return cast(_core.ShortTermMemory, self._core)
