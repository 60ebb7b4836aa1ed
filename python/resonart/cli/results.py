"""What `cluster` and `predict` write and say."""

from pathlib import Path
from typing import Any

import numpy as np

from resonart._models.clusterer import Clusterer
from resonart._types import Floats, Integers
from resonart.cli.inputs import say
from resonart.cli.networks import named_rows
from resonart.files.dataset import Dataset
from resonart.files.messages import counted
from resonart.files.output import write_table
from resonart.files.recipe import Recipe


def write_results(
    network: Clusterer,
    data: Dataset,
    recipe: Recipe,
    labels: Integers,
    matches: Floats,
    output: Path | None,
    report: Path | None,
) -> None:
    if report:
        from resonart.report import write_report

        write_report(
            network,
            named_rows(data.X, recipe, network),
            report,
            labels=labels,
            ids=data.ids,
            feature_names=feature_names(recipe),
            smiles=data.roles.get("smiles"),
            radius=recipe.radius,
            image_shape=recipe.image_shape,
        )
    write_table(output, {"id": data.ids, "cluster": labels, "match": matches})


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
