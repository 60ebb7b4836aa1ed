"""`resonart sweep`."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from resonart import ART1, AgglomerativeART, sweep_vigilance
from resonart._sweeps import Trial
from resonart.cli.agglomerating import sort_vocabulary
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.networks import NETWORKS, configured, default_network, named_rows
from resonart.files.output import check_targets, write_table


def sweep(
    inputs: list[Path],
    vigilances: list[float] | None,
    output: Path | None,
    report: Path | None,
    **options: Any,
) -> None:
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
