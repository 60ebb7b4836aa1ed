"""`cluster` on Dask: each file is one partition, which a worker reads."""

import copy
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._engine.matrix import as_wide_as
from resonart._engine.packed import PackedBits
from resonart._extras import import_extra
from resonart._jobs.encoding import Precedent
from resonart._jobs.inputs import log_notes, prepared, reading_for
from resonart._jobs.networks import default_network, described, fitted, new_network
from resonart._jobs.options import ClusterOptions
from resonart._jobs.results import finish, say_sizes, total_match
from resonart._messages import UsageError, counted, log
from resonart._networks.art1 import ART1
from resonart._networks.estimator import first_rows
from resonart.encoders._roles import row_numbers
from resonart.files.formats import Input, read_frames
from resonart.files.frames import whole
from resonart.files.output import check_targets, write_table
from resonart.files.streams import is_pipe


class File:
    """What a worker keeps of one."""

    def __init__(self, given: Input, options: ClusterOptions, precedent: Precedent | None) -> None:
        reading = reading_for(
            options := replace(options, threads=1), precedent := copy.deepcopy(precedent)
        )
        data = prepared(whole(read_frames([given], reading)), options, reading, precedent)
        self.values, self.precedent, self.notes = (
            data.values,
            data.precedent,
            list(data.frame.notes),
        )
        self.weights = data.weights(options)
        self.network, ids = default_network(data), data.ids()
        #: None where rows are known by their number, which depends on the files before.
        self.own_ids = None if ids.equals(row_numbers(0, len(ids))) and not data.id else ids

    def __sizeof__(self) -> int:
        """So that Dask leaves it on the worker that read it."""
        return int(import_extra("dask.sizeof", "dask").sizeof(self.values))

    def facts(self) -> tuple[Any, ...]:
        return *self.values.shape, self.network, isinstance(self.values, PackedBits), self.notes

    def ids(self, first_row: int) -> pa.ChunkedArray:
        return self.own_ids or row_numbers(first_row, self.values.shape[0])

    def write(self, path: Path, first_row: int, labels: Any, matches: Any) -> None:
        write_table(path, {"id": self.ids(first_row), "cluster": labels, "match": matches})


def cluster_on_dask(inputs: list[Input], options: ClusterOptions) -> Any:
    dask_client = import_extra("distributed", "dask").Client
    from dask.delayed import delayed

    from resonart.distributed import tasks
    from resonart.distributed.fitting import RemoteRows
    from resonart.distributed.partitions import Partitions, shipped

    if not inputs or any(is_pipe(path) for path, _ in inputs):
        raise UsageError("with `scheduler`, the workers read files, and no pipe or frame")
    pieces = _output_pieces([path for path, _ in inputs], options.output, options.save)
    given = [
        shipped(Input(path.absolute(), folder and folder.absolute())) for path, folder in inputs
    ]
    with dask_client(options.scheduler, timeout=10) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")

        def compute(wanted: list[Any]) -> list[Any]:
            return list(client.gather(client.compute(wanted)))

        # The first file fits the encoder.
        first = client.persist(delayed(File)(given[0], shipped(options), None))
        [precedent] = compute([first.precedent])
        if (encoder := precedent.encoder) and encoder._grows:
            raise UsageError(
                "`scheduler` cannot read items or categories: workers would number them apart"
            )
        later = [delayed(File)(one, shipped(options), shipped(precedent)) for one in given[1:]]
        files = [first, *client.persist(later)]
        counts, widths, kinds, are_bits, notes = zip(
            *compute([file.facts() for file in files]), strict=True
        )
        log.info(
            f"The workers read {counted(sum(counts), 'row')} of {counted(max(widths), 'feature')}."
        )
        log_notes(dict.fromkeys(note for some in notes for note in some))
        # The input is binary only if every file is.
        network = new_network(
            next((kind for kind in kinds if kind is not ART1), ART1), encoder, options
        )
        rows = Partitions(client, [delayed(as_wide_as)(file.values, max(widths)) for file in files])
        rows.columns = first_rows(np.zeros((1, 1)), encoder, network._can_widen).columns
        weights = np.concatenate(compute([f.weights for f in files])) if options.weight else None
        source = RemoteRows(rows, keeps_rows=bool(options.save or not pieces))
        model = fitted(network, source, are_bits[0], encoder, weights, options)
        log.info(f"Network: {described(model._keep_input(encoder, precedent.origin))}.")
        state = shipped(model._engine.snapshot()), shipped(model._settings())
        labels, starts = source.labels or rows.split(model.labels_), rows.first_rows
        found = [
            delayed(tasks.match)(*state, *both) for both in zip(rows.parts, labels, strict=True)
        ]
        wanted = list(map(delayed(total_match), labels, found))
        if pieces:
            totals = compute(
                wanted + list(map(delayed(File.write), files, pieces, starts, labels, found))
            )
        elif options.output:
            ids = list(map(delayed(File.ids), files, starts))
            *totals, matches, ids = compute([*wanted, delayed(np.concatenate)(found), delayed(ids)])
            results = {"id": pa.chunked_array(chunk for some in ids for chunk in some.chunks)}
            write_table(options.output, results | {"cluster": model.labels_, "match": matches})
        else:
            totals = compute(wanted)
    finish(model, options.save)
    say_sizes(model.cluster_sizes_, sum(totals[: len(files)]), rows.count)
    return model


def _output_pieces(inputs: list[Path], output: Path | None, save: Path | None) -> list[Path]:
    """A * in the name asks the workers to write one file for each input, numbered from 0."""
    if output is None or "*" not in output.name:
        return []
    numbers = (str(number).zfill(len(str(len(inputs) - 1))) for number in range(len(inputs)))
    pieces = [output.with_name(output.name.replace("*", number)).absolute() for number in numbers]
    in_use = {path.resolve(): path for path in [*inputs, *([save] if save else [])]}
    for piece in pieces:
        check_targets([in_use[piece.resolve()]] if piece.resolve() in in_use else [], table=piece)
    return pieces
