"""The page's table of all clusters and their members, as data for its script."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._types import Integers
from resonart.report.summary import Summary

#: A long text is cut. Compressed, a member takes no less than so many bytes.
MOST_CHARACTERS, FEWEST_BYTES = 300, 8


def cluster_columns(summary: Summary, names: list[str], places: Integers) -> dict[str, list[Any]]:
    columns: dict[str, Any] = {"cluster": summary.clusters[places], "size": summary.sizes[places]}
    found = summary.outcomes.columns if summary.outcomes else {}
    shown = ("rate", "positives", "median", "q_value", "stands_out")
    columns |= {name: found[name][places] for name in shown if name in found}
    if summary.families is not None:
        columns["family"] = summary.clusters[summary.families[places]]
    columns["name"] = pa.array([names[place] for place in places], pa.string())
    return {name: _listed(cells) for name, cells in columns.items()}


def packed_listing(summary: Summary, names: list[str], order: Integers, room: int) -> str:
    """In at most `room` characters. Where the members are too many, each cluster lists its first.

    It is compressed and in base 64, so no text of the user's can be taken for markup.
    """
    members = min(int(summary.sizes.sum()), room // FEWEST_BYTES)
    while True:
        listing = json.dumps(_listing(summary, names, order, members), separators=(",", ":"))
        packed = base64.b64encode(gzip.compress(listing.encode(), 1, mtime=0)).decode()
        if len(packed) <= room or not members:
            return packed
        members = int(0.8 * members * room / len(packed))


def _listing(summary: Summary, names: list[str], order: Integers, members: int) -> dict[str, Any]:
    places = order[: max(members, 1)]
    # The clusters that stand out come first, and may take up to half of the room.
    sides = summary.outcomes.sides.values() if summary.outcomes else []
    leading, sizes = sum(map(len, sides)), summary.sizes[places]
    counts = _capped(sizes, members)
    counts[:leading] = np.maximum(counts[:leading], _capped(sizes[:leading], members // 2))
    counts[leading:] = _capped(sizes[leading:], members - counts[:leading].sum())
    own = (summary.ranked[place][:count] for place, count in zip(places, counts, strict=True))
    rows = np.concatenate([np.empty(0, np.int64), *own])
    columns = {"id": summary.ids.take(rows), "similarity": summary.similarities[rows].round(3)}
    if summary.outcomes:
        columns["outcome"] = summary.outcomes.of_rows.values[rows]
    if examples := summary.smiles or summary.sentences:
        columns["smiles" if summary.smiles else "text"] = examples.take(rows)
    return {
        "clusters": cluster_columns(summary, names, places),
        "total": len(order),
        "counts": counts.tolist(),
        "members": {name: _listed(cells, name == "text") for name, cells in columns.items()},
    }


def _capped(sizes: Integers, total: int) -> Integers:
    """At the highest cap, of at least 1, under which they sum to no more than the total."""
    ascending = np.sort(sizes)
    caps = (total - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
    return np.minimum(sizes, max(next(iter(caps[caps < ascending]), total), 1))


def _listed(cells: Any, is_cut: bool = False) -> list[Any]:
    """NaN becomes None."""
    cells = pa.array(cells, from_pandas=True) if isinstance(cells, np.ndarray) else cells
    return list(
        (pc.utf8_slice_codeunits(cells, 0, MOST_CHARACTERS) if is_cut else cells).to_pylist()
    )
