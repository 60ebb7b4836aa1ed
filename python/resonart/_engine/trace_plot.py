"""Draws a trace. Imported only when one is drawn."""

from typing import TYPE_CHECKING, cast

import numpy as np

from resonart._engine.parameters import check_count
from resonart._engine.trace import Trace
from resonart._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = {True: "tab:green", False: "tab:red"}


def plot_trace(trace: Trace, shape: tuple[int, int] | None, max_steps: int) -> "Figure":
    pyplot = import_extra("matplotlib.pyplot", "plot")
    places = trace.shown(check_count("max_steps", max_steps))
    if not places:
        raise ValueError("this search has no steps to draw")
    compared = [trace.compare(trace[place].category) for place in places]
    width = compared[0].width
    if shape is None:
        drawn = np.unique(np.concatenate([comparison.features for comparison in compared]))
    elif width in (size := shape[0] * shape[1], 2 * size):
        drawn = np.arange(width)
    else:
        raise ValueError(f"shape {shape} does not fit {width} features")
    comparisons = np.zeros((len(places), 3, len(drawn)))
    for patterns, comparison in zip(comparisons, compared, strict=True):
        patterns[:, np.searchsorted(drawn, comparison.features)] = comparison[:3]
    if shape is not None:  # A complement code's second half is drawn beside its first.
        halves = comparisons.reshape(len(places), 3, -1, *shape)
        comparisons = np.concatenate(list(np.moveaxis(halves, 2, 0)), axis=-1)
    figure, axes = pyplot.subplots(
        3,
        len(places),
        figsize=(1 + 1.8 * len(places), 5),
        squeeze=False,
        sharey=True,
        layout="constrained",
    )
    low, high = min(comparisons.min(), 0), comparisons.max()
    for column, place, patterns in zip(axes.T, places, comparisons, strict=True):
        step = trace[place]
        for panel, pattern in zip(column, patterns, strict=True):
            if shape is None:
                panel.stairs(pattern, fill=True, color="0.25")
            else:
                panel.imshow(pattern, cmap="gray_r", vmin=low, vmax=high)
                panel.set_yticks([])
            panel.set_xticks([])
        column[0].set_title(
            f"{place + 1}. category {step.category}\nchoice {step.choice:.3f}", fontsize=10
        )
        column[2].set_xlabel(
            f"match {step.match:.3f}\n{step.outcome}", color=COLOURS[step.resonance]
        )
    for panel, name in zip(axes[:, 0], ["input", "expectation", "overlap"], strict=True):
        panel.set_ylabel(name)
    figure.suptitle(f"The search at vigilance {trace.vigilance:g}")
    return cast("Figure", figure)
