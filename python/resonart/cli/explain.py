"""`resonart explain`."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow.compute as pc

from resonart import ARTMAP, ARTMAPRegressor, FuzzyART, Hierarchy, load
from resonart._engine.matrix import Matrix
from resonart._engine.trace import Trace
from resonart._jobs.encoding import Precedent
from resonart._jobs.inputs import read
from resonart._jobs.options import Options
from resonart._messages import listed, log, quoted
from resonart._persistence.atomic import replacing
from resonart._text import printable
from resonart.files.output import check_targets


def explain(
    model_file: Path, input_file: Path, row_id: str, plot: Path | None, **options: Any
) -> None:
    check_targets([model_file, input_file], picture=plot)
    model = load(model_file)
    data = read(input_file, Options(**options), Precedent.of(model))
    places = np.flatnonzero(pc.equal(ids := data.ids(), row_id)).tolist()
    if not places:
        raise click.UsageError(f"no row has the id {quoted(row_id)}; the first is {quoted(ids[0])}")
    if places[1:]:
        log.info(f"{len(places):,} rows have that id. This is the first.")
    row = model._as_rows(data.values[places[0] : places[0] + 1], learns=True)
    if isinstance(model, Hierarchy):
        raise click.UsageError("explain takes a single network or an ARTMAP, not a Hierarchy")
    trace = model.trace(row)
    if isinstance(model, ARTMAP):
        _explain_class(model, row, trace)
    if isinstance(model, ARTMAPRegressor):
        click.echo(f"value {model.predict(row)[0]}, from the nearest categories.")
    click.echo(trace)
    if trace.steps:
        category = (trace[-1] if trace.label >= 0 else max(trace, key=lambda s: s.match)).category
        vocabulary = data.encoder and data.encoder._names()
        name_of = vocabulary.__getitem__ if vocabulary else model._layout.name_of
        description = getattr(model, "networks_", [model])[0]._description
        for heading, features in description.contrast(trace.compare(category)).items():
            names = listed(list(map(name_of, features))) or "nothing"
            click.echo(f"{heading.format(f'category {category}')}: {names}")
    if plot:
        shape = data.origin.image_shape
        figure = trace.plot((shape[0], shape[1]) if shape and len(shape) == 2 else None)
        with replacing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower() or "png")


def _explain_class(model: ARTMAP, row: Matrix, trace: Trace) -> None:
    click.echo(
        f"class {quoted(model.predict(row)[0])}. The search for the highest choice, whatever "
        "the match:"
    )
    if trace.label >= 0 and isinstance(model._template(), FuzzyART):
        rule = next(rule for rule in model.rules() if rule.category == trace.label)
        click.echo(
            printable(f"The first voter's is this rule: if {rule.condition} then {rule.label}")
        )
