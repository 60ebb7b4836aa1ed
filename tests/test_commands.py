import os
import subprocess
import sys
import tracemalloc
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from commands import column_of, labels_of, refusal, run, table_of, written
from models import NETWORKS
from resonart import ART2A, ART2AE, AgglomerativeART, FuzzyART, Hierarchy, load
from resonart._engine.threads import MOST_THREADS
from resonart._jobs.options import Format, Network
from resonart._origin import Fingerprint
from resonart.cli import commands, options
from resonart.encoders._fingerprint_types import FINGERPRINTS
from resonart.files import formats
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import scale

IRIS = load_iris(as_frame=True)
SPECIES = IRIS.target_names[IRIS.target]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    IRIS.data.to_csv("iris.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("load_set", [load_iris, load_wine, load_digits])
def test_with_no_options_a_table_clusters_about_as_well_as_kmeans(load_set):
    X, y = load_set(return_X_y=True, as_frame=True)
    X.to_csv("table.csv", index=False)
    labels = labels_of(run("cluster", "table.csv", "--save", "model.art"))
    peer = KMeans(count := len(set(labels)), n_init=3, random_state=0).fit_predict(scale(X))
    assert count <= 50
    assert adjusted_mutual_info_score(y, labels) >= 0.9 * adjusted_mutual_info_score(y, peer)
    assert labels == AgglomerativeART(ART2AE()).fit(X).labels_.tolist()
    far = X.iloc[:1].copy()
    far.iloc[0, 2] += 100 * X.iloc[:, 2].std()
    far.to_csv("far.csv", index=False)
    assert labels_of(run("predict", "model.art", "far.csv")) == [-1]


def test_it_says_what_it_used_and_found():
    said = run("cluster", "iris.csv", "--columns", "Petal Width (cm),1").stderr
    assert "number              'sepal length (cm)', 'petal width (cm)'" in said
    assert "AgglomerativeART over ART2AE at vigilance" in said
    assert "each column standardised" in said
    [chosen] = [line.split() for line in said.splitlines() if "this run" in line]
    assert f"fall into {chosen[0]} clusters" in said


@pytest.mark.parametrize(("vigilance", "fault"), [(0.05, "one cluster"), (1, "alone")])
def test_a_useless_result_comes_with_a_better_vigilance(vigilance, fault):
    said = run("cluster", "iris.csv", "--vigilance", vigilance).stderr
    assert fault in said
    suggested = said.split("--vigilance ")[1].split(",")[0]
    assert 1 < len(set(labels_of(run("cluster", "iris.csv", "--vigilance", suggested)))) < 50


@pytest.mark.parametrize("name", sorted(set(NETWORKS) - {"ART1"}))
def test_every_network_can_be_named(name):
    result = run("cluster", "iris.csv", "--network", name.lower(), "--flat", "--save", "m.art")
    assert labels_of(result) == NETWORKS[name]().fit(IRIS.data).labels_.tolist()
    assert table_of(run("predict", "m.art", "iris.csv")) == table_of(result)
    assert "furthest from category" in run("explain", "m.art", "iris.csv", "--row", 7).stdout


@pytest.mark.parametrize("flags", [[], ["--flat"]])
def test_a_count_of_clusters(flags):
    assert len(set(labels_of(run("cluster", "iris.csv", "--clusters", 7, *flags)))) == 7


def test_a_vigilance_and_a_learning_rate_are_the_flat_networks():
    labels = labels_of(run("cluster", "iris.csv", "--vigilance", 0.8, "--learning-rate", 0.9))
    assert labels == ART2AE(0.8, learning_rate=0.9).fit(IRIS.data).labels_.tolist()
    assert labels != ART2AE(0.8).fit(IRIS.data).labels_.tolist()
    assert "takes no" in refusal("cluster", "iris.csv", "--network", "ART2", "--learning-rate", 1)


def test_one_pass_and_resume_continue_one_stream():
    IRIS.data[:70].to_csv("first.csv", index=False)
    later = IRIS.data[70:].iloc[:, ::-1].rename(columns=str.upper).assign(note="text")
    later.to_csv("later.csv", index=False, sep=";")
    first = run(
        "cluster",
        "first.csv",
        "--one-pass",
        "--network",
        "FuzzyART",
        "--bounds",
        "0:8",
        "--vigilance",
        0.9,
        "--save",
        "m.art",
    )
    second = run("cluster", "later.csv", "--resume", "m.art", "--save", "m.art")
    stream = FuzzyART(0.9, bounds=(0, 8)).partial_fit(IRIS.data)
    assert labels_of(first) + labels_of(second) == stream.labels_.tolist()
    assert (load("m.art").predict(IRIS.data) == stream.predict(IRIS.data)).all()
    assert "no column 'sepal length (cm)'" in refusal(
        "predict", "m.art", written("a.csv", "a,b\n1,2\n")
    )


def test_an_unseen_item_counts_against_the_match_and_resume_learns_it():
    run(
        "cluster",
        written("a.csv", "whole milk,café\ntea\n"),
        "--format",
        "items",
        "--save",
        "m.art",
    )
    later = written("b.csv", "cafe\u0301;whole milk\nwhole milk;jam;rye;ham\n")
    assert table_of(run("predict", "m.art", later))[1:] == [["0", "0", "1"], ["1", "-1", "0.25"]]
    assert labels_of(run("predict", "m.art", written("c.csv", "whole milk\n"))) == [0]
    assert labels_of(run("cluster", later, "--resume", "m.art", "--save", "m.art")) == [0, 2]
    assert labels_of(run("predict", "m.art", written("c.csv", "ham,jam\n"))) == [2]
    explained = run(
        "explain", "m.art", written("d.csv", "ham,jam,egg\n"), "--row", 0, "--plot", "search.png"
    ).stdout
    assert "shared with category 2: 'jam', 'ham'" in explained
    assert "only in the row, not in category 2: 'egg'" in explained


def test_a_model_remembers_its_fingerprint_settings():
    molecules = written("a.smi", "CCCCCCO a\nc1ccccc1 b\n")
    fitted = run("cluster", molecules, "--radius", 1, "--bits", 100, "--save", "m.art")
    assert table_of(run("predict", "m.art", molecules)) == table_of(fitted)
    assert "made with radius 1" in refusal("predict", "m.art", molecules, "--radius", 2)
    assert "no columns of SMILES" in refusal("predict", "m.art", "iris.csv")
    assert "radius: 1" in run("info", "m.art").stdout


def test_models_saved_from_python_are_read_by_name_or_in_order():
    IRIS.data.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    for model, path in [
        (ART2AE().fit(IRIS.data), "reversed.csv"),
        (ART2AE().fit(IRIS.data.to_numpy()), "iris.csv"),
        (Hierarchy(ART2AE(), [0.6, 0.8]).fit(IRIS.data), "reversed.csv"),
    ]:
        model.save("m.art")
        assert labels_of(run("predict", "m.art", path)) == model.labels_.tolist()
        assert "features: 4" in run("info", "m.art").stdout


def test_train_writes_rules_and_a_model_that_predict_uses():
    IRIS.data.assign(Species=SPECIES).to_excel("iris.xlsx", index=False)
    command = "train", "iris.xlsx", "--target", "species", "--vigilance", 0.5
    assert run(*command, "--save", "m.art").stdout == ""
    rules = run(*command)
    assert table_of(rules)[1][:2] == ["setosa", "50"]
    assert column_of(rules, "rule")[0].startswith("if 4.3 <= sepal length (cm) <= 5.8 and")
    assert np.mean(column_of(run("predict", "m.art", "iris.csv"), "class") == SPECIES) > 0.95
    assert "of the 150 rows with a label" in run("predict", "m.art", "iris.xlsx").stderr
    assert run("explain", "m.art", "iris.csv", "--row", 0).stdout.startswith("class 'setosa'")


def customers(count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "region": rng.choice(["north", "south", "west"], count),
            "member": rng.choice(["yes", "no"], count),
            "age": rng.integers(18, 80, count),
        }
    )
    return table.assign(
        churn=np.where((table["age"] > 50) & (table["region"] == "north"), "left", "stayed")
    )


