"""Beside each voter, a network of its categories' means, from which the core kriges the answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from resonart._engine.bounds import units_of
from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, as_matrix, sparse_rows
from resonart._engine.network import Field, Network, Snapshot
from resonart._engine.settings import Art1Match, RuleSpec
from resonart._engine.threads import quiet_call
from resonart._networks.descriptions import Centres, Description, Directions, Sets
from resonart._persistence.networks import export_snapshot, restored_layout, restored_snapshot
from resonart._persistence.schema import State, array_entry, require
from resonart._types import Floats, Integers

NO_TARGETS = np.empty(0)


def holds_sets(network: Network) -> bool:
    return network.rule.name.endswith("art1")


def _rule_beside(voter: Network) -> RuleSpec:
    """Tanimoto's similarity for sets, the distance for a table, and else the cosine."""
    rule = voter.rule
    if holds_sets(voter):
        return rule._replace(parameters={"L": 2}).with_match(Art1Match.OF_UNION)
    if voter.layout.bounds is not None:
        return RuleSpec("art2ae", {"learning_rate": 1})
    name = "sparse_art2a" if rule.name == "sparse_art2a" else "art2a"
    return RuleSpec(name, {"learning_rate": 1, "noise_threshold": 0})


def new_means(voter: Network, targets: int, weights: Floats | None = None) -> Network:
    """An empty one. A table's column counts by its weight, which shrinks its unit."""
    if (bounds := voter.layout.bounds) is not None and weights is not None:
        units = np.clip(units_of(bounds) / weights, 2e-300, 5e299)
        middles = bounds[0] + (bounds[1] - bounds[0]) / 2
        bounds = np.array([middles - units / 2, middles + units / 2])
    layout = Layout(voter.layout.width, voter.layout.is_sparse, bounds=bounds)
    means = Network(_rule_beside(voter), layout)
    return means.restore(replace(means.snapshot(), targets=[NO_TARGETS] * targets))


def average(
    means: Network,
    matrix: Matrix,
    rows: Integers,
    labels: Integers,
    codes: Integers,
    targets: Floats | None,
) -> Network:
    """Takes in these rows, whose categories are `labels`. New ones must come in ascending order."""
    own = NO_TARGETS if targets is None else targets[rows]
    means.run(means.core.average, matrix, rows, labels, own, quiet_call(), classes=codes)
    return means


def keep_in_step(means: Network, voter: Network) -> None:
    """The voter may have been widened, or given another threshold."""
    if means.layout.width != voter.layout.width or means.rule.threshold != voter.rule.threshold:
        means.rebuild(_rule_beside(voter), replace(means.layout, width=voter.layout.width))


def means_at(centres: Any, voter: Network, learned: Snapshot, weights: Floats | None) -> Network:
    """With the categories of `learned`, each at its centre."""
    means = new_means(voter, 0, weights)
    if len(learned.records):
        as_matrix(centres).run(means.core.index_rows, None, -np.inf, quiet_call())
    kept = means.field(Field.ID)  # A centre of zeros has no direction.
    records, targets = learned.records[kept], [each[kept] for each in learned.targets]
    records[:, Field.SIZE] = np.maximum(records[:, Field.SIZE], 1)
    indexed = replace(means.snapshot(), clock=max(learned.clock, 1), next_id=learned.next_id)
    return means.restore(replace(indexed, records=records, targets=targets))


def reweighted(means: Network, voter: Network, weights: Floats | None) -> Network:
    if weights is None:
        return means
    return means_at(described(learned := means.snapshot()).centres, voter, learned, weights)


def described(means: Snapshot) -> Description:
    if means.rule.name == "art2ae":
        return Centres(means)
    return Directions(means) if means.rule.name.endswith("art2a") else Sets(means)


def export_means(means: Network) -> State:
    snapshot = means.snapshot()
    targets = np.reshape(snapshot.targets, (len(snapshot.targets), len(snapshot.records)))
    return export_snapshot(snapshot) | {"targets": targets}


def restored_means(state: Any, voter: Network, targets: int) -> Network:
    layout, is_table = restored_layout(state), voter.layout.bounds is not None
    snapshot = restored_snapshot(state, _rule_beside(voter), layout)
    with np.errstate(all="ignore"):
        fits = layout.width == voter.layout.width and (layout.bounds is not None) == is_table
        fits = fits and described(snapshot).is_sound()
    if fits and holds_sets(voter):
        sizes = np.diff(sparse_rows(snapshot.prototypes).indptr)
        fits = np.array_equal(snapshot.arrays.get("largest_members", ()), sizes)
    require(fits, "its means are not those of its network")
    stored = array_entry(state, "targets", np.float64, targets, len(snapshot.records))
    return Network.of(replace(snapshot, targets=list(stored)))
