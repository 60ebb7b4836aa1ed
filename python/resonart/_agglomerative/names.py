"""Keywords for the topics of sentences, whether they were fitted or born later."""

from collections import deque
from typing import Any

import numpy as np

from resonart._engine.matrix import Matrix
from resonart._types import Array, Integers

#: Topics are named from about this many sentences at most.
MOST_NAMING_ROWS = 100_000
#: A topic's sentences may have come in earlier batches, so this many are kept, and never saved.
RECENT_ROWS = 4096


def topic_names(sentences: Any, labels: Integers) -> dict[int, str]:
    from resonart.report.wording import keywords  # It needs Arrow, and a fit on features does not.

    step = len(labels) // MOST_NAMING_ROWS + 1
    ids, places = np.unique(np.append(labels[::step], -1), return_inverse=True)
    texts = sentences[::step]
    names = keywords(
        texts if isinstance(texts, list) else texts.to_pylist(), places[:-1] - 1, len(ids) - 1
    )
    return {label: name for label, name in zip(ids[1:].tolist(), names, strict=True) if name}


class RecentRows:
    def __init__(self) -> None:
        self.rows: deque[tuple[Array, str]] = deque(maxlen=RECENT_ROWS)

    def add(self, matrix: Matrix) -> None:
        last = slice(-RECENT_ROWS, None)
        texts = matrix.sentences[last].to_pylist()
        self.rows.extend(zip(np.array(matrix.values[last]), texts, strict=True))

    def and_then(self, matrix: Matrix) -> tuple[Array, list[str]]:
        step = matrix.count // MOST_NAMING_ROWS + 1
        values = np.vstack([*(row for row, _ in self.rows), matrix.values[::step]])
        return values, [text for _, text in self.rows] + matrix.sentences[::step].to_pylist()
