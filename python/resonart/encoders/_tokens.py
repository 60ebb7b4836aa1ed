"""Sets of tokens, counts of them, and the lines of a log."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._log_tokens import MOST_CHARACTERS, kinds_of_lines, version_2_log_tokens
from resonart._types import Integers
from resonart.encoders._base import Encoder, stored_encoder
from resonart.encoders._roles import content_column
from resonart.encoders._vocabulary import Vocabulary, normalised
from resonart.files.frames import Frame, Notes
from resonart.files.scratch import slices, stacked

BLOCK_ROWS = 2**16


@stored_encoder
class TokenEncoder(Encoder):
    """Gives each token a column: 1 for a set or a list that has it, or its count in a dict.

    RDKit's sparse bit vectors are sets, and its count vectors are dicts.

    Parameters
    ----------
    column : str, optional
        Of a frame. By default its only column, or its column of lists.
    log : bool
        Whether the rows are lines of a log, which are read by ``log_tokens``.

    Examples
    --------
    >>> encoder = TokenEncoder().fit([{"ham", "egg"}, {"tea"}])
    >>> encoder.tokens_, encoder.transform([["tea", "egg", "jam"]]).toarray().tolist()
    (['egg', 'ham', 'tea'], [[1, 0, 1]])
    """

    column: str | None = None
    _: KW_ONLY
    log: bool = False

    _learns: ClassVar = {"column_": str, "tokens_": list[str], "_log_version": int}
    _input, _grows = "sets of items", True

    def _fit(self, frame: Frame, is_whole: bool) -> None:
        self.column_ = content_column(frame, self.column, "sentence" if self.log else "set").name
        self._log_version = 3
        found = (pc.unique(tokens) for tokens, _, _ in self._blocks(frame)) if is_whole else []
        # Sorted, so that the rows' order cannot matter.
        self.tokens_ = sorted({normalised(token) for some in found for token in some.to_pylist()})

    def _encode(self, frame: Frame, learns: bool) -> Any:
        vocabulary = Vocabulary(self, self.tokens_)

        def encoded(tokens: pa.Array, counts: Any, starts: Any) -> Any:
            coded = tokens.dictionary_encode()
            columns = vocabulary.columns(map(normalised, coded.dictionary.to_pylist()))
            ones = np.ones(len(tokens), bool) if counts is None else counts
            rows = vocabulary.rows(ones, columns[np.asarray(coded.indices)], starts)
            return rows.astype(np.uint8) if counts is None else rows

        rows = stacked(encoded(*block) for block in self._blocks(frame))
        rows = vocabulary.finish(rows, learns, frame.notes)
        return rows[self._own_column(frame).findings[self][1]] if self.log else rows

    def _blocks(self, frame: Frame) -> Iterator[tuple[pa.Array, Any, Any]]:
        """Some rows' tokens that are not blank, any counts, and where each row starts.

        A log has a row for each kind of line.
        """
        column = self._own_column(frame)
        if self.log and self not in column.findings:
            column.findings[self] = self._log_tokens(column.texts())
        cells = column.findings[self][0] if self.log else column.cells
        if not (hasattr(cells.type, "value_type") or pa.types.is_map(cells.type)):
            column.refuse([True], "must hold sets or lists of items, not {}")
        for rows in slices(len(cells), BLOCK_ROWS):
            lists, counts = cells[rows].combine_chunks(), None
            if pa.types.is_map(lists.type):
                entry = pa.struct([lists.type.key_field, lists.type.item_field])
                lists = lists.cast(pa.list_(entry))
                tokens, counts = lists.flatten().flatten()
            else:
                tokens = lists.flatten()
            tokens = tokens.cast(pa.string()).fill_null("")
            is_kept = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(tokens), ""))
            ends = np.append(0, np.cumsum(lists.value_lengths().fill_null(0)))
            counts = None if counts is None else np.array(counts, float)[is_kept]
            yield tokens.filter(is_kept), counts, np.append(0, np.cumsum(is_kept))[ends]

    def _log_tokens(self, lines: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Integers]:
        """The tokens of each kind of line, and each line's kind."""
        kinds: dict[tuple[str, ...], int] = {}
        found = np.empty(len(lines), np.int64)
        for rows in slices(len(lines), 4 * BLOCK_ROWS):
            texts = [line[:MOST_CHARACTERS] for line in lines[rows].to_pylist()]
            if self._log_version > 2:
                tokens, places = kinds_of_lines(texts)
            else:
                tokens, places = list(map(version_2_log_tokens, texts)), np.arange(len(texts))
            found[rows] = np.take([kinds.setdefault(own, len(kinds)) for own in tokens], places)
        return pa.chunked_array([pa.array(list(kinds), pa.list_(pa.large_string()))]), found

    def _learn_tokens(self, tokens: list[str]) -> Integers:
        """Returns their columns."""
        columns = (vocabulary := Vocabulary(self, self.tokens_)).columns(tokens)
        vocabulary.finish(None, True, Notes())
        return columns

    def _names(self) -> list[str]:
        return self.tokens_

    def _examples(self, frame: Frame) -> dict[str, Any]:
        return {"sentences": self._own_column(frame).texts()} if self.log else {}
