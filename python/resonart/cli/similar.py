"""`resonart similar` and `resonart split`."""

from pathlib import Path
from typing import Any

import numpy as np

from resonart._engine.matrix import as_matrix
from resonart._meta.neighbours import Library, TooManyPairs
from resonart._types import Integers
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.networks import NETWORKS, default_network
from resonart.cli.results import write_rows
from resonart.files.dataset import Dataset, as_wide_as
from resonart.files.messages import counted
from resonart.files.output import check_targets, write_table
from resonart.files.reading import Reading

#: Each network's measure, and the similarity that counts as near by default.
MEASURES = {
    "ART1": ("Tanimoto", 0.7),
    "ART2A": ("cosine", 0.9),
    "ART2AE": ("one less the distance in 4 standard deviations of each column", 0.99),
}


def similar(
    inputs: list[Path], to: list[Path], at_least: float | None, top: int | None, **options: Any
) -> None:
    check_targets([*inputs, *to], table=options["output"])
    reading = reading_for(options, is_saved=bool(to))
    queries = library = read(to or inputs, reading)
    name = default_network(library, reading.recipe)
    if to:
        later = reading_for(options)
        later.recipe, later.width, later.heeded = reading.recipe, library.X.shape[1], reading.heeded
        queries = read(inputs, later)
        library.X = as_wide_as(library.X, queries.X.shape[1])
    least = at_least if at_least is not None else 0 if top else MEASURES[name][1]
    try:
        pairs = _library(library, name, least, reading).pairs(
            as_matrix(queries.X) if to else None, top
        )
    except TooManyPairs as error:
        raise ValueError(f"{error.fault}: raise --at-least, or give --top") from None
    counts = np.diff(pairs.indptr)
    alone = np.flatnonzero(counts == 0)
    rows = np.append(np.repeat(np.arange(len(counts)), counts), alone)
    neighbours, values = np.append(pairs.indices, 0 * alone), np.append(pairs.data, 0 * alone)
    order = np.lexsort((neighbours, -values, rows))
    is_alone = order >= pairs.nnz
    results = {"id": queries.ids.take(rows[order])}
    results["neighbour"] = library.ids.take(np.ma.array(neighbours[order], mask=is_alone))
    write_table(
        options["output"], results | {"similarity": np.ma.array(values[order], mask=is_alone)}
    )
    say(f"{counted(pairs.nnz, 'pair')}. Without a neighbour: {counted(len(alone), 'row')}.")


def split(
    inputs: list[Path], test: float, max_similarity: float | None, seed: int, **options: Any
) -> None:
    check_targets(inputs, table=options["output"])
    data = read(inputs, reading := reading_for(options))
    name = default_network(data, reading.recipe)
    least = MEASURES[name][1] if max_similarity is None else max_similarity
    groups = _library(data, name, least, reading).groups()
    sizes = np.bincount(groups + 1)[1:]
    is_test = np.append(_test_groups(sizes, test * len(groups), seed), False)[groups]
    results = {"id": data.ids, "group": groups, "part": np.where(is_test, "test", "train")}
    write_rows(results, data, options["output"], options["keep_columns"])
    say(f"{counted(len(sizes), 'group')}. The test part has {is_test.mean():.1%} of the rows.")
    if abs(is_test.sum() - test * len(groups)) > max(0.01 * len(groups), 1):
        say(
            f"That is not the {test:.0%} asked for, since one group holds "
            f"{sizes.max(initial=0) / len(groups):.0%} of them. A higher --max-similarity "
            "breaks it up."
        )


def _library(data: Dataset, name: str, at_least: float, reading: Reading) -> Library:
    say(f"Similarity: {MEASURES[name][0]}, at least {at_least:g}.")
    return Library(NETWORKS[name](n_threads=reading.threads), as_matrix(data.X), at_least)


def _test_groups(sizes: Integers, wanted: float, seed: int) -> Any:
    """In a random order, each group that still fits. A giant that is needed goes first."""
    order = np.random.default_rng(seed).permutation(len(sizes))
    if len(sizes) and sizes[1:].sum() < wanted:
        order = np.append(0, order[order != 0])
    is_test = np.zeros(len(sizes), bool)
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if size <= wanted + 0.5:
            is_test[group], wanted = True, wanted - size
    return is_test
