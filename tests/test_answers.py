"""Summaries, kept columns and outliers."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from commands import column_of, refusal, run, summary_of, table_of, written
from rdkit import Chem
from resonart import ART1, ART2A, ART2AE, AgglomerativeART, FuzzyART, HypersphereART, cluster, load
from resonart.report import Summary
from samples import noisy_bits

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
NCI = Path(__file__).parents[1] / "examples" / "nci.smi"


def test_descriptions_are_in_the_users_terms():
    table = written("a.csv", "id,age,pet\na,70,cat\nb,72,cat\nc,74,cat\nd,20,dog\ne,22,dog\n")
    assert summary_of(table, "--one-hot", "--clusters", 2).to_numpy().tolist()[0] == [
        0,
        3,
        "b",
        "pet is cat (100%), high age (about 72)",
    ]
    baskets = written("a.txt", "egg,ham\nham,egg,jam\ntea\n")
    assert summary_of(baskets, "--format", "items")["description"].tolist() == ["egg, ham", "tea"]
    sentences = ["my parcel is late", "a lost parcel", "reset the password", "password forgotten"]
    X = np.repeat(np.eye(2), 2, axis=0)
    words = Summary(ART2A().fit(X), X, sentences=sentences).descriptions
    assert words == ["parcel, late, lost", "password, forgotten, reset"]


def test_molecules_share_their_substructure_and_go_out_as_sdf():
    lines = NCI.read_text().splitlines(keepends=True)[:150]
    summary = summary_of(written("a.smi", "".join(lines)), "-o", "out.sdf", "--keep-columns")
    molecules = list(Chem.SDMolSupplier("out.sdf"))
    assert [at.GetProp("_Name") for at in molecules] == [line.split()[1] for line in lines]
    members = [at for at in molecules if at.GetProp("cluster") == "0"]
    core = Chem.MolFromSmarts(summary["description"][0])
    assert core.GetNumAtoms() > 3
    assert [at.HasSubstructMatch(core) for at in members] == [True] * summary["size"][0]
    chosen = [at.GetProp("id") for at in members if at.GetProp("is_representative") == "1"]
    assert chosen == [summary["representative"][0]]
    assert "an SDF takes molecules" in refusal(
        "cluster", written("a.csv", "x\n1.5\n"), "-o", "a.sdf"
    )


def test_kept_columns_stay_as_they_were_and_text_stays_text():
    rows = 'id,smiles,cluster,zip,mw\n=1+1,CCO,"a\n\n$$$$",007,46.07\nb,CCO,,012,-1e3\n'
    result = run("cluster", written("a.csv", rows), "--keep-columns")
    assert table_of(result)[0][:6] == ["id", "smiles", "input_cluster", "zip", "mw", "cluster"]
    assert table_of(result)[2] == ["b", "CCO", "", "012", "-1e3", "0", "1", "2", "0"]
    run("cluster", "a.csv", "--keep-columns", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [(cells[at].value, cells[at].data_type) for at in (0, 3, 4)] == [
        ("=1+1", "s"),
        ("007", "s"),
        ("46.07", "s"),
    ]
    run("cluster", "a.csv", "--keep-columns", "-o", "out.sdf")
    assert [at.GetProp("zip") for at in Chem.SDMolSupplier("out.sdf")] == ["007", "012"]


def test_keywords_keep_what_a_topic_is_about_in_one_form():
    X = np.repeat(np.eye(2), 2, axis=0)
    sentences = ["top up 20", "top up limit", "currency exchange", "exchanging currencies"]
    assert Summary(ART2A().fit(X), X, sentences=sentences).descriptions == [
        "top, limit",
        "currencies, exchange",
    ]


def test_a_summary_is_of_the_clusters_that_were_fitted():
    X = noisy_bits(400, 40)
    model = AgglomerativeART(ART1(0.4)).fit(X)
    assert Summary(model, X).labels.tolist() == model.labels_.tolist()
    assert Summary(model, X[::-1]).labels.tolist() == model.predict(X[::-1]).tolist()


@pytest.mark.parametrize(
    "model", [ART2AE(), FuzzyART(), HypersphereART(), AgglomerativeART(ART2AE())]
)
def test_learned_oddities_are_still_outliers(model):
    X = np.vstack([np.random.default_rng(0).normal(size=(300, 3)), np.full((6, 3), 9)])
    scores = model.fit(X).outlier_scores(X)
    assert scores[300:].min() > scores[:300].max()


def test_a_bad_value_is_named_by_its_row_in_the_whole():
    X = np.zeros((70_000, 1))
    X[-1] = np.nan
    with pytest.raises(ValueError, match="row 69999"):
        ART2AE().fit([[0], [1]]).outlier_scores(X)


def test_a_set_that_shares_nothing_is_an_outlier():
    sets = [{"a", "b"}] * 9 + [{"c"}]
    assert ART1().fit(sets).outlier_scores(sets).tolist() == [0] * 9 + [0.5]


def test_outliers_and_nearest_clusters_on_the_command_line():
    np.save("a.npy", X := np.random.default_rng(0).normal(size=(60, 3)))
    result = run("cluster", "a.npy", "--outliers", "--clusters", 4, "--save", "m.art")
    scores = list(map(float, column_of(result, "outlier_score")))
    assert scores == load("m.art").outlier_scores(X).tolist()
    top = run("predict", "m.art", "a.npy", "--top", 2)
    assert (
        list(map(int, column_of(top, "cluster"))) == load("m.art").nearest(X, 2)[0].ravel().tolist()
    )


def test_one_wild_row_does_not_let_later_ones_pass_for_known():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3)) + 9 * (np.arange(2000) % 2)[:, None]
    np.save("a.npy", np.vstack([X, [300, 0, 0]]))
    np.save("b.npy", np.vstack([X, [0, 40, 0]]))
    run("cluster", "a.npy", "--clusters", 2, "--save", "m.art")
    labels = column_of(run("predict", "m.art", "b.npy"), "cluster")
    assert (labels[-1], labels.count("-1")) == ("-1", 1)


def test_text_that_looks_like_a_workbooks_markup_stays_text():
    markup = "<r><t>a</t></r></is><f>1+1</f><is><r></r>"
    run("cluster", written("a.csv", f"id,x\n{markup},1.5\n"), "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == markup


def test_a_summary_prints_and_tells_a_large_cluster_from_the_other_rows():
    table = {"spend": [10, 11, 12, 13] * 9 + [90, 91, 92, 93]}
    assert repr(Summary(cluster(table, n_clusters=2), table)).splitlines() == [
        "cluster      size  description",
        "      0        36  low spend (about 11.5)",
        "      1         4  high spend (about 91.5)",
    ]
