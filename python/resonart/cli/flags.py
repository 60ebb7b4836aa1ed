"""The library's messages name options as keywords. On a command line they are flags."""

import ast
import re
import shlex
from dataclasses import fields

from resonart._jobs.options import ClusterOptions, TrainOptions
from resonart._messages import RAW_INPUT
from resonart._text import printable

NAMES = {"top", *(field.name for kind in (ClusterOptions, TrainOptions) for field in fields(kind))}
KEYWORD = re.compile(
    rf"`({'|'.join(NAMES)})"
    r"""(?:=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|\d+(?:\.\d+)?(?:e-\d+)?))?`"""
)


def with_flags(message: object) -> str:
    """Each line, as a terminal can safely show it."""
    text = KEYWORD.sub(_flag, str(message).removesuffix(f". {RAW_INPUT}"))
    return "\n".join(map(printable, text.split("\n")))


def _flag(keyword: re.Match[str]) -> str:
    flag = "--" + keyword[1].removeprefix("n_").replace("_", "-")
    if (value := ast.literal_eval(keyword[2] or "True")) is True:
        return flag
    if value is False:
        return "--classify"
    if flag in ("--ignore", "--columns") and re.search('[,"]', value):  # They take a row of CSV.
        value = '"{}"'.format(value.replace('"', '""'))
    return f"{flag} {shlex.quote(str(value))}"
