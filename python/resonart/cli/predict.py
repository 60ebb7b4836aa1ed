"""`resonart predict`."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa
from sklearn.metrics import r2_score

from resonart import ARTMAP, ARTMAPRegressor, Hierarchy, load
from resonart._engine.matrix import as_matrix
from resonart._networks.clusterer import Clusterer
from resonart.cli.answers import has_target, outcome_of
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.networks import described, set_vigilance
from resonart.cli.results import summarise, write_results, write_rows
from resonart.files.cells import Column, same_label
from resonart.files.dataset import Dataset
from resonart.files.messages import counted
from resonart.files.output import check_targets, write_table
from resonart.files.recipe import Recipe

BLOCK_CELLS = 2**23


def predict(
    model_file: Path,
    inputs: list[Path],
    **options: Any,
) -> None:
    output, others = options["output"], {"page": options["report"], "summary": options["summary"]}
    check_targets([model_file, *inputs], table=output, **others)
    model = load(model_file)
    about_clusters = ["vigilance", "report", "summary", "outcome", "outliers"]
    for name in [*about_clusters, "top"]:
        if options[name] is None or options[name] is False:
            continue
        if not isinstance(model, Clusterer):
            raise click.UsageError(f"--{name} does not apply to {type(model).__name__}")
        if options["top"] and (name != "top" or options["keep_columns"]):
            other = "keep-columns" if name == "top" else name
            raise click.UsageError(f"--top cannot be used with --{other}")
    reading = reading_for(options, model)
    data = read(inputs, reading, model)
    rows = as_matrix(data.X)
    network = model.networks_[-1] if isinstance(model, Hierarchy) else model
    (model if hasattr(model, "n_threads") else model.network).n_threads = options["threads"]
    if isinstance(model, ARTMAP | ARTMAPRegressor):
        answers = _classes(model, data) if isinstance(model, ARTMAP) else _values(model, data)
        write_rows(answers, data, output, options["keep_columns"])
        return
    if options["top"]:
        clusters, matches = model.nearest(rows, options["top"])
        found, ranks = np.nonzero(clusters >= 0)
        results = {"id": data.ids.take(found), "rank": ranks + 1}
        write_table(
            output, results | {"cluster": clusters[found, ranks], "match": matches[found, ranks]}
        )
        return
    outcome = outcome_of(data, reading)
    labels = set_vigilance(model, options["vigilance"]).predict(rows)
    say(f"Network: {described(network)}.")
    matches = network.match_samples(rows, labels)
    # In a Hierarchy, the highest match may be another parent's child's, so there it stays 0.
    novel = np.flatnonzero((labels < 0) & (network is model))
    step = max(BLOCK_CELLS // min(rows.width, 4096), 1)
    for block in (novel[at : at + step] for at in range(0, len(novel), step)):
        matches[block] = network.score_samples(as_matrix(data.X[block]))
    write_results(network, data, reading.recipe, labels, matches, outcome, options)
    summarise(labels, matches, "no cluster that fits")


def _classes(model: ARTMAP, data: Dataset) -> dict[str, Any]:
    names = [str(label) for label in model.classes_]
    found = []
    for poll in model._polls(as_matrix(data.X)):
        codes, shares = poll.winners()
        found.append((poll.classes.ranks[codes], shares))
    winners, votes = map(np.concatenate, zip(*found, strict=True))
    results = {"id": data.ids, "class": pa.array(names).take(winners), "votes": votes}
    if "target" in data.roles:
        names = list(map(same_label, names))
        is_known = has_target(targets := data.roles["target"])
        labelled = zip(winners[is_known], targets.filter(is_known).to_pylist(), strict=True)
        verdicts = [names[winner] == label for winner, label in labelled]
        if verdicts:
            say(
                f"Right on {np.mean(verdicts):.1%} of the {counted(len(verdicts), 'row')} "
                "with a label."
            )
    return results


def _values(model: ARTMAPRegressor, data: Dataset) -> dict[str, Any]:
    values = model.predict(as_matrix(data.X))
    if values.ndim > 1:
        return {"id": data.ids} | {f"value_{at + 1}": column for at, column in enumerate(values.T)}
    if "target" in data.roles:
        truth = Column("target", data.roles["target"].combine_chunks(), range(len(values)), "row")
        known = truth.numbers(Recipe.of(model).decimal)
        if (is_known := ~np.isnan(known)).sum() > 1:
            fit = r2_score(known[is_known], values[is_known])
            say(f"R squared is {fit:.3f} on the {counted(is_known.sum(), 'row')} with a target.")
    return {"id": data.ids, "value": values}
