"""Gaussian ART, dual vigilance and TopoART."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import resonart
import samples
from commands import column_of, labels_of, refusal, run, table_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import each_configuration
from resonart import (
    ART2AE,
    ART3,
    ARTMAPRegressor,
    DualVigilance,
    GaussianART,
    TopoART,
    reference,
)
from resonart.reference import gaussian_art
from sklearn.datasets import load_diabetes, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, completeness_score, homogeneity_score, r2_score

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
VIGILANCES = {"ART1": 0.6, "ART2A": 0.9, "ART2AE": 0.9, "FuzzyART": 0.85, "GaussianART": 0.6}
VIGILANCES |= {"HypersphereART": 0.9}


def network_and_twin(name, width, vigilance=None):
    given = {} if name in ("ART1", "ART2A") else {"bounds": ([-3] * width, [3] * width)}
    given |= {"max_radius": 2} if name == "HypersphereART" else {}
    vigilance = VIGILANCES[name] if vigilance is None else vigilance
    return (getattr(module, name)(vigilance, **given) for module in (resonart, reference))


def rows_for(name, count=150):
    X = samples.noisy_points(count, 12 if name == "ART1" else 4, noise=0.5)
    return 1 * (X > 0) if name == "ART1" else X


@settings(max_examples=40)
@given(samples.real_rows, samples.vigilances, st.sampled_from([1, 1e-3, 1e9]))
def test_gaussian_art_equals_the_reference(X, vigilance, scale):
    model, twin = network_and_twin("GaussianART", (X := X * scale).shape[1], vigilance)
    twin.fit(X.tolist())
    for _ in each_configuration():
        assert model.fit(X).labels_.tolist() == twin.labels_
        assert model.prototypes_.tolist() == twin.prototypes_
        assert model.score_samples(X + 0.1).tolist() == twin.score_samples((X + 0.1).tolist())


def test_the_series_are_exp_and_log():
    for x in np.geomspace(1e-9, 600, 50):
        assert gaussian_art.exp(-x) == pytest.approx(math.exp(-x), rel=1e-12)
        assert gaussian_art.log_of_product([x, 1e300, 1e300]) == pytest.approx(
            math.log(x) + 600 * math.log(10)
        )


@pytest.mark.parametrize("name", VIGILANCES)
def test_dual_vigilance_equals_the_reference(name):
    X, lower = rows_for(name), VIGILANCES[name] - 0.1
    network, twin = network_and_twin(name, X.shape[1])
    twin = reference.DualVigilance(twin, lower).partial_fit(X.tolist())
    for _ in each_configuration():
        model = DualVigilance(network, lower).partial_fit(X)
        assert model.labels_.tolist() == twin.labels_
        assert model.predict(X).tolist() == twin.predict(X.tolist())
    assert model.n_clusters_ < len(model.category_clusters_)
    assert_array_equal(model.fit(X).labels_, model.predict(X))
    assert_array_equal(
        DualVigilance(network, network.vigilance).fit(X).labels_, network.fit(X).labels_
    )


@pytest.mark.parametrize("name", VIGILANCES)
def test_topo_art_equals_the_reference_in_any_batches(name):
    X, options = rows_for(name, 230), {"min_size": 2, "period": 40}
    network, twin = network_and_twin(name, X.shape[1])
    expected = reference.TopoART(twin, **options).partial_fit(X.tolist()).labels_
    for cuts, _ in zip([[], [1, 40], [77], [229], [5]], each_configuration(), strict=False):
        model = TopoART(network, **options)
        for batch in np.split(X, cuts):
            model.partial_fit(batch)
        assert model.predict(X).tolist() == expected
    assert len(model.edges_) > 0


def test_any_shape_finds_a_vigilance_that_suits_few_rows():
    X, y = make_moons(200, noise=0.06, random_state=1)
    assert adjusted_rand_score(y, resonart.cluster(X, any_shape=True).labels_) == 1


def test_moons_on_the_command_line():
    X, y = make_moons(3000, noise=0.05, random_state=0)
    np.save("a.npy", np.vstack([X, [[-1, -0.5]]]))
    labels = labels_of(
        run("cluster", "a.npy", "--any-shape", "--report", "a.html", "--save", "m.art")
    )
    assert (adjusted_rand_score(y, labels[:-1]) > 0.95, labels[-1]) == (True, -1)
    assert Path("a.html").read_text().count("<line ") == len(resonart.load("m.art").edges_)
    dual = run("cluster", "a.npy", "--vigilance", 0.95, "--lower-vigilance", 0.9, "--save", "m.art")
    assert (
        labels_of(dual) == DualVigilance(ART2AE(0.95), 0.9).fit(np.load("a.npy")).labels_.tolist()
    )
    assert table_of(run("predict", "m.art", "a.npy")) == table_of(dual)


def test_train_regresses_on_fractions_or_on_request():
    frame = load_diabetes(as_frame=True).frame
    y = frame["bmi"]
    frame.to_csv("a.csv", index=False)
    assert "R squared" in run("train", "a.csv", "--target", "target", "--regress").stderr
    assert (
        table_of(run("train", "a.csv", "--target", "bmi", "--save", "m.art", "-o", "-"))[0][0]
        == "value"
    )
    result = run("predict", "m.art", "a.csv")
    values = pd.to_numeric(column_of(result, "value"))
    assert_allclose(values, ARTMAPRegressor().fit(X := frame.drop(columns="bmi"), y).predict(X))
    assert f"R squared is {r2_score(y, values):.3f}" in result.stderr
    assert run("explain", "m.art", "a.csv", "--row", 0).stdout.startswith("value ")
    assert "categories: " in run("info", "m.art").stdout


@pytest.mark.parametrize(
    ("targets", "kind"),
    [
        (np.arange(200) % 40, "class"),
        (np.arange(200) % 40 + 1, "class"),
        (np.arange(200) % 20 * 7, "class"),
        (np.arange(200) * 500, "value"),
        (np.arange(200) % 40 + 18, None),
    ],
)
def test_train_tells_whole_amounts_from_classes_or_asks(targets, kind):
    pd.DataFrame({"x": targets + 0.5, "y": targets}).to_csv("a.csv", index=False)
    if kind is None:
        assert "--regress if they are amounts" in refusal("train", "a.csv", "--target", "y")
        assert table_of(run("train", "a.csv", "--target", "y", "--classify"))[0][0] == "class"
    else:
        assert table_of(run("train", "a.csv", "--target", "y"))[0][0] == kind


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("red", "blue")])
def test_a_table_of_flags_or_categories_gives_rules_on_request(yes, no):
    Path("a.csv").write_text("a,b,y\n" + f"{yes},1,good\n{no},1,bad\n{no},0,bad\n" * 10)
    run("train", "a.csv", "--target", "y", "-o", "rules.csv", "--save", "m.art")
    assert set(pd.read_csv("rules.csv")["class"]) == {"good", "bad"}
    assert column_of(run("predict", "m.art", "a.csv"), "class") == ["good", "bad", "bad"] * 10


def test_train_names_a_rare_class_that_it_misses():
    X = (rng := np.random.default_rng(0)).random((1000, 3))
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.assign(y=np.where(rng.random(1000) < 0.05, "bad", "good")).to_csv("a.csv", index=False)
    assert "rows of 'bad', it finds 0." in run("train", "a.csv", "--target", "y").stderr
    frame.assign(y=np.where(X[:, 0] < 0.3, "bad", "good")).to_csv("a.csv", index=False)
    assert "it finds" not in run("train", "a.csv", "--target", "y").stderr


def test_a_node_that_wins_twice_gets_no_edge_to_itself():
    model = TopoART(ART3(0.9), min_size=1).fit(np.random.RandomState(0).rand(25, 3))
    assert len(model.edges_) > 0
    assert (model.edges_[:, 0] < model.edges_[:, 1]).all()


@pytest.mark.parametrize("width", [2, 3, 8, 30])
def test_gaussian_art_parts_separate_blobs_by_default(width):
    centres = np.random.default_rng(0).uniform(-10, 10, (8, width))
    centres[:, :2] = [(10 * (at % 3), 10 * (at // 3)) for at in range(8)]
    X, y = make_blobs(1000, centers=centres, cluster_std=0.4, random_state=0)
    labels = GaussianART().fit(X).labels_
    assert homogeneity_score(y, labels) > 0.9
    assert completeness_score(y, labels) > 0.8
