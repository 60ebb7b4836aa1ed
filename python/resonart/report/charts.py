"""The geometry of the pages' charts. Positions are shares of a chart's width and height."""

from typing import Any, NamedTuple

import numpy as np

from resonart._agglomerative.dendrogram import Levels
from resonart._types import Floats, Integers


class Bar(NamedTuple):
    label: str
    value: int
    height: float
    is_marked: bool = False


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    label: int
    size: int


class Point(NamedTuple):
    x: float
    y: float
    across: str
    value: str


def size_histogram(sizes: Integers) -> list[Bar]:
    """Bins that double in width, since sizes span orders of magnitude."""
    counts = np.bincount(np.log2(sizes).astype(int))
    starts = [2**power for power in range(len(counts))]
    return _bars([f"{start // 1024}k" if start > 1000 else str(start) for start in starts], counts)


def match_histogram(matches: Floats, vigilance: float) -> list[Bar]:
    low = min(matches.min(initial=vigilance), vigilance, 0.99)
    counts, edges = np.histogram(matches, 10, (low, 1))
    return _bars([f"{edge:.{2 if low < 0.9 else 3}f}" for edge in edges[:-1]], counts)


def level_bars(levels: Levels) -> list[Bar]:
    """On a log scale."""
    tallest = np.log1p(max(level.clusters for level in levels) or 1)
    return [
        Bar(
            f"{level.vigilance:.3g}",
            level.clusters,
            np.log1p(level.clusters) / tallest,
            place == levels.fitted,
        )
        for place, level in enumerate(levels)
    ]


def _bars(labels: list[str], counts: Integers) -> list[Bar]:
    tallest = counts.max(initial=1)
    return [
        Bar(label, int(count), count / tallest) for label, count in zip(labels, counts, strict=True)
    ]


def cluster_map(points: Any, labels: Integers, sizes: Integers) -> list[Dot]:
    """t-SNE keeps alike prototypes near each other. Long distances on it mean little."""
    from sklearn.manifold import TSNE  # Slow to import.
    from sklearn.metrics import pairwise_distances

    if len(labels) < 3:
        places: Floats = np.column_stack([np.arange(len(labels)), np.zeros(len(labels))])
    else:
        perplexity = min(30, max((len(labels) - 1) / 3, 1))
        embedding = TSNE(
            perplexity=perplexity, metric="precomputed", init="random", max_iter=500, random_state=0
        )
        places = embedding.fit_transform(pairwise_distances(points))
    radii = np.sqrt(sizes / sizes.max(initial=1))
    columns = (_as_shares(places[:, 0]), _as_shares(places[:, 1]), radii, labels, sizes)
    return [Dot(*dot) for dot in zip(*(column.tolist() for column in columns), strict=True)]


def graph_map(points: Any, clusters: Integers, edges: Integers) -> tuple[list[Dot], list[Any]]:
    """TopoART's categories along their two principal axes, and its edges' ends."""
    points = points.toarray() if hasattr(points, "toarray") else points
    left, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    places = np.pad(left * sizes, [(0, 0), (0, 1)])
    columns = (_as_shares(places[:, 0]), _as_shares(places[:, 1]), clusters)
    dots = [Dot(x, y, 0, label, 0) for x, y, label in zip(*columns, strict=True)]
    return dots, [(dots[a], dots[b]) for a, b in edges.tolist() if b < len(dots)]


def curve(vigilances: Floats, values: Floats, is_count: bool) -> list[Point]:
    heights = _as_shares(np.log1p(values) if is_count else values)
    texts = [f"{value:,.0f}" if is_count else f"{value:.3f}" for value in values]
    columns = (
        _as_shares(vigilances),
        heights,
        [f"{vigilance:.3g}" for vigilance in vigilances],
        texts,
    )
    return [Point(*point) for point in zip(*columns, strict=True)]


def _as_shares(values: Floats) -> Floats:
    if not len(values) or values.min() == values.max():
        return np.full(len(values), 0.5)
    return np.asarray((values - values.min()) / np.ptp(values))
