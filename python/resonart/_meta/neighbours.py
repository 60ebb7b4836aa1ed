"""Exact neighbours between rows: each row of a library is a category, which queries then meet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.network import Network
from resonart._engine.objects import token_rows
from resonart._engine.packed import PackedBits
from resonart._engine.parameters import check_count, check_number
from resonart._engine.threads import quiet_call
from resonart._models.art1 import ART1
from resonart._models.art2a import ART2A
from resonart._models.base import BaseART
from resonart._types import Data, Integers

#: At 16 bytes each.
MOST_PAIRS = 10**8
SAMPLED_ROWS, PAIRS_IN_A_BLOCK = 256, 2**22


class TooManyPairs(ValueError):
    def __init__(self, pairs: float) -> None:
        self.fault = f"there would be some {pairs:,.0f} pairs, and the limit is {MOST_PAIRS:,}"
        super().__init__(f"{self.fault}: raise at_least, or keep the best k of each row")


def similar_pairs(
    X: Data, Y: Data | None = None, at_least: float = 0.7, k: int | None = None
) -> Any:
    """A CSR matrix of exact similarities, with a row for each of X's and a column for each of Y's.

    The similarity is Tanimoto's for PackedBits, booleans, bit vectors and sets; else the cosine.

    Parameters
    ----------
    Y : optional
        By default X itself, and then no row is paired with itself.
    at_least : float in [0, 1]
    k : int, optional
        Keeps only each row's best k. A tie goes to the earlier row of Y.

    Examples
    --------
    >>> similar_pairs([{"a", "b"}, {"c"}, {"a", "b", "d", "e"}], at_least=0.5).toarray()[0].tolist()
    [0.0, 0.0, 0.5]
    """
    library = as_matrix(X if Y is None else Y)
    queries = None
    if Y is not None:
        queries = as_matrix(X if library.tokens is None else token_rows(X, library.tokens, False))
        if library.tokens is None and _are_sets(queries) != _are_sets(library):
            raise ValueError("X and Y must both be bits, or both be real vectors")
        if queries.columns and library.columns and queries.columns != library.columns:
            raise ValueError("X and Y must have the same columns, in the same order")
    pairs = Library(_network_for(library), library, at_least).pairs(queries, k)
    pairs.sort_indices()
    return pairs


def linked_groups(X: Data, at_least: float = 0.6) -> Integers:
    """Labels such that no two rows of different groups are that similar, as in ``similar_pairs``.

    Groups are numbered from the largest. A row of zeros gets -1.

    Examples
    --------
    >>> linked_groups([[0, 1], [1, 0], [2, 1], [1, 0.1]], at_least=0.8).tolist()
    [1, 0, 0, 0]
    """
    matrix = as_matrix(X)
    return Library(_network_for(matrix), matrix, at_least).groups()


class Library:
    """The similarity is the network's match; for ART1, Tanimoto's."""

    def __init__(self, estimator: BaseART, rows: Matrix, at_least: float) -> None:
        self.rows, self.at_least = rows, check_number("at_least", at_least, 0, 1)
        self.n_threads, layout = estimator.n_threads, estimator.layout_for(rows, is_whole=True)
        rule = estimator.rule_for(layout)
        self.network = Network(rule._replace(parameters=rule.parameters | {"tanimoto": 1}), layout)
        call = quiet_call(self.n_threads, rows.count)
        self.network.ask(self.network.core.index_rows, rows, self.at_least, call)

    def pairs(self, queries: Matrix | None, k: int | None) -> Any:
        """With no queries, among the library's own rows."""
        most = 2**62 if k is None else check_count("k", k, 1, 2**31)
        is_halved, found, total = queries is None and k is None, [], 0
        for first, block in self._blocks(queries, most + (queries is None), is_halved, MOST_PAIRS):
            found.append(block if queries or is_halved else _without_self(block, first, most))
            if (total := total + found[-1].nnz * (1 + is_halved)) > MOST_PAIRS:
                raise TooManyPairs(total)
        pairs = sparse.vstack(found, "csr")
        return sparse.csr_array(pairs + pairs.T) if is_halved else pairs

    def groups(self) -> Integers:
        count = self.rows.count
        groups = np.arange(count)
        for first, block in self._blocks(None, 2**62, True, np.inf):
            ends = groups[first + block.tocoo().row], groups[block.indices]
            links = sparse.coo_array((np.ones(block.nnz, bool), ends), (count, count))
            groups = connected_components(links, directed=False)[1][groups]
        has_pattern = np.zeros(count, bool)
        has_pattern[self.network.core.records()[:, 0]] = True
        order = np.argsort(-np.bincount(groups, has_pattern), kind="stable")
        return np.where(has_pattern, np.argsort(order)[groups], -1)

    def _blocks(
        self, queries: Matrix | None, most: int, is_halved: bool, limit: float
    ) -> Iterator[tuple[int, Any]]:
        """If halved, a row meets only the later ones."""
        rows = queries or self.rows
        if rows.width != self.rows.width:
            raise ValueError(
                f"the rows have {rows.width} features, and the library {self.rows.width}"
            )
        self.network.check(rows, self.n_threads)
        # A sample tells early whether the pairs are too many, and how many rows fill a block.
        count = min(SAMPLED_ROWS, rows.count, max(2**25 // self.rows.count, 8))
        sample = np.linspace(0, rows.count - 1, count).astype(int)
        each = self._ask(rows.values[sample], most, None).nnz / count - (queries is None)
        if each * rows.count > 1.5 * limit:
            raise TooManyPairs(each * rows.count)
        step = min(int(PAIRS_IN_A_BLOCK / max(each, 1)) + 1, 2**16)
        for first in range(0, rows.count, step):
            own = first if is_halved else None
            yield first, self._ask(rows.values[first : first + step], most, own)

    def _ask(self, values: Any, most: int, own_id: int | None) -> Any:
        rows, core = as_matrix(values), self.network.core
        # A similarity of 0 is no pair.
        arguments = max(self.at_least, 1e-300), most, own_id, quiet_call(self.n_threads, rows.count)
        found = self.network.ask(core.neighbours, rows, *arguments)
        return sparse.csr_array(found, (rows.count, self.rows.count))


def _without_self(block: Any, first: int, most: int) -> Any:
    """Where copies crowded a row itself out, it has one too many instead."""
    rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
    is_other = block.indices != first + rows
    rows, values, columns = rows[is_other], block.data[is_other], block.indices[is_other]
    is_kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < most
    return sparse.csr_array((values[is_kept], (rows[is_kept], columns[is_kept])), block.shape)


def _are_sets(rows: Matrix) -> bool:
    values = rows.values
    return isinstance(values, PackedBits) or values.dtype == bool or rows.tokens is not None


def _network_for(rows: Matrix) -> BaseART:
    return ART1() if _are_sets(rows) else ART2A()
