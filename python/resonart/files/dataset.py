"""All the input files as one matrix on disk, so that memory does not limit their size."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from tqdm import tqdm

from resonart._engine.packed import PackedBits
from resonart._types import Array
from resonart.files.arrays import is_binary
from resonart.files.formats import read_file
from resonart.files.recipe import Batch, Reading
from resonart.files.streams import InputError


class Texts:
    """One text for each row, kept in a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0

    def extend(self, texts: list[str] | range) -> None:
        entry = {"numbers": [texts.start, texts.stop]} if isinstance(texts, range) else texts
        with self.path.open("a", encoding="ascii") as file:
            file.write(json.dumps(entry) + "\n")
        self.count += len(texts)

    def __iter__(self) -> Iterator[str]:
        with self.path.open(encoding="ascii") as file:
            for entry in map(json.loads, file):
                yield from map(str, range(*entry["numbers"])) if isinstance(entry, dict) else entry

    def __len__(self) -> int:
        return self.count


@dataclass
class Dataset:
    #: A 2-D array, PackedBits or a CSR matrix, mapped from disk.
    X: Any
    ids: Texts
    #: These two are empty unless the input has them.
    targets: Texts
    smiles: Texts
    has_ids: bool = False

    def is_binary(self) -> bool:
        return isinstance(self.X, PackedBits) or is_binary(
            self.X.data if sparse.issparse(self.X) else self.X
        )


def read_dataset(paths: Sequence[Path], reading: Reading) -> Dataset:
    """The result points into the input files and `reading.scratch`."""
    ids, targets, smiles = (Texts(reading.scratch / name) for name in ("ids", "targets", "smiles"))
    data = Dataset(None, ids, targets, smiles)
    spool = _Spool(reading)
    with tqdm(desc="reading", unit=" rows", unit_scale=True, disable=None, leave=False) as bar:
        for path in paths:
            rows_before = len(data.ids)
            try:
                for batch in read_file(path, reading):
                    spool.add(batch.values)
                    _add_texts(data, batch)
                    bar.update(batch.values.shape[0])
                if len(data.ids) == rows_before:
                    raise InputError("it has no rows")
            except InputError as error:
                raise InputError(f"{path}: {error}") from error.__cause__
    data.X = spool.matrix()
    return data


def _add_texts(data: Dataset, batch: Batch) -> None:
    first = len(data.ids)
    data.has_ids |= batch.ids is not None
    data.ids.extend(batch.ids or range(first, first + batch.values.shape[0]))
    for texts, more in [(data.targets, batch.targets), (data.smiles, batch.smiles)]:
        if more and len(texts) == first:
            texts.extend(more)


class _Spool:
    """Appends batches to files. A lone batch, such as a mapped .npy, is used where it is."""

    def __init__(self, reading: Reading) -> None:
        self.folder = reading.scratch
        self.first: Any = None
        self.batches = self.count = self.entries = 0
        self.width = 0
        self.least_width = reading.width or 1

    def add(self, values: Any) -> None:
        if self.batches == 0:
            self.first = values
        elif _form(values) != _form(self.first):
            raise InputError(f"it gives {_form(values)}, but {_form(self.first)} came before")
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
        return self._map("values", np.float64).reshape(self.count, -1)

    def _write(self, values: Any) -> None:
        if isinstance(values, PackedBits):
            self._append("values", values.data, np.uint8)
        elif sparse.issparse(values):
            self._append("values", values.data, np.float64)
            self._append("columns", values.indices, np.int64)
            self._append("ends", values.indptr[1:].astype(np.int64) + self.entries, np.int64)
            self.entries += values.nnz
        else:
            self._append("values", values, np.float64)

    def _append(self, name: str, array: Array, dtype: Any) -> None:
        step = max(2**20 * len(array) // max(array.size, 1), 1)
        with (self.folder / name).open("ab") as file:
            for at in range(0, len(array), step):
                file.write(np.ascontiguousarray(array[at : at + step], dtype).data)

    def _map(self, name: str, dtype: Any) -> Array:
        path = self.folder / name
        return np.memmap(path, dtype, "r") if path.stat().st_size else np.empty(0, dtype)


def as_wide_as(X: Any, width: int) -> Any:
    """Sparse rows at that width, without a copy. Other rows state their own."""
    if not sparse.issparse(X):
        return X
    return sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], width))


def _form(values: Any) -> str:
    if isinstance(values, PackedBits):
        return f"{values.n_bits:,} bits in {values.bitorder} order"
    return "sparse rows" if sparse.issparse(values) else f"{values.shape[1]:,} columns"
