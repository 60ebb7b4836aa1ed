"""SMILES, as Morgan fingerprints through RDKit."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from resonart._engine.packed import PackedBits
from resonart._engine.threads import unbound
from resonart._extras import import_extra
from resonart.files.recipe import Batch, Reading
from resonart.files.streams import InputError, filled_lines, quoted

#: Fewer molecules than this are done sooner than more processes would start.
FEWEST_FOR_PROCESSES = 8000


def read_smiles(path: Path, reading: Reading) -> Iterator[Batch]:
    """Each line is a SMILES and then, after a space or a tab, its id."""
    for lines in filled_lines(path, reading.encoding):
        records = [
            (number, *_split(line))
            for number, line in lines
            if not line.startswith("#") and line.split(None, 1)[0].lower() != "smiles"
        ]
        if records:
            numbers, smiles, ids = map(list, zip(*records, strict=True))
            yield Batch(fingerprints(smiles, numbers, "line", reading), ids, smiles=smiles)


def _split(line: str) -> tuple[str, str]:
    """A molecule with no id is known by its SMILES."""
    smiles, *rest = line.split(None, 1)
    name = rest[0] if rest else ""
    if name.startswith("|") and name.count("|") > 1:  # ChemAxon's extension belongs to the SMILES.
        name = name.split("|", 2)[2].lstrip()
    return smiles, name.partition("\t")[0].rstrip() or smiles


def fingerprints(
    smiles: list[str], places: Sequence[int], unit: str, reading: Reading
) -> PackedBits:
    recipe = reading.recipe
    recipe.settle_kind("smiles")
    if recipe.radius is None and (recipe.kind != "smiles" or reading.width):
        raise InputError("the earlier fingerprints did not come from SMILES: give their --radius")
    recipe.radius = 2 if recipe.radius is None else recipe.radius
    recipe.n_bits = recipe.n_bits or reading.width or 2048
    reading.note(f"Morgan fingerprints of radius {recipe.radius}, {recipe.n_bits:,} bits")
    import_extra("rdkit", "smiles")
    jobs = (
        joblib.delayed(_morgan)(smiles[at : at + 1000], recipe.radius, recipe.n_bits)
        for at in range(0, len(smiles), 1000)
    )
    processes = reading.threads if len(smiles) >= FEWEST_FOR_PROCESSES else 1
    with unbound():
        data = np.concatenate(joblib.Parallel(processes)(jobs))
    for row in np.flatnonzero(~data.any(axis=1)).tolist():
        fault = f"RDKit cannot read the SMILES {quoted(smiles[row])}"
        if not reading.keeps_bad_smiles:
            raise InputError(
                f"{fault}. --keep-bad-smiles gives such rows the cluster -1", places[row], unit
            )
        reading.notes.append(f"{unit} {places[row]}: {fault}, so its cluster is -1")
    return PackedBits(data, recipe.n_bits, bitorder="little")


def morgan_generator(radius: int, n_bits: int) -> Any:
    generators = import_extra("rdkit.Chem.rdFingerprintGenerator", "smiles")
    return generators.GetMorganGenerator(radius=radius, fpSize=n_bits)


def molecule(smiles: str) -> Any:
    """None if RDKit cannot read it."""
    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        # RDKit would take what follows a space for a name, and read only the start.
        is_one_word = smiles.isascii() and len(smiles.split(" |")[0].split()) == 1
        return import_extra("rdkit.Chem", "smiles").MolFromSmiles(smiles) if is_one_word else None


def _morgan(smiles: list[str], radius: int, n_bits: int) -> Any:
    """A SMILES that cannot be read gets no bits."""
    generator = morgan_generator(radius, n_bits)
    data = np.zeros((len(smiles), -(-n_bits // 8)), np.uint8)
    for row, text in enumerate(smiles):
        if (parsed := molecule(text)) is not None:
            data[row] = np.packbits(generator.GetFingerprintAsNumPy(parsed), bitorder="little")
    return data
