"""All the input files as one matrix on disk, so that memory does not limit their size."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from tqdm import tqdm

from resonart._engine.matrix import row_blocks
from resonart._engine.packed import PackedBits
from resonart._types import Array
from resonart.files.cells import texts_of
from resonart.files.formats import read_file
from resonart.files.messages import InputError
from resonart.files.numbers import prepared
from resonart.files.reading import Batch, Reading
from resonart.files.streams import Source, is_pipe


@dataclass
class Dataset:
    #: A 2-D array, PackedBits or a CSR matrix, mapped from disk.
    X: Any
    #: The texts that every file has, by their roles in a Batch.
    roles: dict[str, Any]
    #: The input's own columns, if they were asked for.
    columns: pa.Table | None = None
    has_ids: bool = False

    @property
    def ids(self) -> Any:
        return self.roles["id"]


def row_numbers(first: int, count: int) -> pa.Array:
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def read_batches(paths: Sequence[Path], reading: Reading) -> Iterator[Batch]:
    """If live, a pipe's rows come as they arrive."""
    first_form, is_live = None, reading.is_live
    for number, path in enumerate(paths, 1):
        reading.file_name, rows = str(path) * (len(paths) > 1), 0
        try:
            is_piped = is_pipe(path)
            place = _copied(path, reading.scratch) if is_piped and not is_live else path
            for batch in read_file(Source(place, reading, is_piped and is_live)):
                first_form = first_form or _form(batch.values)
                if (form := _form(batch.values)) != first_form and not reading.skip:
                    raise InputError(f"it gives {form}, but {first_form} came before")
                if number == len(paths) and not rows:
                    _refuse_idle_options(batch, reading)
                rows += batch.values.shape[0]
                yield batch
            if not rows and not reading.skip:
                raise InputError("it has no rows")
        except InputError as error:
            name = "standard input" if str(path) == "-" else path
            raise InputError(f"{name}: {error}") from error.__cause__


def gathered(batches: Iterable[Batch], reading: Reading) -> Dataset:
    """The result points into the input files and `reading.scratch`."""
    spool, has_ids = _Spool(reading), False
    roles, columns = _Tables(reading.scratch / "roles"), _Tables(reading.scratch / "kept")

    def keep(batch: Batch) -> None:
        ids = {} if "id" in batch.roles else {"id": row_numbers(spool.count, batch.values.shape[0])}
        roles.add(pa.table(ids | batch.roles))
        if batch.columns is not None:
            columns.add(batch.columns)
        spool.add(batch.values)

    bar = tqdm(desc="reading", unit=" rows", unit_scale=True, disable=None, leave=False)
    with bar, ThreadPoolExecutor(1) as writer:
        written = None
        for batch in batches:
            _, written = written and written.result(), writer.submit(keep, batch)
            has_ids |= "id" in batch.roles
            bar.update(batch.values.shape[0])
        _ = written and written.result()
    texts = roles.table()
    named = zip(texts.column_names, texts.columns, strict=True)
    whole = {name: cells for name, cells in named if name == "outcome" or not cells.null_count}
    kept = columns.table() if columns.rows == spool.count else None
    return Dataset(prepared(spool.matrix(), reading), whole, kept, has_ids)


def _copied(pipe: Path, scratch: Path) -> Path:
    """So that it can be read twice."""
    copy = scratch / f"pipe-{len(list(scratch.iterdir()))}{''.join(pipe.suffixes)}"
    source: Any = nullcontext(sys.stdin.buffer) if str(pipe) == "-" else pipe.open("rb")
    with source as file, copy.open("wb") as target:
        shutil.copyfileobj(file, target)
    return copy


def _refuse_idle_options(batch: Batch, reading: Reading) -> None:
    later = {"scale", "missing"} if reading.recipe.number_columns else set()
    if isinstance(batch.values, np.ndarray) and reading.recipe.kind != "text":
        later = {"scale", "missing"}
    for name in sorted(reading.options.keys() - reading.heeded - later - {"image-shape"}):
        raise InputError(f"--{name} does not apply to this input")


