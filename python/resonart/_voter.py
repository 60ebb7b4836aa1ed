"""One of ARTMAP's networks, taught with match tracking."""

from dataclasses import dataclass, replace

import numpy as np

from resonart import _core
from resonart._clusterer import Clusterer
from resonart._learned import Field
from resonart._matrix import Matrix
from resonart._types import Integers


@dataclass(frozen=True)
class Lesson:
    matrix: Matrix
    codes: Integers
    epsilon: float

    def present(
        self, voter: Clusterer, order: Integers | None, labels: Integers, call: _core.Call
    ) -> bool:
        """Makes one pass, and returns whether it changed anything."""
        network, options = voter._current().network, voter._pass_options(self.epsilon)
        return voter._run(
            lambda rows: network.partial_fit(rows, options, labels, order, call),
            self.matrix,
            self.codes,
        ).changed

    def teach(
        self, voter: Clusterer, order: Integers | None, max_iter: int, call: _core.Call
    ) -> tuple[int, bool]:
        """Repeats passes until the rows are all right or nothing changes.

        Returns the number of passes, and whether they ended before `max_iter` stopped them.
        """
        network = voter._current().network
        passes, is_done = 0, False
        while not is_done and passes < max_iter:
            passes += 1
            changed = self.present(voter, order, np.empty_like(self.codes), call)
            winners = voter._run(lambda rows: network.predict(rows, -np.inf, call), self.matrix)
            classes = voter._learned.field(Field.CLASS)
            # A row that overlaps no category goes to the oldest, as in `predict`.
            is_done = not changed or np.array_equal(classes[np.maximum(winners, 0)], self.codes)
        _count_each_row_once(voter, winners)
        return passes, is_done


def _count_each_row_once(voter: Clusterer, winners: Integers) -> None:
    snapshot = voter._learned.snapshot()
    records = snapshot.records
    records[:, Field.SIZE] = np.bincount(winners[winners >= 0], minlength=len(records))
    earlier_passes = snapshot.clock - len(winners)
    records[:, Field.LAST_RESONANCE] = np.maximum(
        records[:, Field.LAST_RESONANCE] - earlier_passes, 0
    )
    replace(snapshot, clock=len(winners)).restore_into(voter._learned.network)
