"""Tables with ids, names and categories, which need no options."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import column_of, labels_of, refusal, run, written
from resonart import load
from resonart.encoders import TableEncoder
from resonart.files import streams
from sklearn.metrics import adjusted_rand_score

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
SEGMENTS = np.arange(300) % 3


def customers(path="a.csv", **others):
    rng = np.random.default_rng(0)
    columns = {
        "name": [f"Person {at // 2}" for at in range(300)],
        "CustomerID": 1000 + np.arange(300),
        "spend": rng.normal(50 * SEGMENTS, 4),
        "orders": rng.normal(9 * (SEGMENTS == 1)),
        "region": rng.choice(["north", "south", "west"], 300),
        "autopay": rng.choice(["Yes", "No"], 300),
    }
    pd.DataFrame(columns | others).to_csv(path, index=False)
    return path


def roles_in(result):
    lines = (re.fullmatch(r"  (\w.{19})('.*')", line) for line in result.stderr.splitlines())
    return {
        name: line[1].strip()
        for line in filter(None, lines)
        for name in line[2][1:-1].split("', '")
    }


def test_each_column_finds_its_role_and_the_model_remembers_it():
    result = run("cluster", customers(), "--clusters", 3, "--save", "m.art")
    assert adjusted_rand_score(labels_of(result), SEGMENTS) == 1
    assert column_of(result, "id")[:2] == ["1000", "1001"]
    assert roles_in(result)["name"] == "left out: name"
    regions = [f"region={at}" for at in ("north", "south", "west")]
    assert load("m.art").feature_names_in_.tolist() == ["spend", "orders", "autopay", *regions]
    later = run("predict", "m.art", "a.csv")
    assert (labels_of(later), column_of(later, "id")) == (
        labels_of(result),
        column_of(result, "id"),
    )
    assert len(labels_of(run("cluster", "a.csv", customers("b.csv")))) == 600


def test_names_that_never_repeat_are_the_ids():
    result = run("cluster", written("a.csv", "city,x\nOslo,1.5\nRome,9\nBern,1.6\n"))
    assert (column_of(result, "id"), labels_of(result)) == (["Oslo", "Rome", "Bern"], [0, 1, 0])


@pytest.mark.parametrize("values", [40, 300])
@pytest.mark.parametrize(
    ("form", "first"),
    [
        ("${},000.50", 1000.5),
        ("(${}.25)", -1.25),
        ("{}.000,50 €", 1000.5),
        ("{} 250", 1250),
        ("{} kg", 1),
        ("{}%", 1),
        ("{}.5 mg/dL", 1.5),
    ],
)
def test_amounts_are_numbers(form, first, values):
    table = Path(customers(other=[form.format(1 + row % values) for row in range(300)]))
    encoder = TableEncoder().fit(table)
    place = encoder.get_feature_names_out().tolist().index("other")
    assert encoder.transform(table).toarray()[0, place] == first


@pytest.mark.parametrize(
    ("form", "role"),
    [
        ("my parcel {} is late", "left out: sentence"),
        ("https://shop.example/{}", "left out: name"),
        ("{}-VHVEG", "left out: name"),
        ("{}0071", "left out: code"),
    ],
)
def test_text_and_codes_beside_numbers_are_left_out(form, role):
    cells = [form.format(f"{row * 7:04}") for row in range(300)]
    result = run("cluster", customers(other=cells))
    assert roles_in(result)["other"] == role
    assert labels_of(result) == labels_of(run("cluster", customers()))


def test_roles_do_not_depend_on_the_order_of_rows_or_files(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 200)
    table = pd.DataFrame({"shop": [f"s{row // 2}x" for row in range(500)], "x": np.sin(range(500))})
    table["town"] = ["Oslo", "Rome", "Bern", *["Oslo"] * 497]
    table[:3].to_csv("a.csv", index=False)
    table[3:].to_csv("b.csv", index=False)
    table.sample(frac=1, random_state=0).to_csv("c.csv", index=False)
    for files in (["a.csv", "b.csv"], ["b.csv", "a.csv"], ["c.csv"]):
        roles = roles_in(run("cluster", *files))
        assert roles == {"shop": "left out: name", "x": "number", "town": "category"}


@pytest.mark.parametrize(
    "cells",
    [
        ["no"] * 250 + ["mild", "severe"] * 25,
        ["0", "1", "2", "3+"] * 75,
        ["Yes", "No", "No line"] * 100,
    ],
)
def test_categories_that_start_like_numbers(cells):
    result = run("cluster", customers(other=cells, store_id=np.arange(300) % 7))
    roles = roles_in(result)
    assert (roles["other"], roles["store_id"]) == ("category", "left out: code")
    assert "long tails" not in result.stderr


def test_a_row_of_totals_is_refused_beside_categories_too():
    rows = "x,kind,y\n1,a,2\n3,a,2\n5,b,1\n7,b,9\n16,Total,14\n"
    assert "row of totals" in refusal("cluster", written("a.csv", rows))


def test_na_is_no_class_unless_it_is_a_code():
    for others, classes in [(["no", "yes"], "'no', 'yes'."), (["EU", "AS"], "'AS', 'EU', 'NA'.")]:
        table = customers(y=[*others, "NA"] * 100)
        assert f"Classes: {classes}" in run("train", table, "--target", "y").stderr


def test_a_stray_word_does_not_make_numbers_categories():
    assert "line 9: column 'spend'" in refusal(
        "cluster", customers(spend=["none yet" if at == 7 else at % 9 for at in range(300)])
    )


def test_a_few_remarks_do_not_make_numbers_names():
    spend = [*np.arange(290) * 1.7, *["tbd", "pending"] * 5]
    assert "line 292: column 'spend' has the text 'tbd'" in refusal(
        "cluster", customers(spend=spend)
    )


def test_twenty_whole_numbers_that_all_differ_are_amounts():
    pd.DataFrame({"x": np.arange(20) / 3, "y": np.arange(20) ** 2}).to_csv("a.csv", index=False)
    assert "A regression." in run("train", "a.csv", "--target", "y").stderr


def test_train_leaves_out_unlabelled_rows_and_is_judged_on_rows_it_did_not_learn():
    coin = np.random.default_rng(1).choice(["heads", "tails"], 300).astype(object)
    coin[:10] = None
    said = run("train", customers(y=coin), "--target", "y").stderr
    assert "with an empty target: 10 rows" in said
    assert "Classes: 'heads', 'tails'." in said
    assert float(said.split("tested on 58 others, it is right on ")[1][:4]) < 70
    said = run("train", customers(y=np.where(SEGMENTS, "b", "a")), "--target", "y").stderr
    assert "right on 100.0%. Always answering 'b' gets" in said
    assert "no row has a value" in refusal("train", customers(y=""), "--target", "y")
