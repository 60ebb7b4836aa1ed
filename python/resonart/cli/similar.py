"""`resonart similar`."""

from pathlib import Path
from typing import Any

import numpy as np

from resonart._jobs.inputs import Dataset, read
from resonart._jobs.options import Options
from resonart._jobs.pick import library_of
from resonart._jobs.results import kept_columns, with_columns
from resonart._messages import counted, log
from resonart._neighbours import TooManyPairs
from resonart.files.cells import name_of
from resonart.files.output import check_targets, write_table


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
    searched, rows = library_of(library, queries if to else None, at_least, top, options)
    try:
        pairs = searched.pairs(rows)
    except TooManyPairs as error:
        raise ValueError(f"{error.fault}: raise --at-least, or give --top") from None
    counts = np.diff(pairs.indptr)
    alone = np.flatnonzero(counts == 0)
    owners = np.append(np.repeat(np.arange(len(counts)), counts), alone)
    neighbours, values = np.append(pairs.indices, 0 * alone), np.append(pairs.data, 0 * alone)
    order = np.lexsort((neighbours, -values, owners))
    is_alone = order >= pairs.nnz
    results = {"id": queries.ids().take(owners[order])}
    results["neighbour"] = library.ids().take(
        found := np.ma.array(neighbours[order], mask=is_alone)
    )
    results["similarity"] = np.ma.array(values[order], mask=is_alone)
    if options.keep_columns:
        theirs = _kept({"id": results["neighbour"]}, library, found, output)
        results |= {f"neighbour_{name}": cells for name, cells in theirs.items() if name != "id"}
        results = _kept(results, queries, owners[order], output)
    write_table(output, results)
    log.info(f"{counted(pairs.nnz, 'pair')}. Without a neighbour: {counted(len(alone), 'row')}.")


def _kept(results: dict[str, Any], data: Dataset, rows: Any, output: Path) -> dict[str, Any]:
    columns = [column.with_cells(column.cells.take(rows)) for column in kept_columns(data, output)]
    return with_columns(results, columns, name_of(data.id), data.origin)
