"""AgglomerativeART's refit, join, drop and absorb. Each makes its change in one step."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from resonart._agglomerative.linkage import LocalRows, Request
from resonart._agglomerative.memory import Memory, MemoryState
from resonart._agglomerative.names import topic_names
from resonart._agglomerative.upkeep import (
    Guests,
    surviving_ids,
    with_records,
    with_sets,
    with_vectors,
)
from resonart._agglomerative.vector_linkage import VectorLinkage
from resonart._composite.joined import with_categories
from resonart._engine.matrix import Matrix, as_matrix, as_wide_as, sparse_rows
from resonart._engine.network import Field, Network, Snapshot
from resonart._engine.objects import token_rows
from resonart._engine.parameters import checked_weights
from resonart._messages import log
from resonart._types import Integers

if TYPE_CHECKING:
    from resonart._agglomerative.estimator import AgglomerativeART as Model


def refitted(model: "Model", matrix: Matrix, sample_weight: ArrayLike | None) -> None:
    model._refuse_a_vigilance()
    layout, weights = model._layout, checked_weights(sample_weight, matrix.count)
    rows = as_matrix(as_wide_as(matrix.values, layout.width))
    if memory_now := _memory_of(model):
        # Only rows that suit an old cluster can say which new one it has become.
        near, matches = model.nearest(rows)
        least = memory_now.doubt if memory_now.doubt < 1 else model.vigilance_
        earlier, old = near[:, 0].copy(), np.where(matches >= least, near, -1)[:, 0]
    else:
        earlier, old = None, model.predict(rows)
    if layout.bounds is not None:
        measured = model._layout_for(replace(rows, columns=layout.columns), True, weights)
        layout = replace(layout, bounds=measured.bounds)
    request = Request(model.n_clusters, weights, earlier=earlier)
    labels, network, tree, memory = model._linkage(layout).clustering(LocalRows(rows), request)
    next_id = model._engine.snapshot().next_id
    ids = surviving_ids(old, labels, len(network.records), next_id)
    network.records[:, Field.ID] = network.records[:, Field.CLUSTER] = ids
    order, labels = np.argsort(ids), np.append(ids, -1)[labels]
    network = replace(
        with_categories(network, order), next_id=max(next_id, int(ids.max(initial=0)) + 1)
    )
    names = {} if matrix.sentences is None else topic_names(matrix.sentences, labels)
    names |= {label: name for label, name in model.cluster_names_.items() if label in ids}
    state = memory and MemoryState.of(memory, layout.width).with_categories(order)
    outcome = {"labels_": labels, "vigilance_": tree.vigilance, "_tree": tree._replace(ids=ids)}
    _publish(model, network, state or None, dict(sorted(names.items())), **outcome)


def joined(model: "Model", ids: Integers) -> int:
    if not len(ids):
        raise ValueError("join needs the ids of some clusters")
    snapshot, tree, names = model._engine.snapshot(), model._tree, dict(model.cluster_names_)
    clusters, kept = snapshot.records[:, Field.CLUSTER], int(ids[0])
    clusters[np.isin(clusters, ids)] = kept
    if given := [names.pop(label) for label in ids.tolist() if label in names]:
        names[kept] = given[0]
    if model._memory is None and len(ids) > 1:
        log.warning(
            f"Cluster {kept} is now several, so its members no longer keep the Tanimoto floor."
        )
    renamed = {
        "_tree": tree._replace(ids=np.where(np.isin(tree.ids, ids), kept, tree.ids)),
        "labels_": np.where(np.isin(model.labels_, ids), kept, model.labels_),
    }
    _publish(model, snapshot, _memory_of(model), names, **renamed)
    return kept


def dropped(model: "Model", categories: Integers) -> None:
    snapshot, tree, memory = model._engine.snapshot(), model._tree, _memory_of(model)
    places = np.flatnonzero(~np.isin(snapshot.records[:, Field.ID], categories))
    left = set(snapshot.records[places, Field.CLUSTER].tolist())
    names = {label: name for label, name in model.cluster_names_.items() if label in left}
    tree = tree._replace(ids=np.where(np.isin(tree.ids, list(left)), tree.ids, -1))
    memory = memory and memory.with_categories(places)
    _publish(model, with_categories(snapshot, places), memory, names, _tree=tree)


def absorbed(model: "Model", other: "Model") -> Integers:
    _check_guest(model, other)
    theirs, moved = other._engine.snapshot(), _into_our_columns(model, other)
    ours, raw = model._engine.snapshot(), moved(other._describe(theirs).prototypes)
    known, shared_sizes, shared_rows = _common_origin(model, other)
    near, matches = model.nearest(as_matrix(raw), 3) if raw.shape[0] else np.zeros((2, 0, 3), int)
    ids = np.column_stack([known, np.where(matches >= model.vigilance_, near, -1)])
    ids[known < 0, :-1] = ids[known < 0, 1:]
    candidates = np.where(ids < 0, -1, np.searchsorted(ours.records[:, Field.ID], ids))
    sizes = np.maximum(theirs.records[:, Field.SIZE] - shared_sizes, 0)
    guests = Guests(replace(theirs, prototypes=raw), candidates, sizes)
    linkage = model._linkage(ours.layout)
    if (memory := _memory_of(model)) and (their_memory := _memory_of(other)):
        means = moved(their_memory.means)
        if ours.layout.bounds is not None and raw.shape[0]:  # Their units may be others.
            points = as_matrix(raw).run(cast(VectorLinkage, linkage).core.points, None)
            means = sparse.csr_array(points, raw.shape)
        # A cluster that both fitted stays where it is.
        memory, places = with_vectors(memory, guests, means, their_memory.weights * (known < 0))
        if isinstance(stored := Memory(memory).core(linkage).prototypes(), tuple):
            stored = sparse.csr_array(stored, memory.means.shape)
        ours = replace(ours, prototypes=stored)
    else:
        ours, places = with_sets(ours, guests, model.vigilance_)
    ours, our_ids = with_records(ours, guests, places, theirs.clock - shared_rows)
    if len(ours.records) > max(most := linkage.settings.max_clusters, model._engine.core.size()):
        raise ValueError(f"the two models have more clusters than max_clusters={most}")
    pairs = zip(our_ids.tolist(), other.cluster_ids_.tolist(), strict=True)
    names = {
        own: other.cluster_names_[label] for own, label in pairs if label in other.cluster_names_
    }
    _publish(model, ours, memory, dict(sorted((names | model.cluster_names_).items())))
    return our_ids


def _check_guest(model: "Model", other: "Model") -> None:
    kind = type(model.network)
    if not isinstance(other, type(model)) or type(other.network) is not kind:
        raise TypeError(f"this takes in another AgglomerativeART over {kind.__name__}")
    if other is model:
        raise ValueError("a model cannot absorb itself")
    if model._memory is None and other.vigilance_ < model.vigilance_:
        raise ValueError("the other model has a lower vigilance, and so does not keep our floor")


def _common_origin(model: "Model", other: "Model") -> tuple[Integers, Integers, int]:
    """Where both went on from one fit: for each of the other's categories, our id for it and its
    fitted rows; and the number of fitted rows.
    """
    ours, theirs, ids = model._tree, other._tree, other._engine.field(Field.ID)
    known, sizes = np.full(len(ids), -1), np.zeros(len(ids), np.int64)
    is_same = (
        np.array_equal(ours.dendrogram.keys, theirs.dendrogram.keys) and ours.cut == theirs.cut
    )
    if not (is_same and np.array_equal(ours.representatives, theirs.representatives)):
        return known, sizes, 0
    labels = other._linkage(other._layout).labels(theirs, theirs.cut)
    records = other._engine.field(Field.REPRESENTATIVE)
    _, own, fitted = np.intersect1d(records, theirs.representatives, return_indices=True)
    known[own], sizes[own] = ours.ids[fitted], np.bincount(labels + 1)[labels[records[own]] + 1]
    return known, sizes * (known >= 0), len(labels)


def _into_our_columns(model: "Model", other: "Model") -> Any:
    """A function from a table of the other's features to one of ours. We learn any new tokens."""
    ours, theirs = model.encoder_, other.encoder_
    if ours and theirs and ours._meaning() != theirs._meaning():
        raise ValueError("the two models encode their input differently")
    if hasattr(model, "tokens_") and hasattr(other, "tokens_"):
        if (tokens := model._layout.tokens) is not None:
            columns = token_rows([{token} for token in other.tokens_], tokens, True).indices
        else:
            columns = ours._learn_tokens(other.tokens_)
            model.widen(max(ours._width(), model.n_features_in_))

        def moved(table: Any) -> Any:
            table = sparse.csr_array(sparse_rows(table), dtype=float)
            entries = table.data, columns[table.indices], table.indptr
            return sparse.csr_array(
                entries, (table.shape[0], model.n_features_in_)
            ).sorted_indices()

        return moved
    columns = model._layout.columns, other._layout.columns
    is_named_alike = None in columns or columns[0] == columns[1]
    if model.n_features_in_ != other.n_features_in_ or not is_named_alike:
        raise ValueError("the two models have different features")
    return lambda table: sparse.csr_array(sparse_rows(table), dtype=float)


def _memory_of(model: "Model") -> MemoryState | None:
    return model._memory.state(model.n_features_in_) if model._memory else None


def _publish(
    model: "Model",
    snapshot: Snapshot,
    memory: MemoryState | None,
    names: dict[int, str],
    **others: Any,
) -> None:
    learned = {"_learned": Network.of(snapshot), "_memory": memory and Memory(memory)}
    model._publish(**learned, _cluster_names=names, **others)
