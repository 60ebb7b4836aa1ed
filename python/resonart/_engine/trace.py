"""One row's search, step by step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from resonart._types import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Step(NamedTuple):
    category: int
    choice: float
    match: float
    resonance: bool

    @property
    def outcome(self) -> str:
        return "resonance" if self.resonance else "reset"


class Comparison(NamedTuple):
    """What F1 holds while one category is active."""

    input: Floats
    expectation: Floats
    overlap: Floats
    #: Which features those are: all of them, or of wide rows only those in play.
    features: Integers
    width: int


@dataclass(frozen=True)
class Trace:
    """The categories that won F2 in turn, each until it was reset or resonated.

    A sequence of steps. It is empty for an all-zero row, and for a model with no clusters.
    """

    steps: tuple[Step, ...]
    vigilance: float
    #: Gives a category's comparison, from the model as it stands when this is called.
    compare: Callable[[int], Comparison] = field(repr=False, compare=False)

    @property
    def label(self) -> int:
        """What ``predict`` gives."""
        return self.steps[-1].category if self.steps and self.steps[-1].resonance else -1

    def __len__(self) -> int:
        return len(self.steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __getitem__(self, index: int) -> Step:
        return self.steps[index]

    def shown(self, most: int) -> list[int]:
        """The places of at most that many steps: the first ones, and the last."""
        places = range(len(self))
        return list(places) if len(self) <= most else [*places[: most - 1], places[-1]]

    def __repr__(self) -> str:
        demand = f"vigilance {self.vigilance:g}" if self.vigilance >= 0 else "no vigilance"
        lines = [demand, "step  category    choice     match"]
        places = self.shown(12)
        for place in places:
            if place >= len(places):
                lines.append(f"      ... {len(self) - len(places):,} more resets")
            step = self.steps[place]
            lines.append(
                f"{place + 1:4}  {step.category:8}  {step.choice:8.4f}  {step.match:8.4f}  "
                f"{step.outcome}"
            )
        if self.label >= 0:
            return "\n".join([*lines, f"label {self.label}"])
        if not self.steps:
            return "label -1: the row is all zeros, or the model has no clusters"
        nearest = max(self.steps, key=lambda step: step.match)
        reason = (
            f"nothing resonates; category {nearest.category} came nearest, at {nearest.match:.4f}"
        )
        return "\n".join([*lines, f"label -1: {reason}"])

    def plot(self, shape: tuple[int, int] | None = None, max_steps: int = 6) -> "Figure":
        """Draws the input, the expectation and their overlap at each step.

        `shape` draws them as pictures of that height and width. A search of more than
        `max_steps` shows its first steps and its last.
        """
        from resonart._engine.trace_plot import plot_trace

        return plot_trace(self, shape, max_steps)