def test_a_sheet_of_numbers_and_categories_gives_rules():
    customers(400, 0).to_excel("a.xlsx", index=False)
    rules = run("train", "a.xlsx", "--target", "churn", "--one-hot", "--save", "m.art", "-o", "-")
    assert "category            'region', 'member'" in rules.stderr
    leaving = [rule for label, _, rule in table_of(rules) if label == "left"]
    assert leaving
    assert all("age" in rule and "region is north" in rule for rule in leaving)
    later = customers(100, 1)
    later.loc[0, ["region", "churn"]] = "east", "stayed"
    later.to_csv("b.csv", index=False)
    result = run("predict", "m.art", "b.csv")
    assert "never seen by the model: 'region=east'" in result.stderr
    assert np.mean(column_of(result, "class") == later["churn"]) > 0.95
    run("train", "a.xlsx", "--target", "churn", "--network", "FuzzyART", "--save", "m.art")
    assert "this rule: if " in run("explain", "m.art", "b.csv", "--row", 1).stdout
    run("cluster", "a.xlsx", "--one-hot", "--save", "c.art", "--report", "c.html")
    assert len(labels_of(run("cluster", "b.csv", "--resume", "c.art", "--report", "c.html"))) == 100


def test_yes_and_no_are_one_and_zero():
    assert labels_of(run("cluster", written("a.csv", "a,b\nYes,no\nno,YES\nyes,No\n"))) == [0, 1, 0]


