"""Choosing a network for what was read, and describing it."""

import sys
from dataclasses import replace
from typing import Any

import click
import numpy as np

from resonart import AgglomerativeART, DualVigilance, TopoART
from resonart._engine.matrix import Columns, Matrix, as_matrix
from resonart._log_tokens import LOG_VIGILANCE
from resonart._models.base import BaseART
from resonart._persistence.parameters import ESTIMATORS
from resonart.files.dataset import Dataset
from resonart.files.recipe import Recipe

NETWORKS = {name: kind for name, kind in sorted(ESTIMATORS.items()) if issubclass(kind, BaseART)}
#: Rows this wide are taken for embeddings, whose direction matters; unless one column's values are
#: that many times a usual one's, as in a table of mixed units.
NARROWEST_EMBEDDING, WIDEST_SCALES = 100, 30
#: TopoART needs categories that are small beside the gaps between clusters.
TOPOLOGY_VIGILANCE = {"ART2AE": 0.95, "FuzzyART": 0.93}


def default_network(data: Dataset, recipe: Recipe) -> str:
    if data.is_binary():
        return "ART1"
    is_list_column = recipe.kind == "text" or (recipe.kind == "matrix" and bool(recipe.columns))
    is_wide = recipe.kind != "categories" and data.X.shape[1] >= NARROWEST_EMBEDDING
    return "ART2A" if is_list_column or (is_wide and _has_one_scale(data.X)) else "ART2AE"


def _has_one_scale(X: Any) -> bool:
    if not isinstance(X, np.ndarray):
        return True
    sample = np.asarray(X[:: len(X) * X.shape[1] // 2**20 + 1], float)
    scales = np.quantile(np.abs(sample), 0.9, axis=0)
    return not scales.any() or bool(scales.max() <= WIDEST_SCALES * np.median(scales[scales != 0]))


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
    if recipe.kind == "items" and not network.can_widen:
        raise click.UsageError(
            f"{type(network).__name__} cannot take on new items: use ART1 or ART2A"
        )
    network.n_threads, network.verbose = options["threads"], sys.stderr.isatty()
    return network


def named_rows(X: Any, recipe: Recipe, network: Any) -> Matrix:
    """The rows, under the table's own column names if it has them."""
    # Only a table's columns are named: a vocabulary of items grows.
    names = recipe.columns if recipe.kind == "columns" else None
    if recipe.kind == "categories" and not network.can_widen:
        names = recipe.vocabulary
    columns = Columns(tuple(names), True) if names else None
    return replace(as_matrix(X), columns=columns)


def described(model: Any) -> str:
    network, name = getattr(model, "network", model), type(model).__name__
    is_given = getattr(network, "bounds", None) is not None
    scaling = "each column scaled by the given bounds" if is_given else network.scaling
    name = name if network is model else f"{name} over {type(network).__name__}"
    return f"{name} at vigilance {model.settings().vigilance:.4g}, {scaling}"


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
    return model.adopt(model.new_engine(rows, is_whole=True))


def joined(network: BaseART, options: dict[str, Any]) -> Any:
    """The network, within whatever the options ask to join its categories."""
    if options["any_shape"]:
        if options["vigilance"] is None:
            network.vigilance = TOPOLOGY_VIGILANCE.get(type(network).__name__, network.vigilance)
        return TopoART(network)
    lower = options["lower_vigilance"]
    return network if lower is None else DualVigilance(network, lower)
