"""A line of a log as a set of tokens, which lines of one kind share."""

import re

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
TROUBLE = re.compile(
    r"warn|err\b|error|fatal|crit|panic|fail|exception|crash|denied|refused|invalid|timeout"
    r"|lost\b|abort|kill|reject|unable|cannot|unavailable|unreachable|corrupt",
    re.IGNORECASE,
)
WORD = re.compile(r"\w[\w.:@+~-]*")
#: Times, ids, addresses and amounts.
VARIABLE = re.compile(r"[\d@]|\w:\w|^[a-fA-F]{7,}$")


def log_tokens(line: str) -> set[str]:
    """A line's words, for ``ART1(0.8)``. Those with digits are left out.

    Each token holds a word's place, the number of words, and any words of trouble or failing HTTP
    status in the line. So "Failed password" is never taken for a kind of "Accepted password".

    Examples
    --------
    >>> sorted(log_tokens("2026-01-05 12:00:07 ERROR disk 3 full"))
    ['ERROR (1 of 3; error)', 'disk (2 of 3; error)', 'full (3 of 3; error)']
    """
    line = line[:MOST_CHARACTERS]
    found = WORD.findall(NOISE.sub(" ", line))
    words = [word.rstrip(".:") for word in found if not VARIABLE.search(word)][:MOST_WORDS]
    troubles = {at[0].lower() for at in map(TROUBLE.match, words) if at} | {*STATUS.findall(line)}
    kind = "; ".join([str(len(words)), *sorted(troubles)])
    return {f"{word} ({place} of {kind})" for place, word in enumerate(words, 1)} or {f"({kind})"}
