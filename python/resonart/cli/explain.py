"""`resonart explain`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from resonart import ART1, ARTMAP, FuzzyART, Hierarchy, load
from resonart._atomic import replacing
from resonart._clusterer import Clusterer
from resonart._matrix import Matrix, as_matrix
from resonart._text import printable
from resonart._trace import Trace
from resonart.cli.inputs import EXISTING_FILE, NEW_FILE, read, reading_for, reading_options, say
from resonart.cli.rules import worded
from resonart.files.output import check_targets
from resonart.files.recipe import Recipe
from resonart.files.streams import quoted
from resonart.files.tables import listed


@click.command()
@click.argument("model_file", metavar="MODEL", type=EXISTING_FILE)
@click.argument("input_file", metavar="INPUT", type=EXISTING_FILE)
@click.option(
    "--row", "row_id", required=True, metavar="ID", help="The row's id, as in the results."
)
@click.option("--plot", type=NEW_FILE, help="Draw the search, as .png, .svg or .pdf.")
@reading_options
def explain(
    model_file: Path, input_file: Path, row_id: str, plot: Path | None, **options: Any
) -> None:
    """Shows why a row lands where it does: each cluster that was tried, and why it was reset.

    \b
    Examples:
      resonart explain model.art baskets.csv --row 17
      resonart explain model.art table.csv --row Alice --plot search.png
    """
    check_targets([model_file, input_file], picture=plot)
    model = load(model_file)
    reading = reading_for(options, model)
    data = read([input_file], reading, model)
    places = [place for place, name in enumerate(data.ids) if name == row_id]
    if not places:
        raise click.UsageError(
            f"no row has the id {quoted(row_id)}; the first is {quoted(next(iter(data.ids)))}"
        )
    if places[1:]:
        say(f"{len(places):,} rows have that id. This is the first.")
    row = as_matrix(data.X[places[0] : places[0] + 1])
    network, trace = _search(model, row, reading.recipe)
    click.echo(trace)
    if trace.steps:
        nearest = trace[-1] if trace.label >= 0 else max(trace, key=lambda step: step.match)
        vocabulary = reading.recipe.vocabulary
        name_of = vocabulary.__getitem__ if vocabulary else network._layout.name_of
        click.echo(_comparison(network, trace, nearest.category, name_of))
    if plot:
        shape = reading.recipe.image_shape
        figure = trace.plot((shape[0], shape[1]) if shape and len(shape) == 2 else None)
        with replacing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower() or "png")


def _search(model: Any, row: Matrix, recipe: Recipe) -> tuple[Clusterer, Trace]:
    if isinstance(model, Hierarchy):
        raise click.UsageError("explain takes a single network or an ARTMAP, not a Hierarchy")
    if not isinstance(model, ARTMAP):
        return model, model._trace(row, model.vigilance)
    voter = model.networks_[0]
    trace = voter._trace(row, -np.inf)
    click.echo(
        f"class {quoted(model.predict(row)[0])}. A voter takes its highest choice, whatever "
        "the match."
    )
    if trace.label >= 0 and isinstance(voter, FuzzyART):
        rule = next(rule for rule in model.rules() if rule.category == trace.label)
        click.echo(
            printable(f"The first voter's is this rule: {worded(rule, recipe)} then {rule.label}")
        )
    return voter, trace


def _comparison(
    network: Clusterer, trace: Trace, category: int, name_of: Callable[[int], str]
) -> str:
    given, expected, shared, features, _ = trace.compare(category)
    if isinstance(network, ART1):
        parts = {
            "shared with": shared,
            "only in the row, not in": given - shared,
            "not in the row, only in": expected - shared,
        }
        return "\n".join(
            f"{what} category {category}: "
            f"{listed([name_of(features[at]) for at in np.flatnonzero(bits)]) or 'nothing'}"
            for what, bits in parts.items()
        )
    # A complement code has two entries for each column.
    is_box = isinstance(network, FuzzyART)
    gaps = (expected - shared).reshape(2, -1).sum(axis=0) if is_box else np.abs(given - expected)
    furthest = [
        name_of(features[at]) for at in np.argsort(-gaps, kind="stable")[:5] if gaps[at] > 0
    ]
    return f"furthest from category {category} in: {listed(furthest) or 'nothing'}"
