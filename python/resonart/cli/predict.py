"""`resonart predict`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.metrics import r2_score

from resonart import ARTMAP, ARTMAPRegressor, Hierarchy, load
from resonart._engine.matrix import Matrix
from resonart._jobs.encoding import Precedent
from resonart._jobs.inputs import Dataset, read
from resonart._jobs.networks import configured, described
from resonart._jobs.options import ClusterOptions
from resonart._jobs.results import outcome_of, summarise, write_results, write_rows
from resonart._jobs.targets import labels_of
from resonart._messages import UsageError, counted, log
from resonart._networks.clusterer import Clusterer
from resonart.encoders._numbers import numbers_of
from resonart.files.cells import same_label
from resonart.files.output import STANDARD, check_targets, write_table
from resonart.files.scratch import slices

BLOCK_CELLS = 2**23


def predict(model_file: Path, inputs: list[Path], top: int | None, **given: Any) -> None:
    options = ClusterOptions(**given)
    check_targets(
        [model_file, *inputs], table=options.output, page=options.report, summary=options.summary
    )
    model = load(model_file)
    about_clusters = list(options.given("vigilance report summary outcome outliers"))
    for name in [] if isinstance(model, Clusterer) else about_clusters + ["top"] * bool(top):
        raise UsageError(f"`{name}` does not apply to {type(model).__name__}")
    for name in about_clusters + list(options.given("keep_columns")) if top else []:
        raise UsageError(f"`top` cannot be used with `{name}`")
    data = read(inputs, options, Precedent.of(model))
    rows = model._as_rows(data.values, learns=True)  # This copy learns new items' names alone.
    if isinstance(model, ARTMAP | ARTMAPRegressor):
        model.n_threads = options.threads
        answer: Any = _classes if isinstance(model, ARTMAP) else _values
        write_rows(answer(model, data, rows, options), data, options)
        return
    configured(model, options)
    if top:
        clusters, matches = model.nearest(rows, top)
        found, ranks = np.nonzero(clusters >= 0)
        results = {"id": data.ids().take(found), "rank": ranks + 1}
        results |= {"cluster": clusters[found, ranks], "match": matches[found, ranks]}
        write_table(options.output or STANDARD, results)
        return
    outcome, labels = outcome_of(data, options), model.predict(rows)
    network = model.networks_[-1] if isinstance(model, Hierarchy) else model
    log.info(f"Network: {described(network)}.")
    matches = network.match_samples(rows, labels)
    # In a Hierarchy, the highest match may be another parent's child's, so there it stays 0.
    novel = np.flatnonzero((labels < 0) & (network is model))
    for some in slices(len(novel), max(BLOCK_CELLS // min(rows.width, 4096), 1)):
        matches[novel[some]] = network.score_samples(rows[novel[some]])
    write_results(network, data, rows, labels, matches, outcome, options)
    summarise(labels, matches, "no cluster that fits")


def _classes(model: ARTMAP, data: Dataset, rows: Matrix, _: ClusterOptions) -> dict[str, Any]:
    names, found = [str(label) for label in model.classes_], []
    for poll in model._polls(rows):
        codes, shares = poll.winners()
        found.append((poll.classes.ranks[codes], shares))
    winners, votes = map(np.concatenate, zip(*found, strict=True))
    if data.target and (is_known := (labels := labels_of(data.target)) != "").any():
        is_right = (np.array(list(map(same_label, names)), object)[winners] == labels)[is_known]
        log.info(
            f"Right on {is_right.mean():.1%} of the {counted(len(is_right), 'row')} with a label."
        )
    return {"class": pa.array(names).take(winners), "votes": votes}


def _values(
    model: ARTMAPRegressor, data: Dataset, rows: Matrix, options: ClusterOptions
) -> dict[str, Any]:
    values = model.predict(rows)
    if values.ndim > 1:
        return {f"value_{number}": column for number, column in enumerate(values.T, 1)}
    if data.target:
        known = numbers_of(data.target, options.decimal or getattr(model.encoder_, "decimal", None))
        if (is_known := ~np.isnan(known)).sum() > 1:
            fit = r2_score(known[is_known], values[is_known])
            log.info(
                f"R squared is {fit:.3f} on the {counted(is_known.sum(), 'row')} with a target."
            )
    return {"value": values}
