"""What a fitted clusterer holds: the core's network, and how it reads rows."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._execution import quiet_call
from resonart._matrix import Columns, view_rows
from resonart._packed import PackedBits
from resonart._types import Floats, Integers


class Field(IntEnum):
    """The columns of a network's records, as cpp/include/resonart/ledger.hpp orders them."""

    ID = 0
    SIZE = 1
    LAST_RESONANCE = 2
    REPRESENTATIVE = 3
    CLASS = 4


@dataclass(frozen=True)
class Layout:
    """What the first rows fixed for the life of a model."""

    width: int
    is_sparse: bool = False
    columns: Columns | None = None
    #: A row of lows and a row of highs, for a model that takes a table in its own units.
    bounds: Floats | None = None

    @property
    def feature_names(self) -> list[str]:
        """The frame's labels, or x0, x1 and so on."""
        if self.columns and self.columns.are_names:
            return list(self.columns.labels)
        return [f"x{feature}" for feature in range(self.width)]


@dataclass(frozen=True)
class Snapshot:
    """A copy of a network between two calls."""

    #: PackedBits, a 2-D array or a CSR matrix, as the rule stores them.
    prototypes: Any
    records: Integers
    clock: int
    next_id: int

    def restore_into(self, network: _core.Network) -> _core.Network:
        rows = view_rows(self.prototypes)
        network.restore(rows, self.records, self.clock, self.next_id, quiet_call())
        return network


@dataclass(frozen=True)
class Learned:
    """One object, so that a model is replaced in one step while other threads read it."""

    network: _core.Network
    layout: Layout
    #: The values that the network's rule was built with.
    rule_parameters: tuple[Any, ...]

    def field(self, field: Field) -> Integers:
        return self.network.records()[:, field].copy()

    def snapshot(self) -> Snapshot:
        stored, records, clock, next_id = self.network.snapshot()
        prototypes: Any = stored
        if isinstance(stored, tuple):
            prototypes = sparse.csr_array(stored, shape=(len(records), self.layout.width))
        elif stored.dtype == np.uint8:
            prototypes = PackedBits(stored, self.layout.width, bitorder="little")
        return Snapshot(prototypes, records, clock, next_id)
