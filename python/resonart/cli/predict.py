"""`resonart predict`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart import ARTMAP, ARTMAPRegressor, Hierarchy, load
from resonart._engine.matrix import Matrix
from resonart._jobs.encoding import Precedent
from resonart._jobs.inputs import Dataset, read
from resonart._jobs.networks import configured, described
from resonart._jobs.options import ClusterOptions
from resonart._jobs.results import outcome_of, summarise, write_results, write_rows
from resonart._jobs.targets import amounts_of, labels_of
from resonart._messages import UsageError, counted, log
from resonart._networks.clusterer import Clusterer
from resonart.files.cells import same_label
from resonart.files.output import STANDARD, check_targets, write_table
from resonart.files.scratch import slices

BLOCK_CELLS, MOST_SHOWN_CLASSES = 2**23, 20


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
    shown = len(names) if len(names) <= MOST_SHOWN_CLASSES else 0
    for ensemble, shares, matches in model._answers(rows):
        chances = model._probabilities(ensemble, shares)
        winners = ensemble.outputs.winners(shares)
        found.append((winners, chances.max(axis=1), matches, chances[:, :shown].copy()))
    winners, votes, matches, chances = map(np.concatenate, zip(*found, strict=True))
    labels = labels_of(data.target) if data.target else np.array("")
    if (is_known := (labels != "") & ~np.isnan(matches)).any():
        is_right = (np.array(list(map(same_label, names)), object)[winners] == labels)[is_known]
        log.info(
            f"Right on {is_right.mean():.1%} of the {counted(len(is_right), 'row')} with a label."
        )
    results = {"class": pa.array(names).take(winners), "votes": votes, "match": matches}
    chances_by_name = {f"p_{name}": own for name, own in zip(names, chances.T, strict=False)}
    return _without_blank_rows(results | chances_by_name)


def _values(
    model: ARTMAPRegressor, data: Dataset, rows: Matrix, options: ClusterOptions
) -> dict[str, Any]:
    found = (block[1:] for block in model._answers(rows))
    values, matches = map(np.concatenate, zip(*found, strict=True))
    if values.shape[1] > 1:
        columns = {f"value_{number}": column for number, column in enumerate(values.T, 1)}
        return _without_blank_rows(columns | {"match": matches})
    if data.target:
        known = amounts_of(
            data.target, options.decimal or getattr(model.encoder_, "decimal", None)
        )[0]
        if (is_known := ~np.isnan(known) & ~np.isnan(matches)).sum() > 1:
            from sklearn.metrics import r2_score

            fit = r2_score(known[is_known], values[is_known, 0])
            log.info(
                f"R squared is {fit:.3f} on the {counted(is_known.sum(), 'row')} with a target."
            )
    return _without_blank_rows({"value": values[:, 0], "match": matches})


def _without_blank_rows(results: dict[str, Any]) -> dict[str, Any]:
    """A row that could not be read, or holds nothing, keeps its place and gets empty cells."""
    if (is_blank := np.isnan(results["match"])).any():
        log.info(f"  with nothing to go by, and no answer: {counted(is_blank.sum(), 'row')}")
    return {name: pc.if_else(is_blank, None, cells) for name, cells in results.items()}
