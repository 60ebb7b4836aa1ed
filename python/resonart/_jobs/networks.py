"""Choosing a network and a level for what was read, and fitting it."""

import logging
import math
import re
import sys
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from resonart._agglomerative.dendrogram import Levels
from resonart._agglomerative.estimator import AgglomerativeART
from resonart._agglomerative.linkage import LocalRows, Source
from resonart._composite.joined import DualVigilance
from resonart._composite.topo_art import TopoART
from resonart._engine.matrix import Matrix, Measurable
from resonart._jobs.inputs import Dataset
from resonart._jobs.options import ClusterOptions, NetworkOptions
from resonart._log_tokens import LOG_VIGILANCE
from resonart._messages import UsageError, counted, log
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART, BoundedART
from resonart._networks.suited import NARROWEST_EMBEDDING, suited_network
from resonart._persistence.parameters import ESTIMATORS
from resonart._sweeps import find_vigilance, steadiest_topology
from resonart._types import Floats
from resonart.encoders import TableEncoder, TextEncoder, TokenEncoder

MOLECULE_VIGILANCE = 0.4
#: TopoART needs categories that are small beside the gaps between clusters.
TOPOLOGY_VIGILANCE = {"ART2AE": 0.95, "FuzzyART": 0.93}
COORDINATES = r"(^|[\W_])lat(itude)?$", r"(^|[\W_])(lon|lng|long|longitude)$"
SAMPLE_ROWS = 2000


def is_table(encoder: Any) -> bool:
    return isinstance(encoder, TableEncoder) and not encoder._holds_vectors


def default_network(data: Dataset) -> type[BaseART]:
    """What the input says of itself comes before what its values suggest."""
    if (kind := suited_network(data.values)) is ART1:
        return kind
    encoder, is_wide = data.encoder, data.values.shape[1] >= NARROWEST_EMBEDDING
    if is_table(encoder):
        kind = ART2AE if encoder._grows else kind
    elif isinstance(encoder, TableEncoder | TextEncoder | TokenEncoder):
        return ART2A
    return ART2A if data.origin.image_shape and is_wide else kind


def new_network(kind: Any, encoder: Any, options: NetworkOptions) -> BaseART:
    """Of that kind, unless the options name another."""
    network: BaseART = ESTIMATORS[options.network]() if options.network else kind()
    if isinstance(encoder, TokenEncoder) and not network._can_widen:
        raise UsageError(f"{type(network).__name__} cannot take on new items: use ART1 or ART2A")
    if getattr(encoder, "log", False) and isinstance(network, ART1):
        network.vigilance = LOG_VIGILANCE
    configured(network, options)
    return network


def configured(model: Any, options: NetworkOptions) -> Any:
    """A new network or a fitted clusterer, with the parameters that the options give."""
    network = getattr(model, "network", model)
    for name, value in options.given("bounds learning_rate").items():
        if not hasattr(network, name):
            raise UsageError(f"{type(network).__name__} takes no `{name}`")
        setattr(network, name, value)
    network.n_threads, network.verbose = options.threads, log.hasHandlers() and sys.stderr.isatty()
    if (vigilance := asked_vigilance(network, options)) is None:
        return model
    if isinstance(model, DualVigilance):
        model.lower_vigilance, network.vigilance = (
            vigilance,
            max(network._settings().vigilance, vigilance),
        )
    elif isinstance(model, AgglomerativeART):
        model.vigilance_ = vigilance
    else:
        network.vigilance = vigilance
    return model


def asked_vigilance(network: BaseART, options: NetworkOptions) -> float | None:
    if (floor := vars(options).get("min_tanimoto")) is None:
        return options.vigilance
    if not isinstance(network, ART1):
        raise UsageError("`min_tanimoto` is for bits and sets of items")
    exact = Fraction(str(floor))  # So that 0.25 gives the 0.4 that one would type.
    return float(2 * exact / (1 + exact))


def fitted(
    network: BaseART,
    source: Source,
    are_bits: bool,
    encoder: Any,
    weights: Floats | None,
    options: ClusterOptions,
) -> Any:
    """The model that the options ask for, fitted on rows that are here or on other machines."""
    _keep_distances_on_the_map(network, source.rows)
    is_textbook = options.given("flat one_pass any_shape lower_vigilance")
    # Over vectors, a vigilance is the flat network's.
    is_free = isinstance(network, ART2A | ART2AE) and options.vigilance is None
    if weights is not None and not is_free:
        raise UsageError(
            f"`weight` is for tables and embeddings, and not for {type(network).__name__}"
        )
    if not is_textbook and (is_free or isinstance(network, ART1)):
        is_open = isinstance(network, ART1) and not options.given(
            "vigilance min_tanimoto n_clusters"
        )
        if is_open and are_bits:
            network.vigilance = MOLECULE_VIGILANCE
        is_open &= not (are_bits or getattr(encoder, "log", False))
        return _agglomerated(network, source, weights, options.n_clusters, is_open)
    if not isinstance(source, LocalRows):
        if options.n_clusters:
            raise UsageError("with `scheduler`, a flat network cannot take `n_clusters`")
        return source.fit_in_turn(network)  # type: ignore[attr-defined]
    if options.one_pass and not options.any_shape:
        return for_one_pass(network, source.rows, options).partial_fit(source.rows)
    if options.n_clusters:
        found = find_vigilance(network, source.rows, options.n_clusters)
        log.info(f"The nearest to {options.n_clusters:,} in {counted(len(found.trials), 'fit')}:")
        return found.model
    model, is_chosen = _joined(network, options), options.given("vigilance one_pass")
    if options.any_shape and not is_chosen and type(network).__name__ in TOPOLOGY_VIGILANCE:
        return steadiest_topology(network, source.rows)
    if model.fit(source.rows) is network:
        _suggest_a_vigilance(network, source.rows)
    return model


