"""For the networks to which a column of zeros makes no difference."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

from resonart._clusterer import Clusterer
from resonart._matrix import sparse_rows
from resonart._parameters import check_count
from resonart._teaching import exclusive


class Widenable(Clusterer):
    @exclusive
    def widen(self, features: int | Sequence[str]) -> Self:
        """Adds columns at the end, for items that a stream has newly brought.

        `features` is the new number of columns or, for a model that learned from a frame, all of
        their labels, old and new. The model goes on as if the earlier rows had zeros there.
        """
        learned = self._current()
        old, snapshot = learned.layout, learned.snapshot()
        if old.columns is None:
            layout = replace(old, width=check_count("features", features, old.width, 2**31 - 1))
        else:
            labels = tuple(map(str, features)) if isinstance(features, Iterable) else ()
            if labels[: old.width] != old.columns.labels:
                raise ValueError("features must list the model's columns, and then the new ones")
            layout = replace(old, width=len(labels), columns=replace(old.columns, labels=labels))
        widened = sparse_rows(snapshot.prototypes)
        widened.resize(len(snapshot.records), layout.width)
        network = replace(snapshot, prototypes=widened).restore_into(self._new_network(layout))
        self._learned = replace(learned, network=network, layout=layout)
        return self
