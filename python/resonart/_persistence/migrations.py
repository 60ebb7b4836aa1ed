"""Brings what earlier releases stored up to the current format."""

from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.bounds import bands_of
from resonart._persistence.networks import export_sparse, restored_sparse
from resonart._persistence.parameters import ESTIMATORS


def migrated(learned: Any, version: int, estimator: Any) -> Any:
    """Leaves the checking to whoever restores the state."""
    if version >= 3 or not isinstance(learned, dict):
        return learned
    if "classifier" in learned:
        return _regressor(learned, estimator)
    if "voters" in learned:
        if version == 1:  # The highest choice took all of a vote.
            estimator.graded = False
        voters = [migrated(part, version, estimator) for part in learned["voters"]]
        return _supervised(learned | {"voters": voters}, estimator)
    if version == 2:
        return _agglomerative(learned, estimator.network) if "parents" in learned else learned
    if "levels" in learned:
        return learned | {"levels": [migrated(part, 1, estimator) for part in learned["levels"]]}
    # Each category was its own cluster, and a ball's radius was its prototype's last column.
    records = np.asarray(learned.get("records"))
    upgraded = learned | {"records": np.column_stack([records, records[:, :1]]), "arrays": {}}
    if hasattr(getattr(estimator, "network", estimator), "max_radius"):
        weights = np.asarray(learned.get("weights"))
        upgraded |= {"weights": weights[:, :-1], "arrays": {"radii": weights[:, -1].copy()}}
    return upgraded


def _supervised(learned: Any, estimator: Any) -> Any:
    """It has no means yet, so its prototypes will stand for them. Its blur tells of its noise."""
    if estimator.network is None:
        estimator.network = ESTIMATORS["FuzzyART"](0.85, choice=1.0)
    place = int(np.searchsorted([0, 1 / 32, 1 / 8], learned.get("blur", 0.0)))
    noise = max((0.04, 0.2, 1.0, 5.0)[place], 0.2 * hasattr(estimator.network, "L"))
    tuning = {"noise": noise, "sharpness": 1.0 if place else 2.0}
    return learned | tuning | {"means": [], "next_trial": 2 * learned["voters"][0]["clock"] + 1}


def _regressor(learned: Any, estimator: Any) -> Any:
    """A second network sorted the targets into classes. Each category takes its class's mean."""
    classifier, targets = learned["classifier"], learned["targets"]
    class_means = np.asarray(learned["sums"]) / np.asarray(targets["records"])[:, 1:2]
    low, high = np.asarray(targets["bounds"])
    count = round(1 / max(1 - estimator.target_vigilance, 0.001))
    edges = np.ascontiguousarray(np.linspace(low, high, count + 1)[1:-1].T)
    voters, means = [], []
    for voter in classifier["voters"]:
        records = np.array(voter["records"])
        means.append(list(class_means[np.asarray(classifier["classes"])[records[:, 4]]].T.copy()))
        records[:, 4] = bands_of(edges, means[-1])
        voters.append(voter | {"records": records})
    others = {"edges": edges, "is_flat": learned["is_flat"], "earlier_targets": means}
    return _supervised(classifier | others | {"voters": voters}, estimator)


def _agglomerative(learned: Any, network: Any) -> Any:
    """Over vectors, a merge's height was its cost, negated, and `fit` ended on no cut."""
    records, is_of_vectors = np.asarray(learned["records"]), hasattr(network, "learning_rate")
    ids, central = records[(records[:, 3] >= 0) & (not is_of_vectors)][:, [0, 3]].T.copy()
    learned = learned | {"scores": learned.get("silhouettes"), "memory": None}
    learned |= {"representatives": central, "fitted_ids": ids}
    learned |= {"fitted_vigilance": learned["cut"]["height"]}
    if not is_of_vectors:
        return learned
    network.vigilance = None  # It was not used.
    parents, heights, keys = (np.array(learned[name]) for name in ("parents", "heights", "keys"))
    ended = np.flatnonzero((parents >= 0) & (parents != np.arange(len(parents))))
    ended = ended[np.lexsort((keys[ended], heights[ended]))[::-1]]
    costs, (height, key) = -heights[ended], (learned["cut"][name] for name in ("height", "key"))
    kept = int(np.count_nonzero((costs < -height) | ((costs == -height) & (keys[ended] >= key))))
    variances = np.cumsum(np.maximum(costs, 0)) / (len(ended) + 1)
    is_table = hasattr(network, "bounds")
    matches = (
        1 - np.sqrt(variances / learned["width"])
        if is_table
        else np.sqrt(np.maximum(1 - variances, 0))
    )
    heights[ended] = matches - np.cumsum(costs > 0) * 2.0**-48  # So that no two trade places.
    cut = {"height": float(heights[ended[kept - 1]]) if kept else 1.0, "key": 0}
    memory = _first_memory(learned, cut["height"], is_table)
    memory["price"] = (
        0.85 * float(np.sqrt(abs(costs[kept - 1] * costs[min(kept, len(costs) - 1)])))
        if kept
        else 0.0
    )
    return learned | {"heights": heights, "cut": cut, "memory": memory}


def _first_memory(learned: Any, typical_match: float, is_table: bool) -> Any:
    """Each prototype stands for the mean of its rows, and nothing waits."""
    sizes = np.maximum(np.asarray(learned["records"])[:, 1], 1.0)
    if "weights" in learned:
        means = sparse.csr_array(np.array(learned["weights"]))
    else:
        means = restored_sparse(learned, len(sizes), learned["width"]).copy()
    short = np.copysign(np.sqrt(2 * np.abs(means.data)) - 0.5, means.data)
    values = (
        np.where(np.abs(means.data) > 0.5, short, means.data)
        if is_table
        else means.data * max(typical_match, 0.1)
    )
    means.data, count = values, len(sizes)
    tables = {"means": means, "sums": sparse.csr_array(means.shape), "waiting": means[:0]}
    # About half of the rows match below the typical one.
    return {name: export_sparse(table) for name, table in tables.items()} | {
        "weights": sizes,
        "later_rows": np.zeros(count),
        "gains": np.empty(0),
        "groups": np.empty((0, 4), np.int64),
        "doubt": typical_match,
        "window": int(np.clip(len(learned["parents"]), 256, 2**26)),
        "unpublished": 0,
        "arrivals": 0,
    }
