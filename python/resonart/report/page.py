"""Gathers what a page shows, and writes it."""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._composite.topo_art import TopoART
from resonart._networks.clusterer import Clusterer
from resonart._networks.descriptions import Sets
from resonart._persistence.atomic import replacing
from resonart._sweeps import Trial
from resonart._types import Data, FilePath, Floats, Integers
from resonart.encoders import MoleculeEncoder
from resonart.report.charts import (
    cluster_map,
    curve,
    graph_map,
    level_bars,
    match_histogram,
    size_histogram,
)
from resonart.report.listing import cluster_columns, packed_listing
from resonart.report.outcome_values import OPPOSITES
from resonart.report.portraits import Portraits
from resonart.report.rendering import rendered
from resonart.report.summary import Summary

#: These keep a page under ten megabytes, however many rows there are.
MOST_BYTES, LISTED_WITHOUT_SCRIPT, SIDE_BY_SIDE = 9_500_000, 100, 24
SHOWN_MEMBERS, WORST_ROWS, MAPPED_CLUSTERS = 4, 15, 500


def write_report(
    model: Clusterer,
    X: Data,
    path: FilePath,
    *,
    radius: int | None = 2,
    image_shape: Sequence[int] | None = None,
    **about: Any,
) -> None:
    """Writes one HTML page about how a fitted clusterer groups X.

    Parameters
    ----------
    radius : int or None
        Of X's Morgan fingerprints, so that the atoms behind a template's bits are marked.
    image_shape : (height, width) or (height, width, 3), optional
        To draw rows and prototypes as pictures.
    labels, ids, outcome, smiles, sentences, feature_names
        As for ``Summary``.
    """
    write_page(Summary(model, X, **about), path, radius, image_shape)


def write_page(
    summary: Summary, path: FilePath, radius: int | None, image_shape: Sequence[int] | None
) -> None:
    model, matches, sizes, outcomes = (
        summary.model,
        summary.matches,
        summary.sizes,
        summary.outcomes,
    )
    has_cluster, vigilance = summary.labels >= 0, model._settings().vigilance
    if isinstance(encoder := summary.encoder, MoleculeEncoder):
        radius = encoder.radius if encoder.fingerprint == "morgan" else None
    image_shape = image_shape or (model._origin and model._origin.image_shape) or None
    portraits = Portraits(summary, radius, image_shape)

    names, families = portraits.names(), summary.families

    def row_entry(row: int) -> dict[str, Any]:
        entry = {
            "id": summary.ids[row].as_py(),
            "label": summary.labels[row],
            "match": matches[row],
        }
        entry["similarity"] = summary.similarities[row]
        entry["outcome"] = outcomes.of_rows.values[row] if outcomes else math.nan
        return entry | {"portrait": portraits.of_row(row)}

    def cluster_entry(place: int) -> dict[str, Any]:
        rows = summary.ranked[place]
        kin = np.flatnonzero(False if families is None else families == families[place])
        return {
            "label": summary.clusters[place],
            "name": names[place],
            "size": len(rows),
            "mean_match": matches[rows].mean(),
            "outcome": outcomes and (outcomes.values[place], outcomes.q_values[place]),
            "positives": outcomes and int(outcomes.sums[place]),
            "family": families is not None and summary.clusters[families[place]],
            "kin": (len(kin), sizes[kin].sum(), outcomes and int(outcomes.sums[kin].sum())),
            "portrait": portraits.of_cluster(place, rows),
            "members": list(map(row_entry, rows[:SHOWN_MEMBERS].tolist())),
        }

    def by_family(places: list[int]) -> list[list[dict[str, Any]]]:
        together: dict[int, list[dict[str, Any]]] = {}
        for place in places:
            family = place if families is None else int(families[place])
            together.setdefault(family, []).append(cluster_entry(place))
        return list(together.values())

    # Rows without a cluster fit worst of all, but must not crowd out the others.
    worst = [
        *np.flatnonzero(~has_cluster)[: WORST_ROWS // 3],
        *_best_first(has_cluster, -matches)[:WORST_ROWS],
    ]
    sides = (
        {side: set(places.tolist()) for side, places in outcomes.sides.items()} if outcomes else {}
    )
    enriched = set().union(*sides.values())
    mapped = np.argsort(-sizes, kind="stable")[:MAPPED_CLUSTERS]
    labels = summary.clusters[mapped]
    order = summary.order if outcomes else np.argsort(-sizes, kind="stable")
    side_by_side = order[np.isin(order, summary.shown)][:SIDE_BY_SIDE].tolist()
    segments = summary.segments if side_by_side and not image_shape else None
    render = partial(
        rendered,
        "report.html",
        script=(script := (files(__package__) / "templates" / "listing.js").read_text("utf-8")),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        listed=cluster_columns(summary, names, order[:LISTED_WITHOUT_SCRIPT]),
        compared=cluster_columns(summary, names, np.array(side_by_side, np.int64)),
        lines=segments.side_by_side(side_by_side) if segments else [],
        network=type(model).__name__,
        vigilance=vigilance,
        rows=summary.matrix.count,
        features=len(summary.names or range(summary.matrix.width)),
        sizes=sizes,
        unlabelled=int((~has_cluster).sum()),
        mean_match=matches[has_cluster].mean() if len(sizes) else math.nan,
        size_chart=size_histogram(sizes),
        match_chart=match_histogram(matches[has_cluster], vigilance),
        level_chart=level_bars(model.levels_) if isinstance(model, AgglomerativeART) else [],
        is_of_sets=isinstance(portraits.description, Sets),
        dots=cluster_map(portraits.points(labels), labels, sizes[mapped]),
        graph=_graph_of(model) if isinstance(model, TopoART) and len(sizes) else None,
        shown=set(summary.clusters[summary.shown].tolist()),
        outcomes=outcomes,
        opposites=dict(OPPOSITES),
        enriched=bool(enriched),
        sides={
            side: (
                len(places),
                by_family([place for place in summary.shown if place in places]),
            )
            for side, places in sides.items()
        },
        clusters=by_family([place for place in summary.shown if place not in enriched]),
        worst=[row_entry(int(row)) for row in worst[:WORST_ROWS]],
    )
    room = MOST_BYTES - len(render(listing="").encode(errors="replace"))
    _write(render(listing=packed_listing(summary, names, order, max(room, 2**20))), path)


def write_sweep_report(sweep: Sequence[Trial], path: FilePath) -> None:
    """Writes one HTML page with the curves and the table of ``sweep_vigilance``."""
    trials = sorted(sweep)
    columns = dict(zip(Trial._fields, np.array(trials).T, strict=True))
    titles = {
        "n_clusters": "Clusters",
        "singletons": "Singletons",
        "largest_cluster": "Rows in the largest cluster",
        "mean_match": "Mean match",
    }
    curves = {
        title: curve(columns["vigilance"], columns[name], is_count=name != "mean_match")
        for name, title in titles.items()
    }
    _write(rendered("sweep.html", trials=trials, curves=curves), path)


def _graph_of(model: TopoART) -> Any:
    clusters = model.category_clusters_[: 2 * MAPPED_CLUSTERS]
    points = model._describe(model._engine.snapshot()).points(np.arange(len(clusters)))
    return graph_map(points, clusters, model.edges_)


def _best_first(is_chosen: Any, matches: Floats) -> Integers:
    rows = np.flatnonzero(is_chosen)
    return rows[np.argsort(-matches[rows], kind="stable")]


def _write(page: str, path: FilePath) -> None:
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
