"""Tokens or categories as the columns of a sparse matrix."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from resonart._messages import listed
from resonart._types import Integers
from resonart.files.frames import Notes


def normalised(token: str) -> str:
    """An accent may be a character of its own, and a space may be a no-break one."""
    return unicodedata.normalize("NFC", " ".join(token.split()))


class Vocabulary:
    """For one call. What it has not seen is learned only once the whole call has succeeded."""

    def __init__(self, owner: Any, tokens: list[str], first_column: int = 0) -> None:
        self.tokens, self.first_column = tokens, first_column
        # The owner keeps the index between calls, so that a call costs by its own rows.
        if vars(owner).get("_index", (None,))[0] is not tokens:
            vars(owner)["_index"] = tokens, {token: place for place, token in enumerate(tokens)}
        self.places: dict[str, int] = vars(owner)["_index"][1]
        self.count = len(tokens)
        self.unseen: dict[str, int] = {}

    def __contains__(self, token: str) -> bool:
        return self.places.get(token, self.count) < self.count

    def columns(self, tokens: Iterable[str]) -> Integers:
        places = (
            self.places[token]
            if token in self
            else self.unseen.setdefault(token, self.count + len(self.unseen))
            for token in tokens
        )
        return self.first_column + np.fromiter(places, np.int64)

    def rows(self, values: Any, columns: Integers, starts: Any) -> Any:
        """A CSR matrix. Of repeats in a row, the values add up."""
        width = self.first_column + self.count + len(self.unseen)
        rows = sparse.csr_array((values, columns, starts), (len(starts) - 1, max(width, 1)))
        rows.sum_duplicates()
        return rows

    def finish(self, rows: Any, learns: bool, notes: Notes) -> Any:
        """Unless they are learned, a row's unseen tokens take the first columns after the known.

        No prototype has those, so it does not matter which, and the matrix stays narrow.
        """
        if self.unseen and not learns:
            notes.add(f"never seen by the model: {listed(list(self.unseen))}")
        if learns:
            self.tokens += self.unseen
            self.places.update(self.unseen)
        if learns or not self.unseen:
            return rows
        known = self.first_column + self.count
        unseen_before = np.append(0, np.cumsum(is_unseen := rows.indices >= known))
        ranks = unseen_before[:-1] - np.repeat(
            unseen_before[rows.indptr[:-1]], np.diff(rows.indptr)
        )
        columns = np.where(is_unseen, known + ranks, rows.indices)
        return sparse.csr_array(
            (rows.data, columns, rows.indptr), (rows.shape[0], columns.max() + 1)
        )
