"""Files that hold one matrix: NumPy's .npy, SciPy's .npz, .fvecs and Matrix Market."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from scipy import io, sparse

from resonart._engine.matrix import as_matrix
from resonart._messages import InputError, blamed_on_the_file, check_width
from resonart.files.frames import Frame
from resonart.files.streams import Source, checked_archive

MOST_NPZ_BYTES = 2**35


def read_npy(source: Source) -> Iterator[Frame]:
    """NumPy maps only a file that has a name."""
    file, npy = source.seekable(), np.lib.format
    with blamed_on_the_file("a .npy file of numbers"):
        is_old = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        if len(shape) not in (2, 3, 4) or dtype.kind not in "biuf" or 0 in shape:
            raise ValueError(f"it must hold rows of numbers, not {dtype} of shape {shape}")
        array = np.memmap(file, dtype, "r", file.tell(), shape, "F" if is_fortran else "C")
    yield _frame(source, array)


def read_fvecs(source: Source) -> Iterator[Frame]:
    """Each row is its length, and then that many floats."""
    with blamed_on_the_file(".fvecs"):
        words = np.memmap(source.seekable(), "<i4", "r")
        rows = words.reshape(-1, max(int(words[0]), 1) + 1)
        if (rows[:, 0] != words[0]).any():
            raise ValueError("its rows differ in length")
    yield _frame(source, rows[:, 1:].view("<f4"))


def read_npz(source: Source) -> Iterator[Frame]:
    with blamed_on_the_file("a matrix from scipy.sparse.save_npz (save a dense array as .npy)"):
        checked_archive(file := source.seekable(), MOST_NPZ_BYTES)
        stored = sparse.load_npz(file)
        if hasattr(stored, "check_format"):
            stored.check_format(full_check=True)
        yield _frame(source, stored)


def read_matrix_market(source: Source) -> Iterator[Frame]:
    with blamed_on_the_file("Matrix Market"):
        # After a fault SciPy seeks to before the start, which on a real file aborts the process.
        yield _frame(source, io.mmread(BytesIO(source.seekable().read()), spmatrix=False))


def _frame(source: Source, matrix: Any) -> Frame:
    if not sparse.issparse(matrix):
        check_width(matrix[0].size)
    elif matrix.shape[0] > 2**20 + 1000 * matrix.nnz:
        raise InputError(f"it claims {matrix.shape[0]:,} rows for only {matrix.nnz:,} values")
    else:
        (matrix := as_matrix(matrix).values).sum_duplicates()
    return source.frame({}, np.arange(matrix.shape[0]), "row", matrix)
