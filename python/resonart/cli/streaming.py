"""`resonart cluster - --one-pass`: each row's label is written as the row arrives."""

import copy
import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart import AgglomerativeART
from resonart._engine.bounds import given_bounds
from resonart._networks.base import BaseART, BoundedART
from resonart._types import Floats, Integers
from resonart.cli.agglomerating import asked_vigilance
from resonart.cli.answers import with_columns
from resonart.cli.inputs import fit_to, say
from resonart.cli.networks import (
    configured,
    default_network,
    described,
    for_one_pass,
    joined,
    named_rows,
    new_network,
    set_vigilance,
)
from resonart.cli.results import save_last
from resonart.files.dataset import Dataset, as_texts, as_wide_as, row_numbers
from resonart.files.messages import InputError, counted
from resonart.files.numbers import prepared
from resonart.files.output import table_writer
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


class Stream:
    """A bad row gets -1 and a message. However the stream ends, what it has taught is saved."""

    def __init__(self, model: Any, reading: Reading, options: dict[str, Any]) -> None:
        self.model, self.reading, self.options = model, reading, options
        self.count, self.highest = 0, model.cluster_ids_.max(initial=-1) if model else -1
        #: Bad rows wait until it is known which columns the results have.
        self.waiting: list[tuple[ValueError, Batch | None]] = []
        self.last: Batch | None = None
        self.write: Any = None
        self.files = ExitStack()

    def run(
        self, batches: Iterator[Batch], output: Path | None, save: Path | None
    ) -> Iterator[Batch] | None:
        """Gives the batches back if they must be read to the end before any is learned."""
        reading, recipe, options = self.reading, self.reading.recipe, self.options
        self.output, reading.skip = output, self.skip
        if self.model is None:
            if (first := next(batches, None)) is None:
                raise self.waiting[0][0] if self.waiting else InputError("the input has no rows")
            batches = itertools.chain([first], batches)
            if (network := network_for_a_stream(first, recipe, options)) is None:
                reading.skip = None
                if self.waiting:
                    raise self.waiting[0][0]
                return batches
            self.model = joined(self.configured(network), options)
        elif isinstance(self.configured(self.model), AgglomerativeART):
            set_vigilance(self.model, asked_vigilance(self.model, options))
        say(f"Network: {described(self.model)}.")
        try:
            with self.files:
                for batch in batches:
                    self.take(batch)
                self.last = self.last or Batch(None)
                self.write_waiting()
        except (KeyboardInterrupt, SystemExit):  # Signals end the stream as its end would.
            if not self.model.__sklearn_is_fitted__():
                raise
        finally:
            if self.model.__sklearn_is_fitted__():
                if recipe.vocabulary:  # The end may have come between an item and its learning.
                    del recipe.vocabulary[self.model.n_features_in_ :]
                save_last(self.model, recipe, save)
        if not self.model.__sklearn_is_fitted__():
            raise InputError("no row could be learned")
        for message in reading.messages():
            say(f"  {message}")
        say(f"The model has {counted(self.model.n_clusters_, 'cluster')}.")
        return None

    def configured(self, model: Any) -> Any:
        network, vigilance = getattr(model, "network", model), asked_vigilance(model, self.options)
        configured(network, self.reading.recipe, vigilance, self.options)
        network.verbose, self.reading.is_saved = False, False
        if model.__sklearn_is_fitted__():
            model._rule_for(model._layout)  # An option that cannot hold is no fault of a row.
        return model

    def take(self, batch: Batch) -> None:
        self.last = batch
        self.write_waiting()
        if self.options["bounds"] and not self.model.__sklearn_is_fitted__():
            given_bounds(self.options["bounds"], batch.values.shape[1])
        learned = self.reading.by_rows(
            lambda rows: self.learn(batch[rows]), batch.values.shape[0], batch.__getitem__
        )
        for results in learned:
            self.write_rows(*results)

    def learn(self, batch: Batch) -> tuple[Batch, Integers, Floats, Floats]:
        model, reading, recipe = self.model, self.reading, self.reading.recipe
        is_fitted, data = model.__sklearn_is_fitted__(), Dataset(batch.values, batch.roles)
        reading.width = reading.width or data.X.shape[1]  # No batch's medians are kept.
        if is_fitted:
            data.X = as_wide_as(data.X, max(data.X.shape[1], model.n_features_in_))
        # A copy, since a failure leads to another try.
        data.X = prepared(copy.deepcopy(data.X), reading)
        if is_fitted:
            fit_to(model, data, recipe, say=lambda _: None)
        rows = named_rows(data.X, recipe, getattr(model, "network", model))
        is_scored = self.options["outliers"] and is_fitted
        scores = model.outlier_scores(rows) if is_scored else np.zeros(rows.count)
        if not is_fitted and self.options["min_tanimoto"] is not None:
            model = for_one_pass(model, rows, self.options)
        self.model = model.partial_fit(rows)
        model.recipe_ = vars(model).get("recipe_") or recipe.stored()
        return batch, model.labels_, model.match_samples(rows, model.labels_), scores

    def skip(self, error: ValueError, row: Batch | None) -> None:
        if row and row.places is not None:  # The error knows only its row within a batch.
            error = InputError(re.sub(r"^row 0: | at row 0\b", "", str(error)), row.places[0])
        self.waiting.append((error, row))
        say(f"Skipped, as -1: {error}")
        if self.model is not None and (self.last or not self.options["keep_columns"]):
            self.write_waiting()

    def write_waiting(self) -> None:
        last = self.last or Batch(None, {"id": None})
        for _, row in self.waiting:
            roles = {"id": pa.array([""])} if "id" in last.roles else {}
            names = [] if last.columns is None else last.columns.column_names
            row = row or Batch(None, roles, pa.table([[""]] * len(names), names))
            self.write_rows(row, np.full(1, -1), np.zeros(1), np.zeros(1))
        self.waiting.clear()

    def write_rows(self, batch: Batch, labels: Integers, matches: Floats, scores: Floats) -> None:
        before = np.maximum.accumulate(np.append(self.highest, labels))
        results = {"id": batch.roles.get("id", row_numbers(self.count, len(labels)))}
        results |= {"cluster": labels, "match": matches, "new": 1 * (labels > before[:-1])}
        results |= {"outlier_score": scores} if self.options["outliers"] else {}
        is_kept = self.options["keep_columns"] or self.reading.recipe.is_log
        columns = as_texts(batch.columns) if is_kept and batch.columns else None
        table = pa.table(with_columns(results, columns, are_typed=False))
        if self.write is None:
            self.write = self.files.enter_context(table_writer(self.output, table.schema, True))
        self.write(table)
        self.count, self.highest = self.count + len(labels), before[-1]
