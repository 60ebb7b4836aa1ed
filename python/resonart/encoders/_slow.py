"""Encoders whose features take long to make, so that `resonart encode` keeps them in a file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from resonart._engine.packed import PackedBits
from resonart.encoders._base import Encoder
from resonart.encoders._vectors import vectors_of
from resonart.files.cells import Column
from resonart.files.frames import Frame
from resonart.files.scratch import slices, stacked

BLOCK_ROWS = 2**14


def slow_blocks(count: int, step: int = BLOCK_ROWS) -> Iterator[slice]:
    """With a progress bar on a terminal, if they take long."""
    with tqdm(total=count, unit=" rows", delay=2, disable=None, leave=False) as bar:
        for rows in slices(count, step):
            yield rows
            bar.update(rows.stop - rows.start)


class SlowEncoder(Encoder):
    def _values(self, frame: Frame, learns: bool) -> Any:
        if frame.marks.encoder != self._signature():
            return self._encode(frame, learns)
        frame.notes.add("the features are those in the file")
        cells = frame.table[frame.marks.hidden[0]]
        if hasattr(cells.type, "list_size"):
            return vectors_of(
                Column("", cells, frame.places), cells.type.list_size, "", frame.notes
            )
        return stacked(map(self._from_cells, filter(len, cells.chunks)))

    def _from_cells(self, cells: Any) -> Any:
        data = np.frombuffer(cells.buffers()[1], np.uint8)[cells.offset * cells.type.byte_width :]
        data = data[: len(cells) * cells.type.byte_width].reshape(len(cells), -1)
        return PackedBits(data, self._width(), bitorder="little")
