"""Choosing a network for what was read, and describing it."""

import re
import sys
from dataclasses import replace
from typing import Any

import click
import numpy as np

from resonart import ART2AE, AgglomerativeART, DualVigilance, TopoART
from resonart._engine.matrix import Columns, Matrix, as_matrix
from resonart._log_tokens import LOG_VIGILANCE
from resonart._networks.base import BaseART, BoundedART
from resonart._networks.suited import NARROWEST_EMBEDDING, suited_network
from resonart._persistence.parameters import ESTIMATORS
from resonart.cli.inputs import say
from resonart.files.dataset import Dataset
from resonart.files.recipe import Recipe

NETWORKS = {name: kind for name, kind in sorted(ESTIMATORS.items()) if issubclass(kind, BaseART)}
COORDINATES = r"(^|[\W_])lat(itude)?$", r"(^|[\W_])(lon|lng|long|longitude)$"
#: TopoART needs categories that are small beside the gaps between clusters.
TOPOLOGY_VIGILANCE = {"ART2AE": 0.95, "FuzzyART": 0.93}


def default_network(data: Dataset, recipe: Recipe) -> str:
    """What the input says of itself comes before what its values suggest."""
    if (name := suited_network(data.X).__name__) == "ART1":
        return name
    is_list_column = recipe.kind == "text" or (recipe.kind == "matrix" and bool(recipe.columns))
    if is_list_column or (recipe.image_shape and data.X.shape[1] >= NARROWEST_EMBEDDING):
        return "ART2A"
    return "ART2AE" if recipe.kind == "categories" else name


def keep_distances_on_the_map(network: BaseART, rows: Matrix) -> None:
    """Scaled apart, the noise in latitude could outweigh the distance between two towns."""
    names = [name.casefold() for name in rows.columns.labels] if rows.columns else []
    pair = [[at for at, name in enumerate(names) if re.search(form, name)] for form in COORDINATES]
    if not isinstance(network, BoundedART) or network.bounds or list(map(len, pair)) != [1, 1]:
        return
    model = AgglomerativeART(network) if isinstance(network, ART2AE) else network
    bounds, columns = np.array(model._layout_for(rows, is_whole=True).bounds), np.ravel(pair)
    middles = bounds[:, columns].mean(axis=0)
    if abs(middles[0]) < 90:
        degrees = np.array([1, np.cos(np.radians(middles[0]))])
        reach = (np.ptp(bounds[:, columns], axis=0) * degrees).max() / degrees / 2
        bounds[:, columns] = middles - reach, middles + reach
        network.bounds = tuple(bounds.tolist())
        say("  latitude and longitude share one scale, as on a map")


def new_network(name: str, recipe: Recipe) -> BaseART:
    kind: Any = NETWORKS[name]
    network: BaseART = kind(LOG_VIGILANCE) if recipe.is_log and name == "ART1" else kind()
    return network


def configured(
    network: BaseART, recipe: Recipe, vigilance: float | None, options: dict[str, Any]
) -> BaseART:
    if vigilance is not None:
        network.vigilance = vigilance
    for name in ("bounds", "learning_rate"):
        if options[name] is not None:
            if not hasattr(network, name):
                flag = name.replace("_", "-")
                raise click.UsageError(f"{type(network).__name__} takes no --{flag}")
            setattr(network, name, options[name])
    if recipe.kind == "items" and not network._can_widen:
        raise click.UsageError(
            f"{type(network).__name__} cannot take on new items: use ART1 or ART2A"
        )
    network.n_threads, network.verbose = options["threads"], sys.stderr.isatty()
    return network


def named_rows(X: Any, recipe: Recipe, network: Any) -> Matrix:
    """The rows, under the table's own column names if it has them."""
    # Only a table's columns are named: a vocabulary of items grows.
    names = recipe.columns if recipe.kind == "columns" else None
    if recipe.kind == "categories" and not network._can_widen:
        names = recipe.vocabulary
    columns = Columns(tuple(names), True) if names else None
    return replace(as_matrix(X), columns=columns)


def described(model: Any) -> str:
    network, name = getattr(model, "network", model), type(model).__name__
    is_given = getattr(network, "bounds", None) is not None
    scaling = "each column scaled by the given bounds" if is_given else network._scaling
    name = name if network is model else f"{name} over {type(network).__name__}"
    return f"{name} at vigilance {model._settings().vigilance:.4g}, {scaling}"


def set_vigilance(model: Any, vigilance: float | None) -> Any:
    """That of a fitted clusterer, for the calls that follow."""
    if vigilance is None:
        return model
    if isinstance(model, DualVigilance):
        model.lower_vigilance = vigilance
        model.network.vigilance = max(model.network.vigilance, vigilance)
    elif isinstance(model, AgglomerativeART):
        model.vigilance_ = vigilance
    else:
        getattr(model, "network", model).vigilance = vigilance
    return model


def for_one_pass(model: Any, rows: Matrix, options: dict[str, Any]) -> Any:
    """With no clusters yet. A flat ART1 would wear a template down below its earlier members."""
    model = model if options["min_tanimoto"] is None else AgglomerativeART(model)
    return model._adopt(model._new_engine(rows, is_whole=True))


def joined(network: BaseART, options: dict[str, Any]) -> Any:
    """The network, within whatever the options ask to join its categories."""
    if options["any_shape"]:
        if options["vigilance"] is None:
            network.vigilance = TOPOLOGY_VIGILANCE.get(type(network).__name__, network.vigilance)
        return TopoART(network)
    lower = options["lower_vigilance"]
    return network if lower is None else DualVigilance(network, lower)
