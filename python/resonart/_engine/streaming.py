"""One batch of a stream, learned so that an interruption leaves a valid model."""

from collections.abc import Callable

import numpy as np

from resonart._types import Integers

NOT_REACHED = -2


def learn_batch(
    present: Callable[[Integers], bool],
    keep: Callable[[Integers, bool], object],
    networks: int,
    rows: int,
) -> None:
    """`present` fills a row of labels for each network, and returns whether anything changed.

    `keep` gets the labels, and whether the model has converged. After an interruption, they are
    those of the rows that every network took. Bad input is refused before any is learned.
    """
    labels = np.empty((networks, rows), np.int64)
    labels.fill(NOT_REACHED)
    try:
        keep(labels, not present(labels))
    except BaseException as error:
        taken = (labels != NOT_REACHED).sum(axis=1).tolist()
        if any(taken) or not isinstance(error, ValueError):
            keep(labels[:, : min(taken)].copy(), False)
            message = f"partial_fit took the first {min(taken)} of {rows} rows"
            if error.args:
                error.add_note(message)
            else:
                error.args = (message,)
            if networks > 1:
                error.add_note(f"that is in every network; each in turn took {taken}")
        raise
