"""Messages from every task to every other, in rounds, so that the graph stays small."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dask.delayed import delayed

#: Each with the task that it is for.
Messages = list[tuple[int, Any]]
MOST_BRANCHES = 32


def shuffle(sent: list[Any]) -> list[Any]:
    """Each task gives Messages. Returns as many tasks, which each give those that are for it.

    Each round moves a message to the task that has one more digit in common with its own.
    """
    rounds = max(math.ceil(math.log(len(sent), MOST_BRANCHES)), 1)
    base = next(base for base in itertools.count(1) if base**rounds >= len(sent))
    holders = dict(enumerate(sent))
    for unit in (base**power for power in range(rounds)):
        arriving = defaultdict(list)
        for task, messages in holders.items():
            for digit, part in enumerate(delayed(_by_digit, nout=base)(messages, unit, base)):
                arriving[task + (digit - task // unit % base) * unit].append(part)
        holders = {task: delayed(joined)(parts) for task, parts in arriving.items()}
    return [holders[task] for task in range(len(sent))]


def _by_digit(messages: Messages, unit: int, base: int) -> list[Messages]:
    parts: list[Messages] = [[] for _ in range(base)]
    for message in messages:
        parts[message[0] // unit % base].append(message)
    return parts


def joined(lists: Iterable[list[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))
