"""Python, the command and a reloaded model are one product."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import resonart
from commands import column_of, labels_of, run
from numpy.testing import assert_allclose
from resonart import load
from resonart.encoders import TextEncoder
from resonart.report import Summary

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
INPUTS = Path(__file__).with_name("saved_models") / "inputs"


def lines(path):
    return path.read_text().splitlines()


def json_lines(path):
    return pd.read_json(path, lines=True, precise_float=True)


#: For each file, how Python would hold it, and the options.
KINDS = {
    "plain.csv": (pd.read_csv, {}),
    "customers.csv": (pd.read_csv, {}),
    "customers.csv, by rank": (pd.read_csv, {"scale": "quantile"}),
    "tickets.csv": (pd.read_csv, {}),
    "molecules.smi": (lambda path: [line.split()[0] for line in lines(path)], {}),
    "vectors.jsonl": (json_lines, {}),
    "sets.jsonl": (json_lines, {}),
    "app.log": (lines, {"format": "log"}),
    "array.npy": (np.load, {}),
    "images.npy": (np.load, {}),
    "packed.npy": (np.load, {"packed": "big"}),
    "bits.fps": (Path, {}),
    "baskets.txt": (Path, {}),
    "sparse.svm": (Path, {}),
}


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", value)]


@pytest.mark.parametrize("kind", KINDS)
def test_python_the_command_and_a_reloaded_model_agree(kind):
    (held, options), first = KINDS[kind], INPUTS / kind.split(",")[0]
    later = first.with_stem(f"{first.stem}-later")
    fitted = run("cluster", first, *flags(options), "--save", "command.art")
    predicted = run("predict", "command.art", later)
    labels, matches = labels_of(predicted), list(map(float, column_of(predicted, "match")))
    model = resonart.cluster(held(first), **options)
    assert model.labels_.tolist() == labels_of(fitted)
    model.save("python.art")
    for one in (model, load("python.art"), load("command.art"), pickle.loads(pickle.dumps(model))):
        for rows in (held(later), later):
            assert one.predict(rows).tolist() == labels
            found = np.where(
                np.less(labels, 0), one.score_samples(rows), one.match_samples(rows, labels)
            )
            assert_allclose(found, matches, atol=1e-6)
    assert labels_of(run("predict", "python.art", later)) == labels


def spending():
    rng = np.random.default_rng(0)
    money = rng.lognormal(3, 2, 300).round(2)
    kinds = rng.choice(["shop", "web"], 300)
    table = pd.DataFrame({"money": money, "kind": kinds, "band": np.digitize(money, [5, 90])})
    table.loc[::50, "money"] = None
    table.to_csv("a.csv", index=False)
    return table


def test_a_model_is_trained_on_the_command_line_and_served_in_python():
    table = spending()
    run("train", "a.csv", "--target", "band", "--scale", "log", "--save", "m.art")
    served, own = load("m.art"), resonart.train(table, "band", scale="log")
    assert served.score(table, table["band"]) > 0.95
    assert served.predict(table).tolist() == own.predict(table).tolist()
    assert served.predict([{"kind": "web", "money": 1000}]).tolist() == [2]


def test_a_model_goes_on_learning_and_is_summarised_from_raw_rows():
    table = spending().drop(columns="band")
    model = resonart.cluster(table[:200], scale="log", n_clusters=4)
    summary = Summary(model, table[:200])
    assert summary.sizes.sum() == 200
    assert any("money" in description for description in summary.descriptions)
    model.save("m.art")
    table[200:].to_csv("b.csv", index=False)
    resumed = run("cluster", "b.csv", "--resume", "m.art")
    assert model.partial_fit(table[200:]).labels_.tolist() == labels_of(resumed)


@pytest.mark.parametrize("name", ["tickets.csv", "molecules.smi", "customers.csv"])
def test_encoded_features_give_the_same_model_without_the_slow_step(name, monkeypatch):
    first = INPUTS / name
    later = first.with_stem(f"{first.stem}-later")
    direct = run("cluster", first, "--save", "direct.art")
    run("encode", first, "-o", "features.parquet")
    with monkeypatch.context() as patch:
        patch.setattr(TextEncoder, "_encode", None)
        stored = run("cluster", "features.parquet", "--save", "stored.art")
    assert (labels_of(stored), column_of(stored, "id")) == (
        labels_of(direct),
        column_of(direct, "id"),
    )
    assert load("stored.art").predict(later).tolist() == load("direct.art").predict(later).tolist()


def test_options_are_checked_in_python_too():
    table = spending()
    with pytest.raises(ValueError, match="`scale` is one of"):
        resonart.cluster(table, scale="sqrt")
    with pytest.raises(ValueError, match="`radius` does not apply"):
        resonart.cluster(table, radius=3)
    with pytest.raises(TypeError, match="clusters"):
        resonart.cluster(table, clusters=3)
