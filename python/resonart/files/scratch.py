"""Data that may exceed memory, in nameless temporary files that are mapped.

The system deletes such a file when its last map goes, however the process ends.
"""

import itertools
import mmap
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from resonart._engine.matrix import row_blocks
from resonart._engine.packed import PackedBits
from resonart._types import Array, Floats

BLOCK_CELLS = 2**22


class Scratch:
    """It is written by calls and not through the map, so that a full disk is an error."""

    def __init__(self) -> None:
        self.file, self.lock = TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def append(self, array: Array, dtype: Any) -> None:
        for block in row_blocks(array):
            self.file.write(np.ascontiguousarray(block, dtype).data)

    def mapped(self, dtype: Any) -> Array:
        size = self.file.seek(0, 2)
        content = mmap.mmap(self.file.fileno(), size, access=mmap.ACCESS_READ) if size else b""
        return np.frombuffer(content, dtype)


class NumberStore(Scratch):
    """Room for the columns of a table as numbers, so that text is parsed once."""

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__()
        self.file.truncate(8 * columns * rows)
        self.columns = self.mapped(np.float64).reshape(columns, rows)

    def keep(self, place: int, numbers: Floats) -> Floats:
        with self.lock:
            self.file.seek(place * numbers.nbytes)
            self.file.write(numbers.data)
            self.file.flush()
        return np.asarray(self.columns[place])


class Tables(Scratch):
    """A column's vectors lie end to end in a file of their own, and so can be one matrix."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: dict[tuple[int, Any], Scratch] = defaultdict(Scratch)
        self.lists: list[dict[int, _Lists]] = []

    def add(self, table: pa.Table) -> None:
        self.lists.append(own := {})
        for place, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
            if _holds_floats(field.type) and column.num_chunks == 1:
                cells = column.chunk(0)
                if not cells.values.null_count and len(cells.values) == len(cells.flatten()):
                    own[place] = _Lists(field, cells, self.numbers[place, field.type.value_type])
                    table = table.set_column(place, field.name, pa.nulls(len(table)))
        with pa.ipc.new_stream(self.file, table.schema) as stream:
            stream.write_table(table)

    def all(self) -> list[pa.Table]:
        reader, tables = pa.BufferReader(pa.py_buffer(self.mapped(np.uint8))), []
        numbers = {
            store: pa.array(store.mapped(kind.to_pandas_dtype()))
            for (_, kind), store in self.numbers.items()
        }
        for own in self.lists:
            table = pa.ipc.open_stream(reader).read_all()
            for place, lists in own.items():
                table = table.set_column(place, lists.field, lists.over(numbers[lists.store]))
            tables.append(table)
        return tables


def _holds_floats(kind: Any) -> bool:
    tests = pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list
    return any(test(kind) for test in tests) and pa.types.is_floating(kind.value_type)


class _Lists:
    """Writes an array's numbers to the store, and keeps the rest."""

    def __init__(self, field: pa.Field, cells: pa.Array, store: Scratch) -> None:
        numbers, own = np.asarray(cells.values), cells.buffers()[: cells.type.num_buffers]
        self.field, self.store, self.count, self.offset = field, store, len(cells), cells.offset
        self.buffers = [buffer and pa.py_buffer(buffer.to_pybytes()) for buffer in own]
        self.span = store.file.tell() // numbers.itemsize, len(numbers)
        store.append(numbers, numbers.dtype)

    def over(self, numbers: pa.Array) -> pa.Array:
        own = [numbers.slice(*self.span)]
        return pa.Array.from_buffers(
            self.field.type, self.count, self.buffers, offset=self.offset, children=own
        )


class Stack:
    """Blocks of rows as one matrix. A lone block, such as a mapped .npy, stays where it is."""

    def __init__(self) -> None:
        self.first: Any = None
        self.files: list[Scratch] = []
        self.count = self.width = self.entries = 0

    def add(self, block: Any) -> None:
        if self.first is None:
            self.first = block
        else:
            if isinstance(block, np.ndarray) and not np.can_cast(block.dtype, self._dtype):
                self.first, self.files = (
                    self.matrix().astype(np.result_type(block, self._dtype)),
                    [],
                )
            waiting = [] if self.files else [self.first]
            self.files = self.files or [Scratch() for _ in range(1 + 2 * sparse.issparse(block))]
            for values in (*waiting, block):
                self._write(values)
        self.count, self.width = self.count + block.shape[0], max(self.width, block.shape[1])

    def matrix(self) -> Any:
        if not self.files:
            return self.first
        values = self.files[0].mapped(self._dtype)
        if isinstance(first := self.first, PackedBits):
            return PackedBits(values.reshape(self.count, -1), first.n_bits, bitorder=first.bitorder)
        if not sparse.issparse(first):
            return values.reshape(self.count, -1)
        matrix = sparse.csr_array((self.count, self.width))
        # Assigned, since the constructor would copy the indices to a narrower type.
        matrix.data, matrix.indices = values, self.files[1].mapped(np.int64)
        matrix.indptr = np.append(0, self.files[2].mapped(np.int64))
        return matrix

    @property
    def _dtype(self) -> Any:
        kind = (self.first.data if isinstance(self.first, PackedBits) else self.first).dtype
        return np.float64 if sparse.issparse(self.first) else kind

    def _write(self, block: Any) -> None:
        self.files[0].append(block if isinstance(block, np.ndarray) else block.data, self._dtype)
        if sparse.issparse(block):
            self.files[1].append(block.indices, np.int64)
            self.files[2].append(block.indptr[1:].astype(np.int64) + self.entries, np.int64)
            self.entries += block.nnz


def stacked(blocks: Iterable[Any]) -> Any:
    stack = Stack()
    for block in blocks:
        stack.add(block)
    return stack.matrix()


def slices(count: int, step: int) -> Iterable[slice]:
    return itertools.starmap(slice, itertools.pairwise([*range(0, count, step), count]))


def block_slices(count: int, width: int) -> Iterable[slice]:
    """Of rows so wide, as many at a time as may be held in memory."""
    return slices(count, BLOCK_CELLS // width + 1)
