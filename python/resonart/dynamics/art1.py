"""ART1 in real time: the equations of F1, F2, gain control and the orienting subsystem."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from resonart._engine.parameters import check_number
from resonart._extras import import_extra
from resonart._types import Floats
from resonart.dynamics.shunting import Response, as_pattern, integrate, others, shunt

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Stands for "above zero", clear of the integrator's own error.
ABOVE_ZERO = 1e-9
#: How long each stage of a search is given to settle, and a resonance to be learned.
STAGE_TIME, LEARNING_TIME = 0.5, 30.0


def _f1(n: Floats, p: Floats, template: Floats | None) -> Floats:
    """Gain control inhibits all of F1 while F2 is active. A node then fires only with both its
    input and its expectation: two of the three.
    """
    return shunt(n, p, 0, floor=1.5) if template is None else shunt(n, p + template, 1, floor=1.5)


def _f2(n: Floats, net_input: Floats) -> Floats:
    signals = 10 * np.maximum(n, 0) ** 2
    return shunt(n, signals + net_input, others(signals), floor=1)


def _orienting(n: Floats, p: Floats, a: Floats, alpha: float, beta: float) -> Floats:
    return shunt(n, alpha * p.sum(), beta * a.sum(), floor=1)


def comparison_field(
    p: ArrayLike, template: ArrayLike | None = None, duration: float = 1.0
) -> Response:
    """F1. `template` is the active F2 node's expectation, or None while F2 is off."""
    inputs = as_pattern("p", p)
    expectation = None if template is None else as_pattern("template", template, len(inputs))
    return integrate(lambda n: _f1(n, inputs, expectation), np.zeros_like(inputs), duration)


def recognition_field(net_input: ArrayLike, duration: float = 1.0) -> Response:
    """F2, driven by W a. The node with the largest input drives the others below zero."""
    inputs = as_pattern("net_input", net_input)
    return integrate(lambda n: _f2(n, inputs), np.zeros_like(inputs), duration)


def orienting_subsystem(
    p: ArrayLike, a: ArrayLike, alpha: float, beta: float, duration: float = 1.0
) -> Response:
    """It fires a reset, above zero, when F1's output a keeps less than alpha / beta of p."""
    inputs, output = as_pattern("p", p), as_pattern("a", a)
    return integrate(lambda n: _orienting(n, inputs, output, alpha, beta), np.zeros(1), duration)


@dataclass(frozen=True)
class Presentation:
    """One pattern's search. `resets` holds the time and the node of each reset."""

    label: int
    resets: list[tuple[float, int]]
    f1: Response
    f2: Response
    orienting: Response

    def plot(self) -> "Figure":
        figure, axes = import_extra("matplotlib.pyplot", "plot").subplots(
            3, sharex=True, figsize=(7, 6), layout="constrained"
        )
        layers = {"F1": self.f1, "F2": self.f2, "orienting": self.orienting}
        for panel, (name, response) in zip(axes, layers.items(), strict=True):
            response.plot(panel).set_ylabel(name)
            panel.axhline(0, color="0.7", linewidth=0.8)
            panel.label_outer()
            for time, _ in self.resets:
                panel.axvline(time, color="tab:red", linestyle=":")
        reset = ", ".join(str(node) for _, node in self.resets) or "none"
        figure.suptitle(f"Nodes reset (dotted): {reset}. Label: {self.label}")
        return cast("Figure", figure)