def test_a_table_of_categories_is_learned_whole_despite_ties():
    table = customers(300, 0)
    table.assign(age="aged " + table["age"].astype(str)).to_csv("a.csv", index=False)
    run("train", "a.csv", "--target", "churn", "--one-hot", "--save", "m.art")
    assert "Right on 100.0%" in run("predict", "m.art", "a.csv").stderr


def test_a_model_of_numbers_refuses_items():
    ART2A().fit(np.eye(9)).save("m.art")
    assert "did not learn from items" in refusal(
        "predict", "m.art", written("a.txt", "my card\n"), "--format", "items"
    )


def test_sweep_writes_a_table_and_draws_its_curve():
    result = run("sweep", "iris.csv", "--vigilances", "0.9,0.6")
    assert column_of(result, "n_clusters") == [
        str(ART2AE(v).fit(IRIS.data).n_clusters_) for v in (0.6, 0.9)
    ]
    assert "###" in result.stderr


IDS = ["007", "=1+1", "-5", "@cmd", "-2+3", "a;=b", 'say "hi", twice', "1e3", "NA", "é\nb"]


def test_ids_stay_as_typed_but_no_formula_reaches_a_spreadsheet():
    pd.DataFrame({"id": IDS, "x": np.linspace(0, 1, 10)}).to_csv("ids.csv", index=False)
    result = run("cluster", "ids.csv")
    assert column_of(result, "id") == ["007", "'=1+1", "-5", "'@cmd", "'-2+3", *IDS[5:]]
    assert '"a;=b"' in result.stdout
    run("cluster", "ids.csv", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").to_dict("list") == {
        "id": IDS,
        "cluster": labels_of(result),
        "match": list(map(float, column_of(result, "match"))),
    }


