"""`resonart sweep`."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from resonart import ART1, AgglomerativeART, sweep_vigilance
from resonart._jobs.inputs import read
from resonart._jobs.networks import default_network, new_network
from resonart._jobs.options import ClusterOptions
from resonart._messages import log
from resonart._sweeps import Trial
from resonart.files.output import check_targets, write_table
from resonart.report import write_sweep_report


def sweep(inputs: list[Path], vigilances: list[float] | None, output: Path, **given: Any) -> None:
    options = ClusterOptions(**given)
    check_targets(inputs, table=output, page=options.report)
    data = read(inputs, options)
    network = new_network(default_network(data), data.encoder, options)
    model = AgglomerativeART(network) if isinstance(network, ART1) and not options.flat else network
    trials = sweep_vigilance(model, data.values, vigilances)
    if options.report:
        write_sweep_report(trials, options.report)
    write_table(
        output, dict(zip(Trial._fields, map(np.array, zip(*trials, strict=True)), strict=True))
    )
    log.info(
        f"{type(model).__name__}'s clusters by vigilance, on a log scale up to one for each row:"
    )
    for trial in trials:
        length = round(50 * math.log1p(trial.n_clusters) / math.log1p(data.frame.count))
        log.info(f"{trial.vigilance:7.4g} {'#' * length} {trial.n_clusters:,}")
