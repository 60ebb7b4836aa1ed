"""NumPy's .npy, as a memory map, and SciPy's .npz."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from resonart._engine.matrix import as_matrix
from resonart._engine.packed import PackedBits
from resonart._types import Array
from resonart.files.messages import InputError, blamed_on_the_file, check_width
from resonart.files.reading import Batch, Reading
from resonart.files.streams import Source, check_archive, seekable

MOST_NPZ_BYTES = 2**35


def read_npy(source: Source) -> Iterator[Batch]:
    path, reading, recipe = source.path, source.reading, source.reading.recipe
    with blamed_on_the_file("a .npy file of numbers"):
        array: Array = np.lib.format.open_memmap(seekable(path, reading.scratch), "r")
    if array.ndim not in (2, 3, 4) or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"it must hold rows of numbers, not {array.dtype} of shape {array.shape}")
    is_bytes = array.dtype == np.uint8 and array.ndim == 2
    if array.ndim > 2:
        recipe.image_shape = list(array.shape[1:])
        array = array.reshape(len(array), -1)
    reading.option("packed")
    if recipe.packed in ("big", "little"):
        yield Batch(as_bits(array, reading))
        return
    check_width(array.shape[1])
    is_settled = recipe.packed or recipe.image_shape or reading.width == array.shape[1]
    if is_bytes and not is_settled and array.max() > 1:
        raise InputError(
            "its bytes may be packed bits. Give --packed big (NumPy, bblean), --packed little "
            "(RDKit), or --packed no if they are plain numbers"
        )
    recipe.settle_kind("matrix")
    yield Batch(array)


def as_bits(array: Array, reading: Reading) -> PackedBits:
    recipe = reading.recipe
    recipe.settle_kind("bits")
    check_width(8 * array.shape[1])
    n_bits = reading.option("bits") or recipe.n_bits or reading.width
    if array.dtype.kind == "i" and array.min() >= 0 and array.max() < 256:  # As JSON gives them.
        array = array.astype(np.uint8)
    with blamed_on_the_file(f"packed bits (--packed {recipe.packed})"):
        return PackedBits(array, n_bits, bitorder="big" if recipe.packed == "big" else "little")


def read_npz(source: Source) -> Iterator[Batch]:
    """A zip cannot be mapped, so this one format is read whole."""
    path, reading = source.path, source.reading
    reading.recipe.settle_kind("sparse")
    with blamed_on_the_file("a matrix from scipy.sparse.save_npz (save a dense array as .npy)"):
        check_archive(path := seekable(path, reading.scratch), MOST_NPZ_BYTES)
        stored = sparse.load_npz(path)
        if hasattr(stored, "check_format"):
            stored.check_format(full_check=True)
        if stored.shape[0] > 2**20 + 1000 * stored.nnz:
            raise InputError(f"it claims {stored.shape[0]:,} rows for only {stored.nnz:,} values")
        rows = as_matrix(stored).values
        rows.sum_duplicates()
    yield Batch(rows)
