"""Gathers what a page shows, and writes it. The templates escape all text."""

import math
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._composite.topo_art import TopoART
from resonart._networks.clusterer import Clusterer
from resonart._networks.descriptions import Sets
from resonart._persistence.atomic import replacing
from resonart._sweeps import Trial
from resonart._types import Data, FilePath, Floats, Integers
from resonart._version import __version__
from resonart.encoders import MoleculeEncoder
from resonart.report.charts import (
    cluster_map,
    curve,
    graph_map,
    level_bars,
    match_histogram,
    size_histogram,
)
from resonart.report.portraits import Portraits
from resonart.report.summary import Summary

#: These keep a page to a few megabytes, however many rows there are.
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

    def row_entry(row: int) -> dict[str, Any]:
        entry = {
            "id": summary.ids[row].as_py(),
            "label": summary.labels[row],
            "match": matches[row],
        }
        return entry | {"portrait": portraits.of_row(row)}

    def cluster_entry(place: int) -> dict[str, Any]:
        rows, first = _best_first(summary.places == place, matches), summary.representatives[place]
        rows = np.append(first, rows[rows != first])
        return {
            "label": summary.clusters[place],
            "name": portraits.name_of(place),
            "size": len(rows),
            "mean_match": matches[rows].mean(),
            "outcome": outcomes and (outcomes.values[place], outcomes.q_values[place]),
            "portrait": portraits.of_cluster(place, rows),
            "members": list(map(row_entry, rows[:SHOWN_MEMBERS].tolist())),
        }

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
    _write(
        "report.html",
        path,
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
        enriched=bool(enriched),
        sides={
            side: (
                len(places),
                [cluster_entry(place) for place in summary.shown if place in places],
            )
            for side, places in sides.items()
        },
        clusters=[cluster_entry(place) for place in summary.shown if place not in enriched],
        worst=[row_entry(int(row)) for row in worst[:WORST_ROWS]],
    )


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
    _write("sweep.html", path, trials=trials, curves=curves)


def _graph_of(model: TopoART) -> Any:
    clusters = model.category_clusters_[: 2 * MAPPED_CLUSTERS]
    points = model._describe(model._engine.snapshot()).points(np.arange(len(clusters)))
    return graph_map(points, clusters, model.edges_)


def _best_first(is_chosen: Any, matches: Floats) -> Integers:
    rows = np.flatnonzero(is_chosen)
    return rows[np.argsort(-matches[rows], kind="stable")]


def _write(template: str, path: FilePath, **contents: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("resonart.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    page = environment.get_template(template).render(contents, version=__version__)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
