"""ARTMAP: supervised learning over any ART network."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from resonart._composite.composite import Composite, check_network, has_classes_within
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix, as_one_row
from resonart._engine.network import Field, Network
from resonart._engine.parameters import check_count, check_flag, check_number
from resonart._engine.settings import Settings
from resonart._engine.streaming import learn_batch
from resonart._engine.threads import check_threads, quiet_call, side_by_side, threads_for
from resonart._engine.trace import Trace
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._networks.fuzzy_art import FuzzyART
from resonart._persistence.schema import State, count_entry, entry, require
from resonart._supervised.classes import Classes, as_labels
from resonart._supervised.rules import Rule, Rules
from resonart._supervised.smoothing import SMOOTHINGS, chosen_smoothing
from resonart._supervised.votes import Votes
from resonart._types import Array, Data, Floats, Integers, Seed

#: How many of a voter's categories share a graded vote.
VOTING = 20
#: A vote falls with the squared distance to this power.
CLASS_HALF_POWER, MEAN_HALF_POWER = 3, 2


@dataclass(frozen=True)
class Ensemble:
    voters: tuple[Network, ...]
    classes: Classes
    #: Fixes the voters' row orders, so that a saved model goes on as it would have.
    seed: int
    blur: float = 0.0

    def order(self, place: int, count: int, shuffles_first: bool = False) -> Integers | None:
        if place == 0 and not shuffles_first:
            return None
        seeds = [self.seed, place, self.voters[place].core.clock() % 2**32]
        return np.random.RandomState(seeds).permutation(count)


@registered
class ARTMAP(ClassifierMixin, Composite):  # type: ignore[misc]
    """ARTMAP (Carpenter, Grossberg and Reynolds 1991): a classifier that learns without forgetting.

    Each category of the network belongs to one class. When a row resonates with a category of
    another class, match tracking raises vigilance for that row, and the search goes on.

    Parameters
    ----------
    network : clusterer, optional
        Its vigilance is the baseline. By default ``FuzzyART(vigilance=0.85, choice=1.0)``.
    epsilon : float in [-1, 1], optional
        By default, match tracking asks for any match above the wrong category's, or for a match
        of 1. With `epsilon`, it asks for the wrong category's match plus this.
    graded : bool
        The best categories share each voter's vote by their nearness and their rows, as in
        Carpenter's Default ARTMAP, and more evenly where labels are noisy: see ``blur_``.
        If False, the highest choice takes it all.
    n_voters : int
        Networks that learn the rows in different orders, in parallel, and vote.
    max_iter : int
        The most passes that ``fit`` makes. GaussianART's own max_iter holds too.
    random_state : int or RandomState, optional
        Draws the voters' orders.
    n_threads : int, optional
        As for ART1. It never changes the result.

    Examples
    --------
    >>> model = ARTMAP().fit([[1, 1], [2, 1], [8, 9], [9, 9]], ["low", "low", "high", "high"])
    >>> model.predict([[3, 2]]).tolist()
    ['low']
    >>> model.rules()
    if 1 <= x0 <= 2 and x1 = 1 then low  (2 rows)
    if 8 <= x0 <= 9 and x1 = 9 then high  (2 rows)
    """

    network: BaseART | None = None
    _: KW_ONLY
    epsilon: float | None = None
    graded: bool = True
    n_voters: int = 1
    max_iter: int = 20
    random_state: Seed = None
    n_threads: int | None = None

    def set_params(self, **params: Any) -> Self:
        """``network__vigilance`` and the like also reach the default network."""
        is_nested = any(name.startswith("network__") for name in params)
        if is_nested and params.get("network", self.network) is None:
            params["network"] = _default_network()
        super().set_params(**params)
        return self

    @from_scratch
    def fit(self, X: Data, y: Any) -> Self:
        """Learns from scratch, in passes, until the rows are all right or nothing changes."""
        return self._fit_for(X, y, None)

    def _fit_for(self, X: Data, y: Any, means: Floats | None) -> Self:
        """With `means`, a class is a place among them, and the answers are to be their mean."""
        matrix, settings = as_matrix(X), self._settings()
        ensemble = self._start(matrix, is_whole=True)
        classes, codes = ensemble.classes.encode(as_labels(y, matrix.count))
        tasks = [
            partial(
                voter.fit,
                matrix,
                settings,
                ensemble.order(place, matrix.count, settings.shuffle),
                classes=codes,
            )
            for place, voter in enumerate(ensemble.voters)
        ]
        outcomes = side_by_side(tasks, threads_for(self.n_threads, matrix.count))
        _, passes, ended = zip(*outcomes, strict=True)
        ensemble = replace(ensemble, classes=classes)
        if self.graded:
            trial = partial(self._trial, ensemble, matrix, codes, means)
            ensemble = replace(ensemble, blur=chosen_smoothing(matrix.count, trial))
        self._publish(_learned=ensemble, n_iter_=max(passes), converged_=all(ended))
        self._forget_input()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Presents each row once. y may hold classes never seen before, and none is forgotten.

        `classes` is optional: it adds classes to ``classes_`` ahead of their first rows.
        """
        settings, is_fitted = self._settings(), self.__sklearn_is_fitted__()
        matrix = self._check_input(X, learns=True) if is_fitted else as_matrix(X)
        ensemble = self._ensemble() if is_fitted else self._start(matrix, is_whole=False)
        known = ensemble.classes
        known = known if classes is None else known.encode(as_labels(classes))[0]
        known, codes = known.encode(as_labels(y, matrix.count))
        if known is not ensemble.classes:
            ensemble, first = replace(ensemble, classes=known), ensemble.voters[0]
            if is_fitted:  # A `predict` in another thread may meet a class before this call ends.
                first.check(matrix)
                self._learned = ensemble

        def present(labels: Integers) -> bool:
            orders = (ensemble.order(place, matrix.count) for place in range(len(labels)))
            tasks = [
                partial(voter.present, matrix, settings, own, order, classes=codes)
                for voter, own, order in zip(ensemble.voters, labels, orders, strict=True)
            ]
            return any(side_by_side(tasks, threads_for(self.n_threads, matrix.count)))

        def keep(labels: Integers, converged: bool) -> None:
            self._publish(_learned=ensemble, n_iter_=1, converged_=converged)

        learn_batch(present, keep, len(ensemble.voters), matrix.count)
        return self

    def predict(self, X: Data) -> Array:
        """The class of the highest probability."""
        found = [votes.classes.by_code[votes.winners()[0]] for votes in self._polls(X)]
        return np.asarray(np.concatenate(found))

    def predict_proba(self, X: Data) -> Floats:
        """Each class's share of the vote, in the order of ``classes_``.

        A voter abstains if the row excites none of its categories. If all do, the shares are even.
        """
        polls = list(self._polls(X))
        return np.vstack([replace(votes, classes=polls[-1].classes).shares() for votes in polls])

    def trace(self, x: Data, voter: int = 0) -> Trace:
        """One voter's search for its highest choice, whatever the match."""
        return self.networks_[voter]._search(self._check_input(as_one_row(x)), -np.inf)

    def rules(self, voter: int = 0) -> Rules:
        """The categories of one FuzzyART voter as if-then rules, those of most rows first.

        Boxes may overlap, and a row may lie in none. Then the smallest boxes that hold
        the row have the most say, or else the nearest.
        """
        network = self.networks_[voter]
        if not isinstance(network, FuzzyART):
            raise TypeError(f"only FuzzyART's categories are rules, not {type(network).__name__}'s")
        name_of, (lows, highs) = self._layout.name_of, network.bounds_
        labels = self._learned.classes.by_code[network._engine.field(Field.CLASS)].tolist()
        rules = []
        sizes, ids = network.cluster_sizes_.tolist(), network.cluster_ids_.tolist()
        for box, *facts in zip(network.boxes_, labels, sizes, ids, strict=True):
            narrow = np.flatnonzero((box[:, 0] > lows) | (box[:, 1] < highs)).tolist()
            rules.append(
                Rule({name_of(column): tuple(box[column].tolist()) for column in narrow}, *facts)
            )
        return Rules(sorted(rules, key=lambda rule: -rule.size)).in_words(self.encoder_)

    @property
    def classes_(self) -> Array:
        """The known classes, sorted if they can be."""
        classes: Classes = self._fitted().classes
        return classes.by_code[classes.order]

    @property
    def blur_(self) -> float:
        """From 0, where the nearest categories decide, to 0.5, where many have a say.

        ``fit`` chooses it by a trial on held-out rows, and ``partial_fit`` keeps it.
        """
        return float(self._fitted().blur)

    @property
    def n_categories_(self) -> int:
        """The number of categories, over all the voters."""
        return sum(voter.core.size() for voter in self._networks())

    def _template(self) -> BaseART:
        return _default_network() if self.network is None else check_network(self.network)

    def _polls(self, X: Data, half_power: int = CLASS_HALF_POWER) -> Iterator[Votes]:
        """For some rows at a time."""
        matrix, ensemble = self._check_input(X), self._ensemble()
        for rows in ensemble.voters[0].blocks(matrix, max(2**12 // self.n_voters, 1)):
            call = quiet_call(self.n_threads, rows.count)
            if self.graded:
                grading = VOTING, half_power, ensemble.blur, call
                ballots = [voter.run(voter.core.grade, rows, *grading) for voter in ensemble.voters]
            else:
                winners = (voter.run(voter.core.classify, rows, call) for voter in ensemble.voters)
                ballots = [(codes[:, None], 1.0 - is_guess[:, None]) for codes, is_guess in winners]
            codes, weights = map(np.hstack, zip(*ballots, strict=True))
            # Another thread may have added classes meanwhile, or fitted other voters altogether.
            latest = self._learned
            classes = (latest if latest.voters is ensemble.voters else ensemble).classes
            yield Votes(codes, weights, classes, self.graded)

    @exclusive
    def _export_state(self) -> State:
        self._settings()
        ensemble = self._ensemble()
        state = {"classes": ensemble.classes.export(), "seed": ensemble.seed, "blur": ensemble.blur}
        return {"voters": self._export_networks()} | state | self._export_outcome()

    def _restore_state(self, state: Any) -> None:
        self._settings()
        voters = self._restored_networks(entry(state, "voters", list))
        classes = Classes.restored(entry(state, "classes", np.ndarray, np.memmap, list))
        require(self.n_voters == len(voters), "n_voters is not their number")
        require(
            all(has_classes_within(voter, 0, len(classes.by_code)) for voter in voters),
            "a category has no class",
        )
        seed = count_entry(state, "seed", 0, 2**31)
        blur = entry(state, "blur", float) if "blur" in state else 0.0
        require(0 <= blur <= 1, "blur is out of range")
        self._restore_outcome(state, _learned=Ensemble(voters, classes, seed, blur))

    def _networks(self) -> tuple[Network, ...]:
        return tuple(self._fitted().voters)

    def _settings(self) -> Settings:
        check_count("n_voters", self.n_voters, 1, 10_000)
        check_threads(self.n_threads)
        check_flag("graded", self.graded)
        epsilon = np.inf if self.epsilon is None else check_number("epsilon", self.epsilon, -1, 1)
        passes = check_count("max_iter", self.max_iter)
        settings = self._template()._settings()
        passes = min(passes, settings.max_passes) if self._template()._overfits else passes
        return settings._replace(epsilon=epsilon, max_passes=passes, settles=False)

    def _start(self, matrix: Matrix, is_whole: bool) -> Ensemble:
        network, voters = self._template(), self._new_networks(self.n_voters, matrix, is_whole)
        random_state = network.random_state if self.random_state is None else self.random_state
        is_random = self.n_voters > 1 or network.shuffle
        seed = check_random_state(random_state).randint(2**31) if is_random else 0
        return Ensemble(voters, Classes(np.empty(0)), int(seed))

    def _trial(
        self,
        ensemble: Ensemble,
        matrix: Matrix,
        codes: Integers,
        means: Floats | None,
        learned: Integers,
        held_out: Integers,
    ) -> list[float]:
        voter = Network(ensemble.voters[0].rule, ensemble.voters[0].layout)
        call, rows = quiet_call(self.n_threads, len(learned)), as_matrix(matrix.values[held_out])
        voter.fit(as_matrix(matrix.values[learned]), self._settings(), None, call, codes[learned])
        half_power = CLASS_HALF_POWER if means is None else MEAN_HALF_POWER
        ballots = (
            voter.run(voter.core.grade, rows, VOTING, half_power, smoothing, call)
            for smoothing in SMOOTHINGS
        )
        return [
            Votes(*ballot, ensemble.classes, True).loss(codes[held_out], means)
            for ballot in ballots
        ]

    def _ensemble(self) -> Ensemble:
        """What was learned, under the network's parameters as they are set now."""
        if self.n_voters != len(self._current()):
            raise ValueError("n_voters cannot change once an ARTMAP has learned: fit anew")
        ensemble: Ensemble = self._learned
        return ensemble


def _default_network() -> FuzzyART:
    return FuzzyART(vigilance=0.85, choice=1.0)
