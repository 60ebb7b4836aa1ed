"""The options that say how to read input, and the reading itself."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from resonart._engine.threads import default_threads
from resonart._text import printable
from resonart.files.dataset import Dataset, gathered, read_batches
from resonart.files.messages import counted, listed
from resonart.files.output import is_sdf
from resonart.files.reading import Batch, Reading
from resonart.files.recipe import Recipe


def say(message: str) -> None:
    click.echo(printable(message), err=True)


#: The options that a saved model remembers, by the recipe's names for them.
REMEMBERED = {"id_column": "id", "smiles_column": "smiles", "text_column": "text", "n_bits": "bits"}
REMEMBERED |= {name: name for name in ("columns", "decimal", "packed", "image_shape", "one_hot")}
REMEMBERED |= {name: name for name in ("radius", "fingerprint", "embedder", "missing", "scale")}
REMEMBERED |= {"target": "target"}
PASSING = ["ignore", "format", "header", "separator", "no_quotes", "date_format", "encoding"]
PASSING += ["sheet", "keep_bad_smiles", "outcome"]


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """Windows cannot delete a file that a failure left mapped, which must not hide that failure."""
    return tempfile.TemporaryDirectory(prefix="resonart-", ignore_cleanup_errors=True)


def reading_for(options: dict[str, Any], model: Any = None, is_saved: bool = False) -> Reading:
    """From the options, over what a saved model remembers."""
    values = {name: options.get(name) for name in [*REMEMBERED.values(), *PASSING]}
    given = {
        name: value for name, value in values.items() if value is not None and value is not False
    }
    if "embedder" in given and Path(given["embedder"]).is_dir():
        given["embedder"] = str(Path(given["embedder"]).resolve())
    recipe = Recipe(**{own: given.get(name) for own, name in REMEMBERED.items()})
    scratch = click.get_current_context().with_resource(scratch_folder())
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
    _can_widen = model._can_widen and (recipe.vocabulary or recipe.kind == "sparse")
    if width < known or not (_can_widen or recipe.vocabulary):
        raise ValueError(f"the input has {width:,} features, but the model takes {known:,}")
    unseen = (
        listed(recipe.vocabulary[known:])
        if recipe.vocabulary
        else counted(width - known, "feature")
    )
    say(f"  never seen by the model: {unseen}")
    if _can_widen:
        model.widen(width)
    elif recipe.vocabulary:
        say("  the network cannot add features, so these count as none of the known values")
        data.X = data.X[:, :known]
        del recipe.vocabulary[known:]
