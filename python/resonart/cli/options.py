"""The options that several commands share. So that help comes at once, they need no NumPy."""

import codecs
import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from resonart._jobs.options import Format, Network
from resonart._messages import MOST_COLUMNS
from resonart._origin import Fingerprint

MOST_THREADS = 1024

SHARE = click.FloatRange(0, 1)
Command = TypeVar("Command", bound=Callable[..., Any])

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)

keep_columns_option = click.option(
    "--keep-columns", is_flag=True, help="Carry the input's columns into the results."
)
output_option = click.option(
    "-o",
    "--output",
    type=NEW_FILE,
    default="-",
    help="A .csv, .parquet, .xlsx or .sdf file. By default, standard output.",
)


inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT)


def _encoding(context: Any, option: Any, value: str | None) -> str | None:
    try:
        return value and b"a".decode(value, "ignore")[:0] + codecs.lookup(value).name
    except (LookupError, ValueError):
        raise click.BadParameter("Python knows no such encoding: try cp1252 or latin-1") from None


def _names(context: Any, option: Any, values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for names in csv.reader(values) for name in names] or None


def _separator(context: Any, option: Any, value: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(value or "", value)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("give one character, or 'tab' or 'space'")
    return separator


def _shape(context: Any, option: Any, value: str | None) -> list[int] | None:
    sides = [] if value is None else value.lower().split("x")
    if sides and not (len(sides) in (2, 3) and all(map(str.isdecimal, sides))):
        raise click.BadParameter("give it as 28x28, or 32x32x3")
    return list(map(int, sides)) or None


READING = [
    click.option(
        "--id",
        metavar="COLUMN",
        help=(
            "The column that names the rows. By default one called id or the like, or else the "
            "row's number from 0."
        ),
    ),
    click.option(
        "--columns",
        metavar="A,B",
        multiple=True,
        callback=_names,
        help="The columns to use, by name or by number from 1. By default all.",
    ),
    click.option(
        "--ignore", metavar="A,B", multiple=True, callback=_names, help="Columns to leave out."
    ),
    click.option(
        "--one-hot",
        is_flag=True,
        help="Code every column of text as categories; if there is no text, every column.",
    ),
    click.option(
        "--format",
        type=click.Choice(get_args(Format)),
        help="By default, from the file's name and first lines.",
    ),
    click.option(
        "--header",
        type=click.IntRange(0),
        metavar="LINE",
        help="The header's line; 0 if there is none.",
    ),
    click.option(
        "--separator", callback=_separator, metavar="CHAR", help="Between cells or items."
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
    click.option("--no-quotes", is_flag=True, help="Quotation marks are plain text."),
    click.option("--date-format", metavar="FORMAT", help="As strptime has it, such as %d/%m/%Y."),
    click.option(
        "--missing",
        type=click.Choice(["fill", "refuse"]),
        help="By default a missing number becomes the median, and a missing category a category.",
    ),
    click.option(
        "--scale", type=click.Choice(["log", "quantile"]), help="For money, counts and the like."
    ),
    click.option("--text", metavar="COLUMN", help="The column of sentences."),
    click.option(
        "--embedder",
        metavar="NAME",
        help="An ONNX model on Hugging Face, or its folder. By default all-MiniLM-L6-v2.",
    ),
    click.option(
        "--encoding", callback=_encoding, help="By default UTF-8, or what a byte order mark says."
    ),
    click.option("--sheet", help="Which sheet of a workbook."),
    click.option(
        "--packed",
        type=click.Choice(["big", "little", "no"]),
        help="Whether rows of bytes are packed bits, and in which order.",
    ),
    click.option(
        "--image-shape",
        callback=_shape,
        metavar="HxW",
        help="Each row is a picture, to be drawn in the report.",
    ),
    click.option(
        "--smiles",
        metavar="COLUMN",
        help="The column of SMILES. By default one called smiles.",
    ),
    click.option(
        "--fingerprint",
        type=click.Choice(get_args(Fingerprint)),
        help="By default morgan, which has no stereochemistry. chiral and counts are its variants.",
    ),
    click.option(
        "--radius", type=click.IntRange(0, 16), help="Of Morgan fingerprints. By default 2."
    ),
    click.option(
        "--bits",
        type=click.IntRange(1, MOST_COLUMNS),
        help="Of fingerprints. By default 2048 for SMILES.",
    ),
    click.option(
        "--keep-bad-smiles", is_flag=True, help="Go on even if most molecules cannot be read."
    ),
    click.option(
        "--threads",
        type=click.IntRange(1, MOST_THREADS),
        help="By default OMP_NUM_THREADS, or the physical cores.",
    ),
]


def reading_options(command: Command) -> Command:
    for option in reversed(READING):
        command = option(command)
    return command


ANSWERS = [
    click.option("--report", type=NEW_FILE, help="Write a page to look at, as HTML."),
    click.option(
        "--summary",
        type=NEW_FILE,
        help="Write a row for each cluster: its size, its representative and a description.",
    ),
    click.option(
        "--outcome",
        metavar="COLUMN[=VALUE]",
        help="Test each cluster's rate or median of this column, which is then no feature.",
    ),
    keep_columns_option,
    click.option(
        "--outliers", is_flag=True, help="Add a column that says how unusual each row is."
    ),
]


def answer_options(command: Command) -> Command:
    for option in reversed(ANSWERS):
        command = option(command)
    return command


def _bounds(context: Any, option: Any, value: str | None) -> Any:
    if value is None:
        return None
    try:
        pairs = (
            [pair.split(":") for pair in value.split(",")] if ":" in value else [value.split(",")]
        )
        low, high = (list(map(float, side)) for side in zip(*pairs, strict=True))
    except ValueError:
        raise click.BadParameter(
            "give LOW:HIGH for all columns, or one pair for each, as 0:1,5:9"
        ) from None
    return (low[0], high[0]) if len(low) == 1 else (low, high)


def network_options(command: Command) -> Command:
    command = click.option(
        "--bounds",
        callback=_bounds,
        metavar="LOW:HIGH",
        help="A table's range: one pair, or one for each column. By default measured.",
    )(command)
    command = click.option(
        "--learning-rate",
        type=click.FloatRange(0, 1),
        help="How far a prototype moves towards a row, in a flat network.",
    )(command)
    return click.option(
        "--network",
        type=click.Choice(get_args(Network), case_sensitive=False),
        help="By default, what suits the input.",
    )(command)


flat_option = click.option(
    "--flat",
    is_flag=True,
    help="Use the textbook's network, which takes the rows in order, and not AgglomerativeART.",
)


def vigilances_of(context: Any, option: Any, value: str | None) -> list[float] | None:
    number = click.FloatRange(0, 1)
    return (
        None
        if value is None
        else sorted(number(part, option, context) for part in value.split(","))
    )
