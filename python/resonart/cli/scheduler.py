"""`resonart cluster --scheduler`: each file is one partition, which a worker reads."""

import copy
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from resonart._engine.packed import PackedBits
from resonart._extras import import_extra
from resonart.cli.inputs import reading_for, say
from resonart.cli.networks import NETWORKS, configured, default_network, described
from resonart.cli.results import save_last, summarise
from resonart.files.dataset import as_wide_as, read_dataset
from resonart.files.output import write_table
from resonart.files.recipe import Reading
from resonart.files.streams import counted


@dataclass
class File:
    X: Any
    #: None where rows are known by their number.
    ids: list[str] | None
    reading: Reading
    network: str


def cluster_on_dask(
    inputs: Sequence[Path], output: Path | None, save: Path | None, options: dict[str, Any]
) -> None:
    dask_client = import_extra("distributed", "dask").Client
    from dask.delayed import delayed

    from resonart.distributed import fit, tasks
    from resonart.distributed.partitions import shipped

    with dask_client(options["scheduler"], timeout=10) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")

        def compute(wanted: list[Any]) -> list[Any]:
            return list(client.gather(client.compute(wanted)))

        # The first file settles the recipe, as it does on one machine.
        paths = [path.resolve() for path in inputs]
        first = client.persist(delayed(_read)(paths[0], shipped(reading_for(options))))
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
            *compute([delayed((file.X.shape, file.network, file.reading.notes)) for file in files]),
            strict=True,
        )
        counts, widths = zip(*shapes, strict=True)
        say(f"The workers read {counted(sum(counts), 'row')} of {counted(max(widths), 'feature')}.")
        for note in dict.fromkeys(note for some in notes for note in some):
            say(f"  {note}")
        # The input is binary only if every file is.
        name = options["network"] or next((name for name in networks if name != "ART1"), "ART1")
        network = configured(
            NETWORKS[name](),
            reading.recipe,
            options["vigilance"],
            options["bounds"],
            options["threads"],
        )
        say(f"Network: {described(network)}.")
        parts = [delayed(as_wide_as)(file.X, max(widths)) for file in files]
        labels = fit(network, parts).labels_
        starts = np.cumsum([0, *counts])
        model = shipped(network.engine_.snapshot()), shipped(network.settings())
        pieces = map(shipped, np.split(labels, starts[1:-1]))
        matches = np.concatenate(
            compute(
                [delayed(tasks.match)(*model, *both) for both in zip(parts, pieces, strict=True)]
            )
        )

        def ids() -> Iterator[str]:
            for file, start, end in zip(files, starts, starts[1:], strict=False):
                yield from compute([file.ids])[0] or map(str, range(start, end))

        write_table(output, {"id": ids(), "cluster": labels, "match": matches})
    save_last(network, reading.recipe, save)
    summarise(labels, matches)


def _read(path: Path, shared: Reading) -> File:
    with tempfile.TemporaryDirectory(prefix="resonart-") as scratch:
        reading = replace(copy.deepcopy(shared), scratch=Path(scratch), threads=1)
        data = read_dataset([path], reading)
        # Copied into memory, since the scratch folder is about to go.
        X = data.X
        X = (
            PackedBits(np.array(X.data), X.n_bits, bitorder=X.bitorder)
            if isinstance(X, PackedBits)
            else X.copy()
        )
        return File(
            X,
            list(data.ids) if data.has_ids else None,
            reading,
            default_network(data, reading.recipe),
        )
