"""`resonart explain`."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow.compute as pc

from resonart import ARTMAP, ARTMAPRegressor, FuzzyART, Hierarchy, load
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.trace import Trace
from resonart._persistence.atomic import replacing
from resonart._text import printable
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.options import files_of
from resonart.cli.rules import worded
from resonart.files.messages import listed, quoted
from resonart.files.output import check_targets
from resonart.files.recipe import Recipe


def explain(
    model_file: Path, input_file: Path, row_id: str, plot: Path | None, **options: Any
) -> None:
    check_targets([model_file, input_file], picture=plot)
    model = load(model_file)
    reading = reading_for(options, model)
    data = read(files_of(None, None, [input_file]), reading, model)
    places = np.flatnonzero(pc.equal(data.ids, row_id)).tolist()
    if not places:
        raise click.UsageError(
            f"no row has the id {quoted(row_id)}; the first is {quoted(data.ids[0])}"
        )
    if places[1:]:
        say(f"{len(places):,} rows have that id. This is the first.")
    row = as_matrix(data.X[places[0] : places[0] + 1])
    if isinstance(model, Hierarchy):
        raise click.UsageError("explain takes a single network or an ARTMAP, not a Hierarchy")
    trace = model.trace(row)
    if isinstance(model, ARTMAP):
        _explain_class(model, row, trace, reading.recipe)
    if isinstance(model, ARTMAPRegressor):
        click.echo(f"value {model.predict(row)[0]}, from the categories of highest choice.")
    click.echo(trace)
    if trace.steps:
        category = (trace[-1] if trace.label >= 0 else max(trace, key=lambda s: s.match)).category
        vocabulary = reading.recipe.vocabulary
        name_of = vocabulary.__getitem__ if vocabulary else model._layout.name_of
        description = getattr(model, "networks_", [model])[0]._description
        for heading, features in description.contrast(trace.compare(category)).items():
            names = listed(list(map(name_of, features))) or "nothing"
            click.echo(f"{heading.format(f'category {category}')}: {names}")
    if plot:
        shape = reading.recipe.image_shape
        figure = trace.plot((shape[0], shape[1]) if shape and len(shape) == 2 else None)
        with replacing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower() or "png")


def _explain_class(model: ARTMAP, row: Matrix, trace: Trace, recipe: Recipe) -> None:
    click.echo(
        f"class {quoted(model.predict(row)[0])}. The search for the highest choice, whatever "
        "the match:"
    )
    if trace.label >= 0 and isinstance(model._template(), FuzzyART):
        rule = next(rule for rule in model.rules() if rule.category == trace.label)
        click.echo(
            printable(f"The first voter's is this rule: {worded(rule, recipe)} then {rule.label}")
        )
