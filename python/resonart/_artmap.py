"""ARTMAP: supervised learning over any ART network."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from resonart import _core
from resonart._classes import Classes, as_labels
from resonart._clusterer import NOT_REACHED, Clusterer, say_rows_taken
from resonart._composite import Composite, check_network, has_classes_within
from resonart._execution import check_threads, quiet_call, side_by_side, threads_for
from resonart._fuzzy_art import FuzzyART
from resonart._learned import Field
from resonart._matrix import Matrix, as_matrix
from resonart._parameters import check_count, check_number
from resonart._rules import Rule, Rules
from resonart._state import State, count_entry, entry, require
from resonart._teaching import exclusive
from resonart._types import Array, Data, Floats, Integers, Seed
from resonart._voter import Lesson
from resonart._votes import Votes


@dataclass(frozen=True)
class Electorate:
    voters: tuple[Clusterer, ...]
    classes: Classes
    #: Fixes the voters' row orders, so that a saved model goes on as it would have.
    seed: int

    def order(self, voter: int, count: int) -> Integers | None:
        """The first voter takes the rows as they come, unless its network shuffles."""
        network = self.voters[voter]
        if voter == 0 and not (network.shuffle and network.n_samples_seen_ == 0):
            return None
        seeds = [self.seed, voter, network.n_samples_seen_ % 2**32]
        return np.random.RandomState(seeds).permutation(count)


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
    n_voters : int
        Networks that learn the rows in different orders, in parallel, and vote.
    max_iter : int
        The most passes that ``fit`` makes.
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

    n_iter_: int
    converged_: bool
    _learned: Electorate

    def __init__(
        self,
        network: Clusterer | None = None,
        *,
        epsilon: float | None = None,
        n_voters: int = 1,
        max_iter: int = 20,
        random_state: Seed = None,
        n_threads: int | None = None,
    ) -> None:
        self.network = network
        self.epsilon = epsilon
        self.n_voters = n_voters
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_threads = n_threads

    def set_params(self, **params: Any) -> Self:
        """``network__vigilance`` and the like also reach the default network."""
        is_nested = any(name.startswith("network__") for name in params)
        if is_nested and params.get("network", self.network) is None:
            params["network"] = _default_network()
        super().set_params(**params)
        return self

    @exclusive
    def fit(self, X: Data, y: Any) -> Self:
        """Learns from scratch, in passes, until the rows are all right or nothing changes."""
        matrix = as_matrix(X)
        electorate, lesson = self._prepare(self._start(matrix, is_whole=True), matrix, y)
        tasks = [
            partial(lesson.teach, voter, electorate.order(place, matrix.count), self.max_iter)
            for place, voter in enumerate(electorate.voters)
        ]
        passes, ended = zip(*side_by_side(tasks, self._threads(matrix)), strict=True)
        self._publish(_learned=electorate, n_iter_=max(passes), converged_=all(ended))
        self._forget_recipe()
        return self

    @exclusive
    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Presents each row once. y may hold classes never seen before, and none is forgotten.

        `classes` is optional: it adds classes to ``classes_`` ahead of their first rows.
        """
        earlier = vars(self).get("_learned")
        matrix = self._as_known_matrix(X) if earlier else as_matrix(X)
        electorate = self._current() if earlier else self._start(matrix, is_whole=False)
        if classes is not None:
            electorate = replace(
                electorate, classes=electorate.classes.encode(as_labels(classes))[0]
            )
        electorate, lesson = self._prepare(electorate, matrix, y)
        labels = np.full((len(electorate.voters), matrix.count), NOT_REACHED, dtype=np.int64)
        tasks = [
            partial(lesson.present, voter, electorate.order(place, matrix.count), labels[place])
            for place, voter in enumerate(electorate.voters)
        ]
        if earlier:  # A `predict` in another thread may meet a new class before this call ends.
            self._learned = electorate
        try:
            changed = any(side_by_side(tasks, self._threads(matrix)))
            self._publish(_learned=electorate, n_iter_=1, converged_=not changed)
        except BaseException as error:
            taken = (labels != NOT_REACHED).sum(axis=1).tolist()
            if any(taken) or not isinstance(error, ValueError):
                self._publish(_learned=electorate, n_iter_=1, converged_=False)
                say_rows_taken(error, taken[0], matrix.count)
                if taken[1:]:
                    error.add_note(f"the other voters, in their own orders, took {taken[1:]}")
            elif earlier:
                self._learned = earlier
            raise
        return self

    def predict(self, X: Data) -> Array:
        """The class with the most votes. A voter names the class of its highest choice."""
        votes = self._poll(X)
        return np.asarray(votes.classes.by_code[votes.winners()[0]])

    def predict_proba(self, X: Data) -> Floats:
        """Each class's share of the vote, in the order of ``classes_``.

        A voter abstains if the row excites none of its categories. If all do, the shares are even.
        """
        return self._poll(X).shares()

    def rules(self, voter: int = 0) -> Rules:
        """The categories of one FuzzyART voter as if-then rules, those of most rows first.

        Boxes may overlap, and a row may lie in none. Then the highest choice decides, which
        favours the smallest box that holds the row, or else the nearest.
        """
        network = self.networks_[voter]
        if not isinstance(network, FuzzyART):
            raise TypeError(f"only FuzzyART's categories are rules, not {type(network).__name__}'s")
        name_of, (lows, highs) = self._layout.name_of, network.bounds_
        labels = self._learned.classes.by_code[network._learned.field(Field.CLASS)].tolist()
        rules = []
        sizes, ids = network.cluster_sizes_.tolist(), network.cluster_ids_.tolist()
        for box, *facts in zip(network.boxes_, labels, sizes, ids, strict=True):
            narrow = np.flatnonzero((box[:, 0] > lows) | (box[:, 1] < highs)).tolist()
            rules.append(Rule({name_of(at): tuple(box[at].tolist()) for at in narrow}, *facts))
        return Rules(sorted(rules, key=lambda rule: -rule.size))

    @property
    def classes_(self) -> Array:
        """The known classes, sorted if they can be."""
        self._check_fitted()
        classes = self._learned.classes
        return classes.by_code[classes.order]

    @property
    def networks_(self) -> tuple[Clusterer, ...]:
        """Each voter's network. Read them; teach them only through the ARTMAP."""
        self._check_fitted()
        return self._learned.voters

    @property
    def n_categories_(self) -> int:
        """The number of categories, over all the voters."""
        return sum(network.n_clusters_ for network in self.networks_)

    def _network(self) -> Clusterer:
        return _default_network() if self.network is None else check_network(self.network)

    def _check_parameters(self) -> None:
        if self.epsilon is not None:
            check_number("epsilon", self.epsilon, -1, 1)
        check_count("n_voters", self.n_voters, 1, 10_000)
        check_count("max_iter", self.max_iter)
        check_threads(self.n_threads)

    def _threads(self, matrix: Matrix) -> int:
        return threads_for(self.n_threads, matrix.count)

    def _start(self, matrix: Matrix, is_whole: bool) -> Electorate:
        network = self._network()
        self._check_parameters()
        count = self.n_voters
        voters = self._empty_networks(count, matrix, is_whole)
        random_state = network.random_state if self.random_state is None else self.random_state
        seed = (
            check_random_state(random_state).randint(2**31) if count > 1 or network.shuffle else 0
        )
        return Electorate(voters, Classes(np.empty(0)), int(seed))

    def _current(self) -> Electorate:
        """What was learned, with any of the network's parameters that were set since."""
        self._check_parameters()
        voters = self.networks_
        if self.n_voters != len(voters):
            raise ValueError("n_voters cannot change once an ARTMAP has learned: fit anew")
        network = self._network()
        for voter in voters:
            voter._follow(network)
        return self._learned

    def _prepare(self, electorate: Electorate, matrix: Matrix, y: Any) -> tuple[Electorate, Lesson]:
        classes, codes = electorate.classes.encode(as_labels(y, matrix.count))
        epsilon = np.inf if self.epsilon is None else self.epsilon
        return replace(electorate, classes=classes), Lesson(matrix, codes, epsilon)

    @exclusive
    def _export(self) -> State:
        voters = [voter._export() for voter in self._current().voters]
        classes = self._learned.classes.export()
        outcome = {"n_iter": self.n_iter_, "converged": self.converged_}
        return {"voters": voters, "classes": classes, "seed": self._learned.seed} | outcome

    def _restore(self, state: Any) -> None:
        self._check_parameters()
        voters = self._restored_networks(entry(state, "voters", list))
        classes = Classes.restored(entry(state, "classes", np.ndarray, np.memmap, list))
        require(self.n_voters == len(voters), "n_voters is not their number")
        require(
            all(has_classes_within(voter, 0, len(classes.by_code)) for voter in voters),
            "a category has no class",
        )
        self._publish(
            n_iter_=count_entry(state, "n_iter"),
            converged_=entry(state, "converged", bool),
            _learned=Electorate(voters, classes, count_entry(state, "seed", 0, 2**31)),
        )

    def _poll(self, X: Data) -> Votes:
        matrix = self._as_known_matrix(X)
        call = quiet_call(self.n_threads, matrix.count)
        asked = self._current()
        ballots = [
            voter._run(partial(_core.Network.classify, voter._current().network, call=call), matrix)
            for voter in asked.voters
        ]
        # Another thread may have added classes meanwhile, or fitted other voters altogether.
        latest = self._learned
        classes = (latest if latest.voters is asked.voters else asked).classes
        codes, is_guess = map(np.array, zip(*ballots, strict=True))
        return Votes(codes, ~is_guess, classes)


def _default_network() -> FuzzyART:
    return FuzzyART(vigilance=0.85, choice=1.0)
