"""What `cluster` and `predict` write and say."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._networks.clusterer import Clusterer
from resonart._types import Floats, Integers
from resonart.cli.answers import molblocks, with_columns
from resonart.cli.inputs import say
from resonart.cli.networks import named_rows
from resonart.files.dataset import Dataset
from resonart.files.messages import counted
from resonart.files.numbers import shown, unscaled
from resonart.files.output import is_sdf, keeps_types, write_table
from resonart.files.recipe import Recipe
from resonart.report.outcome_values import Outcome
from resonart.report.page import write_page
from resonart.report.summary import Summary


def write_results(
    network: Clusterer,
    data: Dataset,
    recipe: Recipe,
    labels: Integers,
    matches: Floats,
    outcome: Outcome | None,
    options: dict[str, Any],
) -> None:
    rows, output = named_rows(data.X, recipe, network), options["output"]
    results = {"id": data.ids, "cluster": labels, "match": matches}
    if any(map(options.get, ("report", "summary", "outcome", "keep_columns"))):
        summary = _summary_of(network, data, recipe, labels, outcome)
        summary.matches = matches
    if options["report"]:
        radius = recipe.radius if recipe.fingerprint == "morgan" else None
        write_page(summary, options["report"], radius, recipe.image_shape)
    if path := options["summary"]:
        made = summary.table
        table = dict(zip(made.column_names, made.columns, strict=True))
        if is_sdf(path):
            chosen = {
                name: cells.take(summary.representatives) for name, cells in data.roles.items()
            }
            table = {"representative": None, **table, "molblock": molblocks(Dataset(None, chosen))}
        write_table(path, table)
    if options["outliers"]:
        results["outlier_score"] = network.outlier_scores(rows)
    if options["keep_columns"]:
        results["cluster_size"] = np.append(summary.sizes, 0)[summary.places]
        results["is_representative"] = np.zeros(len(labels), np.int8)
        results["is_representative"][summary.representatives] = 1
        results |= _about_own_cluster(summary)
    write_rows(results, data, output, options["keep_columns"])
    if options["outcome"]:
        _say_what_is_enriched(summary)


def write_rows(
    results: dict[str, Any], data: Dataset, output: Path | None, keeps_columns: bool
) -> None:
    """`results` has a row for each of the input's."""
    results = results | ({"molblock": molblocks(data)} if is_sdf(output) else {})
    write_table(
        output, with_columns(results, data.columns if keeps_columns else None, keeps_types(output))
    )


def _summary_of(
    network: Clusterer, data: Dataset, recipe: Recipe, labels: Integers, outcome: Outcome | None
) -> Summary:
    summary = Summary(
        network,
        named_rows(data.X, recipe, network),
        labels=labels,
        ids=data.ids,
        outcome=outcome,
        smiles=data.roles.get("smiles"),
        sentences=data.roles.get("sentence"),
        feature_names=feature_names(recipe),
    )
    if topics := dict(enumerate(recipe.topics or [])):
        fresh = zip(summary.clusters.tolist(), summary.descriptions, strict=True)
        summary.descriptions = [topics.get(cluster) or name for cluster, name in fresh]
    if names := recipe.number_names:
        summary.show = lambda at, value: (
            f"about {shown(float(unscaled(np.array(value), at, recipe)), names[at], recipe, 4)}"
        )
    return summary


def _about_own_cluster(summary: Summary) -> dict[str, Any]:
    """For each row, what a reader would otherwise have to look up in the summary."""
    columns: dict[str, Any] = {"topic": summary.descriptions} if summary.sentences else {}
    if found := summary.outcomes:
        columns |= {f"cluster_{name}": values for name, values in found.columns.items()}
        del columns["cluster_p_value"]
    places = np.ma.masked_less(summary.places, 0)
    return {name: pa.array(at, from_pandas=True).take(places) for name, at in columns.items()}


def _say_what_is_enriched(summary: Summary) -> None:
    if found := summary.outcomes:
        say(f"The {found.name} in all rows is {found.overall:.3g}.")
        for side, places in found.sides.items():
            say(f"{side.title()} the other rows, at q < 0.05: {counted(len(places), 'cluster')}.")
            for at in places[:5]:
                facts = f"{found.name} {found.values[at]:.3g}, q = {found.q_values[at]:.2g}"
                size = counted(summary.sizes[at], "row")
                say(f"  cluster {summary.clusters[at]}: {size}, {facts}")


def feature_names(recipe: Recipe) -> list[str] | None:
    if not (recipe.scale and recipe.number_names):
        return recipe.vocabulary
    scaled = [f"{recipe.scale} of {name}" for name in recipe.number_names]
    return scaled + (recipe.vocabulary or [])[len(scaled) :]


def save_last(model: Any, recipe: Recipe, path: Path | None) -> None:
    """After the results, so that a run whose output fails can be repeated and teach only once."""
    if path:
        for holder in (model, getattr(model, "network", model)):
            passing = {"n_threads": None, "verbose": False}  # These suit this run, not the next.
            vars(holder).update({name: passing[name] for name in passing.keys() & vars(holder)})
        model.recipe_ = recipe.stored()
        model.save(path)


def summarise(labels: Integers, matches: Floats, unlabelled: str = "no cluster") -> None:
    has_cluster = labels >= 0
    sizes = np.unique(labels[has_cluster], return_counts=True)[1]
    parts = [f"These rows fall into {counted(len(sizes), 'cluster')}"]
    if len(sizes):
        parts += [
            counted(int((sizes == 1).sum()), "singleton"),
            f"the largest of {counted(sizes.max(), 'row')}",
        ]
        parts += [f"mean match {matches[has_cluster].mean():.3f}"]
    if not has_cluster.all():
        parts += [f"{counted(int((~has_cluster).sum()), 'row')} with {unlabelled} (-1)"]
    say(", ".join(parts) + ".")
