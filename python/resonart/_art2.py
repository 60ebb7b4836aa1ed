"""ART2, the full network of 1987."""

import math
from typing import Any

import numpy as np

from resonart import _core
from resonart._art2a import are_unit_vectors, check_noise_threshold, shared_part
from resonart._clusterer import Clusterer
from resonart._learned import Layout, is_table
from resonart._matrix import as_matrix, as_one_row
from resonart._parameters import check_count, check_number
from resonart._trace import Comparison
from resonart._types import Data, Floats, Seed


class ART2(Clusterer):
    """ART2 (Carpenter and Grossberg 1987), with its six F1 sublayers and its reset vector.

    For real work prefer ART2A: with no noise threshold, ART2's fast learning replaces a prototype
    by the latest row, and so clusters less well.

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

    _typical_vigilances = (0.82, 0.86, 0.89, 0.91, 0.93, 0.96, 0.98, 0.99)

    def __init__(
        self,
        vigilance: float = 0.93,
        *,
        a: float = 10,
        b: float = 10,
        c: float = 0.1,
        d: float = 0.9,
        noise_threshold: float = 0.0,
        learning_steps: int | None = None,
        initial_bottom_up: float | None = None,
        max_iter: int = 5,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.a = a
        self.b = b
        self.c = c
        self.d = d
        self.noise_threshold = noise_threshold
        self.learning_steps = learning_steps
        self.initial_bottom_up = initial_bottom_up
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def prototypes_(self) -> Floats:
        """The top-down weights. A fully learned node's have the length 1 / (1 - d)."""
        return self._weights()[0]

    @property
    def bottom_up_(self) -> Floats:
        """The bottom-up weights. After fast learning they equal the top-down ones."""
        return self._weights()[1]

    def sublayers(self, x: Data, sweeps: int = 2) -> dict[str, Floats]:
        """F1's sublayers w, x, v, u, p and q, after some sweeps on one row with F2 off.

        A sweep updates p, q, w, x, v and u, in that order. The model need not be fitted.
        """
        matrix = as_matrix(as_one_row(x))
        parameters = _core.Art2Parameters(*self._rule_parameters()[:5])
        sweeps = check_count("sweeps", sweeps, 1, 10_000)
        return self._run(lambda rows: _core.art2_sublayers(rows, parameters, sweeps), matrix)

    def _compare(self, row: Any, place: int) -> Comparison:
        row = row.toarray()[0]
        u, expectation = self.sublayers(row)["u"], (1 - self.d) * self.prototypes_[place]
        return Comparison(u, expectation, shared_part(u, expectation), np.arange(len(u)), len(u))

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        if self.learning_steps is None:
            return is_table(prototypes, layout.width) and are_unit_vectors(prototypes)
        return is_table(prototypes, 2 * layout.width) and bool((np.abs(prototypes) < 1e20).all())

    def _weights(self) -> list[Floats]:
        """Top-down, then bottom-up."""
        stored = super().prototypes_
        if stored.shape[1] == self.n_features_in_:
            return [stored / (1 - self.d)] * 2
        return np.hsplit(stored, 2)

    def _rule_parameters(self) -> tuple[Any, ...]:
        c = check_number("c", self.c, 1e-4, 1e4)
        d = check_number("d", self.d, 1e-4, 1, ends="[)")
        if c * d / (1 - d) > 1 + 1e-12:
            raise ValueError(f"c d / (1 - d) must be at most 1, not {c * d / (1 - d):g}")
        steps, initial = self.learning_steps, self.initial_bottom_up
        return (
            check_number("a", self.a, 0, 1e6, ends="(]"),
            check_number("b", self.b, 0, 1e6, ends="(]"),
            c,
            d,
            check_number("noise_threshold", self.noise_threshold, 0, 1),
            None if steps is None else check_count("learning_steps", steps),
            None if initial is None else check_number("initial_bottom_up", initial, 0),
        )

    def _check_change(self, old: tuple[Any, ...], new: tuple[Any, ...]) -> None:
        if (old[5] is None) != (new[5] is None):
            raise ValueError("a fitted ART2 cannot switch between fast and slow learning: fit anew")

    def _new_network(self, layout: Layout) -> _core.Network:
        *gains, steps, initial = self._rule_parameters()
        check_noise_threshold(self.noise_threshold, layout.width)
        most = 1 / ((1 - self.d) * math.sqrt(layout.width))
        if initial is not None:
            check_number("initial_bottom_up", initial, 0, most * (1 + 1e-12))
        parameters = _core.Art2Parameters(*gains)
        if steps is None:
            return _core.art2(layout.width, parameters)
        return _core.slow_art2(
            layout.width, parameters, steps, most / 2 if initial is None else initial
        )
