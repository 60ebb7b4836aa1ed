"""Molecules, sentences and tokens: in files, in pipes and in Python."""

import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import xarray
from click.testing import CliRunner
from commands import column_of, labels_of, refusal, run, table_of, written
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from resonart import ART1, ART2A, ART2AE, AgglomerativeART, cluster, load
from resonart.cli import commands

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
SMILES = ["CCCCCCO", "c1ccccc1O", "CCCCCCCO", "c1ccccc1[O-]", "CC(=O)Nc1ccc(O)cc1"]
MOLECULES = list(map(Chem.MolFromSmiles, SMILES))
LISTING = "".join(f"{text} m{at}\n" for at, text in enumerate(SMILES))


def test_an_sdf_gives_what_its_smiles_do():
    with Chem.SDWriter("a.sdf") as writer:
        for at, molecule in enumerate(map(Chem.AddHs, MOLECULES)):
            molecule.SetProp("_Name", f"m{at}")
            molecule.SetProp("code" if at else "other", f"c{at}")
            writer.write(molecule)
    assert table_of(run("cluster", "a.sdf")) == table_of(run("cluster", written("a.smi", LISTING)))
    assert column_of(run("cluster", "a.sdf", "--id", "code"), "id")[1:3] == ["c1", "c2"]
    result = run(
        "cluster", "a.sdf", written("b.sdf", "broken\n\n\nnonsense\n$$$$\n"), "--keep-bad-smiles"
    )
    assert table_of(result)[-1][:2] == ["broken", "-1"]
    assert "(b.sdf: line 1)" in result.stderr


@pytest.mark.parametrize(("title", "first"), [("", "V0"), ("name", "name")])
def test_an_sdf_without_titles_takes_its_ids_from_a_field(title, first):
    with Chem.SDWriter("a.sdf") as writer:
        for at, molecule in enumerate(map(Chem.Mol, MOLECULES)):
            molecule.SetProp("_Name", title)
            molecule.SetProp("Compound_ID", f"V{at}")
            writer.write(molecule)
    assert column_of(run("cluster", "a.sdf", "--save", "m.art"), "id")[0] == first
    assert column_of(run("predict", "m.art", "a.sdf"), "id")[0] == first


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("morgan", rdFingerprintGenerator.GetMorganGenerator(2).GetFingerprint),
        ("chiral", GetMorganGenerator(2, includeChirality=True).GetFingerprint),
        ("counts", GetMorganGenerator(2, countSimulation=True).GetFingerprint),
        ("rdkit", rdFingerprintGenerator.GetRDKitFPGenerator().GetFingerprint),
        ("atompair", rdFingerprintGenerator.GetAtomPairGenerator().GetFingerprint),
        ("maccs", MACCSkeys.GenMACCSKeys),
    ],
)
def test_fingerprints_are_rdkits_and_its_bit_vectors_go_in(kind, make):
    vectors = pd.Series(list(map(make, MOLECULES)), index=list("abcde"))
    model = AgglomerativeART(ART1(0.4)).fit(vectors)
    result = run("cluster", written("a.smi", LISTING), "--fingerprint", kind, "--save", "m.art")
    bits = np.array([list(vector) for vector in vectors])
    assert list(map(float, column_of(result, "match"))) == list(
        model.match_samples(bits, model.labels_)
    )
    assert table_of(run("predict", "m.art", "a.smi")) == table_of(result)
    with pytest.raises(ValueError, match="row 1 of X is not a bit vector"):
        model.predict([vectors["a"], None])


@pytest.mark.parametrize(
    ("kind", "same", "others"),
    [
        (
            "morgan",
            "RDKit-Morgan/1 radius=2 fpSize=8 useFeatures=0 useChirality=0 useBondTypes=1",
            ["radius=3", "countSimulation=1", "useBondTypes=0", "includeChirality=1", "new=1"],
        ),
        ("counts", "RDKit-Morgan/2 fpSize=8 radius=2 countSimulation=1", ["countBounds=1,3"]),
        ("chiral", "RDKit-Morgan/2 fpSize=8 radius=2 includeChirality=1", ["useFeatures=1"]),
        ("rdkit", "RDKit-Fingerprint/2 minPath=1 maxPath=7 nBitsPerHash=2", ["maxPath=5"]),
        ("atompair", "RDKit-AtomPair/2 fpSize=8 minLength=1 maxLength=30", ["maxLength=9"]),
    ],
)
def test_only_fingerprints_that_we_would_reproduce_are_compared(kind, same, others):
    run("cluster", written("a.smi", LISTING), "--bits", 8, "--fingerprint", kind, "--save", "m.art")
    run("predict", "m.art", written("a.fps", f"#type={same}\n0f\ta\n"))
    plain = "RDKit-Morgan/2" + " radius=2" * (kind != "morgan")
    for stated in [plain, "RDKit-Fingerprint/1", *(f"{same} {other}" for other in others)]:
        other = written("a.fps", f"#type={stated}\n0f\ta\n")
        assert "cannot be compared" in refusal("predict", "m.art", other)