class RealTimeART1:
    """The whole network. It reaches the labels and templates of ``resonart.ART1.partial_fit``.

    The layers are integrated together. Their thresholded outputs are read at the end of each
    stage, and held during the next.
    """

    def __init__(self, vigilance: float = 0.5, L: float = 2.0) -> None:
        self.vigilance = check_number("vigilance", vigilance, 0, 1)
        self.L = check_number("L", L, 1, ends="(]")
        self.top_down: list[Floats] = []
        self.bottom_up: list[Floats] = []
        self.labels_: list[int] = []

    def partial_fit(self, X: ArrayLike) -> Self:
        self.labels_ = [self.present(p).label for p in np.asarray(X)]
        return self

    def present(self, pattern: ArrayLike) -> Presentation:
        """Searches for one pattern, and learns it. A reset holds until the next pattern."""
        p = as_pattern("pattern", pattern, len(self.top_down[0]) if self.top_down else None)
        if not np.isin(p, (0, 1)).all():
            raise ValueError("pattern must hold only 0 and 1")
        search = _Search(p, len(self.top_down), self.vigilance)
        net_input = np.reshape(self.bottom_up, (-1, len(p))) @ search.settle()
        # Equal nodes would stay balanced for ever, so an older one has the slightest edge.
        net_input *= 1 - 1e-7 * np.arange(len(net_input))
        while (winner := search.choose(net_input)) is not None:
            if search.resonates(winner, self.top_down[winner], net_input):
                break
        if winner is None and p.any():
            winner = len(self.top_down)
            self.top_down.append(np.ones_like(p))
            self.bottom_up.append(np.zeros_like(p))
        if winner is not None:
            self._learn(winner, search.a)
        return search.presentation(-1 if winner is None else winner)

    def _learn(self, node: int, a: Floats) -> None:
        """The outstar ends at a, and the instar at ``L a / (L - 1 + |a|)``."""
        top_down = integrate(lambda t: a - t, self.top_down[node], LEARNING_TIME)
        bottom_up = integrate(
            lambda w: (1 - w) * self.L * a - w * others(a), self.bottom_up[node], LEARNING_TIME
        )
        self.top_down[node], self.bottom_up[node] = top_down.final, bottom_up.final

    @property
    def prototypes_(self) -> Floats:
        """The top-down weights, rounded to the zeros and ones that they have all but reached."""
        return np.abs(np.round(self.top_down))


class _Search:
    """The state of the three layers during one pattern."""

    def __init__(self, p: Floats, nodes: int, vigilance: float) -> None:
        self.p, self.a, self.vigilance = p, p, vigilance
        self.is_free = np.ones(nodes)
        self.resets: list[tuple[float, int]] = []
        self.layers = [len(p), len(p) + nodes]
        self.state = np.zeros(len(p) + nodes + 1)
        self.history = Response(np.zeros(1), self.state[None].copy())

    def settle(self, net_input: Floats | None = None, template: Floats | None = None) -> Floats:
        """Runs one stage, and returns F1's output."""
        drive = self.is_free * (0 if net_input is None else net_input)

        def derivative(state: Floats) -> Floats:
            f1, f2, orienting = np.split(state, self.layers)
            arousal = _orienting(orienting, self.p, self.a, 10 * self.vigilance, 10)
            return np.concatenate(
                [_f1(f1, self.p, template), self.is_free * _f2(f2, drive), arousal]
            )

        self.history = self.history.then(integrate(derivative, self.state, STAGE_TIME))
        self.state = self.history.final.copy()
        self.a = (self.state[: len(self.p)] > ABOVE_ZERO).astype(float)
        return self.a

    def choose(self, net_input: Floats) -> int | None:
        if not (self.is_free * net_input > 1e-6).any():
            return None
        self.settle(net_input)
        return int(np.split(self.state, self.layers)[1].argmax())

    def resonates(self, winner: int, template: Floats, net_input: Floats) -> bool:
        self.settle(net_input, template)  # F1 takes the expectation,
        self.settle(net_input, template)  # and the orienting subsystem takes F1's new output.
        if self.state[-1] <= ABOVE_ZERO:
            return True
        self.resets.append((float(self.history.times[-1]), winner))
        self.is_free[winner] = 0
        self.state[len(self.p) : -1] = 0
        self.settle()
        return False

    def presentation(self, label: int) -> Presentation:
        layers = np.split(self.history.values, self.layers, axis=1)
        return Presentation(label, self.resets, *(Response(self.history.times, n) for n in layers))
