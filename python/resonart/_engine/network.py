"""The core's network as estimators hold it: with its rule, and how it reads rows."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix, as_wide_as, sparse_rows, view_rows
from resonart._engine.packed import PackedBits
from resonart._engine.parameters import check_count
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.threads import quiet_call
from resonart._types import Array, Floats, Integers

Result = TypeVar("Result")


class Field(IntEnum):
    """The columns of a network's records, as cpp/include/resonart/art/categories.hpp has them."""

    ID = 0
    SIZE = 1
    LAST_RESONANCE = 2
    REPRESENTATIVE = 3
    CLASS = 4
    CLUSTER = 5


class Outcome(NamedTuple):
    """Of a call that learns."""

    labels: Integers
    passes: int
    converged: bool


@dataclass(frozen=True)
class Snapshot:
    """A copy of a network between two calls."""

    rule: RuleSpec
    layout: Layout
    #: PackedBits, a 2-D array or a CSR matrix, as the rule stores them.
    prototypes: Any
    arrays: dict[str, Floats]
    records: Integers
    clock: int
    next_id: int
    #: In a regressor's network of means: for each target, each category's mean.
    targets: Sequence[Floats] = ()


class Network:
    def __init__(self, rule: RuleSpec, layout: Layout) -> None:
        """An empty one."""
        bounds = [] if layout.bounds is None else layout.bounds.tolist()
        self.rule, self.layout = rule, layout
        self.core = _core.Network(rule.name, layout.width, rule.parameters, bounds)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        return cls(snapshot.rule, snapshot.layout).restore(snapshot)

    def restore(self, snapshot: Snapshot) -> Self:
        facts = snapshot.arrays, snapshot.records, snapshot.clock, snapshot.next_id
        self.core.restore(view_rows(snapshot.prototypes), *facts, snapshot.targets, quiet_call())
        return self

    def snapshot(self) -> Snapshot:
        stored, arrays, records, clock, next_id, targets = self.core.snapshot()
        prototypes: Any = stored
        if isinstance(stored, tuple):
            prototypes = sparse.csr_array(stored, shape=(len(records), self.layout.width))
        elif stored.dtype == np.uint8:
            prototypes = PackedBits(stored, self.layout.width, bitorder="little")
        return Snapshot(
            self.rule, self.layout, prototypes, arrays, records, clock, next_id, targets
        )

    def field(self, field: Field) -> Integers:
        return self.core.records()[:, field].copy()

    def run(
        self,
        method: Callable[..., Result],
        matrix: Matrix,
        *arguments: Any,
        classes: Integers | None = None,
    ) -> Result:
        """Calls a method of the core on the rows. With `classes`, each meets only its own."""
        if matrix.is_open:
            network = copy.copy(self)  # Another thread may widen this one meanwhile.
            network = (
                self._widened(matrix.width) if matrix.width > network.layout.width else network
            )
            method = getattr(network.core, method.__name__)
            matrix = as_matrix(as_wide_as(matrix.values, network.layout.width))
        return matrix.run(method, self.rule.threshold, *arguments, classes=classes)

    def _widened(self, width: int) -> Self:
        """A copy with room for features that it has not learned, kept until it changes."""
        now = self.core.clock(), self.core.size(), self.rule
        then, wide = vars(self).get("_wide", (None, self))
        if then != now or wide.layout.width < width:
            wide = copy.copy(self)
            vars(wide).pop("_wide", None)
            wide.rebuild(self.rule, replace(self.layout, width=width + 64))
            self._wide = now, wide
        return cast(Self, wide)

    def check(self, matrix: Matrix, n_threads: int | None = 1) -> None:
        """Refuses bad rows, before a caller cuts them into parts or changes anything."""
        self.run(self.core.nearest, matrix, 0, quiet_call(n_threads, matrix.count))

    def blocks(self, matrix: Matrix, most: int) -> Iterator[Matrix]:
        """Parts of at most so many rows. A bad value is refused first, by its row in the whole."""
        if matrix.count <= most:
            return iter([matrix])
        self.check(matrix)
        return (matrix[start : start + most] for start in range(0, matrix.count, most))

    def fit(
        self,
        matrix: Matrix,
        settings: Settings,
        order: Integers | None,
        call: _core.Call,
        classes: Integers | None = None,
    ) -> Outcome:
        """From empty. Under match tracking it trains a classifier, and labels by category."""
        arguments = settings.pass_options(), settings.max_passes, order, call
        outcome = Outcome(*self.run(self.core.fit, matrix, *arguments, classes=classes))
        settings.warn_unless(outcome.converged)
        return outcome

    @exclusive
    def present(
        self,
        matrix: Matrix,
        settings: Settings,
        labels: Integers,
        order: Integers | None,
        call: _core.Call,
        classes: Integers | None = None,
        known: Integers | None = None,
    ) -> bool:
        """Makes one pass, writes `labels` as it goes, and returns whether anything changed."""
        arguments = settings.pass_options(), labels, order, known, call
        return self.run(self.core.partial_fit, matrix, *arguments, classes=classes)[0]

    def prune(self, min_size: int | None, max_idle: int | None) -> Integers:
        return self.drop(self.prunable(min_size, max_idle))

    def prunable(self, min_size: int | None, max_idle: int | None) -> Array:
        """Marks the categories of the clusters that are small or idle."""
        if min_size is None and max_idle is None:
            raise ValueError("prune needs min_size, max_idle or both")
        least = 0 if min_size is None else check_count("min_size", min_size, 0)
        longest = 2**62 if max_idle is None else check_count("max_idle", max_idle, 0)
        records = self.core.records()
        places = np.unique(records[:, Field.CLUSTER], return_inverse=True)[1]
        is_active = self.core.clock() - records[:, Field.LAST_RESONANCE] <= longest
        sizes, active = (
            np.bincount(places, weights) for weights in (records[:, Field.SIZE], is_active)
        )
        return np.asarray(((sizes < least) | (active == 0))[places])

    @exclusive
    def drop(self, is_dropped: Array) -> Integers:
        ids: Integers = self.field(Field.ID)[is_dropped]
        self.core.drop(ids, quiet_call())
        return ids

    def under(self, rule: RuleSpec) -> Self:
        """Goes on from what it has learned, with any of the rule's parameters changed."""
        if rule != self.rule:
            if rule.name != self.rule.name:
                raise ValueError(
                    f"this model learned as {self.rule.name}, and cannot change its kind to "
                    f"{rule.name}: fit anew"
                )
            self.rebuild(rule, self.layout)
        return self

    @exclusive
    def rebuild(self, rule: RuleSpec, layout: Layout) -> None:
        """A wider layout adds columns of zeros."""
        snapshot = replace(self.snapshot(), rule=rule, layout=layout)
        if layout.width != self.layout.width:
            snapshot = replace(snapshot, prototypes=sparse_rows(snapshot.prototypes))
            snapshot.prototypes.resize(len(snapshot.records), layout.width)
        vars(self).update(vars(self.of(snapshot)))
