"""The shunting equation that every layer obeys (Grossberg 1976, in the form of Hagan et al.)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from resonart._engine.parameters import check_number
from resonart._extras import import_extra
from resonart._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIME_CONSTANT = 0.1


@dataclass(frozen=True)
class Response:
    """Some nodes' values over time."""

    times: Floats
    #: One row for each time, and one column for each node.
    values: Floats

    @property
    def final(self) -> Floats:
        return np.asarray(self.values[-1])

    def then(self, later: "Response") -> "Response":
        times = np.concatenate([self.times, self.times[-1] + later.times[1:]])
        return Response(times, np.concatenate([self.values, later.values[1:]]))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """One line for each node."""
        panel: Axes = ax or import_extra("matplotlib.pyplot", "plot").subplots()[1]
        for node, values in enumerate(self.values.T):
            panel.plot(self.times, values, label=f"node {node}")
        panel.set_xlabel("time")
        if 1 < self.values.shape[1] <= 8:
            panel.legend(fontsize="small")
        return panel


def shunt(n: Floats, excitation: Any, inhibition: Any, floor: float = 0.0) -> Floats:
    """dn/dt, from 0.1 dn/dt = -n + (1 - n) E - (n + C) H. Activity stays between -C and 1."""
    return np.asarray((-n + (1 - n) * excitation - (n + floor) * inhibition) / TIME_CONSTANT)


def others(signals: Floats) -> Floats:
    """The off-surround: for each node, the sum of the other nodes' signals."""
    return np.asarray(signals.sum() - signals)


def integrate(derivative: Callable[[Floats], Floats], start: Floats, duration: float) -> Response:
    times = np.linspace(0, check_number("duration", duration, 0, ends="(]"), 201)
    # LSODA, since strong inputs make the equations stiff.
    solution = solve_ivp(
        lambda time, n: derivative(n), (0, duration), start, "LSODA", times, rtol=1e-10, atol=1e-12
    )
    if not solution.success:
        raise ArithmeticError(f"the integration failed: {solution.message}")
    return Response(times, solution.y.T)


def as_pattern(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    pattern = np.array(values, dtype=np.float64)
    if pattern.ndim != 1 or not pattern.size or not ((pattern >= 0) & np.isfinite(pattern)).all():
        raise ValueError(f"{name} must be a flat list of finite numbers, none negative")
    if length not in (None, len(pattern)):
        raise ValueError(f"{name} must have {length} values, not {len(pattern)}")
    return pattern
