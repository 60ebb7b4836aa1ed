"""A salt's or a mixture's parent: counter-ions and solvents would join unrelated molecules."""

import functools
from importlib.resources import files
from typing import Any

from resonart._extras import import_extra

#: Models of format version 2 took these off too, beside RDKit's list: pamoate and two sulfonates.
VERSION_2_COUNTER_IONS = [
    "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O",
    "OS(=O)(=O)c1ccccc1",
    "OS(=O)(=O)c1ccc2ccccc2c1",
]


def parent_smiles(salt: Any, salt_list: str) -> str:
    """The largest fragment that is not on the list, made neutral."""
    standardize = import_extra("rdkit.Chem.MolStandardize.rdMolStandardize", "smiles")
    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        if salt_list == "rdkit":
            rest = _rdkit_remover().StripMol(salt, dontRemoveEverything=True)
        elif _has_carbon(salt) > _has_carbon(rest := _chembl_remover().remove(salt)):
            rest = salt  # In copper acetate, the acetate is no counter-ion.
        parent = standardize.LargestFragmentChooser(preferOrganic=True).choose(rest)
        neutral = standardize.Uncharger().uncharge(parent)
    return str(import_extra("rdkit.Chem", "smiles").MolToSmiles(neutral))


def _has_carbon(molecule: Any) -> bool:
    return any(atom.GetAtomicNum() == 6 for atom in molecule.GetAtoms())


@functools.cache
def _chembl_remover() -> Any:
    """By the lists of ChEMBL's structure pipeline (Bento et al. 2020). It never removes all."""
    folder = files(import_extra("chembl_structure_pipeline", "smiles")) / "data"
    lines = [
        line
        for name in ("solvents.smi", "salts.smi")
        for line in (folder / name).read_text("utf-8").splitlines()
    ]
    standardize = import_extra("rdkit.Chem.MolStandardize.rdMolStandardize", "smiles")
    return standardize.FragmentRemoverFromData("\n".join(lines) + "\n", False, True)


@functools.cache
def _rdkit_remover() -> Any:
    remover = import_extra("rdkit.Chem.SaltRemover", "smiles").SaltRemover()
    remover.salts += map(import_extra("rdkit.Chem", "smiles").MolFromSmarts, VERSION_2_COUNTER_IONS)
    return remover
