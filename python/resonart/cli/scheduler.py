"""`resonart cluster --scheduler`: each file is one partition, which a worker reads."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

from resonart._engine.packed import PackedBits
from resonart._extras import import_extra
from resonart.cli.agglomerating import (
    agglomerate,
    agglomerates,
    asked_vigilance,
)
from resonart.cli.inputs import reading_for, say, scratch_folder
from resonart.cli.networks import NETWORKS, configured, default_network, described
from resonart.cli.results import save_last, summarise
from resonart.files.dataset import as_wide_as, gathered, read_batches, row_numbers
from resonart.files.messages import counted
from resonart.files.output import check_targets, write_table
from resonart.files.reading import Reading
from resonart.files.streams import is_pipe


@dataclass
class File:
    X: Any
    #: None where rows are known by their number.
    ids: Any
    reading: Reading
    network: str

    def __sizeof__(self) -> int:
        """So that Dask leaves it on the worker that read it."""
        return 8 * int(self.X.shape[0] * self.X.shape[1])


def cluster_on_dask(
    inputs: Sequence[Path], output: Path | None, save: Path | None, options: dict[str, Any]
) -> None:
    dask_client = import_extra("distributed", "dask").Client
    from dask.delayed import delayed

    from resonart.distributed import fit, tasks
    from resonart.distributed.agglomerating import RemoteRows
    from resonart.distributed.partitions import Partitions, shipped

    if any(map(is_pipe, inputs)):
        raise click.UsageError("with --scheduler, the workers read files, not a pipe")
    pieces = _output_pieces(inputs, output, save)
    with dask_client(options["scheduler"], timeout=10) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")

        def compute(wanted: list[Any]) -> list[Any]:
            return list(client.gather(client.compute(wanted)))

        # The first file settles the recipe, as it does on one machine.
        paths = [path.resolve() for path in inputs]
        first = client.persist(
            delayed(_read)(paths[0], shipped(reading_for(options, is_saved=True)))
        )
        [reading] = compute([first.reading])
        if reading.recipe.vocabulary is not None:
            raise click.UsageError(
                "--scheduler cannot read items or categories: each worker would number them "
                "differently"
            )
        files = [
            first,
            *client.persist([delayed(_read)(path, shipped(reading)) for path in paths[1:]]),
        ]
        shapes, networks, notes = zip(
            *compute(
                [
                    delayed((file.X.shape, file.network, delayed(list)(file.reading.messages())))
                    for file in files
                ]
            ),
            strict=True,
        )
        counts, widths = zip(*shapes, strict=True)
        say(f"The workers read {counted(sum(counts), 'row')} of {counted(max(widths), 'feature')}.")
        for note in dict.fromkeys(note for some in notes for note in some):
            say(f"  {note}")
        # The input is binary only if every file is.
        name = options["network"] or next((name for name in networks if name != "ART1"), "ART1")
        model: Any = NETWORKS[name]()
        vigilance = asked_vigilance(model, options)
        configured(model, reading.recipe, vigilance, options)
        parts = [delayed(as_wide_as)(file.X, max(widths)) for file in files]
        if agglomerates(model, options):
            source = RemoteRows(Partitions(client, parts))
            model = agglomerate(model, source, reading.recipe, options)
        elif options["clusters"]:
            raise click.UsageError("with --scheduler, a flat network cannot take --clusters")
        else:
            fit(model, parts)
        starts = np.cumsum([0, *counts]).tolist()
        state = shipped(model._engine.snapshot()), shipped(model._settings())
        labels = list(map(shipped, np.split(model.labels_, starts[1:-1])))
        found = [delayed(tasks.match)(*state, *both) for both in zip(parts, labels, strict=True)]
        written = list(map(delayed(_write), pieces, files, starts, labels, found))
        matches = np.concatenate(compute(found + written)[: len(found)])
        say(f"Network: {described(model)}.")
        if not pieces:
            ids = pa.chunked_array(
                chunk
                for at in compute(list(map(delayed(_ids), files, starts)))
                for chunk in at.chunks
            )
            write_table(output, {"id": ids, "cluster": model.labels_, "match": matches})
    save_last(model, reading.recipe, save)
    summarise(model.labels_, matches)


def _output_pieces(inputs: Sequence[Path], output: Path | None, save: Path | None) -> list[Path]:
    """A * in the name asks the workers to write one file for each input, numbered from 0."""
    if output is None or "*" not in output.name:
        return []
    numbers = (str(number).zfill(len(str(len(inputs) - 1))) for number in range(len(inputs)))
    pieces = [output.with_name(output.name.replace("*", number)).absolute() for number in numbers]
    in_use = {path.resolve(): path for path in [*inputs, *([save] if save else [])]}
    for piece in pieces:
        check_targets([in_use[piece.resolve()]] if piece.resolve() in in_use else [], table=piece)
    return pieces


def _ids(file: File, first_row: int) -> pa.ChunkedArray:
    return file.ids or pa.chunked_array([row_numbers(first_row, file.X.shape[0])])


def _write(path: Path, file: File, first_row: int, labels: Any, matches: Any) -> None:
    write_table(path, {"id": _ids(file, first_row), "cluster": labels, "match": matches})


def _read(path: Path, shared: Reading) -> File:
    with scratch_folder() as scratch:
        reading = replace(copy.deepcopy(shared), scratch=Path(scratch), threads=1)
        data = gathered(read_batches([path], reading), reading)
        # Copied into memory, since the scratch folder is about to go.
        X = data.X
        X = (
            PackedBits(np.array(X.data), X.n_bits, bitorder=X.bitorder)
            if isinstance(X, PackedBits)
            else X.copy()
        )
        return File(
            X,
            data.ids.take(np.arange(len(data.ids))) if data.has_ids else None,
            reading,
            default_network(data, reading.recipe),
        )