class _Tables:
    """Appends tables to a file. Their columns may differ."""

    def __init__(self, path: Path) -> None:
        self.path, self.rows = path, 0

    def add(self, table: pa.Table) -> None:
        with self.path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as stream:
            stream.write_table(table)
        self.rows += len(table)

    def table(self) -> pa.Table:
        file, tables = pa.memory_map(str(self.path)), []
        while file.tell() < file.size():
            tables.append(pa.ipc.open_stream(file).read_all())
        if all(table.schema == tables[0].schema for table in tables):
            return pa.concat_tables(tables)
        try:
            return pa.concat_tables(tables, promote_options="permissive")
        except pa.ArrowException:
            return pa.concat_tables(map(as_texts, tables), promote_options="default")


def as_texts(table: pa.Table) -> pa.Table:
    return pa.table(list(map(texts_of, table.columns)), table.column_names)


class _Spool:
    """Appends batches to files. A lone batch, such as a mapped .npy, is used where it is."""

    def __init__(self, reading: Reading) -> None:
        self.folder = reading.scratch
        self.first: Any = None
        self.batches = self.count = self.entries = 0
        self.width = 0
        self.recipe = reading.recipe
        self.least_width = reading.width or 1

    @property
    def dtype(self) -> Any:
        return np.float32 if self.recipe.kind == "text" else np.float64

    def add(self, values: Any) -> None:
        if self.batches == 0:
            self.first = values
        else:
            if self.batches == 1:
                self._write(self.first)
            self._write(values)
        self.batches += 1
        self.count += values.shape[0]
        self.width = max(self.width, values.shape[1])

    def matrix(self) -> Any:
        first = self.first
        if sparse.issparse(first):
            # A sparse row does not say how wide it is, so it is at least as wide as the model.
            shape = (self.count, max(self.width, self.least_width))
            if self.batches == 1:
                return as_wide_as(first, shape[1])
            matrix = sparse.csr_array(shape)
            # Assigned, since the constructor would copy the indices to a narrower type.
            matrix.data, matrix.indices = (
                self._map("values", np.float64),
                self._map("columns", np.int64),
            )
            matrix.indptr = np.concatenate([[0], self._map("ends", np.int64)])
            return matrix
        if self.batches == 1:
            return first
        if isinstance(first, PackedBits):
            data = self._map("values", np.uint8).reshape(self.count, -1)
            return PackedBits(data, first.n_bits, bitorder=first.bitorder)
        return self._map("values", self.dtype).reshape(self.count, -1)

    def _write(self, values: Any) -> None:
        if isinstance(values, PackedBits):
            self._append("values", values.data, np.uint8)
        elif sparse.issparse(values):
            self._append("values", values.data, np.float64)
            self._append("columns", values.indices, np.int64)
            self._append("ends", values.indptr[1:].astype(np.int64) + self.entries, np.int64)
            self.entries += values.nnz
        else:
            self._append("values", values, self.dtype)

    def _append(self, name: str, array: Array, dtype: Any) -> None:
        with (self.folder / name).open("ab") as file:
            for block in row_blocks(array):
                file.write(np.ascontiguousarray(block, dtype).data)

    def _map(self, name: str, dtype: Any) -> Array:
        path = self.folder / name
        return np.memmap(path, dtype, "r+") if path.stat().st_size else np.empty(0, dtype)


def as_wide_as(X: Any, width: int) -> Any:
    """Sparse rows at that width, without a copy. Other rows state their own."""
    if not sparse.issparse(X):
        return X
    return sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], width))


def _form(values: Any) -> str:
    if isinstance(values, PackedBits):
        return f"{values.n_bits:,} bits in {values.bitorder} order"
    return "sparse rows" if sparse.issparse(values) else f"{values.shape[1]:,} columns"
