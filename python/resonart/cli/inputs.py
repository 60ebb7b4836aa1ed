"""The options that say how to read input, and the reading itself."""

import csv
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from resonart._engine.threads import MOST_THREADS, default_threads
from resonart._text import printable
from resonart.files.dataset import Dataset, read_dataset
from resonart.files.formats import READERS
from resonart.files.recipe import Reading, Recipe
from resonart.files.streams import MOST_COLUMNS, counted
from resonart.files.tables import listed

Command = TypeVar("Command", bound=Callable[..., Any])

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

output_option = click.option(
    "-o", "--output", type=NEW_FILE, help="A .csv or .parquet file. By default, standard output."
)
report_option = click.option("--report", type=NEW_FILE, help="Write a page to look at, as HTML.")


def say(message: str) -> None:
    click.echo(printable(message), err=True)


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


OPTIONS = [
    click.option(
        "--id",
        "id_column",
        metavar="COLUMN",
        help=(
            "The column that names the rows. By default one called id, or else the row's "
            "number from 0."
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
        default=None,
        help="Code columns of text as categories. If there is no text, code every column.",
    ),
    click.option(
        "--format",
        type=click.Choice(list(READERS)),
        help="By default, from the file's name and first lines.",
    ),
    click.option(
        "--header",
        "header_line",
        type=click.IntRange(0),
        metavar="LINE",
        help="The header's line; 0 if there is none.",
    ),
    click.option(
        "--separator", callback=_separator, metavar="CHAR", help="Between cells or items."
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
    click.option("--encoding", help="By default UTF-8, or what a byte order mark says."),
    click.option("--sheet", help="Which sheet of a workbook."),
    click.option(
        "--packed",
        type=click.Choice(["big", "little", "no"]),
        help="Whether a .npy of bytes is packed bits, and in which order.",
    ),
    click.option(
        "--image-shape",
        callback=_shape,
        metavar="HxW",
        help="Each row is a picture, to be drawn in the report.",
    ),
    click.option(
        "--smiles",
        "smiles_column",
        metavar="COLUMN",
        help="The column of SMILES. By default one called smiles.",
    ),
    click.option(
        "--radius", type=click.IntRange(0, 16), help="Of Morgan fingerprints. By default 2."
    ),
    click.option(
        "--bits",
        "n_bits",
        type=click.IntRange(1, MOST_COLUMNS),
        help="Of fingerprints. By default 2048 for SMILES.",
    ),
    click.option(
        "--keep-bad-smiles", is_flag=True, help="Give them the cluster -1, instead of stopping."
    ),
    click.option(
        "--threads",
        type=click.IntRange(1, MOST_THREADS),
        help="By default OMP_NUM_THREADS, or the physical cores.",
    ),
]


TABLE_OPTIONS = {
    "--id": "id_column",
    "--columns": "columns",
    "--ignore": "ignore",
    "--one-hot": "one_hot",
}


def reading_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def reading_for(options: dict[str, Any], model: Any = None, target: str | None = None) -> Reading:
    """From the options, over what a saved model remembers."""
    own = [
        "id_column",
        "columns",
        "decimal",
        "packed",
        "image_shape",
        "smiles_column",
        "radius",
        "n_bits",
    ]
    given = Recipe(
        target=target, one_hot=options["one_hot"] or None, **{name: options[name] for name in own}
    )
    scratch = click.get_current_context().with_resource(
        tempfile.TemporaryDirectory(prefix="resonart-")
    )
    return Reading(
        given if model is None else Recipe.of(model).updated(given),
        format=options["format"],
        encoding=options["encoding"],
        separator=options["separator"],
        header_line=options["header_line"],
        sheet=options["sheet"],
        ignored=tuple(options["ignore"] or ()),
        keeps_bad_smiles=options["keep_bad_smiles"],
        needs_id=given.id_column is not None,
        table_options=tuple(flag for flag, name in TABLE_OPTIONS.items() if options[name]),
        needs_target=target is not None,
        width=None if model is None else model.n_features_in_,
        threads=options["threads"] or default_threads(),
        scratch=Path(scratch),
    )


def read(paths: Sequence[Path], reading: Reading, model: Any = None) -> Dataset:
    """Says what it read, and widens the model for any items that it has not seen."""
    data = read_dataset(paths, reading)
    count, width = data.X.shape
    say(f"Read {counted(count, 'row')} of {counted(width, 'feature')}.")
    for note in reading.notes:
        say(f"  {note}")
    if model is not None:
        _fit_to(model, data, reading.recipe)
    return data


def _fit_to(model: Any, data: Dataset, recipe: Recipe) -> None:
    width, known = data.X.shape[1], model.n_features_in_
    if recipe.vocabulary and "vocabulary" not in getattr(model, "recipe_", {}):
        raise ValueError(
            "the model did not learn from items or categories, so it has no names for them"
        )
    if width == known:
        return
    can_widen = model.can_widen and (recipe.vocabulary or recipe.kind == "sparse")
    if width < known or not (can_widen or recipe.vocabulary):
        raise ValueError(f"the input has {width:,} features, but the model takes {known:,}")
    unseen = (
        listed(recipe.vocabulary[known:])
        if recipe.vocabulary
        else counted(width - known, "feature")
    )
    say(f"  never seen by the model: {unseen}")
    if can_widen:
        model.widen(width)
    elif recipe.vocabulary:
        say("  the network cannot add features, so these count as none of the known values")
        data.X, recipe.vocabulary = data.X[:, :known], recipe.vocabulary[:known]
