"""What a fitted clusterer holds: the core's network, and how it reads rows."""

from dataclasses import dataclass
from enum import IntEnum
from types import NoneType
from typing import Any, Self

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._execution import quiet_call
from resonart._matrix import Columns, view_rows
from resonart._packed import PackedBits
from resonart._state import State, array_entry, count_entry, entry, require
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

    def name_of(self, feature: int) -> str:
        """The frame's label, or x0, x1 and so on."""
        is_named = self.columns and self.columns.are_names
        return self.columns.labels[feature] if self.columns and is_named else f"x{feature}"

    def export(self) -> State:
        return {
            "width": self.width,
            "is_sparse": self.is_sparse,
            "columns": self.columns and list(self.columns.labels),
            "columns_are_names": bool(self.columns and self.columns.are_names),
            "bounds": self.bounds,
        }

    @classmethod
    def restored(cls, state: Any) -> Self:
        width = count_entry(state, "width", 1, 2**31 - 1)
        columns = bounds = None
        if (labels := entry(state, "columns", list, NoneType)) is not None:
            require(
                len(labels) == width and set(map(type, labels)) == {str}, "columns do not fit width"
            )
            columns = Columns(tuple(labels), entry(state, "columns_are_names", bool))
        if state.get("bounds") is not None:
            bounds = array_entry(state, "bounds", np.float64, 2, width)
        return cls(width, entry(state, "is_sparse", bool), columns, bounds)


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

    def export(self) -> State:
        state = {"records": self.records, "clock": self.clock, "next_id": self.next_id}
        stored = self.prototypes
        if isinstance(stored, PackedBits):
            return state | {"bits": stored.data}
        if not sparse.issparse(stored):
            return state | {"weights": stored}
        features, starts = (array.astype(np.int64) for array in (stored.indices, stored.indptr))
        return state | {"values": stored.data, "features": features, "starts": starts}

    @classmethod
    def restored(cls, state: Any, layout: Layout) -> Self:
        clock, next_id = count_entry(state, "clock"), count_entry(state, "next_id")
        records = array_entry(state, "records", np.int64, None, len(Field))
        ids, sizes, last_resonances, *others = records.T
        require(
            ((ids >= 0) & (ids < next_id)).all() and (np.diff(ids) > 0).all(),
            "ids are out of order",
        )
        for counts in (sizes, last_resonances):
            require(
                ((counts >= 0) & (counts <= clock)).all(), "a cluster has more rows than were seen"
            )
        require(np.min(others, initial=0) >= -1, "a row or a class is negative")
        return cls(_restored_prototypes(state, len(records), layout), records, clock, next_id)


def is_table(prototypes: Any, columns: int) -> bool:
    return isinstance(prototypes, np.ndarray) and prototypes.shape[1] == columns


def _restored_prototypes(state: State, count: int, layout: Layout) -> Any:
    if "bits" in state:
        return PackedBits(
            array_entry(state, "bits", np.uint8, count, None), layout.width, bitorder="little"
        )
    if "weights" in state:
        return array_entry(state, "weights", np.float64, count, None)
    values = array_entry(state, "values", np.float64, None)
    features = array_entry(state, "features", np.int64, len(values))
    starts = array_entry(state, "starts", np.int64, count + 1)
    require(starts[0] == 0 and starts[-1] == len(values), "starts do not span the features")
    require((starts >= 0).all() and (np.diff(starts) >= 0).all(), "starts are out of order")
    require(((features >= 0) & (features < layout.width)).all(), "a feature is beyond the width")
    prototypes = sparse.csr_array((values, features, starts), shape=(count, layout.width))
    require(prototypes.has_canonical_format, "a prototype's features are out of order")
    return prototypes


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
