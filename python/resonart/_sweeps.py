"""Help in choosing a vigilance."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from resonart._agglomerative.dendrogram import Level
from resonart._agglomerative.estimator import AgglomerativeART
from resonart._composite.topo_art import TopoART
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.parameters import check_count, check_number
from resonart._networks.art1 import ART1
from resonart._networks.base import BaseART
from resonart._types import Data


class Trial(NamedTuple):
    """One fit at one vigilance."""

    vigilance: float
    n_clusters: int
    singletons: int
    largest_cluster: int
    #: Of the rows that have a cluster, with that cluster.
    mean_match: float
    seconds: float


class Sweep(list[Trial]):
    """A list of trials that prints as a table. ``pandas.DataFrame(sweep)`` makes it a frame."""

    def __repr__(self) -> str:
        lines = ["vigilance  clusters  singletons   largest  mean match   seconds"]
        lines += [
            "{:9.4g}  {:8,}  {:10,}  {:8,}  {:10.4f}  {:8.3f}".format(*trial) for trial in self
        ]
        return "\n".join(lines)


class Found(NamedTuple):
    """The fit that came nearest to the number of clusters asked for."""

    vigilance: float
    n_clusters: int
    model: BaseART
    #: Every fit that was made, in order.
    trials: Sweep


def sweep_vigilance(
    estimator: BaseART | AgglomerativeART, X: Data, vigilances: Iterable[float] | None = None
) -> Sweep:
    """Fits a copy of the clusterer at each vigilance, by default over its network's usual range.

    An AgglomerativeART over ART1 is fitted once, and cut at each.

    Examples
    --------
    >>> from resonart import ART1
    >>> sweep = sweep_vigilance(ART1(), [[1, 1, 0], [1, 0, 1]], [0.5, 0.9])
    >>> [trial.n_clusters for trial in sweep]
    [1, 2]
    """
    network = estimator._template() if isinstance(estimator, AgglomerativeART) else estimator
    _check_clusterer(network)
    requested = network._typical_vigilances if vigilances is None else vigilances
    checked = [check_number("vigilance", vigilance, 0, 1) for vigilance in requested]
    matrix = as_matrix(X)
    if network is not estimator:
        if not isinstance(network, ART1):
            raise TypeError("over vectors, fit an AgglomerativeART once and see its levels_")
        return Sweep(_cuts(clone(estimator), matrix, checked))
    return Sweep(_try(network, matrix, vigilance)[0] for vigilance in checked)


def _cuts(model: AgglomerativeART, matrix: Matrix, vigilances: list[float]) -> Iterator[Trial]:
    start = time.perf_counter()
    parents, heights, _ = model.fit(matrix).dendrogram_
    for vigilance in vigilances:
        labels = model.cut(vigilance=vigilance)
        sizes = np.bincount(labels[labels >= 0])
        # Every member matches its cluster as well as the cluster's last merge did.
        merges = (heights >= vigilance) & (parents >= 0) & (parents != np.arange(len(parents)))
        np.minimum.at(matches := np.ones(len(sizes)), labels[merges], heights[merges])
        mean_match = float(matches @ sizes / max(sizes.sum(), 1))
        seconds, start = time.perf_counter() - start, time.perf_counter()
        yield Trial(*Level.of(vigilance, sizes), mean_match, seconds)


def find_vigilance(
    estimator: BaseART, X: Data, n_clusters: int, *, tolerance: float = 0.02, max_fits: int = 14
) -> Found:
    """Searches for the vigilance that gives about `n_clusters`, starting from the clusterer's own.

    It stops within `tolerance`, a share of `n_clusters`, or after `max_fits`. The count moves in
    jumps, and not always upwards, so look at the count that the result reports.

    Examples
    --------
    >>> from resonart import ART2A
    >>> found = find_vigilance(ART2A(), [[1, 0], [1, 0.2], [0, 1]], n_clusters=3)
    >>> found.n_clusters, found.model.labels_.tolist()
    (3, [0, 1, 2])
    """
    _check_clusterer(estimator)
    wanted = check_count("n_clusters", n_clusters)
    slack = check_number("tolerance", tolerance, 0, 1) * wanted
    matrix = as_matrix(X)
    trials = Sweep()
    too_few: Trial | None = None
    too_many: Trial | None = None
    vigilance = estimator._settings().vigilance
    for _ in range(check_count("max_fits", max_fits)):
        trial, model = _try(estimator, matrix, vigilance)
        trials.append(trial)
        if trial is min(trials, key=lambda tried: abs(tried.n_clusters - wanted)):
            nearest = Found(vigilance, trial.n_clusters, model, trials)
        if abs(trial.n_clusters - wanted) <= slack:
            break
        too_few, too_many = (trial, too_many) if trial.n_clusters < wanted else (too_few, trial)
        vigilance = _next_vigilance(too_few, too_many, wanted)
        if any(vigilance == tried.vigilance for tried in trials):
            break
    return nearest


def _next_vigilance(too_few: Trial | None, too_many: Trial | None, wanted: int) -> float:
    low = too_few.vigilance if too_few else 0.0
    high = too_many.vigilance if too_many else 1.0
    if not (too_few and too_many):
        if high - low < 0.002:
            return high if too_few else low
        return round((low + high) / 2, 6)
    # The count grows about exponentially. Keeping off the ends makes the bracket shrink for sure.
    few = max(too_few.n_clusters, 0.5)
    share = math.log(wanted / few) / math.log(too_many.n_clusters / few)
    return round(low + (high - low) * min(max(share, 0.2), 0.8), 6)


def _try(estimator: BaseART, matrix: Matrix, vigilance: float) -> tuple[Trial, BaseART]:
    model: BaseART = clone(estimator).set_params(vigilance=vigilance)
    start = time.perf_counter()
    model.fit(matrix)
    seconds = time.perf_counter() - start
    sizes = model.cluster_sizes_
    mean_match = model.match_samples(matrix, model.labels_).sum() / max(sizes.sum(), 1)
    return Trial(*Level.of(vigilance, sizes), float(mean_match), seconds), model


def steadiest_topology(network: BaseART, rows: Matrix) -> TopoART:
    """Lowers the vigilance in steps, and takes the fit that most agrees with the one before.

    Too high a vigilance breaks shapes up and calls rows noise, in another way at each step.
    """
    from sklearn.metrics import adjusted_rand_score

    fits, earlier = [], None
    for step in range(-1, 12):
        vigilance = 1 - (1 - network._settings().vigilance) * 1.2**step
        model = TopoART(clone(network).set_params(vigilance=round(vigilance, 3))).fit(rows)
        share = np.mean(model.labels_ >= 0)
        labels = np.where(model.labels_ < 0, -1 - np.arange(rows.count), model.labels_)
        if earlier is not None:
            agreement = adjusted_rand_score(earlier, labels) * (model.n_clusters_ > 1)
            fits.append((agreement * share, share, model))
            if model.n_clusters_ == 1 and share > 0.9:
                break
        earlier = labels
    return max(fits, key=lambda fit: fit[:2])[-1]


def _check_clusterer(estimator: Any) -> None:
    if not isinstance(estimator, BaseART):
        raise TypeError(
            f"this takes a clusterer with one vigilance, not {type(estimator).__name__}. For an "
            "ARTMAP, search network__vigilance with scikit-learn's GridSearchCV. An "
            "AgglomerativeART takes n_clusters"
        )
