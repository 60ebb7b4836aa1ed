"""A network as plain values and arrays, and back. docs/architecture.md has the entries."""

from types import NoneType
from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.layout import Layout
from resonart._engine.matrix import Columns
from resonart._engine.network import Field, Snapshot
from resonart._engine.objects import TOKEN_COLUMNS
from resonart._engine.packed import PackedBits
from resonart._engine.settings import RuleSpec
from resonart._persistence.schema import State, array_entry, count_entry, entry, require


def export_snapshot(snapshot: Snapshot) -> State:
    layout, stored = snapshot.layout, snapshot.prototypes
    state = {
        "width": layout.width,
        "is_sparse": layout.is_sparse,
        "columns": layout.columns and list(layout.columns.labels),
        "columns_are_names": bool(layout.columns and layout.columns.are_names),
        "bounds": layout.bounds,
        "tokens": None if layout.tokens is None else list(layout.tokens),
        "records": snapshot.records,
        "clock": snapshot.clock,
        "next_id": snapshot.next_id,
        "arrays": snapshot.arrays,
    }
    if isinstance(stored, PackedBits):
        return state | {"bits": stored.data}
    if not sparse.issparse(stored):
        return state | {"weights": stored}
    return state | export_sparse(stored)


def export_sparse(table: Any) -> State:
    features, starts = (array.astype(np.int64) for array in (table.indices, table.indptr))
    return {"values": table.data, "features": features, "starts": starts}


def restored_layout(state: Any) -> Layout:
    width = count_entry(state, "width", 1, 2**31 - 1)
    columns = bounds = None
    if (labels := entry(state, "columns", list, NoneType)) is not None:
        fits = len(labels) == width and set(map(type, labels)) == {str}
        require(fits, "columns do not fit width")
        columns = Columns(tuple(labels), entry(state, "columns_are_names", bool))
    if state.get("bounds") is not None:
        bounds = array_entry(state, "bounds", np.float64, 2, width)
    if (tokens := state.get("tokens")) is not None:
        listed = entry(state, "tokens", list)
        tokens = {token: column for column, token in enumerate(listed) if type(token) is str}
        require(
            len(tokens) == len(listed) < width == TOKEN_COLUMNS,
            "its tokens are not distinct strings",
        )
    return Layout(width, entry(state, "is_sparse", bool), columns, bounds, tokens)


def restored_snapshot(state: Any, rule: RuleSpec, layout: Layout) -> Snapshot:
    clock, next_id = count_entry(state, "clock"), count_entry(state, "next_id")
    records = array_entry(state, "records", np.int64, None, len(Field))
    ids, sizes, last_resonances, *others, clusters = records.T
    ascend = (np.diff(ids, prepend=-1, append=next_id) > 0).all() and (ids >= 0).all()
    require(ascend and ((clusters >= -1) & (clusters < next_id)).all(), "ids are out of order")
    for counts in (sizes, last_resonances):
        require(((counts >= 0) & (counts <= clock)).all(), "a cluster has more rows than were seen")
    require(np.min(others, initial=0) >= -1, "a row or a class is negative")
    named = entry(state, "arrays", dict)
    arrays = {name: array_entry(named, name, np.float64, len(ids)) for name in named}
    prototypes = _restored_prototypes(state, len(ids), layout)
    return Snapshot(rule, layout, prototypes, arrays, records, clock, next_id)


def _restored_prototypes(state: State, count: int, layout: Layout) -> Any:
    if "bits" in state:
        bits = array_entry(state, "bits", np.uint8, count, None)
        return PackedBits(bits, layout.width, bitorder="little")
    if "weights" in state:
        return array_entry(state, "weights", np.float64, count, None)
    return restored_sparse(state, count, layout.width)


def restored_sparse(state: Any, count: int, width: int) -> Any:
    values = array_entry(state, "values", np.float64, None)
    features = array_entry(state, "features", np.int64, len(values))
    starts = array_entry(state, "starts", np.int64, count + 1)
    require(starts[0] == 0 and starts[-1] == len(values), "starts do not span the features")
    require((starts >= 0).all() and (np.diff(starts) >= 0).all(), "starts are out of order")
    require(((features >= 0) & (features < width)).all(), "a feature is beyond the width")
    prototypes = sparse.csr_array((values, features, starts), shape=(count, width))
    require(prototypes.has_canonical_format, "a prototype's features are out of order")
    return prototypes