def for_one_pass(network: BaseART, rows: Matrix, options: ClusterOptions) -> Any:
    """With no clusters yet. A flat ART1 would wear a template down below its earlier members."""
    model = _joined(network, options) if options.min_tanimoto is None else AgglomerativeART(network)
    return model if options.any_shape else model._adopt(model._new_engine(rows, is_whole=True))


def described(model: Any) -> str:
    network, name = getattr(model, "network", model), type(model).__name__
    is_given = getattr(network, "bounds", None) is not None
    scaling = "each column scaled by its bounds" if is_given else network._scaling
    name = name if network is model else f"{name} over {type(network).__name__}"
    return f"{name} at vigilance {model._settings().vigilance:.4g}, {scaling}"


def _joined(network: BaseART, options: ClusterOptions) -> Any:
    """The network, within whatever the options ask to join its categories."""
    if options.any_shape:
        if options.vigilance is None:
            network.vigilance = TOPOLOGY_VIGILANCE.get(type(network).__name__, network.vigilance)
        return TopoART(network)
    lower = options.lower_vigilance
    return network if lower is None else DualVigilance(network, lower)


def _agglomerated(
    network: BaseART, source: Source, weights: Floats | None, count: int | None, picks_level: bool
) -> Any:
    pick = partial(_few_enough, source.rows.count) if picks_level else None
    model = AgglomerativeART(network, n_clusters=count)._fit_source(source, weights, pick=pick)
    if pick:
        network.vigilance = model.vigilance_
    if log.isEnabledFor(logging.INFO) and len(model.labels_):
        # Over vectors, a vigilance is the flat network's, so that column would mislead.
        start, option = (0, "vigilance") if isinstance(network, ART1) else (9, "n_clusters")
        for place, line in enumerate(str(levels := model.levels_).splitlines(), -1):
            log.info(
                line[start:].rstrip()
                + f"  <- this run; `{option}` gives another" * (place == levels.fitted)
            )
    return model


def _few_enough(rows: int, levels: Levels) -> float:
    """The highest level from 0.5 down to 0.1 that has few enough clusters to look through."""
    few = (level.vigilance for level in levels if level.clusters <= max(2 * math.sqrt(rows), 20))
    return min(max(next(few, 0.1), 0.1), 0.5)


def _keep_distances_on_the_map(network: BaseART, rows: Measurable) -> None:
    """Scaled apart, the noise in latitude could outweigh the distance between two towns."""
    names = [name.casefold() for name in rows.columns.labels] if rows.columns else []
    pair = [
        [place for place, name in enumerate(names) if re.search(form, name)] for form in COORDINATES
    ]
    if (
        not isinstance(network, BoundedART)
        or network.bounds is not None
        or list(map(len, pair)) != [1, 1]
    ):
        return
    model = AgglomerativeART(network) if isinstance(network, ART2AE) else network
    bounds, columns = np.array(model._layout_for(rows, is_whole=True).bounds), np.ravel(pair)
    middles = bounds[:, columns].mean(axis=0)
    if abs(middles[0]) < 90:
        degrees = np.array([1, np.cos(np.radians(middles[0]))])
        reach = (np.ptp(bounds[:, columns], axis=0) * degrees).max() / degrees / 2
        bounds[:, columns] = middles - reach, middles + reach
        network.bounds = tuple(bounds.tolist())
        log.info("  latitude and longitude share one scale, as on a map")


def _suggest_a_vigilance(network: BaseART, rows: Matrix) -> None:
    sizes = network.cluster_sizes_
    is_one, is_scattered = len(sizes) == 1, (sizes == 1).sum() > 0.8 * sizes.sum()
    if rows.count < 10 or not (is_one or is_scattered):
        return
    chosen = np.sort(
        np.random.default_rng(0).choice(rows.count, min(rows.count, SAMPLE_ROWS), False)
    )
    wanted = round(math.sqrt(len(chosen))) if is_one else max(len(chosen) // 5, 2)
    trial = clone(network).set_params(max_iter=None)
    found = find_vigilance(trial, rows[chosen], wanted, tolerance=0.3, max_fits=10)
    fault = "Every row is in one cluster" if is_one else "Nearly every row is alone"
    is_higher = found.vigilance > network._settings().vigilance
    if 1 < found.n_clusters < 0.8 * len(chosen) and is_higher == is_one:
        log.warning(f"{fault}. Try `vigilance={found.vigilance:.4g}`, or a sweep.")
    else:
        log.warning(f"{fault}, and another `vigilance` may not help: try a sweep.")
