"""FPS files of fingerprints: header lines, then on each line hex digits, a tab and an id."""

from collections.abc import Iterator

import numpy as np

from resonart._engine.packed import PackedBits
from resonart._messages import InputError, Mismatch, check_width, quoted
from resonart._origin import Origin
from resonart.files.frames import Frame
from resonart.files.streams import Lines, Source


def read_fps(source: Source) -> Iterator[Frame]:
    n_bits, is_in_header = None, True

    def parse(lines: Lines) -> Frame | None:
        nonlocal n_bits, is_in_header
        fingerprints, ids, numbers = [], [], []
        for number, line in lines:
            if line.startswith("#"):
                # Files are often joined with cat, so a header may come again.
                stated = _read_header(number, line, source.reading.origin)
                if stated and not is_in_header and stated != n_bits:
                    raise Mismatch(f"num_bits changes from {n_bits} to {stated}", number)
                n_bits = stated or n_bits
                continue
            is_in_header = False
            digits, tab, fields = line.partition("\t")
            if not tab:
                raise InputError(
                    f"expected hex digits, a tab and an id, not {quoted(line)}", number
                )
            try:
                fingerprint = bytes.fromhex(digits)
            except ValueError:
                raise InputError(
                    f"{quoted(digits)} is not whole bytes of hex digits", number
                ) from None
            n_bits = n_bits or 8 * len(fingerprint)
            if len(fingerprint) != -(-n_bits // 8) or not fingerprint:
                raise InputError(
                    f"it has {8 * len(fingerprint)} bits, where {n_bits or 'some'} are expected",
                    number,
                )
            fingerprints.append(fingerprint)
            ids.append(fields.partition("\t")[0].rstrip())
            numbers.append(number)
        if not (n_bits and ids):
            return None
        return source.frame({"id": ids}, numbers, matrix=_as_bits(fingerprints, n_bits, numbers))

    return source.by_lines(parse)


def _read_header(number: int, line: str, origin: Origin) -> int | None:
    """Returns num_bits, if this line states it."""
    key, _, value = (part.strip() for part in line[1:].partition("="))
    if key.lower() == "type":
        if value != (known := origin.fingerprint_type or value):
            raise Mismatch(f"its type is {quoted(value)}, but {quoted(known)} came before", number)
        origin.fingerprint_type = known
    if key.lower() != "num_bits":
        return None
    if not (value.isdecimal() and len(value) < 10 and int(value) > 0):
        raise InputError(f"num_bits must be a positive whole number, not {quoted(value)}", number)
    return int(value)


def _as_bits(fingerprints: list[bytes], n_bits: int, numbers: list[int]) -> PackedBits:
    check_width(n_bits, numbers[0])
    data = np.frombuffer(b"".join(fingerprints), np.uint8).reshape(len(fingerprints), -1)
    if n_bits % 8 and (rows := np.flatnonzero(data[:, -1] >> (n_bits % 8))).size:
        raise InputError(f"it has a bit set beyond num_bits={n_bits}", numbers[rows[0]])
    return PackedBits(data, n_bits, bitorder="little")
