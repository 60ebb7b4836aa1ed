"""Users' text on its way to a terminal."""

import re

#: Control characters, and those that reorder or break a line.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """With control characters written as escapes, so that a terminal shows and never obeys them."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))
