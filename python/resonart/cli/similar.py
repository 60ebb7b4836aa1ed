"""`resonart similar` and `resonart split`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from resonart import ART2A, ART2AE
from resonart._engine.matrix import as_matrix, as_wide_as
from resonart._jobs.inputs import Dataset, read
from resonart._jobs.options import Options
from resonart._jobs.results import write_rows
from resonart._jobs.targets import labels_of
from resonart._messages import counted, log
from resonart._neighbours import Library, TooManyPairs
from resonart._networks.suited import suited_network
from resonart._types import Integers
from resonart.encoders import TableEncoder
from resonart.files.cells import Column
from resonart.files.output import check_targets, write_table

MOST_STRATA = 100


def similar(
    inputs: list[Path],
    to: list[Path],
    at_least: float | None,
    top: int | None,
    output: Path,
    **given: Any,
) -> None:
    check_targets([*inputs, *to], table=output)
    queries = library = read(to or inputs, options := Options(**given))
    queries = read(inputs, options, library.precedent) if to else library
    network, values = _network_for(library), queries.values
    if network is ART2AE and sparse.issparse(values):
        # Its match is a mean over the columns, to which one query's new category must not add.
        values = values[:, : library.values.shape[1]]
    library.values = as_wide_as(library.values, values.shape[1])
    try:
        pairs = _library(library, network, at_least, top, options).pairs(
            as_matrix(values) if to else None
        )
    except TooManyPairs as error:
        raise ValueError(f"{error.fault}: raise --at-least, or give --top") from None
    counts = np.diff(pairs.indptr)
    alone = np.flatnonzero(counts == 0)
    rows = np.append(np.repeat(np.arange(len(counts)), counts), alone)
    neighbours, values = np.append(pairs.indices, 0 * alone), np.append(pairs.data, 0 * alone)
    order = np.lexsort((neighbours, -values, rows))
    is_alone = order >= pairs.nnz
    results = {"id": queries.ids().take(rows[order])}
    results["neighbour"] = library.ids().take(np.ma.array(neighbours[order], mask=is_alone))
    write_table(output, results | {"similarity": np.ma.array(values[order], mask=is_alone)})
    log.info(f"{counted(pairs.nnz, 'pair')}. Without a neighbour: {counted(len(alone), 'row')}.")


def split(
    inputs: list[Path],
    test: float,
    max_similarity: float | None,
    seed: int,
    stratify: str | None,
    **given: Any,
) -> None:
    check_targets(inputs, table=(options := Options(target=stratify, **given)).output)
    data = read(inputs, options)
    groups = _library(data, _network_for(data), max_similarity, None, options).groups()
    sizes = np.bincount(groups + 1)[1:]
    strata = _strata(data.target) if stratify and data.target else np.zeros_like(groups)
    is_test = np.append(_test_groups(groups, strata, test, seed), False)[groups]
    results = {"group": groups, "part": np.where(is_test, "test", "train")}
    write_rows(results, data, options)
    log.info(f"{counted(len(sizes), 'group')}. The test part has {is_test.mean():.1%} of the rows.")
    if abs(is_test.sum() - test * len(groups)) > max(0.01 * len(groups), 1):
        log.info(
            f"That is not the {test:.0%} asked for, since one group holds "
            f"{sizes.max(initial=0) / len(groups):.0%} of them. A higher --max-similarity "
            "breaks it up."
        )


def _network_for(data: Dataset) -> Any:
    network = suited_network(data.values)
    has_categories = isinstance(data.encoder, TableEncoder) and data.encoder._grows
    return ART2AE if has_categories and network is ART2A else network


def _library(
    data: Dataset, network: Any, at_least: float | None, top: int | None, options: Options
) -> Library:
    library = Library(as_matrix(data.values), at_least, top, network, options.threads)
    log.info(f"Similarity: {library.measure}, at least {library.at_least:g}.")
    return library


def _strata(column: Column) -> Integers:
    """Its classes or, for an amount, its fifths."""
    classes, places = np.unique(labels_of(column), return_inverse=True)
    if len(classes) <= (MOST_STRATA if (values := column.floats) is None else 20):
        return places
    if values is None:
        raise ValueError(f"--stratify takes numbers, or at most {MOST_STRATA} classes")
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
