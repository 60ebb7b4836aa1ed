"""ART2, the full network of 1987."""

import math
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any

import numpy as np

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, as_matrix, as_one_row
from resonart._engine.parameters import check_count, check_number
from resonart._engine.settings import RuleSpec
from resonart._engine.trace import Comparison
from resonart._networks.art2a import ART2A, check_noise_threshold
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Directions, shared_part
from resonart._networks.estimator import registered
from resonart._types import Data, Floats


class Art2Weights(Directions):
    @cached_property
    def weights(self) -> list[Floats]:
        """Top-down, then bottom-up."""
        if self.rule.name == "art2":
            return [self.stored / (1 - self.rule.parameters["d"])] * 2
        return np.hsplit(self.stored, 2)

    @cached_property
    def prototypes(self) -> Any:
        return self.weights[0]

    def is_sound(self) -> bool:
        if self.rule.name == "art2":
            return super().is_sound()
        return self._is_table(2) and bool((np.abs(self.stored) < 1e20).all())

    def compare(self, row: Any, place: int) -> Comparison:
        u = _sublayers(as_matrix(row), 2, self.rule)["u"]
        expectation = (1 - self.rule.parameters["d"]) * self.prototypes[place]
        return Comparison(u, expectation, shared_part(u, expectation), np.arange(len(u)), len(u))


@registered
class ART2(BaseART):
    """ART2 (Carpenter and Grossberg 1987), with its six F1 sublayers and its reset vector.

    For real work prefer ART2A: with no noise threshold, ART2's fast learning replaces a prototype
    by the latest row, and so clusters less well. ``prototypes_`` holds the top-down weights, and a
    fully learned node's have the length 1 / (1 - d).

    Parameters
    ----------
    vigilance : float in [0, 1]
        The least length of the reset vector. It is not a cosine: at the default c and d, a
        cosine of 0 gives 0.746, and one of 0.8 gives 0.958.
    a, b : float > 0
        The gains of F1's lower and upper feedback loops.
    c : float > 0
        The weight of p in the reset vector. c d / (1 - d) must be at most 1.
    d : float in (0, 1)
        The output of the active F2 node.
    noise_threshold : float in [0, 1 / sqrt(n_features)]
        Components of x and q that are smaller in magnitude become zero.
    learning_steps : int, optional
        Steps of slow learning for each row. None is fast learning, which goes to equilibrium.
    initial_bottom_up : float, optional
        A new node's bottom-up weights in slow learning: at most 1 / ((1 - d) sqrt(n_features)),
        and by default half of that.
    max_iter, max_clusters, shuffle, random_state, n_threads, verbose
        As for ART1.

    Examples
    --------
    >>> model = ART2(vigilance=0.9, noise_threshold=0.7).fit([[0.8, 0.6], [0.6, 0.8]])
    >>> model.prototypes_.round(3).tolist()
    [[10.0, 0.0], [0.0, 10.0]]
    """

    vigilance: float = 0.93
    _: KW_ONLY
    a: float = 10
    b: float = 10
    c: float = 0.1
    d: float = 0.9
    noise_threshold: float = 0.0
    learning_steps: int | None = None
    initial_bottom_up: float | None = None

    _describer = Art2Weights
    _typical_vigilances = (0.82, 0.86, 0.89, 0.91, 0.93, 0.96, 0.98, 0.99)
    _scaling = ART2A._scaling

    def _rule_for(self, layout: Layout) -> RuleSpec:
        c = check_number("c", self.c, 1e-4, 1e4)
        d = check_number("d", self.d, 1e-4, 1, ends="[)")
        if c * d / (1 - d) > 1 + 1e-12:
            raise ValueError(f"c d / (1 - d) must be at most 1, not {c * d / (1 - d):g}")
        most = 1 / ((1 - d) * math.sqrt(layout.width))
        initial = most / 2 if self.initial_bottom_up is None else self.initial_bottom_up
        parameters = {
            "a": check_number("a", self.a, 0, 1e6, ends="(]"),
            "b": check_number("b", self.b, 0, 1e6, ends="(]"),
            "c": c,
            "d": d,
            "noise_threshold": check_noise_threshold(self.noise_threshold, layout.width),
            "initial_bottom_up": check_number("initial_bottom_up", initial, 0, most * (1 + 1e-12)),
        }
        if self.learning_steps is None:
            return RuleSpec("art2", parameters)
        steps = check_count("learning_steps", self.learning_steps)
        return RuleSpec("slow_art2", parameters | {"learning_steps": steps})

    @property
    def bottom_up_(self) -> Floats:
        """The bottom-up weights. After fast learning they equal the top-down ones."""
        return Art2Weights(self._engine.snapshot()).weights[1]

    def sublayers(self, x: Data, sweeps: int = 2) -> dict[str, Floats]:
        """F1's sublayers w, x, v, u, p and q, after some sweeps on one row with F2 off.

        A sweep updates p, q, w, x, v and u, in that order. The model need not be fitted.
        """
        matrix = as_matrix(as_one_row(x))
        rule = self._rule_for(Layout(1))  # Here a noise threshold may suppress the whole row.
        return _sublayers(matrix, check_count("sweeps", sweeps, 1, 10_000), rule)


def _sublayers(matrix: Matrix, sweeps: int, rule: RuleSpec) -> dict[str, Floats]:
    gains = (rule.parameters[name] for name in ("a", "b", "c", "d", "noise_threshold"))
    return matrix.run(_core.art2_sublayers, None, sweeps, *gains)
