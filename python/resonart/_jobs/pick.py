"""`resonart.pick`, and how it and its sister commands measure similarity."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from resonart._engine.matrix import Matrix, as_matrix, as_wide_as
from resonart._engine.parameters import check_count, check_number
from resonart._jobs.inputs import Dataset, paths_of, read
from resonart._jobs.options import Options
from resonart._jobs.results import write_rows
from resonart._messages import counted, log
from resonart._neighbours import Library
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.suited import suited_network
from resonart._picking import picks_of
from resonart._types import Data, Integers
from resonart.encoders import TableEncoder
from resonart.files.output import check_targets


def pick(
    data: Data,
    max_similarity: float | None = None,
    *,
    n: int | None = None,
    avoid: Data | None = None,
    **options: Any,
) -> Integers:
    """Removes duplicates or picks diverse rows, and returns the indices of the rows to keep.

    No two kept rows are as similar as `max_similarity`. The search is exact, and the order of the
    rows does not change the result, except that the first of several exact copies stays. A row
    that cannot be read is nobody's duplicate. Time grows with the rows times the picks.

    Parameters
    ----------
    data
        Features or raw input, as for ``cluster``.
    max_similarity : float in (0, 1], optional
        By the measures of ``similar_pairs``, and with its defaults.
    n : int, optional
        Picks at most so many, each time the row that is similar to most of those still uncovered.
        A large input is counted on a sample. Without `n`, every row is kept or covered.
    avoid : optional
        More input of the same kind. Rows that are so similar to one of those are not picked.
    **options
        The flags of ``resonart pick``, as keywords.

    Examples
    --------
    >>> pick([{"a", "b"}, {"c"}, {"b", "a"}, {"d"}], 0.9, avoid=[{"d"}]).tolist()
    [0, 1]
    """
    count = None if n is None else check_count("n", n)
    if max_similarity is not None:
        check_number("max_similarity", max_similarity, 0, 1, ends="(]")
    settings, others = Options(**options), [] if avoid is None else paths_of(avoid)
    check_targets([*paths_of(data), *others], table=settings.output)
    own = read(data, settings)
    owned = None if avoid is None else read(avoid, settings, own.precedent)
    library, avoided = library_of(own, owned, max_similarity, None, settings)
    is_picked, neighbours, similarities = picks_of(library, count, avoided)
    is_alone = neighbours < 0
    if settings.output:
        ids = pa.chunked_array(chunk for at in (own, owned) if at for chunk in at.ids().chunks)
        results = {
            "picked": 1 * is_picked,
            "neighbour": ids.take(np.ma.array(neighbours, mask=is_alone)),
        }
        write_rows(
            results | {"similarity": np.ma.array(similarities, mask=is_alone)}, own, settings
        )
    is_owned = neighbours >= len(neighbours)
    covered = (is_picked | ~is_alone & ~is_owned).mean()
    log.info(f"Picked {counted(is_picked.sum(), 'row')}, which cover {covered:.1%} of all.")
    if owned:
        log.info(f"  covered already by what is to be avoided: {counted(is_owned.sum(), 'row')}")
    if count and is_picked.sum() < count:
        log.info("No other row is unlike all of those. A higher `max_similarity` allows more.")
    return np.flatnonzero(is_picked)


def library_of(
    data: Dataset, other: Dataset | None, at_least: float | None, top: int | None, options: Options
) -> tuple[Library, Matrix | None]:
    """With the rows of other input, which was read after it, in the same columns."""
    network = suited_network(data.values)
    values: Any = other and other.values
    if isinstance(data.encoder, TableEncoder) and data.encoder._grows and network is ART2A:
        network = ART2AE
    if network is ART2AE and sparse.issparse(values):
        # Its match is a mean over the columns, to which one row's new category must not add.
        values = values[:, : data.values.shape[1]]
    rows = as_matrix(data.values if values is None else as_wide_as(data.values, values.shape[1]))
    library = Library(rows, at_least, top, network, options.threads)
    log.info(f"Similarity: {library.measure}, at least {library.at_least:g}.")
    return library, None if values is None else as_matrix(values)
