"""Molecules as fingerprints, through RDKit."""

from collections.abc import Callable
from typing import Any

import joblib
import numpy as np

from resonart._engine.packed import PackedBits
from resonart._engine.threads import unbound
from resonart._extras import import_extra
from resonart._types import Array
from resonart.files.fingerprint_types import has_radius, is_reproduced
from resonart.files.messages import InputError
from resonart.files.reading import Reading
from resonart.files.recipe import Recipe
from resonart.files.salts import parent_smiles

MACCS_BITS = 166
#: Fewer molecules than this are done sooner than more processes would start.
FEWEST_FOR_PROCESSES = 8000


def settle_fingerprint(reading: Reading) -> None:
    recipe = reading.recipe
    if recipe.kind is None and not reading.width:
        recipe.strips_salts, recipe.salt_list = True, "chembl"
    recipe.settle_kind("smiles")
    kind = reading.option("fingerprint") or recipe.fingerprint
    if kind is None and recipe.radius is None and (recipe.kind != "smiles" or reading.width):
        raise InputError(
            "the earlier fingerprints did not come from molecules: give their --fingerprint, or "
            "Morgan's --radius"
        )
    recipe.fingerprint = kind = kind or "morgan"
    if has_radius(kind) and reading.option("radius") is None and recipe.radius is None:
        recipe.radius = 2
    if kind == "maccs":
        recipe.n_bits = MACCS_BITS
    else:
        recipe.n_bits = reading.option("bits") or recipe.n_bits or reading.width or 2048
    check_fingerprint_type(recipe)
    radius = f" of radius {recipe.radius}" * has_radius(kind)
    reading.note(f"{kind} fingerprints{radius}, {recipe.n_bits:,} bits")
    import_extra("rdkit", "smiles")


def check_fingerprint_type(recipe: Recipe, line: int | None = None) -> None:
    """Where molecules meet an FPS file, its type must be what they get."""
    if recipe.fingerprint is None or (stated := recipe.fingerprint_type) is None:
        return
    if not is_reproduced(stated, recipe.fingerprint, recipe.radius, recipe.n_bits):
        radius = f" of radius {recipe.radius}" * has_radius(recipe.fingerprint)
        fault = f"fingerprints of the type {stated[:200]!r} cannot be compared with"
        raise InputError(f"{fault} {recipe.fingerprint} ones{radius}", line)


def fingerprints(smiles: list[str], reading: Reading) -> PackedBits:
    """A SMILES that cannot be read gets no bits."""
    recipe = reading.recipe
    salt_list = (recipe.salt_list or "rdkit") if recipe.strips_salts else None
    settings = recipe.fingerprint, recipe.radius, recipe.n_bits, salt_list
    data = np.concatenate(in_parallel(_packed, smiles, reading.threads, *settings))
    return PackedBits(data, recipe.n_bits, bitorder="little")


def in_parallel(work: Callable[..., Any], texts: list[str], threads: int, *others: Any) -> Any:
    jobs = (joblib.delayed(work)(texts[at : at + 500], *others) for at in range(0, len(texts), 500))
    is_long = len(texts) >= FEWEST_FOR_PROCESSES or sum(map(len, texts)) > 2**21
    with unbound():
        return joblib.Parallel(threads if is_long else 1)(jobs)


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


def read_sdf_records(records: list[str], fields: list[str]) -> list[list[str]]:
    """Each one's title, SMILES, fields and molblock. Its SMILES is checked later, as any is."""
    chemistry, rows = import_extra("rdkit.Chem", "smiles"), []
    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        for record in records:
            (supplier := chemistry.SDMolSupplier()).SetData(record + "$$$$\n", sanitize=False)
            parsed = next(supplier, None)
            values = [parsed.GetProp(at) if parsed and parsed.HasProp(at) else "" for at in fields]
            smiles = "" if parsed is None else chemistry.MolToSmiles(parsed)
            molblock = "".join(record.partition("\nM  END")[:2]) if smiles else ""
            rows.append([record.partition("\n")[0].strip(), smiles, *values, molblock])
    return rows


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
