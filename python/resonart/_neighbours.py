"""Exact neighbours between rows: each row of a library is a category, which queries then meet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.network import Field, Network
from resonart._engine.objects import token_rows
from resonart._engine.packed import PackedBits
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import Art1Match
from resonart._engine.threads import quiet_call
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART
from resonart._networks.suited import suited_network
from resonart._types import Data, Integers

#: At 16 bytes each.
MOST_PAIRS = 10**8
SAMPLED_ROWS, PAIRS_IN_A_BLOCK = 256, 2**22
#: Each network's measure, and the similarity that counts as near by default.
MEASURES: dict[type, tuple[str, float]] = {
    ART1: ("Tanimoto", 0.7),
    ART2A: ("cosine", 0.9),
    ART2AE: ("one less the distance in 4 standard deviations of each column", 0.99),
}


class TooManyPairs(ValueError):
    def __init__(self, pairs: float) -> None:
        self.fault = f"there would be some {pairs:,.0f} pairs, and the limit is {MOST_PAIRS:,}"
        super().__init__(f"{self.fault}: raise at_least, or keep the best k of each row")


def similar_pairs(
    X: Data, Y: Data | None = None, at_least: float | None = None, k: int | None = None
) -> Any:
    """A CSR matrix of exact similarities, with a row for each of X's and a column for each of Y's.

    Y's values choose the similarity, whatever holds them: Tanimoto's for zeros and ones, the cosine
    for embeddings and rows of unit length, and ART2AE's match for a table.

    Parameters
    ----------
    Y : optional
        By default X itself, and then no row is paired with itself.
    at_least : float in [0, 1], optional
        By default 0.7 for Tanimoto's, 0.9 for the cosine and 0.99 for a table; with `k`, 0.
    k : int, optional
        Keeps only each row's best k. A tie goes to the earlier row of Y. Without it, more than
        100,000,000 pairs are refused.

    Examples
    --------
    >>> similar_pairs([{"a", "b"}, {"c"}, {"a", "b", "d", "e"}], at_least=0.5).toarray()[0].tolist()
    [0.0, 0.0, 0.5]
    """
    library = as_matrix(X if Y is None else Y)
    queries = None
    if Y is not None:
        queries = as_matrix(X if library.tokens is None else token_rows(X, library.tokens, False))
        if queries.columns and library.columns and queries.columns != library.columns:
            raise ValueError("X and Y must have the same columns, in the same order")
    pairs = Library(library, at_least, k).pairs(queries)
    pairs.sort_indices()
    return pairs


def linked_groups(X: Data, at_least: float | None = None) -> Integers:
    """Labels such that no two rows of different groups are that similar, as in ``similar_pairs``.

    Groups are numbered from the largest. A blank set or embedding gets -1.

    Examples
    --------
    >>> linked_groups([{"a"}, {"b", "c"}, {"b", "c", "d"}, {"c", "d"}], at_least=0.6).tolist()
    [1, 0, 0, 0]
    """
    return Library(as_matrix(X), at_least).groups()


class Library:
    """The similarity is the network's match; for ART1, Tanimoto's."""

    def __init__(
        self,
        rows: Matrix,
        at_least: float | None,
        k: int | None = None,
        network: type[BaseART] | None = None,
        n_threads: int | None = None,
        layout: Layout | None = None,
    ) -> None:
        """A table's units are measured on its rows, unless a `layout` has them."""
        network = network or suited_network(rows.values)
        self.measure, usual = MEASURES[network]
        if at_least is None:
            at_least = usual if k is None else 0
        self.at_least = check_number("at_least", at_least, 0, 1)
        self.k = None if k is None else check_count("k", k, 1, 2**31)
        self.rows, self.kind, self.n_threads = rows, network, n_threads
        estimator = network()
        layout = layout or estimator._layout_for(rows, is_whole=True)
        rule = estimator._rule_for(layout)
        self.network = Network(rule.with_match(Art1Match.OF_UNION), layout)
        self.network.check(rows, n_threads)

    def like_this(self, rows: Matrix, k: int | None = None) -> "Library":
        """Of other rows, by the same measure."""
        return Library(rows, self.at_least, k, self.kind, self.n_threads, self.network.layout)

    def pairs(self, queries: Matrix | None) -> Any:
        """With no queries, among the library's own rows."""
        most, found, total = self.k or 2**62, [], 0
        # A tie goes to the earlier row, so later copies are never among the best k.
        kept = np.arange(self.rows.count)
        if self.k:
            kept = kept[_earlier_copies(first_copies(self.rows.values)) <= self.k]
        self._index(kept)
        is_halved = queries is None and self.k is None
        rows, is_own = queries or self.rows, queries is None
        for first, block in self._blocks(rows, most + is_own, is_own, is_halved, MOST_PAIRS):
            entries = block.data, kept[block.indices], block.indptr
            block = sparse.csr_array(entries, (block.shape[0], self.rows.count))
            found.append(block if queries or is_halved else _without_self(block, first, most))
            if (total := total + found[-1].nnz * (1 + is_halved)) > MOST_PAIRS:
                raise TooManyPairs(total)
        pairs = sparse.vstack(found, "csr")
        return sparse.csr_array(pairs + pairs.T) if is_halved else pairs

    def groups(self) -> Integers:
        kept, places = np.unique(first_copies(self.rows.values), return_inverse=True)
        count, groups = len(kept), np.arange(len(kept))
        for first, block in self._blocks(self._index(kept), 2**62, True, True, np.inf):
            ends = groups[first + block.tocoo().row], groups[block.indices]
            links = sparse.coo_array((np.ones(block.nnz, bool), ends), (count, count))
            groups = connected_components(links, directed=False)[1][groups]
        groups, has_pattern = groups[places], np.isin(places, self.network.field(Field.ID))
        order = np.argsort(-np.bincount(groups, has_pattern), kind="stable")
        return np.where(has_pattern, np.argsort(order)[groups], -1)

    def _index(self, kept: Integers) -> Matrix:
        rows = self.rows if len(kept) == self.rows.count else as_matrix(self.rows.values[kept])
        call = quiet_call(self.n_threads, rows.count)
        self.network.run(self.network.core.index_rows, rows, self.at_least, call)
        return rows

    def _blocks(
        self, rows: Matrix, most: int, is_own: bool, is_halved: bool, limit: float
    ) -> Iterator[tuple[int, Any]]:
        """If halved, a row meets only the later ones."""
        if rows.width != self.rows.width:
            raise ValueError(
                f"the rows have {rows.width} features, and the library {self.rows.width}"
            )
        self.network.check(rows, self.n_threads)
        # A sample tells early whether the pairs are too many, and how many rows fill a block.
        each = self._pairs_for_each(rows, most) - is_own
        if each * rows.count > 1.5 * limit:
            raise TooManyPairs(each * rows.count)
        step = min(int(PAIRS_IN_A_BLOCK / max(each, 1)) + 1, 2**16)
        for first in range(0, rows.count, step):
            own = first if is_halved else None
            yield first, self._query(rows.values[first : first + step], most, own)

    def usual_neighbours(self) -> float:
        """About how many of its rows a row is similar to, with itself."""
        return self._pairs_for_each(self._index(np.arange(self.rows.count)), 2**62)

    def _pairs_for_each(self, rows: Matrix, most: int) -> float:
        count = min(SAMPLED_ROWS, rows.count, max(2**25 // self.rows.count, 8))
        sample = np.linspace(0, rows.count - 1, count).astype(int)
        return float(self._query(rows.values[sample], most, None).nnz / count)

    def _query(self, values: Any, most: int, own_id: int | None) -> Any:
        rows, core = as_matrix(values), self.network.core
        # A similarity of 0 is no pair.
        arguments = max(self.at_least, 1e-300), most, own_id, quiet_call(self.n_threads, rows.count)
        found = self.network.run(core.neighbours, rows, *arguments)
        return sparse.csr_array(found, (rows.count, self.rows.count))


def _without_self(block: Any, first: int, most: int) -> Any:
    """Where copies crowded a row itself out, it has one too many instead."""
    rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
    is_other = block.indices != first + rows
    rows, values, columns = rows[is_other], block.data[is_other], block.indices[is_other]
    is_kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < most
    return sparse.csr_array((values[is_kept], (rows[is_kept], columns[is_kept])), block.shape)


def first_copies(values: Any) -> Integers:
    """For each row, the first that is stored as the same bytes."""

    def codes(cells: Any, starts: Integers) -> Integers:
        buffers = (starts.astype(np.int64) * cells.itemsize, np.ascontiguousarray(cells))
        rows = pa.Array.from_buffers(
            pa.large_binary(), len(starts) - 1, [None, *map(pa.py_buffer, buffers)]
        )
        return np.asarray(rows.dictionary_encode().indices, np.int64)

    count = values.shape[0]
    if sparse.issparse(values):
        keys = count * codes(values.indices, values.indptr) + codes(values.data, values.indptr)
    else:
        cells = values.data if isinstance(values, PackedBits) else values
        keys = codes(cells, cells.shape[1] * np.arange(count + 1))
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[places]


def _earlier_copies(firsts: Integers) -> Integers:
    order, counts = np.argsort(firsts, kind="stable"), np.empty_like(firsts)
    counts[order] = np.arange(len(order)) - np.searchsorted(firsts[order], firsts[order])
    return counts
