"""How faults in a file are worded, and the limits on its size."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

MOST_COLUMNS = 2**20


class InputError(ValueError):
    """What is wrong with an input file, and on which line or row."""

    def __init__(self, message: str, place: int | None = None, unit: str = "line") -> None:
        super().__init__(message if place is None else f"{unit} {place}: {message}")


def quoted(text: object) -> str:
    """Users' text for a message: short, and with no control characters."""
    shown = str(text)
    return repr(shown if len(shown) <= 50 else shown[:47] + "...")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(quoted, names[:12]))
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12:,} more"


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
