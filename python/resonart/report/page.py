"""Gathers what a page shows, and writes it. The templates escape all text."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from resonart._meta.vigilance import Trial
from resonart._models.clusterer import Clusterer
from resonart._persistence.atomic import replacing
from resonart._types import Data, FilePath, Floats, Integers
from resonart._version import __version__
from resonart.report.charts import cluster_map, curve, match_histogram, size_histogram
from resonart.report.portraits import Portraits

#: These keep a page to a few megabytes, however many rows there are.
SHOWN_CLUSTERS, SHOWN_MEMBERS, WORST_ROWS, MAPPED_CLUSTERS = 20, 4, 15, 500


def write_report(
    model: Clusterer,
    X: Data,
    path: FilePath,
    *,
    labels: ArrayLike | None = None,
    ids: Iterable[Any] | None = None,
    feature_names: Sequence[str] | None = None,
    smiles: Iterable[str] | None = None,
    radius: int | None = 2,
    image_shape: Sequence[int] | None = None,
) -> None:
    """Writes one HTML page about how a fitted clusterer groups X.

    Parameters
    ----------
    labels : array of int, optional
        By default ``model.predict(X)``.
    ids : iterable, optional
        One for each row, to name it by. By default its number.
    feature_names : sequence of str, optional
        By default the frame's column names.
    smiles : iterable of str, optional
        One for each row, to draw it as a molecule. If X holds Morgan fingerprints of that
        `radius`, the atoms behind each template's bits are marked.
    image_shape : (height, width) or (height, width, 3), optional
        To draw rows and prototypes as pictures.
    """
    if not isinstance(model, Clusterer):
        raise TypeError(f"a report is about a clusterer, not {type(model).__name__}")
    matrix, vigilance = model.check_input(X), model.settings().vigilance
    assigned: Integers = model.predict(matrix) if labels is None else np.asarray(labels)
    matches = model.match_samples(matrix, assigned)
    has_cluster = assigned >= 0
    clusters, sizes = np.unique(assigned[has_cluster], return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    members = {
        int(label): _best_first(assigned == label, matches)
        for label in clusters[by_size[:SHOWN_CLUSTERS]]
    }
    # Rows without a cluster fit worst of all, but must not crowd out the others.
    worst = [*np.flatnonzero(~has_cluster)[: WORST_ROWS // 3], *_best_first(has_cluster, -matches)][
        :WORST_ROWS
    ]
    shown = {int(row) for rows in members.values() for row in rows[:SHOWN_MEMBERS]} | set(
        map(int, worst)
    )
    names = _picked("ids", range(matrix.count) if ids is None else ids, shown, matrix.count)
    molecules = None if smiles is None else _picked("smiles", smiles, shown, matrix.count)
    portraits = Portraits(model, matrix, feature_names, molecules, radius, image_shape)

    def row_entry(row: int) -> dict[str, Any]:
        label = int(assigned[row])
        return {
            "id": names[row],
            "label": label,
            "match": matches[row],
            "portrait": portraits.of_row(row, label),
        }

    mapped = by_size[:MAPPED_CLUSTERS]
    _write(
        "report.html",
        path,
        network=type(model).__name__,
        vigilance=vigilance,
        rows=matrix.count,
        features=matrix.width,
        sizes=sizes,
        unlabelled=int((~has_cluster).sum()),
        mean_match=matches[has_cluster].mean() if len(sizes) else math.nan,
        size_chart=size_histogram(sizes),
        match_chart=match_histogram(matches[has_cluster], vigilance),
        dots=cluster_map(portraits.points(clusters[mapped]), clusters[mapped], sizes[mapped]),
        clusters=[
            {
                "label": label,
                "size": len(rows),
                "mean_match": matches[rows].mean(),
                "portrait": portraits.of_cluster(label, rows),
                "members": [row_entry(row) for row in rows[:SHOWN_MEMBERS].tolist()],
            }
            for label, rows in members.items()
        ],
        worst=[row_entry(int(row)) for row in worst],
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


def _best_first(is_chosen: Any, matches: Floats) -> Integers:
    rows = np.flatnonzero(is_chosen)
    return rows[np.argsort(-matches[rows], kind="stable")]


def _picked(name: str, texts: Iterable[Any], rows: set[int], count: int) -> dict[int, str]:
    picked, row = {}, -1
    for row, text in enumerate(texts):
        if row in rows:
            picked[row] = str(text)
    if row + 1 != count:
        raise ValueError(f"X has {count} rows, but {name} has {row + 1}")
    return picked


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
