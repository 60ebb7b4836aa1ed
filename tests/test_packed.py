import numpy as np
import pytest
from numpy.testing import assert_array_equal
from resonart import PackedBits
from samples import noisy_bits
from sklearn.model_selection import train_test_split

X = noisy_bits(20, 13, density=0.5)


@pytest.mark.parametrize("bitorder", ["little", "big"])
def test_rows_survive_packing_and_selecting(bitorder):
    bits = PackedBits.pack(X, bitorder=bitorder)
    assert bits.shape == X.shape
    assert_array_equal(bits[[3, 1]].unpack(), X[[3, 1]])
    assert_array_equal(train_test_split(bits, shuffle=False)[0].unpack(), X[:15])


def test_the_bit_order_must_be_given():
    with pytest.raises(TypeError, match="bitorder"):
        PackedBits(np.packbits(X, axis=1))


@pytest.mark.parametrize(
    ("data", "n_bits", "bitorder", "message"),
    [
        (np.packbits(X, axis=1), 13, "little", "bit set beyond"),
        (np.packbits(X, axis=1), 17, "big", "take 3 bytes"),
        (np.packbits(X, axis=1), 13, "native", "'little' or 'big'"),
        (X.astype(int), None, "big", "uint8"),
    ],
)
def test_what_does_not_fit_is_refused(data, n_bits, bitorder, message):
    with pytest.raises(ValueError, match=message):
        PackedBits(data, n_bits, bitorder=bitorder)


def test_pack_refuses_other_values():
    with pytest.raises(ValueError, match="row 0, column 1 holds 2"):
        PackedBits.pack([[0, 2]], bitorder="big")


def test_numpy_cannot_take_the_bytes_for_features():
    with pytest.raises(TypeError, match="unpack"):
        np.asarray(PackedBits.pack(X, bitorder="big"))
