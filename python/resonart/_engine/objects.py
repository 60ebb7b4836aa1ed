"""Rows that come as Python objects: RDKit's bit vectors, and sets of tokens."""

from collections import ChainMap
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.packed import PackedBits

#: A model of tokens has every column that it could need, so new tokens never rebuild it.
TOKEN_COLUMNS = 2**31 - 1


def first_of(X: Any) -> Any:
    """The first row of a list, a Series or a flat array."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return next(iter(X), None) if is_flat else None


def is_bit_vector(row: Any) -> bool:
    return type(row).__name__ == "ExplicitBitVect"


def packed_bit_vectors(vectors: Any) -> PackedBits:
    from rdkit.DataStructs import BitVectToBinaryText

    width = first_of(vectors).GetNumBits()
    for row, vector in enumerate(vectors):
        if not is_bit_vector(vector) or vector.GetNumBits() != width:
            raise ValueError(f"row {row} of X is not a bit vector of {width} bits, as the first is")
    data = np.frombuffer(b"".join(map(BitVectToBinaryText, vectors)), np.uint8)
    return PackedBits(data.reshape(len(vectors), -1), width, bitorder="little")


def token_rows(sets: Iterable[Any], known: dict[str, int], learns: bool) -> Any:
    """New tokens get the next columns, in sorted order. `known` keeps them only if it learns."""
    for row, tokens in enumerate(sets):
        if not isinstance(tokens, set | frozenset) or not all(isinstance(t, str) for t in tokens):
            raise ValueError(f"row {row} of X must be a set of strings, as the model's rows are")
    unseen = sorted({token for tokens in sets for token in tokens if token not in known})
    new = {token: len(known) + place for place, token in enumerate(unseen)}
    if learns:
        known.update(new)
    column_of = ChainMap(known, new) if new and not learns else known
    rows = [sorted(map(column_of.__getitem__, tokens)) for tokens in sets]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter((column for row in rows for column in row), np.int64, starts[-1])
    entries = np.ones(len(columns), np.uint8), columns, starts
    return sparse.csr_array(entries, (len(rows), TOKEN_COLUMNS))
