"""Holds chematic's bits and its reading of SDF to RDKit's, on which saved models depend.

RESONART_MOLECULES may name more files of SMILES, one on each line, as a PATH does.
"""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from commands import run, table_of, written
from numpy.testing import assert_array_equal
from rdkit import Chem, rdBase
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from resonart import _core
from resonart.encoders import MoleculeEncoder
from resonart.files import sdf

NCI = Path(__file__).parents[1] / "examples" / "nci.smi"
FILES = [NCI, *filter(None, os.environ.get("RESONART_MOLECULES", "").split(os.pathsep))]
DRUGS = [
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC(=O)Nc1ccc(cc1)c2ccc3[nH]ccc3n2",
    "C[C@H](N)c1ccc(/C=C/c2nc(s[n+]2C)[S@](=O)C)o1",
    "[O-][n+]1ccccc1-c1nnn[n-]1",
    "OB(O)c1ccc2Cc3ccccc3-c2c1",
    "C[Si](C)(C)OP(=O)(O)OS(=O)(=O)C(F)(Br)I",
]
UNUSUAL = [
    *("Cl[Pt](Cl)([NH3])[NH3]", "CC(=O)O[AlH3](O)O", "C[Hg]Cl", "[Fe+2]", "N->[Cu]"),
    *("[2H]C([2H])O", "[13CH3]c1ccccc1", "[H]/N=C(/C)N", "[H][H]", "*c1ccccc1"),
    *("CC1(C)CCCC(C)(C)N1[O]", "[CH3]", "[CH2]C=C", "CN(=O)=O", "CN=N#N", "[C-]#[O+]"),
    *("c1ccnc1", "c1cccc1", "CC(C)(C)(C)C", "cCO", "C=(N)=S", "Br:Br", "c1ccc2ccccc2Oc1"),
]
TYPOS = [*"CcNnOoSsPF()=#12/-", "", "[nH]", "[n+]", "[N+]", "[O-]", "(=O)", "(C)", "[C@H]"]


def smiles_in(path):
    return [line.split()[0] for line in Path(path).read_text().splitlines()]


def assert_rdkits_bits(smiles, radius=2, bits=2048):
    generator, expected = (
        GetMorganGenerator(radius, fpSize=bits),
        np.zeros((len(smiles), bits), "?"),
    )
    with rdBase.BlockLogs():
        for row, molecule in enumerate(map(Chem.MolFromSmiles, smiles)):
            expected[row] = generator.GetFingerprintAsNumPy(molecule) if molecule else False
    encoder = MoleculeEncoder(radius=radius, bits=bits, salts=None).fit(DRUGS)
    found = encoder.transform(smiles).toarray() > 0
    assert [smiles[row] for row in np.flatnonzero((found != expected).any(axis=1))] == []


def share_that_is_ordinary(smiles):
    return _core.are_ordinary_smiles(smiles, _core.Call(2, None)).mean()


@pytest.mark.parametrize("path", FILES, ids=lambda path: Path(path).name)
def test_a_library_gets_rdkits_bits_and_mostly_without_rdkit(path):
    assert_rdkits_bits(smiles := smiles_in(path))
    assert share_that_is_ordinary(smiles) > 0.9


@pytest.mark.parametrize(("radius", "bits"), [(0, 128), (1, 512), (3, 1024), (4, 2048), (2, 999)])
def test_metals_charges_isotopes_radicals_and_mistakes(radius, bits):
    assert_rdkits_bits(DRUGS + UNUSUAL, radius, bits)
    assert (share_that_is_ordinary(DRUGS), share_that_is_ordinary(UNUSUAL)) == (1, 0)


def test_a_typo_is_read_or_refused_as_rdkit_does():
    rng, typed = random.Random(0), []
    for text in DRUGS * 3000:
        place = rng.randrange(len(text))
        typed.append(text[:place] + rng.choice(TYPOS) + text[place + rng.randrange(2) :])
    assert_rdkits_bits(typed := sorted(set(typed)))
    assert 0.05 < share_that_is_ordinary(typed) < 0.5


@pytest.mark.parametrize("path", FILES, ids=lambda path: Path(path).name)
def test_an_sdf_record_is_read_as_rdkit_reads_it(path):
    fields = [
        ">  <id>  (1) \nA 1\n\n> <note>\ntwo\n lines \n\n> <empty>\n\n",
        "> 25 <a b>\n1\n\n> <a b>\n2\n\n",
        "> <_private>\n1\n\n",
        "",
    ]
    with rdBase.BlockLogs():
        parsed = map(Chem.MolFromSmiles, DRUGS * 4 + UNUSUAL + smiles_in(path)[::10])
        molecules = list(filter(None, parsed))
        molecules += map(Chem.AddHs, molecules[:150])
    texts = [Chem.MolToMolBlock(one) + fields[at % 4] for at, one in enumerate(molecules)]
    assert sdf.parsed_records(texts, True) == list(map(sdf.by_rdkit, texts))
    assert np.mean([bool(sdf.by_chematic(text).smiles) for text in texts]) > 0.6


@pytest.mark.usefixtures("in_a_new_folder")
@pytest.mark.parametrize("line", ["{0}", "{0} m{1}", "{0}\tm {1}\t7", "{0} |c:0|\tm{1} "])
def test_regular_lines_give_what_irregular_ones_do(line):
    text = "".join(line.format(smiles, at) + "\n" for at, smiles in enumerate(DRUGS))
    regular, other = written("a.smi", text), written("b.smi", text + "\n")
    assert_array_equal(*(table_of(run("cluster", f, "--keep-columns")) for f in (regular, other)))
