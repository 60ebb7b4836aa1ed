"""`resonart similar` and `resonart split`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from resonart import ART2A, ART2AE
from resonart._engine.matrix import as_matrix
from resonart._neighbours import Library, TooManyPairs
from resonart._networks.base import BaseART
from resonart._networks.suited import suited_network
from resonart._types import Integers
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.results import write_rows
from resonart.files.cells import Column
from resonart.files.dataset import Dataset, as_wide_as
from resonart.files.messages import counted
from resonart.files.output import check_targets, write_table
from resonart.files.reading import Reading

MOST_STRATA = 100


def similar(
    inputs: list[Path], to: list[Path], at_least: float | None, top: int | None, **options: Any
) -> None:
    check_targets([*inputs, *to], table=options["output"])
    reading = reading_for(options, is_saved=bool(to))
    queries = library = read(to or inputs, reading)
    if to:
        later = reading_for(options)
        later.recipe, later.width, later.heeded = reading.recipe, library.X.shape[1], reading.heeded
        queries = read(inputs, later)
    network = _network_for(library, reading)
    if network is ART2AE and reading.recipe.vocabulary:
        # Its match is a mean over the columns, to which one query's new category must not add.
        queries.X = queries.X[:, : library.X.shape[1]]
    library.X = as_wide_as(library.X, queries.X.shape[1])
    try:
        pairs = _library(library, network, at_least, top, reading).pairs(
            as_matrix(queries.X) if to else None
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
    data = read(inputs, reading := reading_for(options | {"target": options["stratify"]}))
    groups = _library(data, _network_for(data, reading), max_similarity, None, reading).groups()
    sizes = np.bincount(groups + 1)[1:]
    strata = _strata(data.roles["target"]) if options["stratify"] else np.zeros_like(groups)
    is_test = np.append(_test_groups(groups, strata, test, seed), False)[groups]
    results = {"id": data.ids, "group": groups, "part": np.where(is_test, "test", "train")}
    write_rows(results, data, options["output"], options["keep_columns"])
    say(f"{counted(len(sizes), 'group')}. The test part has {is_test.mean():.1%} of the rows.")
    if abs(is_test.sum() - test * len(groups)) > max(0.01 * len(groups), 1):
        say(
            f"That is not the {test:.0%} asked for, since one group holds "
            f"{sizes.max(initial=0) / len(groups):.0%} of them. A higher --max-similarity "
            "breaks it up."
        )


def _network_for(data: Dataset, reading: Reading) -> type[BaseART]:
    network = suited_network(data.X)
    return ART2AE if reading.recipe.kind == "categories" and network is ART2A else network


def _library(
    data: Dataset, network: Any, at_least: float | None, top: int | None, reading: Reading
) -> Library:
    library = Library(as_matrix(data.X), at_least, top, network, reading.threads)
    say(f"Similarity: {library.measure}, at least {library.at_least:g}.")
    return library


def _strata(labels: Any) -> Integers:
    """Its classes or, for an amount, its fifths."""
    column = Column("--stratify", labels.combine_chunks(), range(len(labels)), "row")
    coded = column.cells.dictionary_encode()
    if len(coded.dictionary) <= (20 if column.holds_numbers() else MOST_STRATA):
        return np.asarray(coded.indices, np.int64)
    if not column.holds_numbers():
        raise ValueError(f"--stratify takes numbers, or at most {MOST_STRATA} classes")
    values = column.numbers(None)
    return np.searchsorted(np.nanquantile(values, [0.2, 0.4, 0.6, 0.8, 1]), values)


def _test_groups(groups: Integers, strata: Integers, share: float, seed: int) -> Any:
    """In a random order, each group that still fits its strata. A needed giant goes first."""
    wanted = (share * np.bincount(strata)).tolist()
    entries = np.ones(np.count_nonzero(groups >= 0)), (groups[groups >= 0], strata[groups >= 0])
    counts = sparse.lil_array(sparse.coo_array(entries, (groups.max() + 1, len(wanted))).tocsr())
    order = np.random.default_rng(seed).permutation(counts.shape[0])
    if len(order) and np.count_nonzero(groups > 0) < sum(wanted):
        order = np.append(0, order[order != 0])
    is_test = np.zeros(len(order), bool)
    for group in order.tolist():
        own = list(zip(counts.rows[group], counts.data[group], strict=True))
        if all(count <= wanted[stratum] + 0.5 for stratum, count in own):
            is_test[group] = True
            for stratum, count in own:
                wanted[stratum] -= count
    return is_test
