"""When `cluster` and `sweep` agglomerate, and at what vigilance."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import click
import numpy as np
from scipy import sparse

from resonart import ART1, ART2A, ART2AE, AgglomerativeART
from resonart._agglomerative.dendrogram import Levels
from resonart._agglomerative.linkage import Source
from resonart._networks.base import BaseART
from resonart.cli.inputs import say
from resonart.files.dataset import Dataset
from resonart.files.recipe import Recipe

MOLECULE_VIGILANCE = 0.4


def agglomerates(network: BaseART, options: dict[str, Any]) -> bool:
    """Over vectors, a vigilance is the flat network's."""
    is_joined = options["any_shape"] or options["lower_vigilance"] is not None
    if options["flat"] or options["one_pass"] or is_joined:
        return False
    is_free = isinstance(network, ART2A | ART2AE) and options["vigilance"] is None
    return is_free or isinstance(network, ART1)


def asked_vigilance(network: Any, options: dict[str, Any]) -> float | None:
    if (floor := options["min_tanimoto"]) is None:
        return None if options["vigilance"] is None else float(options["vigilance"])
    if not isinstance(getattr(network, "network", network), ART1):
        raise click.UsageError("--min-tanimoto is for bits and sets of items")
    exact = Fraction(str(floor))  # So that 0.25 gives the 0.4 that one would type.
    return float(2 * exact / (1 + exact))


def sort_vocabulary(data: Dataset, recipe: Recipe) -> None:
    """Items are numbered as they first come, and the rows' order must not matter."""
    if not recipe.vocabulary:
        return
    numbers = len(recipe.number_columns or [])
    names = recipe.vocabulary[:numbers] + sorted(recipe.vocabulary[numbers:])
    column_of = {name: column for column, name in enumerate(names)}
    moved = np.array([column_of[name] for name in recipe.vocabulary], np.int32)
    rows = sparse.csr_array((data.X.data, moved[data.X.indices], data.X.indptr), data.X.shape)
    data.X, recipe.vocabulary = rows.sorted_indices(), names


def agglomerate(
    network: BaseART, source: Source, recipe: Recipe, options: dict[str, Any]
) -> AgglomerativeART:
    pick = None
    is_free = asked_vigilance(network, options) is None and not options["clusters"]
    if is_free and isinstance(network, ART1):
        if recipe.kind in ("bits", "smiles") or recipe.packed in ("big", "little"):
            network.vigilance = MOLECULE_VIGILANCE
        elif not recipe.is_log:
            pick = partial(_few_enough, source.rows.count)
    model = AgglomerativeART(network, n_clusters=options["clusters"])._fit_source(source, pick=pick)
    if pick:
        network.vigilance = model.vigilance_
    # Over vectors, --vigilance is the flat network's, so that column would mislead.
    start, option = (0, "--vigilance") if isinstance(network, ART1) else (9, "--clusters")
    for place, line in enumerate(str(levels := model.levels_).splitlines(), -1):
        say(line[start:] + f"  <- this run; {option} gives another" * (place == levels.fitted))
    return model


def _few_enough(rows: int, levels: Levels) -> float:
    """The highest level from 0.5 down to 0.1 that has few enough clusters to look through."""
    few = (at.vigilance for at in levels if at.clusters <= max(2 * math.sqrt(rows), 20))
    return min(max(next(few, 0.1), 0.1), 0.5)
