"""ART3's search in real time (Carpenter and Grossberg 1990), on the compiled circuit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from resonart import _core
from resonart._engine.parameters import check_number
from resonart._extras import import_extra
from resonart._types import Array, Floats, Integers
from resonart.dynamics.shunting import as_pattern

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Code = Literal["compressed", "distributed"]


@dataclass(frozen=True)
class ART3Run:
    """What a circuit did. Each array has one row for each step."""

    times: Floats
    #: For each field from the lowest up, layer 1's activity y.
    activities: list[Floats]
    #: The lowest field's layer 2, where input and expectation meet.
    features: Floats
    #: One column for each field but the top.
    matches: Floats
    vigilances: Floats
    resets: Array
    #: The top field's most active node, or -1 while none sends a signal.
    winners: Integers

    @property
    def visits(self) -> list[tuple[float, int]]:
        """The time and the node, each time that a node takes over the top field."""
        starts = (self.winners != np.concatenate([[-1], self.winners[:-1]])) & (self.winners >= 0)
        return list(
            zip(self.times[starts].round(9).tolist(), self.winners[starts].tolist(), strict=True)
        )

    def plot(self, title: str = "") -> "Figure":
        figure, (top, features, match) = import_extra("matplotlib.pyplot", "plot").subplots(
            3, sharex=True, figsize=(7, 6), layout="constrained"
        )
        shown = self.activities[-1][:, : max(self.winners.max() + 2, 2)]
        for panel, values, name in [
            (top, shown, "category node"),
            (features, self.features, "feature"),
        ]:
            panel.pcolormesh(
                self.times, np.arange(values.shape[1]), values.T, cmap="gray_r", vmin=0, vmax=1
            )
            panel.set_ylabel(name)
            panel.yaxis.get_major_locator().set_params(integer=True)
        match.plot(self.times, self.matches, label="match")
        match.plot(self.times, self.vigilances, "--", color="tab:red", label="vigilance")
        match.set(xlabel="time", ylim=(min(self.matches.min(), self.vigilances.min()) - 0.01, 1.01))
        match.legend(fontsize="small")
        figure.suptitle(title)
        return cast("Figure", figure)


class ART3Circuit:
    """A stack of ART3 fields with fixed weights. It keeps its state from one ``run`` to the next.

    Parameters
    ----------
    *bottom_up : arrays of shape (nodes below, nodes above)
        The weights from the feature field to the category field, and then to any fields above.
        The top-down weights are ten times these.
    code : "compressed" or "distributed", or one for each field above the lowest
        A compressed code leaves one node active, and a distributed one may leave several.
    """

    def __init__(self, *bottom_up: ArrayLike, code: Code | Sequence[Code] = "compressed") -> None:
        weights = [np.asarray(z, dtype=np.float64) for z in bottom_up]
        if not weights or not all(
            z.ndim == 2 and ((z >= 0) & np.isfinite(z)).all() for z in weights
        ):
            raise ValueError("bottom_up must be 2-D arrays of finite numbers, none negative")
        names = [code] * len(weights) if isinstance(code, str) else list(code)
        if len(names) != len(weights) or not set(names) <= {"compressed", "distributed"}:
            raise ValueError("code must be 'compressed' or 'distributed', or one for each matrix")
        self._codes = [_core.Art3Code.distributed(0.3)] + [
            _core.Art3Code.compressed(z.shape[1])
            if name == "compressed"
            else _core.Art3Code.distributed(0.4)
            for z, name in zip(weights, names, strict=True)
        ]
        self._circuit = _core.Art3Circuit([z.tolist() for z in weights], self._codes)
        self._steps = 0

    def available_transmitter(self, field: int = 0) -> Floats:
        """u, on the pathways up from that field. It starts at the weights, and drains with use."""
        return np.array(self._circuit.available_transmitter(field))

    def run(
        self,
        signal: ArrayLike | Callable[[float], ArrayLike],
        vigilance: ArrayLike | Callable[[float], ArrayLike],
        duration: float,
    ) -> ART3Run:
        """Takes Euler steps of 0.005. The input and the vigilance may be functions of time.

        In a stack, the vigilance is one number, or one for each field but the top.
        """
        circuit, step, fields = self._circuit, _core.ART3_TIME_STEP, len(self._codes)
        count = round(check_number("duration", duration, step, 1000) / step)
        times = np.round((self._steps + 1 + np.arange(count)) * step, 9)
        records = []
        for time in times.tolist():
            now = as_pattern("signal", signal(time) if callable(signal) else signal).tolist()
            demanded = np.atleast_1d(vigilance(time) if callable(vigilance) else vigilance)
            vigilances = np.broadcast_to(as_pattern("vigilance", demanded), fields - 1)
            matches = circuit.matches(now)
            circuit.step(now, (matches < vigilances).tolist())
            self._steps += 1
            activities = [circuit.activity(field, 0) for field in range(fields)]
            records.append([matches, vigilances, circuit.activity(0, 1), *activities])
        match, needed, features, *layers = map(np.array, zip(*records, strict=True))
        is_active = layers[-1].max(axis=1) > self._codes[-1].threshold
        winners = np.where(is_active, layers[-1].argmax(axis=1), -1)
        return ART3Run(times, layers, features, match, needed, match < needed, winners)


def paper_weights() -> Floats:
    """15 features by 20 nodes. Node 4 holds the first input, and node 0 the second."""
    weights = np.full((15, 20), 0.001)
    weights[:, :5] = 0
    weights[:2, 0], weights[2:4, 1], weights[4:6, 2], weights[0, 3] = 1, 0.9, 0.8, 1
    weights[:5, 4] = [0.176, 0.162, 0.148, 0.134, 0.12]
    return weights


def art3_paper_figure(number: int) -> ART3Run:
    """The simulation behind the paper's figure 23, 24 or 26. Its nodes count from 1; ours from 0.

    23 and 24 search at vigilance 0.98 and 0.94, and the input jumps at time 0.8. In 26, vigilance
    rises from 0.9 to 0.98 at time 0.1, and the input drifts from time 0.8 to 1.7.
    """
    first, second = np.zeros((2, 15))
    first[:5], second[:2] = [1.76, 1.62, 1.48, 1.34, 1.2], 2.36
    circuit = ART3Circuit(paper_weights())
    if number in (23, 24):
        return circuit.run(
            lambda time: first if time < 0.8 else second, 0.98 if number == 23 else 0.94, 1.0
        )
    if number == 26:
        return circuit.run(
            lambda time: first + (second - first) * np.clip((time - 0.8) / 0.9, 0, 1),
            lambda time: 0.9 if time < 0.1 else 0.98,
            1.8,
        )
    raise ValueError(f"number must be 23, 24 or 26, not {number!r}")
