"""ART1's time and memory against rows, width and vigilance. docs/figures/draw.py plots them."""

import json
from pathlib import Path

import corpora
import numpy as np
from measuring import in_a_fresh_process, median_seconds, peak_megabytes
from resonart import ART1, PackedBits

RESULTS = Path(__file__).parents[1] / "docs" / "figures" / "growth.json"
USUAL = {"rows": 100_000, "width": 2048, "vigilance": 0.5}
AXES = {
    "rows": [10_000, 30_000, 100_000, 300_000, 1_000_000, 1_500_000],
    "width": [512, 1024, 2048, 4096, 8192, 16_384],
    "vigilance": [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
}


def at_width(data, width):
    """Narrower rows are folded. In wider ones, the same bits are spread out."""
    if width == 2048:
        return data
    if width < 2048:
        return np.bitwise_or.reduce(data.reshape(len(data), -1, width // 8), axis=1)
    spread = np.zeros((len(data), width // 8), np.uint8)
    spread[:, :: width // 2048] = data
    return spread


def measure(rows, width, vigilance):
    X = PackedBits(at_width(corpora.zinc_large()[:rows], width), bitorder="little")
    megabytes, _ = peak_megabytes(lambda: ART1(vigilance).fit(X))
    return {
        "fit": round(median_seconds(lambda: ART1(vigilance).fit(X))[0], 4),
        "one pass": round(median_seconds(lambda: ART1(vigilance).partial_fit(X))[0], 4),
        "peak of our own": round(megabytes, 1),
        "packed input": X.data.nbytes / 1e6,
    }


def test_growth(note):
    results = {
        axis: {
            value: in_a_fresh_process(measure, *(USUAL | {axis: value}).values())
            for value in values
        }
        for axis, values in AXES.items()
    }
    RESULTS.write_text(json.dumps(results) + "\n")
    note("written to", str(RESULTS.name))
