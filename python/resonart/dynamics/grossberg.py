"""The Grossberg competitive network: ART's ancestor, which has no vigilance."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from resonart._engine.parameters import check_count, check_number
from resonart._types import Floats, Integers, Seed
from resonart.dynamics.shunting import Response, as_pattern, integrate, others, shunt

Signal = Callable[[Floats], Floats]

#: Once the input is off, these store the pattern, flatten it, keep only its winner, and quench
#: what is below a threshold.
SIGNAL_FUNCTIONS: dict[str, Signal] = {
    "linear": lambda n: 10 * n,
    "slower than linear": lambda n: 10 * n / (1 + 5 * n),
    "faster than linear": lambda n: 10 * n**2,
    "sigmoid": lambda n: 2 * n**2 / (0.15**2 + n**2),
}


def normalise(p: ArrayLike, duration: float = 1.0) -> Response:
    """Layer 1. Each node settles at its share of the input, whatever the input's strength."""
    inputs = as_pattern("p", p)
    return integrate(lambda n: shunt(n, inputs, others(inputs)), np.zeros_like(inputs), duration)


def enhance_contrast(
    net_input: ArrayLike,
    signal: str | Signal = "sigmoid",
    input_off_at: float = 0.25,
    duration: float = 1.0,
) -> Response:
    """Layer 2. Each node excites itself and inhibits the others, through a signal function.

    `signal` is a function, or a name from SIGNAL_FUNCTIONS. `net_input` is W a.
    """
    if isinstance(signal, str) and signal not in SIGNAL_FUNCTIONS:
        raise ValueError(f"signal must be a function or one of {list(SIGNAL_FUNCTIONS)}")
    f = SIGNAL_FUNCTIONS[signal] if isinstance(signal, str) else signal
    inputs = as_pattern("net_input", net_input)
    check_number("input_off_at", input_off_at, 0, duration, ends="()")
    on = integrate(
        lambda n: shunt(n, f(n) + inputs, others(f(n))), np.zeros_like(inputs), input_off_at
    )
    return on.then(
        integrate(lambda n: shunt(n, f(n), others(f(n))), on.final, duration - input_off_at)
    )


def instar(
    weights: ArrayLike,
    a: ArrayLike,
    activity: float = 1.0,
    rate: float = 1.0,
    duration: float = 5.0,
) -> Response:
    """The weights into one node: dW/dt = rate n (a - W). It learns to recognise the pattern a."""
    pattern = as_pattern("a", a)
    gain = check_number("rate", rate, 0) * check_number("activity", activity, 0)
    return integrate(
        lambda w: gain * (pattern - w), as_pattern("weights", weights, len(pattern)), duration
    )


def outstar(weights: ArrayLike, a: ArrayLike, duration: float = 5.0) -> Response:
    """The weights out of the active node: dt/dt = -t + a. It learns to recall the pattern a.

    The node recalls it by playing those weights back: ``normalise(outstar(t, a).final)``.
    """
    return instar(weights, a, duration=duration)


class CompetitiveNetwork:
    """Both layers, with instar learning. Some node wins every input, however poorly it fits, so
    new patterns overwrite old ones.
    """

    def __init__(
        self, n_nodes: int, n_features: int, rate: float = 1.0, random_state: Seed = None
    ) -> None:
        shape = check_count("n_nodes", n_nodes), check_count("n_features", n_features)
        weights = check_random_state(random_state).uniform(0.5, 1.5, shape)
        self.weights: Floats = weights / weights.sum(axis=1, keepdims=True)
        self.rate = rate

    def present(self, p: ArrayLike, learning_time: float = 1.0) -> int:
        """Shows one pattern, lets each node learn by its activity, and returns the winner."""
        a, activities = self._respond(p)
        for node, activity in enumerate(np.maximum(activities, 0)):
            learned = instar(self.weights[node], a, activity, self.rate, learning_time)
            self.weights[node] = np.maximum(learned.final, 0)
        return int(activities.argmax())

    def predict(self, X: ArrayLike) -> Integers:
        """Each row's winner, without learning."""
        return np.array([self._respond(p)[1].argmax() for p in np.asarray(X)], dtype=np.int64)

    def _respond(self, p: ArrayLike) -> tuple[Floats, Floats]:
        a = np.maximum(normalise(as_pattern("p", p, self.weights.shape[1])).final, 0)
        # Layer 1's output sums to about 1, which is too weak to start a competition.
        net_input = self.weights @ a * len(a)
        return a, enhance_contrast(net_input, "faster than linear", 0.5, 1.5).final
