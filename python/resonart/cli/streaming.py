"""`resonart cluster - --one-pass`: each row's label is written as the row arrives."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart import AgglomerativeART
from resonart._models.base import BaseART, BoundedART
from resonart.cli.agglomerating import asked_vigilance
from resonart.cli.answers import with_columns
from resonart.cli.inputs import fit_to, say
from resonart.cli.networks import (
    configured,
    default_network,
    described,
    joined,
    named_rows,
    new_network,
    set_vigilance,
)
from resonart.cli.results import save_last
from resonart.files.dataset import Dataset, as_wide_as, row_numbers
from resonart.files.messages import counted
from resonart.files.numbers import prepared
from resonart.files.output import write_blocks
from resonart.files.reading import Batch, Reading
from resonart.files.recipe import Recipe


def network_for_a_stream(first: Batch, recipe: Recipe, options: dict[str, Any]) -> BaseART | None:
    """None if the columns must be measured, which takes all of the rows."""
    name = default_network(Dataset(first.values, {}), recipe)
    if name == "ART1" and recipe.kind in ("columns", "sparse"):  # Later rows need not be bits.
        name = "ART2AE" if recipe.kind == "columns" else "ART2A"
    network = new_network(options["network"] or name, recipe)
    if recipe.scale == "quantile" or (isinstance(network, BoundedART) and not options["bounds"]):
        say("Reading to the end, to measure the columns. With --bounds, rows go as they come.")
        return None
    return network


def cluster_live(
    batches: Iterator[Batch],
    model: Any,
    reading: Reading,
    output: Path | None,
    save: Path | None,
    options: dict[str, Any],
) -> None:
    """Ctrl-C, SIGTERM and SIGHUP end the stream as its end would."""
    network, recipe = getattr(model, "network", model), reading.recipe
    configured(network, recipe, vigilance := asked_vigilance(model, options), options)
    network.verbose, reading.is_saved = False, False
    model = joined(network, options) if model is network else model
    if isinstance(model, AgglomerativeART):
        set_vigilance(model, vigilance)
    say(f"Network: {described(model)}.")

    def labelled() -> Iterator[pa.Table]:
        count, highest = 0, -1
        if model.__sklearn_is_fitted__():
            highest = model.cluster_ids_.max(initial=-1)
        for batch in batches:
            data = Dataset(batch.values, batch.roles)
            reading.width = reading.width or data.X.shape[1]  # No batch's medians are kept.
            data.X = prepared(data.X, reading)
            if model.__sklearn_is_fitted__():
                data.X = as_wide_as(data.X, max(data.X.shape[1], model.n_features_in_))
                fit_to(model, data, recipe, say=lambda _: None)
            rows, scores = named_rows(data.X, recipe, network), {}
            if options["outliers"]:  # Before the rows are learned.
                is_fitted = model.__sklearn_is_fitted__()
                scores["outlier_score"] = (
                    model.outlier_scores(rows) if is_fitted else np.zeros(rows.count)
                )
            labels = model.partial_fit(rows).labels_
            model.recipe_ = vars(model).get("recipe_") or recipe.stored()
            before = np.maximum.accumulate(np.append(highest, labels))
            results = {
                "id": batch.roles.get("id", row_numbers(count, rows.count)),
                "cluster": labels,
            }
            results |= {
                "match": model.match_samples(rows, labels),
                "new": 1 * (labels > before[:-1]),
            }
            columns = batch.columns if options["keep_columns"] or recipe.is_log else None
            yield pa.table(with_columns(results | scores, columns, are_typed=False))
            count, highest = count + rows.count, before[-1]

    try:
        write_blocks(output, labelled(), is_live=True)
    except (KeyboardInterrupt, SystemExit):
        if not model.__sklearn_is_fitted__():
            raise
    for message in reading.messages():
        say(f"  {message}")
    say(f"The model has {counted(model.n_clusters_, 'cluster')}.")
    if recipe.vocabulary:  # An interruption may have come between an item and its learning.
        del recipe.vocabulary[model.n_features_in_ :]
    save_last(model, recipe, save)
