"""Stored features: a column of vectors, of packed bytes, or of zeros and ones as text."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._engine.matrix import has_gaps
from resonart._engine.packed import PackedBits
from resonart._messages import blamed_on_the_file, check_width
from resonart._networks.art2a import ART2A
from resonart._networks.suited import suited_network
from resonart._origin import Origin
from resonart._types import Array
from resonart.files.cells import Column, Places, is_text
from resonart.files.frames import Frame, Notes
from resonart.files.scratch import block_slices, stacked


def vectors_of(column: Column, width: int, bit_order: str, notes: Notes) -> Any:
    check_width(width)
    length = -(-width // 8) if bit_order else width
    if not bit_order and (whole := _in_place(column.cells, width)) is not None:
        return whole

    def read(part: Column) -> Any:
        lists = part.cells
        if is_text(lists.type):
            texts = pc.utf8_trim(part.present(), "[], \n")
            with blamed_on_the_file("vectors"):
                lists = pc.split_pattern_regex(texts, r"[,\s]+").cast(pa.list_(pa.float64()))
        if not hasattr(lists.type, "value_type"):
            part.refuse([True], "has no list of numbers, but {}")
        lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
        for row in np.flatnonzero((lengths != length) & (lengths > 0)):
            part[row : row + 1].refuse(
                [True], f"has a list of {lengths[row]} numbers, not {length}"
            )
        flat = pc.list_flatten(lists)
        is_short = flat.type in (pa.float32(), pa.float16())
        kind = flat.type if bit_order else pa.float32() if is_short else pa.float64()
        values = np.asarray(flat.cast(kind, safe=False)).reshape(-1, length)
        if not lengths.all():
            values, found = np.zeros((len(lengths), length), values.dtype), values
            values[lengths > 0] = found
        if bit_order:
            return as_bits(values, bit_order, width)
        return without_gaps(values, part.places, notes, lengths == 0)

    return stacked(read(column[rows]) for rows in block_slices(len(column.cells), width))


def _in_place(lists: pa.ChunkedArray, width: int) -> Array | None:
    """With no copy, if they are whole vectors of floats that lie end to end in one buffer."""
    if not pa.types.is_floating(getattr(lists.type, "value_type", pa.null())) or not len(lists):
        return None
    if pc.list_value_length(lists).unique().to_pylist() != [width]:
        return None
    first = (parts := [chunk.flatten() for chunk in lists.chunks])[0]
    buffer, end = first.buffers()[1], first.offset
    for part in parts:
        if part.null_count or (part.buffers()[1].address, part.offset) != (buffer.address, end):
            return None
        end += len(part)
    values = np.frombuffer(buffer, first.type.to_pandas_dtype(), end)[first.offset :]
    return None if has_gaps(values := values.reshape(-1, width)) else values


def as_stated(frame: Frame, origin: Origin, n_bits: int | None) -> Frame:
    """Pictures are flattened, and packed bytes become bits."""
    if not isinstance(array := frame.matrix, np.ndarray):
        return frame
    if array.ndim > 2:
        origin.image_shape, array = list(array.shape[1:]), array.reshape(len(array), -1)
    is_packed = origin.packed in ("big", "little") and array.shape[1] != n_bits
    return replace(frame, matrix=as_bits(array, origin.packed, n_bits) if is_packed else array)


def stored_features(frame: Frame, encoder: Any) -> Any:
    """Those of an input that the encoder, if there is one, leaves as it is."""
    values = frame.matrix
    has_missing = isinstance(values, np.ndarray) and has_gaps(values)
    are_vectors = encoder and encoder._holds_vectors
    if not (has_missing and (are_vectors or suited_network(values) is ART2A)):
        return values
    parts = map(frame.__getitem__, block_slices(*values.shape))
    return stacked(without_gaps(part.matrix, part.places, frame.notes) for part in parts)


def without_gaps(values: Array, places: Places, notes: Notes, is_missing: Any = False) -> Array:
    """A vector with a gap becomes zeros, which get no cluster."""
    is_missing = is_missing | np.isnan(values).any(axis=1)
    notes.tally("missing vectors, which are left blank", is_missing, places)
    return np.where(is_missing[:, None], 0, values) if is_missing.any() else values


def bits_of(column: Column, width: int, _: str, notes: Notes) -> Any:
    def read(part: Column) -> PackedBits:
        texts = part.present()
        notes.tally(
            "missing vectors, which are left blank", np.asarray(texts.is_null()), part.places
        )
        texts = texts.fill_null("0" * width)
        is_good = pc.and_(
            pc.match_substring_regex(texts, "^[01]*$"), pc.equal(pc.binary_length(texts), width)
        )
        part.refuse(pc.invert(is_good), f"has {{}}, which is not {width} zeros and ones")
        digits = np.frombuffer("".join(texts.to_pylist()).encode(), np.uint8).reshape(-1, width)
        return PackedBits(
            np.packbits(digits & 1, axis=1, bitorder="little"), width, bitorder="little"
        )

    return stacked(read(column[rows]) for rows in block_slices(len(column.cells), width))


def as_bits(array: Array, bit_order: Any, n_bits: int | None) -> PackedBits:
    """sentence-transformers takes 128 from each byte to make it signed. JSON has wider integers."""
    check_width(8 * array.shape[1])
    if array.dtype == np.int8:
        array = array.view(np.uint8) ^ 128
    elif array.dtype.kind == "i" and array.min() >= 0 and array.max() < 256:
        array = array.astype(np.uint8)
    with blamed_on_the_file(f"packed bits (`packed={bit_order!r}`)"):
        return PackedBits(array, n_bits, bitorder=bit_order)
