"""`resonart sweep`."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from resonart import ART1, AgglomerativeART, sweep_vigilance
from resonart._meta.vigilance import Trial
from resonart.cli.agglomerating import flat_option, sort_vocabulary
from resonart.cli.inputs import (
    NEW_FILE,
    inputs_argument,
    output_option,
    read,
    reading_for,
    reading_options,
    say,
)
from resonart.cli.networks import NETWORKS, configured, default_network, named_rows, network_options
from resonart.files.output import check_targets, write_table


def _numbers(context: Any, option: Any, value: str | None) -> list[float] | None:
    number = click.FloatRange(0, 1)
    return (
        None
        if value is None
        else sorted(number(part, option, context) for part in value.split(","))
    )


@click.command()
@inputs_argument
@click.option(
    "--vigilances", callback=_numbers, metavar="A,B", help="By default, the network's usual range."
)
@output_option
@click.option("--report", type=NEW_FILE, help="Draw the curves on a page, as HTML.")
@flat_option
@network_options
@reading_options
def sweep(
    inputs: list[Path],
    vigilances: list[float] | None,
    output: Path | None,
    report: Path | None,
    **options: Any,
) -> None:
    """Clusters at several vigilances, to help in choosing one.

    \b
    Examples:
      resonart sweep molecules.fps
      resonart sweep table.csv --vigilances 0.6,0.7,0.8 --report sweep.html
    """
    check_targets(inputs, table=output, page=report)
    reading = reading_for(options)
    data = read(inputs, reading)
    name = options["network"] or default_network(data, reading.recipe)
    network = configured(NETWORKS[name](), reading.recipe, None, options)
    if is_agglomerative := isinstance(network, ART1) and not options["flat"]:
        sort_vocabulary(data, reading.recipe)
    model = AgglomerativeART(network) if is_agglomerative else network
    trials = sweep_vigilance(model, named_rows(data.X, reading.recipe, network), vigilances)
    if report:
        from resonart.report import write_sweep_report

        write_sweep_report(trials, report)
    write_table(
        output, dict(zip(Trial._fields, map(np.array, zip(*trials, strict=True)), strict=True))
    )
    say(f"{type(model).__name__}'s clusters by vigilance, on a log scale up to one for each row:")
    for trial in trials:
        length = round(50 * math.log1p(trial.n_clusters) / math.log1p(len(data.ids)))
        say(f"{trial.vigilance:7.4g} {'#' * length} {trial.n_clusters:,}")