@pytest.mark.parametrize(
    ("salt", "parent"),
    [
        ("CN(C)C(=N)NC(=N)N.OC(=O)CC(O)(CC(=O)O)C(=O)O", "CN(C)C(=N)NC(=N)N"),
        ("NCCc1cnc[nH]1.OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O", "NCCc1cnc[nH]1"),
        ("CCC[NH3+].[O-]C(=O)CCCCCCCCCCCCCCCCC.CS(C)=O", "CCCN"),
        ("CC(=O)[O-].CC(=O)[O-].[Zn+2]", "CC(=O)O"),
        ("CC(=O)[O-].CC(=O)[O-].[Cu+2].O", "CC(=O)O"),
        ("[O-]C(=O)c1ccccc1.[Na+]", "OC(=O)c1ccccc1"),
    ],
)
def test_a_salt_is_the_duplicate_of_its_parent(salt, parent):
    pairs = run("similar", written("a.smi", f"{salt} salt\n{parent} parent\n"))
    assert table_of(pairs)[1] == ["salt", "parent", "1"]


@pytest.mark.parametrize(
    ("kind", "pair"), [("chiral", "C[C@H](N)O C[C@@H](N)O"), ("counts", "CCCCCCCC CCCCCCCCCCCCC")]
)
def test_a_variant_parts_what_the_default_does_not(kind, pair):
    written("a.smi", pair.replace(" ", "\n"))
    assert column_of(run("similar", "a.smi", "--top", 1), "similarity") == ["1", "1"]
    assert "1" not in column_of(run("similar", "a.smi", "--fingerprint", kind), "similarity")


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("a.smi", "SMILES Name mw\nCCO m0 46.07\n", [["m0", "0"]]),
        ("a.smi", "CCO\ta\nCCO\tb\nCCO |^1:2|\tc\n", [["a", "0"], ["b", "0"], ["c", "1"]]),
        ("a.smi", "CCO\ta\n\tCO\n", [["a", "0"], ["CO", "-1"]]),
        ("a.txt", "CCO ethyl alcohol\nCCO a\n", [["ethyl alcohol", "0"], ["a", "0"]]),
        ("a.cxsmiles", "smiles\tmw\tid\nC[C@H](N)O |&1:1|\t9\tZ1\n", [["Z1", "0"]]),
    ],
)
def test_lines_of_smiles(name, content, rows):
    result = run("cluster", written(name, content), "--vigilance", 1)
    assert [row[:2] for row in table_of(result)[1:]] == rows


def test_the_id_may_come_before_the_smiles():
    turned = written("a.smi", "17\tCCN\n23\tCCO\n")
    assert column_of(run("cluster", turned), "id") == ["17", "23"]
    assert column_of(run("cluster", turned, "--smiles", 2, "--id", 1), "id") == ["17", "23"]


def test_a_salt_is_its_parent():
    tosylate = ".Cc1ccc(S(=O)(=O)O)cc1"
    lines = ["CCCN", "CCC[NH3+].[O-]S(=O)(=O)c1ccccc1", "CCCN" + tosylate, "c1ccncc1" + tosylate]
    result = run("cluster", written("a.smi", "\n".join(lines)), "--save", "m.art")
    assert labels_of(result) == labels_of(run("predict", "m.art", "a.smi")) == [0, 0, 0, 1]
    assert "taken as their parent: 3 (line 2," in result.stderr
    with pytest.raises(ValueError, match="encoders take such input"):
        ART1().fit(MOLECULES)


