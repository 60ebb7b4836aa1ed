"""A pipe's rows, each labelled as it arrives."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._engine.bounds import given_bounds
from resonart._jobs.encoding import OF_ROLES, Precedent
from resonart._jobs.inputs import Dataset, log_notes, prepared
from resonart._jobs.networks import default_network, described, for_one_pass, new_network
from resonart._jobs.options import ClusterOptions
from resonart._jobs.results import finish, with_columns, worded_cluster
from resonart._messages import InputError, UsageError, counted, listed, log, row_by_row
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BoundedART
from resonart._networks.estimator import first_rows
from resonart._networks.suited import NARROWEST_EMBEDDING
from resonart._persistence.parameters import ESTIMATORS
from resonart.encoders import MoleculeEncoder, TableEncoder
from resonart.encoders._roles import Asked, assign_roles, row_ids
from resonart.files.cells import Column, name_of
from resonart.files.frames import Frame
from resonart.files.output import table_writer
from resonart.files.reading import Reading


class NeedsAllRows(Exception):
    """The columns must be measured before any row is learned."""


class Stream(ExitStack):
    """A bad row gets -1 and a message. However the stream ends, what it has taught is saved."""

    def __init__(self, model: Any, reading: Reading, options: ClusterOptions) -> None:
        super().__init__()
        self.model, self.reading, self.options = model, reading, options
        self.precedent = model and Precedent.of(model)
        self.count, self.highest = 0, model.cluster_ids_.max(initial=-1) if model else -1
        self.announced = self.highest
        #: Bad rows wait until it is known which columns the results have.
        self.waiting: list[Frame] = []
        self.last: Dataset | None = None
        self.write: Any = None
        self.kept: list[str] = []

    def run(self, frames: Iterator[Frame]) -> Iterator[Frame] | None:
        """Gives the frames back if they must be read to the end before any is learned."""
        seen = []
        try:
            with self:
                for frame in frames:
                    seen += [frame] * (self.model is None)
                    for batch in self.batches(frame):
                        self.take(batch)
                self.write_waiting()
        except NeedsAllRows:
            log.info(
                "Reading to the end, to measure the columns. With `bounds`, rows go as they come."
            )
            return itertools.chain(seen, frames)
        except (KeyboardInterrupt, SystemExit):  # Signals end the stream as its end would.
            if self.model is None:
                raise
        finally:
            if self.model is not None:
                finish(self.model, self.options.save)
        if self.model is None:
            raise InputError("no row could be learned")
        log_notes(self.reading.notes)
        log.info(f"The model has {counted(self.model.n_clusters_, 'cluster')}.")
        return None

    def batches(self, frame: Frame) -> Iterator[Frame]:
        """Outliers are scored against earlier batches, so none may outnumber those."""
        while self.options.outliers and frame.count > (size := max(self.count, 1)):
            yield frame[0:size]
            frame = frame[size : frame.count]
        yield frame

    def take(self, frame: Frame) -> None:
        results = [(slice(0, 1), frame.fault)] if frame.fault else None
        for rows, result in results or row_by_row(
            lambda rows: self.learn(frame[rows]), 0, frame.count
        ):
            if isinstance(result, ValueError):
                is_placed = frame.fault or frame.places.of(rows.start) in str(result)
                where = "" if is_placed else f"{frame.places.of(rows.start)}: "
                log.warning(f"Skipped, as -1: {where}{str(result).replace(' at row 0,', ' in')}")
                self.waiting.append(frame[rows])
                if self.last or (self.model and not self.options.keep_columns):
                    self.write_waiting()
            else:
                self.write_waiting()
                self.write_rows(*result)

    def learn(self, frame: Frame) -> tuple[Frame, Any, Any, Any]:
        if self.model is None:
            self.check_table(frame)
        data = prepared(frame, self.options, self.reading, self.precedent, is_whole=False)
        if isinstance(data.encoder, MoleculeEncoder) and frame.matrix is None:
            has_failed = ~data.values.data.any(axis=1)
            data.encoder._own_column(frame).refuse(has_failed, "has {}, which RDKit cannot read")
        if is_fitted := self.model is not None:
            model, rows = self.model, data.rows_for(self.model)
        else:
            network = self.network_for(data)
            rows = first_rows(data.values, data.encoder, network._can_widen)
            model = for_one_pass(network, rows, self.options)
        is_scored = self.options.outliers and is_fitted
        scores = model.outlier_scores(rows) if is_scored else np.zeros(rows.count)
        labels = model.partial_fit(rows).labels_
        if isinstance(model, AgglomerativeART) and model._memory:
            for label in model.cluster_ids_[model.cluster_ids_ > self.announced]:
                log.info(f"Born: {worded_cluster(model, label)}.")
                self.announced = label
        if not is_fitted:
            self.model = model._keep_input(data.encoder, data.origin)
        if self.last is None:
            log.info(f"Network: {described(model)}.")
        self.last, self.precedent = data, Precedent.of(model)._replace(encoder=data.encoder)
        return frame, labels, model.match_samples(rows, labels), scores

    def check_table(self, frame: Frame) -> None:
        """Its first rows can tell neither the columns' bounds, nor categories from names."""
        options = self.options
        if options.scale == "quantile":
            raise NeedsAllRows
        if frame.matrix is not None:
            return
        asked = Asked(**options.given(OF_ROLES), is_whole=False)
        used = assign_roles(frame, asked).used
        is_bounded = issubclass(ESTIMATORS[options.network or "ART2AE"], BoundedART)
        has_numbers = {"number", "date"} & set(used.values())
        texts = (
            [] if options.one_hot else [c.name for c, role in used.items() if role == "category"]
        )
        may_be_embeddings = len(used) >= NARROWEST_EMBEDDING
        if (
            is_bounded
            and options.bounds is None
            and (texts or (has_numbers and not may_be_embeddings))
        ):
            raise NeedsAllRows
        if texts:
            advice = f"give `one_hot=True` for categories, or `id={texts[0]!r}`, or `ignore`"
            raise frame.error(f"it has text in {listed(texts)}. In a live stream, {advice}")

    def network_for(self, data: Dataset) -> Any:
        kind, encoder = default_network(data), data.encoder
        # Later rows need not be bits.
        if isinstance(encoder, TableEncoder) and encoder._numeric:
            kind = ART2A if kind is ART2A and self.options.bounds is None else ART2AE
        elif self.options.bounds is None and data.frame.marks.format == "svmlight":
            kind = ART2A
        network = new_network(kind, encoder, self.options)
        if isinstance(network, BoundedART) and network.bounds is None:
            raise NeedsAllRows
        try:
            if network.get_params().get("bounds") is not None:
                given_bounds(self.options.bounds, data.values.shape[1])
        except ValueError as error:
            raise UsageError(error) from None
        return network

    def write_waiting(self) -> None:
        for frame in self.waiting:
            self.write_rows(frame, np.full(1, -1), np.zeros(1), np.zeros(1))
        self.waiting.clear()

    def write_rows(self, frame: Frame, labels: Any, matches: Any, scores: Any) -> None:
        before, last = np.maximum.accumulate(np.append(self.highest, labels)), self.last
        name = name_of(last.id) if last else None
        if frame.fault:
            ids = pa.array(["" if name or not last else str(self.count)])
        else:
            ids = row_ids(frame, frame.find(name), last and last.encoder, self.count)
        results = {
            "id": ids,
            "cluster": labels,
            "match": matches,
            "new": 1 * (labels > before[:-1]),
        }
        results |= {"outlier_score": scores} if self.options.outliers else {}
        self.count, self.highest = self.count + len(labels), before[-1]
        if self.options.output is None:
            return
        is_kept = last and (self.options.keep_columns or last.frame.marks.format == "log")
        if self.write is None:
            self.kept = [column.name for column in last.frame.columns] if last and is_kept else []
        cells = {
            own: (
                frame.find(own) or Column(own, pa.chunked_array([[""] * len(labels)]), frame.places)
            )
            for own in self.kept
        }
        table = pa.table(
            with_columns(results, list(cells.values()), name, self.reading.origin, as_text=True)
        )
        self.write = self.write or self.enter_context(
            table_writer(self.options.output, table.schema, True)
        )
        self.write(table)
