"""The options that say how to read input, and the reading itself."""

import codecs
import csv
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from resonart._engine.threads import MOST_THREADS, default_threads
from resonart._text import printable
from resonart.files.dataset import Dataset, gathered, read_batches
from resonart.files.formats import FORMATS
from resonart.files.messages import MOST_COLUMNS, counted, listed
from resonart.files.molecules import FINGERPRINTS
from resonart.files.output import is_sdf
from resonart.files.reading import Batch, Reading
from resonart.files.recipe import Recipe

Command = TypeVar("Command", bound=Callable[..., Any])

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

output_option = click.option(
    "-o",
    "--output",
    type=NEW_FILE,
    help="A .csv, .parquet, .xlsx or .sdf file. By default, standard output.",
)


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def files_of(context: Any, option: Any, paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its Parquet parts, with part.2 before part.10."""
    files = []
    for path in paths:
        parts = [at for at in path.rglob("*.parquet") if at.is_file()] if path.is_dir() else [path]
        if path.is_dir():
            parts = [at for at in parts if not re.search(r"/[._]", f"/{at.relative_to(path)}")]
        if not parts:
            raise click.BadParameter(f"the folder {path} has no .parquet files")
        files += sorted(parts, key=lambda at: re.sub(r"\d+", lambda n: n[0].zfill(30), str(at)))
    return files


inputs_argument = click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT, callback=files_of
)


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


OPTIONS = [
    click.option(
        "--id",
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
        type=click.Choice(FORMATS),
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
    click.option("--fingerprint", type=click.Choice(list(FINGERPRINTS)), help="By default morgan."),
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


#: The options that a saved model remembers, by the recipe's names for them.
REMEMBERED = {"id_column": "id", "smiles_column": "smiles", "text_column": "text", "n_bits": "bits"}
REMEMBERED |= {name: name for name in ("columns", "decimal", "packed", "image_shape", "one_hot")}
REMEMBERED |= {name: name for name in ("radius", "fingerprint", "embedder", "missing", "scale")}
REMEMBERED |= {"target": "target"}
PASSING = ["ignore", "format", "header", "separator", "no_quotes", "date_format", "encoding"]
PASSING += ["sheet", "keep_bad_smiles", "outcome"]


def reading_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def reading_for(options: dict[str, Any], model: Any = None, is_saved: bool = False) -> Reading:
    """From the options, over what a saved model remembers."""
    values = {name: options.get(name) for name in [*REMEMBERED.values(), *PASSING]}
    given = {
        name: value for name, value in values.items() if value is not None and value is not False
    }
    if "embedder" in given and Path(given["embedder"]).is_dir():
        given["embedder"] = str(Path(given["embedder"]).resolve())
    recipe = Recipe(**{own: given.get(name) for own, name in REMEMBERED.items()})
    scratch = click.get_current_context().with_resource(
        tempfile.TemporaryDirectory(prefix="resonart-")
    )
    return Reading(
        recipe if model is None else Recipe.of(model).updated(recipe),
        {name.replace("_", "-"): value for name, value in given.items()},
        width=None if model is None else model.n_features_in_,
        is_saved=is_saved,
        keeps_columns=bool(options.get("keep_columns"))
        or any(is_sdf(options.get(name)) for name in ("output", "summary")),
        threads=options["threads"] or default_threads(),
        scratch=Path(scratch),
    )


def read(paths: Sequence[Path], reading: Reading, model: Any = None) -> Dataset:
    return read_whole(read_batches(paths, reading), reading, model)


def read_whole(batches: Iterable[Batch], reading: Reading, model: Any = None) -> Dataset:
    """Says what it read, and widens the model for any items that it has not seen."""
    data = gathered(batches, reading)
    count, width = data.X.shape
    say(f"Read {counted(count, 'row')} of {counted(width, 'feature')}.")
    for message in reading.messages():
        say(f"  {message}")
    if model is not None:
        fit_to(model, data, reading.recipe)
    return data


def fit_to(model: Any, data: Dataset, recipe: Recipe, say: Callable[[str], object] = say) -> None:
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
        data.X = data.X[:, :known]
        del recipe.vocabulary[known:]