def test_one_odd_sentence_does_not_let_every_later_one_pass():
    things, ways = ["parcel", "order", "package", "delivery"], ["late", "lost", "damaged"]
    lines = [f"My {a} is {b}{'!' * n}" for a in things for b in ways for n in range(10)]
    run(
        "cluster",
        written("a.txt", "\n".join([*lines, "hello?"])),
        "--clusters",
        2,
        "--save",
        "m.art",
    )
    later = written("b.txt", "My parcel is late\nThe office printer is jammed\n")
    assert [label < 0 for label in labels_of(run("predict", "m.art", later))] == [False, True]


def test_sentences():
    lines = ["I forgot my password", "Where is my parcel?", "My parcel is late", "Reset a password"]
    pd.DataFrame({"n": range(4), "Title": lines}).to_csv("a.csv", index=False)
    labels = labels_of(run("cluster", "a.csv", "--text", "title", "--save", "m.art"))
    assert labels[0] == labels[3] != labels[1] == labels[2]
    assert labels_of(run("cluster", written("a.txt", "\n".join(lines)))) == labels
    kept = run("cluster", "a.csv", "--text", "title", "--keep-columns", "--summary", "s.csv")
    assert column_of(kept, "topic")[1] == "parcel, late"
    assert set(pd.read_csv("s.csv")["example"]) < set(lines)
    later = written("b.csv", "x,title\n1,My parcel is lost\n2,\n")
    assert labels_of(run("predict", "m.art", later, "--vigilance", 0.5)) == [labels[1], -1]
    named = run("predict", "m.art", later, "--vigilance", 0.5, "--keep-columns")
    assert column_of(named, "topic") == ["parcel, late", ""]
    assert "cannot be loaded" in refusal("cluster", "a.txt", "--embedder", ".")


@pytest.mark.parametrize("options", [[], ["--one-pass"]])
@pytest.mark.parametrize(
    "content", [LISTING, "x,y\n1,2\n5,6\n9,2\n", "1 1:1\n0 2:2\n", "[1, 2]\n[0, 1]\n"]
)
def test_standard_input_gives_what_a_file_does(content, options):
    piped = CliRunner().invoke(commands, ["cluster", "-", *options], content)
    assert labels_of(piped) == labels_of(run("cluster", written("a.txt", content), *options))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_stream_is_labelled_as_it_arrives_and_saved_when_stopped(ending):
    command = ["cluster", "-", "--format", "items", "--one-pass", "--save", "m.art"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-m", "resonart", *command], **pipes) as process:
        process.stdin.write("user logged in\n")
        assert process.stdout.readline() == "id,cluster,match,new\n"
        assert process.stdout.readline() == "0,0,1,1\n"
        for line, answer in [("disk is; full", "1,1,1,1"), ("user logged in", "2,0,1,0")]:
            process.stdin.write(line + "\n")
            assert process.stdout.readline() == answer + "\n"
        for _ in range(1 if ending == signal.SIGINT else 3):  # `timeout` sends more than one.
            process.send_signal(ending)
            time.sleep(0.001)
        assert process.wait() == 0
    assert labels_of(run("predict", "m.art", written("a.txt", "disk is; full\n"))) == [1]


@pytest.mark.parametrize("model", [ART1(0.6), ART2A(0.6), AgglomerativeART(ART1(0.6))])
def test_sets_of_tokens(model):
    assert model.partial_fit([{"a", "b"}, {"a", "b"}, {"c"}]).labels_.tolist() == [0, 0, 1]
    assert model.predict([{"c"}, {"c", "x", "y", "z"}]).tolist() == [1, -1]
    model.partial_fit([{"d", "e"}]).save("m.art")
    assert load("m.art").tokens_ == ["a", "b", "c", "d", "e"]
    assert load("m.art").trace({"e", "d"}).label == 2
    with pytest.raises(ValueError, match="set of strings"):
        model.predict(["ab"])
    with pytest.raises(ValueError, match="only ART1 and ART2A"):
        ART2AE().fit([{"a"}])


def test_an_xarray_in_memory_is_an_array():
    assert ART1().fit(xarray.DataArray(np.eye(2))).labels_.tolist() == [0, 1]


def test_a_list_of_short_smiles_is_molecules():
    model = cluster(["CCO", "CC(C)O", "CCN", "CCCl"])
    assert type(model.encoder_).__name__ == "MoleculeEncoder"
