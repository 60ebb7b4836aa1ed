"""Molecules as RDKit's fingerprints. chematic makes the usual ones, ten times as fast."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow.compute as pc

from resonart import _core
from resonart._engine.packed import PackedBits
from resonart._engine.parameters import check_count
from resonart._engine.threads import (
    check_threads,
    default_threads,
    in_processes,
    quiet_call,
    unbound,
)
from resonart._extras import import_extra
from resonart._messages import MOST_COLUMNS, Mismatch
from resonart._origin import Fingerprint
from resonart._types import Array
from resonart.encoders._base import stored_encoder
from resonart.encoders._fingerprint_types import has_radius, is_reproduced
from resonart.encoders._roles import content_column
from resonart.encoders._salts import parent_smiles
from resonart.encoders._slow import BLOCK_ROWS, SlowEncoder, slow_blocks
from resonart.files.cells import Column
from resonart.files.frames import Frame
from resonart.files.scratch import stacked

MACCS_BITS = 166
#: The Morgan fingerprints that chematic makes.
BULK_RADII, BULK_WIDTHS = range(4), (128, 256, 512, 1024, 2048)
#: So many that the molecules which are left to RDKit may be worth its processes.
BULK_BLOCK_ROWS = 2**17


@stored_encoder
class MoleculeEncoder(SlowEncoder):
    """Turns SMILES or RDKit's molecules into fingerprints. One that RDKit cannot read gets no bits.

    Parameters
    ----------
    column : str, optional
        Of a frame. By default its only column, or its column of SMILES.
    fingerprint : {"morgan", "chiral", "counts", "maccs", "rdkit", "atompair"}
        "chiral" is Morgan's with stereochemistry, and "counts" with RDKit's count simulation.
    radius, bits : int
    salts : {"chembl", "rdkit"} or None
        Whose list of counter-ions a salt or a mixture loses. With None it stays whole.
    n_threads : int, optional

    Examples
    --------
    >>> MoleculeEncoder(bits=1024).fit_transform(["CCO", "CCO.Cl", "C1C"]).sum(axis=1).tolist()
    [6, 6, 0]
    """

    column: str | None = None
    _: KW_ONLY
    fingerprint: Fingerprint = "morgan"
    radius: int = 2
    bits: int = 2048
    salts: Literal["chembl", "rdkit"] | None = "chembl"
    n_threads: int | None = None

    _learns: ClassVar = {"column_": str}
    _input = "SMILES"

    def _fit(self, frame: Frame, is_whole: bool) -> None:
        self.column_ = content_column(frame, self.column, "smiles").name

    def _encode(self, frame: Frame, learns: bool) -> Any:
        column, threads = (
            self._own_column(frame),
            check_threads(self.n_threads) or default_threads(),
        )
        settings = (
            self.fingerprint,
            check_count("radius", self.radius, 0, 16),
            self._width(),
            self.salts,
        )
        frame.notes.add(f"{self._kind()} fingerprints, {self._width():,} bits")

        def encoded(rows: slice) -> PackedBits:
            smiles = (part := column[rows]).trimmed()
            data = _fingerprints(smiles.to_pylist(), threads, *settings)
            has_failed = ~data.any(axis=1)
            frame.notes.tally(
                "molecules that RDKit cannot read, which are left blank", has_failed, part.places
            )
            is_salt = np.asarray(pc.match_substring(smiles, ".")) & ~has_failed & bool(self.salts)
            frame.notes.tally("salts and mixtures, taken as their parent", is_salt, part.places)
            return PackedBits(data, self._width(), bitorder="little")

        step = BULK_BLOCK_ROWS if _is_bulk(*settings[:3]) else BLOCK_ROWS
        return stacked(map(encoded, slow_blocks(frame.count, step)))

    def _check_column(self, frame: Frame) -> None:
        """Stops before the long work if most of the first rows are no molecules."""
        first = self._own_column(frame)[0:200]
        has_failed = [molecule(smiles) is None for smiles in first.trimmed().to_pylist()]
        if 2 * sum(has_failed) > len(has_failed):
            advice = "Name the right column as `smiles`, or give `keep_bad_smiles=True`"
            first.refuse(has_failed, "has {}, and RDKit cannot read most of its SMILES. " + advice)

    def _check_type(self, stated: str | None) -> None:
        """Where molecules meet an FPS file, its type must be what they get."""
        if stated and not is_reproduced(stated, self.fingerprint, self.radius, self._width()):
            fault = f"fingerprints of the type {stated[:200]!r} cannot be compared with"
            raise Mismatch(f"{fault} {self._kind()} ones")

    def _kind(self) -> str:
        return f"radius-{self.radius} " * has_radius(self.fingerprint) + self.fingerprint

    def _width(self) -> int:
        return (
            MACCS_BITS
            if self.fingerprint == "maccs"
            else check_count("bits", self.bits, 1, MOST_COLUMNS)
        )

    def _own_column(self, frame: Frame) -> Column:
        is_known = frame.find(self.column_) and not (frame.marks.content and self.column is None)
        return frame.in_every_file(
            content_column(frame, self.column_ if is_known else None, "smiles")
        )

    def _examples(self, frame: Frame) -> dict[str, Any]:
        return {"smiles": self._own_column(frame).trimmed()}


def generator(kind: str, radius: int | None, n_bits: int) -> Any:
    generators = import_extra("rdkit.Chem.rdFingerprintGenerator", "smiles")
    if has_radius(kind):
        variant = {"includeChirality": kind == "chiral", "countSimulation": kind == "counts"}
        return generators.GetMorganGenerator(radius=radius, fpSize=n_bits, **variant)
    make = generators.GetRDKitFPGenerator if kind == "rdkit" else generators.GetAtomPairGenerator
    return make(fpSize=n_bits)


def molecule(smiles: str) -> Any:
    """None if RDKit cannot read it."""
    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        # RDKit would take what follows a space for a name, and read only the start.
        is_one_word = smiles.isascii() and len(smiles.split(" |")[0].split()) == 1
        return import_extra("rdkit.Chem", "smiles").MolFromSmiles(smiles) if is_one_word else None


def _is_bulk(kind: str, radius: int, n_bits: int) -> bool:
    return kind == "morgan" and radius in BULK_RADII and n_bits in BULK_WIDTHS


def _fingerprints(
    smiles: list[str], threads: int, kind: str, radius: int, n_bits: int, salt_list: str | None
) -> Array:
    """RDKit takes salts, metals, isotopes, radicals and whatever may be no molecule."""
    data, texts = np.zeros((len(smiles), -(-n_bits // 8)), np.uint8), np.array(smiles, object)
    if _is_bulk(kind, radius, n_bits):
        call, blank = quiet_call(threads, len(smiles)), bytes(n_bits // 8)
        is_ordinary = _core.are_ordinary_smiles(smiles, call)
        with unbound():
            found = import_extra("chematic", "smiles").bulk.rdkit_morgan(
                texts[is_ordinary].tolist(), radius, n_bits, n_threads=threads
            )
        joined = b"".join([bits or blank for bits in found])
        data[is_ordinary] = np.frombuffer(joined, np.uint8).reshape(-1, len(blank))
    if (is_left := ~data.any(axis=1)).any():
        settings = kind, radius, n_bits, salt_list
        parts = in_processes(_packed, texts[is_left].tolist(), threads, *settings)
        data[is_left] = np.concatenate(parts)
    return data


def _packed(
    smiles: list[str], kind: str, radius: int | None, n_bits: int, salt_list: str | None
) -> Array:
    def maccs(parsed: Any) -> Array:  # RDKit leaves bit 0 unused.
        keys = import_extra("rdkit.Chem.MACCSkeys", "smiles").GenMACCSKeys(parsed)
        return np.frombuffer(keys.ToBitString().encode(), np.uint8)[1:] & 1

    bits_of = maccs if kind == "maccs" else generator(kind, radius, n_bits).GetFingerprintAsNumPy
    data = np.zeros((len(smiles), -(-n_bits // 8)), np.uint8)
    for row, text in enumerate(smiles):
        if (parsed := molecule(text)) is not None:
            if salt_list and "." in text:  # Through SMILES, which sets up its rings again.
                parsed = molecule(parent_smiles(parsed, salt_list)) or parsed
            data[row] = np.packbits(bits_of(parsed), bitorder="little")
    return data
