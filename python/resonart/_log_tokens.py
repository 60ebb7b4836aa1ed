"""A line of a log as a set of tokens, which lines of one kind share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from resonart import _core
from resonart._engine.threads import quiet_call
from resonart._types import Integers

#: One word in five may differ, such as a user's name, and the line is still of the same kind.
LOG_VIGILANCE = 0.8
#: Beyond these, a line is its payload.
MOST_CHARACTERS, MOST_WORDS = 2000, 40

#: What says nothing of the kind: names of days and months, JSON's keys, user agents and queries.
NOISE = re.compile(
    r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r'|"\w+": ?|"[\w-]+/\d[^"]*"|\?\S+'
)
METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD)"
#: It follows the protocol, the word status or a request, or stands between bars before a request.
STATUS = re.compile(
    rf'(?:HTTP/[\d.]+"?|status\w{{0,5}}"?[ =:]+"?|{METHOD} /\S* (?:->)?'
    rf"|\|(?= \d+ \|.*\| {METHOD} )) ?([45]\d\d)\b(?!\.\d| ?ms)",
    re.IGNORECASE,
)
TROUBLES = (
    r"warn|err\b|error|fatal|crit|panic|fail|exception|crash|denied|refused|invalid|timeout"
    r"|lost\b|abort|kill|reject|unable|cannot|unavailable|unreachable|corrupt"
)
#: At the start of any part of any word, as in db2.OutOfMemoryError, ERR_RESET or glog's E0105.
TROUBLE = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))"
    rf"(?i:{TROUBLES}|err(?=_)|severe|emerg|alert|segfault|sigkill|traceback)|^[WEF](?=\d{{4}} )"
)
#: A verb says what happened, where other words that vary are names.
EVENT = re.compile(r"[a-z]{3,}(ed|ing)|start|stop|up|down|online|offline", re.IGNORECASE)
LEVEL = re.compile(r"(^|:)(trace|debug|info|notice|warn(ing)?|error|crit(ical)?|fatal)(:|$)", re.I)
WORD = re.compile(r"\w[\w.:@+~-]*")
#: Times, ids, addresses and amounts.
VARIABLE = re.compile(r"[\d@]|\w:\w|^[a-fA-F]{7,}$")
NUMBER = re.compile(r"\b[45]\d\d\b")


def log_tokens(line: str) -> set[str]:
    """A line's words, for ``ART1(0.8)``. Those with digits are left out.

    Each token holds a word's place, the number of words, and the line's verbs, words of trouble and
    failing HTTP status. So "Failed password" is never taken for a kind of "Accepted password".

    Examples
    --------
    >>> sorted(log_tokens("2026-01-05 12:00:07 ERROR disk 3 full"))
    ['ERROR (1 of 3; error)', 'disk (2 of 3; error)', 'full (3 of 3; error)']
    """
    [tokens], _ = kinds_of_lines([line[:MOST_CHARACTERS].encode("utf-8", "replace")])
    return set(tokens)


def kinds_of_lines(lines: Sequence[str | bytes]) -> tuple[list[tuple[str, ...]], Integers]:
    """Some sets of tokens, and the place of each line's. The lines must have been cut short."""
    shapes, places = _core.log_shapes(lines, quiet_call(None, len(lines)))
    return list(map(_tokens_of_shape, shapes)), places


@lru_cache(2**15)
def _tokens_of_shape(shape: bytes) -> tuple[str, ...]:
    if not NUMBER.search(line := unicodedata.normalize("NFC", shape.decode())):
        return _tokens_with(line, ())
    return _tokens_with(NUMBER.sub("0", line), tuple(STATUS.findall(line)))


@lru_cache(2**14)
def _tokens_with(line: str, statuses: tuple[str, ...]) -> tuple[str, ...]:
    return _tokens(*_words_and_marks(line), statuses)


def _words_and_marks(line: str) -> tuple[list[str], list[str]]:
    text = NOISE.sub(" ", line)
    # A colon joins a name to its value, unless it follows a level, as in ERROR:root:Disk full.
    runs = WORD.findall(text)
    words = [word for run in runs for word in (run.split(":") if LEVEL.search(run) else [run])]
    events = filter(EVENT.fullmatch, (run.rstrip(".:").rpartition(":")[2] for run in words))
    return _constant(words), [*TROUBLE.findall(text), *events]


def version_2_log_tokens(line: str) -> tuple[str, ...]:
    """The tokens that a model of format version 2 has learned."""
    words = _constant(WORD.findall(NOISE.sub(" ", line := line[:MOST_CHARACTERS])))
    troubles = (re.match(TROUBLES, word, re.IGNORECASE) for word in words)
    return _tokens(words, [trouble[0] for trouble in troubles if trouble], STATUS.findall(line))


def _constant(words: list[str]) -> list[str]:
    return [word.rstrip(".:") for word in words if word and not VARIABLE.search(word)][:MOST_WORDS]


def _tokens(words: list[str], marks: list[str], statuses: Iterable[str]) -> tuple[str, ...]:
    """Sorted, so that the columns do not follow a set's order."""
    kind = "; ".join([str(len(words)), *sorted({*map(str.lower, marks), *statuses})])
    tokens = sorted(f"{word} ({place} of {kind})" for place, word in enumerate(words, 1))
    return tuple(tokens or [f"({kind})"])


def log_template(line: str, shared: Iterable[str]) -> str:
    """The line with <*> for whatever is not among the tokens that its cluster shares."""
    parts = [token.rpartition("(") for token in shared]
    kept = {word.strip() for word, _, _ in parts}
    kept |= {status for _, _, kind in parts for status in re.findall(r"; (\d{3})\b", kind)}

    def shown(run: re.Match[str]) -> str:
        word = run[0].rstrip(".:")
        if word in kept or re.match(r'": ?', run.string[run.end() :]):  # JSON's keys stay.
            return run[0]
        pieces = word.split(":") if LEVEL.search(word) else [word]
        return ":".join(at if at in kept else "<*>" for at in pieces) + run[0][len(word) :]

    template = WORD.sub(shown, unicodedata.normalize("NFC", line[:MOST_CHARACTERS]).strip())
    return re.sub(r"<\*>([-\s/:.,+]*<\*>)+", "<*>", template)