@pytest.mark.parametrize("value", [1, 0.5])
def test_explaining_a_sparse_row_costs_by_its_non_zeros(value):
    rows = written("a.svm", f"0 1:{value} 100000000:1\n0 5:1\n0 7:1 100000000:1\n")
    run("cluster", rows, "--vigilance", 0.4, "--save", "m.art")
    tracemalloc.start()
    explained = run("explain", "m.art", rows, "--row", 2).stdout
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "'x7'" in explained
    assert peak < 10**7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "iris.csv", "--clusters", 3, "--vigilance", 0], "cannot be used with"),
        (["cluster", "iris.csv", "--network", "art1"], "takes only 0 and 1"),
        (["cluster", "iris.csv", "--network", "art2a", "--bounds", "0:1"], "takes no --bounds"),
        (["cluster", "iris.csv", "--id", "name"], "no column 'name'"),
        (["cluster", "iris.csv", "-o", "out.xls"], "results go to"),
        (["predict", "iris.csv", "iris.csv"], "not a resonart model file"),
    ],
)
def test_a_bad_request_is_named(arguments, message):
    assert message in refusal(*arguments)


def test_an_option_that_the_input_cannot_honour_is_not_ignored():
    np.save("iris.npy", IRIS.data)
    assert "--columns does not apply" in refusal("cluster", "iris.npy", "--columns", "1,2")


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    for name in ["rdkit", *(name for name in sys.modules if name.startswith("rdkit."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert 'pip install ".[smiles]"' in refusal("cluster", written("a.smi", "CCO\n"))


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_shows_examples(name):
    assert f"resonart {name}" in run(name, "--help").stdout.split("Examples:")[1]


def test_a_real_process_keeps_results_and_messages_apart_in_any_locale():
    written("a.csv", "id,x\nZoë,1.5\n")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "resonart", "cluster", "a.csv"], capture_output=True, env=environment
    )
    assert (done.returncode, done.stdout) == (0, "id,cluster,match\nZoë,0,1\n".encode())
    assert b"1 cluster" in done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["cluster", "--help"], ["--version"], ["train"]])
def test_help_and_usage_errors_wait_for_no_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "resonart", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert "click" in imported
    assert "numpy" not in imported


def test_the_options_choices_are_what_the_package_has():
    assert (list(NETWORKS), list(formats.FORMATS)) == (
        list(get_args(Network)),
        list(get_args(Format)),
    )
    assert tuple(FINGERPRINTS) == get_args(Fingerprint)
    assert options.MOST_THREADS == MOST_THREADS


@pytest.mark.parametrize("width", [31, 32, 100, 400])
def test_a_table_of_any_width_shows_its_levels_of_use(width):
    levels = np.arange(150) % 3
    X = 2.0 ** levels[:, None] * np.random.default_rng(0).normal(10, 1, (150, width))
    pd.DataFrame(X).add_prefix("kwh").to_csv("a.csv", index=False)
    assert adjusted_mutual_info_score(levels, labels_of(run("cluster", "a.csv"))) == 1


def test_towns_on_one_latitude_are_told_apart():
    towns, noise = np.arange(120) % 3, np.random.default_rng(0).normal(0, 0.003, (2, 120))
    table = pd.DataFrame({"Latitude": 57.7 + noise[0], "Longitude": 12 + 2 * towns + noise[1]})
    table.to_csv("a.csv", index=False)
    assert adjusted_mutual_info_score(towns, labels_of(run("cluster", "a.csv"))) == 1


def test_a_weight_column_counts_as_copies_and_is_no_feature():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 2)), columns=["x", "y"])
    table.assign(n=(copies := rng.integers(1, 9, 80) ** 2)).to_csv("a.csv", index=False)
    table.loc[table.index.repeat(copies)].to_csv("b.csv", index=False)
    weighted = labels_of(run("cluster", "a.csv", "--weight", "n", "--clusters", 5))
    assert np.repeat(weighted, copies).tolist() == labels_of(
        run("cluster", "b.csv", "--clusters", 5)
    )
    assert "needs a weight of 0 or more" in refusal("cluster", "a.csv", "--weight", "x")
    assert "--weight cannot be used with --flat" in refusal(
        "cluster", "a.csv", "--weight", "n", "--flat"
    )
