"""Binary rows at eight features to a byte."""

from typing import Any, Literal, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from resonart._engine.parameters import check_count

BitOrder: TypeAlias = Literal["little", "big"]


def is_lazy(data: Any) -> bool:
    """xarray's arrays have the method too, and answer None if they are in memory."""
    return hasattr(type(data), "__dask_graph__") and data.__dask_graph__() is not None


class PackedBits:
    """A view of packed binary rows. It copies nothing, so a memory map stays on disk.

    Parameters
    ----------
    data : ndarray of uint8, of shape (n_rows, ceil(n_bits / 8))
        A Dask array too, for resonart.distributed.
    n_bits : int, optional
        The number of features. By default, eight for each byte.
    bitorder : {"little", "big"}
        Which bit of a byte comes first. RDKit and FPS files use "little"; ``numpy.packbits``
        and bblean use "big". There is no default, since a wrong guess would go unnoticed.

    Examples
    --------
    >>> bits = PackedBits.pack([[1, 0, 1], [0, 0, 1]], bitorder="little")
    >>> bits.data.tolist()
    [[5], [4]]
    >>> bits[1].unpack().tolist()
    [[0, 0, 1]]
    """

    def __init__(self, data: Any, n_bits: int | None = None, *, bitorder: BitOrder) -> None:
        self.data: Any = data if is_lazy(data) else np.asarray(data)
        if self.data.dtype != np.uint8 or self.data.ndim != 2:
            raise ValueError(
                "packed bits must be a 2-D array of uint8, not a "
                f"{self.data.ndim}-D array of {self.data.dtype}"
            )
        if bitorder not in ("little", "big"):
            raise ValueError(f"bitorder must be 'little' or 'big', not {bitorder!r}")
        n_bytes = self.data.shape[1]
        self.bitorder = bitorder
        self.n_bits = check_count("n_bits", 8 * n_bytes if n_bits is None else n_bits)
        if (needed := -(-self.n_bits // 8)) != n_bytes:
            raise ValueError(
                f"{self.n_bits} bits take {needed} bytes a row, but rows have {n_bytes}"
            )
        if not is_lazy(data):  # Then each partition is checked when it is read.
            self._check_padding()

    @classmethod
    def pack(cls, rows: ArrayLike, *, bitorder: BitOrder) -> Self:
        """Packs a 2-D array of zeros and ones."""
        bits = np.asarray(rows)
        if bits.ndim != 2:
            raise ValueError(f"rows must be a 2-D array, not {bits.ndim}-D")
        ones = bits == 1
        if (others := np.argwhere(~ones & (bits != 0))).size:
            row, column = others[0]
            raise ValueError(f"row {row}, column {column} holds {bits[row, column]}, not 0 or 1")
        return cls(np.packbits(ones, axis=1, bitorder=bitorder), bits.shape[1], bitorder=bitorder)

    def unpack(self) -> NDArray[np.uint8]:
        """The rows as zeros and ones, at a byte for each feature."""
        return np.unpackbits(self.data, axis=1, count=self.n_bits, bitorder=self.bitorder)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and the number of bits in each."""
        return len(self.data), self.n_bits

    def __sizeof__(self) -> int:
        """Dask moves whatever seems small to another worker."""
        return int(self.data.nbytes)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> Self:
        """Selects rows. The result is always 2-D."""
        if isinstance(rows, tuple):  # scikit-learn's splitters ask for X[rows, ...].
            if len(rows) != 2 or rows[1] is not Ellipsis:
                raise IndexError("PackedBits selects whole rows: unpack() it to select columns")
            rows = rows[0]
        return type(self)(np.atleast_2d(self.data[rows]), self.n_bits, bitorder=self.bitorder)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("PackedBits is not an array: use .unpack() for bits, or .data for bytes")

    def __repr__(self) -> str:
        return f"PackedBits({len(self)} rows, n_bits={self.n_bits}, bitorder={self.bitorder!r})"

    def _check_padding(self) -> None:
        if used := self.n_bits % 8:
            padding = 0xFF >> used if self.bitorder == "big" else (0xFF << used) & 0xFF
            if (rows := np.flatnonzero(self.data[:, -1] & padding)).size:
                raise ValueError(
                    f"row {rows[0]} has a bit set beyond its {self.n_bits} bits: "
                    f"n_bits or bitorder={self.bitorder!r} is wrong"
                )
