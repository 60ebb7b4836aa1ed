"""How faults and findings are worded.

A message names an option as a keyword in backticks, such as `decimal='comma'`. The command line
rewrites those as its flags.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

MOST_COLUMNS = 2**20
#: What an estimator says of input that is no features.
RAW_INPUT = "resonart.cluster, resonart.train and resonart.encoders take such input"
Result = TypeVar("Result")

log = logging.getLogger("resonart")


class UsageError(ValueError):
    """Options that do not suit each other, or the input."""


class InputError(ValueError):
    """What is wrong with the input, and on which line or row."""

    def __init__(self, message: str, place: int | None = None, unit: str = "line") -> None:
        super().__init__(message if place is None else f"{unit} {place}: {message}")


class Mismatch(InputError):
    """The fault of a whole input, after which a stream cannot go on as it does after a bad row."""


def row_by_row(
    work: Callable[[slice], Result], start: int, stop: int
) -> Iterator[tuple[slice, Result | ValueError]]:
    """Does the work on as many rows at once as it takes, and gives each other row its error."""
    try:
        result: Result | ValueError = work(slice(start, stop))
    except (Mismatch, UsageError):
        raise
    except ValueError as error:
        result = error
    if isinstance(result, ValueError) and stop - start > 1:
        yield from row_by_row(work, start, middle := (start + stop) // 2)
        yield from row_by_row(work, middle, stop)
    else:
        yield slice(start, stop), result


def quoted(text: object) -> str:
    """Users' text for a message: short, and with no control characters."""
    shown = str(text)
    return repr(shown if len(shown) <= 50 else shown[:47] + "...")


def listed(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_width(columns: int, line: int | None = None) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"there are {columns:,} columns, and the limit is {MOST_COLUMNS:,}", line)


@contextmanager
def blamed_on_the_file(kind: str) -> Iterator[None]:
    """Libraries raise errors of many kinds on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as {kind}: {error}") from error
