"""What ARTMAP's classifier and regressor share: voters that learn, and means that answer."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from resonart import _core
from resonart._composite.composite import Composite, check_network
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_one_row
from resonart._engine.network import Field, Network, Outcome
from resonart._engine.parameters import check_count, check_flag, check_number
from resonart._engine.settings import Settings
from resonart._engine.streaming import learn_batch
from resonart._engine.threads import check_threads, quiet_call, side_by_side, threads_for
from resonart._engine.trace import Trace
from resonart._networks.base import BaseART
from resonart._networks.fuzzy_art import FuzzyART
from resonart._persistence.schema import State, count_entry, entry, require
from resonart._supervised.means import (
    average,
    export_means,
    keep_in_step,
    means_at,
    new_means,
    restored_means,
    reweighted,
)
from resonart._supervised.rules import Rule, Rules
from resonart._supervised.trial import Lesson, Tuning, retuned, tuned, usual_tuning
from resonart._types import Data, Floats, Integers, Seed

#: Answers come in blocks of about so many numbers, however many the classes are.
BLOCK_CELLS = 2**17


def network_for_rules() -> FuzzyART:
    """Its boxes are broad, and so its rules are few."""
    return FuzzyART(vigilance=0.85, choice=1.0)


@dataclass(frozen=True)
class Ensemble:
    voters: tuple[Network, ...]
    #: One for each voter, or none if the answers have never been graded.
    means: tuple[Network, ...]
    #: Fixes the voters' row orders, so that a saved model goes on as it would have.
    seed: int
    tuning: Tuning
    #: The classes, or the bands of the targets.
    outputs: Any

    def has_more_classes_than(self, earlier: "Ensemble") -> bool:
        """Another thread may teach one while this thread answers."""
        return self.voters is earlier.voters and self.outputs is not earlier.outputs

    def retuned(self, n_threads: int | None) -> Self:
        tuning, weights = retuned(self.voters[0], self.means[0], self.tuning, n_threads)
        means = tuple(map(partial(reweighted, weights=weights), self.means, self.voters))
        return replace(self, means=means, tuning=tuning)

    def order(self, place: int, count: int, shuffles_first: bool = False) -> Integers | None:
        if place == 0 and not shuffles_first:
            return None
        seeds = [self.seed, place, self.voters[place].core.clock() % 2**32]
        return np.random.RandomState(seeds).permutation(count)


class Supervised(Composite):
    network: BaseART | None
    n_voters: int
    random_state: Seed
    n_threads: int | None
    epsilon: float | None = None
    graded: bool = True
    max_iter: int | None = None

    @abstractmethod
    def _default_network(self) -> BaseART: ...

    @abstractmethod
    def _labels_of(self, voter: int) -> list[Any]:
        """What each of the voter's categories stands for."""

    def set_params(self, **params: Any) -> Self:
        """``network__vigilance`` and the like also reach the default network."""
        is_nested = any(name.startswith("network__") for name in params)
        if is_nested and params.get("network", self.network) is None:
            params["network"] = self._default_network()
        super().set_params(**params)
        return self

    def score_samples(self, X: Data) -> Floats:
        """How well what was learned covers each row: its highest match with a category's mean.

        An answer to a row of low match is a guess. A blank row gets 0. If the answers are not
        graded, it is the winner's match.
        """
        matches = np.concatenate([matches for _, _, matches in self._answers(X)])
        return np.where(np.isnan(matches), 0.0, matches)

    def trace(self, x: Data, voter: int = 0) -> Trace:
        """One voter's search for its highest choice, whatever the match."""
        return self.networks_[voter]._search(self._check_input(as_one_row(x)), -np.inf)

    def rules(self, voter: int = 0) -> Rules:
        """The categories of one FuzzyART voter as if-then rules, those of most rows first.

        They describe the rows that were learned. Boxes may overlap, and a row may lie in none.
        """
        network = self.networks_[voter]
        if not isinstance(network, FuzzyART):
            raise TypeError(
                f"only FuzzyART's categories are rules, not {type(network).__name__}'s: fit "
                f"{type(self).__name__}(FuzzyART(0.85, choice=1))"
            )
        name_of, (lows, highs) = self._layout.name_of, network.bounds_
        labels, rules = self._labels_of(voter), []
        sizes, ids = network.cluster_sizes_.tolist(), network.cluster_ids_.tolist()
        for box, *facts in zip(network.boxes_, labels, sizes, ids, strict=True):
            narrow = np.flatnonzero((box[:, 0] > lows) | (box[:, 1] < highs)).tolist()
            rules.append(
                Rule({name_of(column): tuple(box[column].tolist()) for column in narrow}, *facts)
            )
        return Rules(sorted(rules, key=lambda rule: -rule.size)).in_words(self.encoder_)

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> list[Integers]:
        """Drops each voter's small or idle categories, and returns their ids.

        Where the classes drift, `max_idle` makes it forget what no longer comes.
        """
        dropped = super().prune(min_size=min_size, max_idle=max_idle)
        for means, ids in zip(self._learned.means, dropped, strict=False):
            means.drop(np.isin(means.field(Field.ID), ids))
        return dropped

    @property
    def noise_(self) -> float:
        """From 0.008, where the nearest rows decide, to 5, where many have a say.

        ``fit`` chooses it by a trial on held-out rows, and ``partial_fit`` each time that the
        rows have doubled.
        """
        return float(self._fitted().tuning.noise)

    @property
    def n_categories_(self) -> int:
        """The number of categories, over all the voters."""
        return sum(voter.core.size() for voter in self._networks())

    def _template(self) -> BaseART:
        return self._default_network() if self.network is None else check_network(self.network)

    def _start(self, matrix: Matrix, is_whole: bool, outputs: Any) -> Ensemble:
        network, voters = self._template(), self._new_networks(self.n_voters, matrix, is_whole)
        random_state = network.random_state if self.random_state is None else self.random_state
        is_random = self.n_voters > 1 or network.shuffle
        seed = check_random_state(random_state).randint(2**31) if is_random else 0
        means = tuple(new_means(voter, outputs.target_count) for voter in voters if self.graded)
        return Ensemble(voters, means, int(seed), usual_tuning(voters[0]), outputs)

    def _fit(self, lesson: Lesson, outputs: Any) -> Self:
        matrix, settings = lesson.matrix, self._settings()
        ensemble = self._start(matrix, True, outputs)

        def learn(place: int, call: _core.Call) -> Outcome:
            voter, codes = ensemble.voters[place], lesson.codes
            order = ensemble.order(place, matrix.count, settings.shuffle)
            if not self.graded or self.max_iter is not None:
                return voter.fit(matrix, settings, order, call, codes)
            voter.present(matrix, settings, labels := np.empty_like(codes), order, call, codes)
            return Outcome(labels if order is None else labels[np.argsort(order)], 1, True)

        tasks = [partial(learn, place) for place in range(self.n_voters)]
        outcomes = side_by_side(tasks, threads_for(self.n_threads, matrix.count))
        labels, passes, ended = zip(*outcomes, strict=True)
        if self.graded:
            tuning, weights = tuned(ensemble.voters[0], lesson, labels[0], self.n_threads)
            means = tuple(map(partial(lesson.means, weights=weights), ensemble.voters, labels))
            for voter, own in zip(ensemble.voters, means, strict=True):
                # A later pass may have taken all of a category's rows, and it then has no mean.
                voter.drop(~np.isin(voter.field(Field.ID), own.field(Field.ID)))
            ensemble = replace(ensemble, means=means, tuning=tuning)
        self._publish(_learned=ensemble, n_iter_=max(passes), converged_=all(ended))
        self._forget_input()
        return self

    def _learn(self, ensemble: Ensemble, lesson: Lesson) -> Self:
        matrix, codes, settings = lesson.matrix, lesson.codes, self._settings()
        orders = [ensemble.order(place, matrix.count) for place in range(self.n_voters)]

        if (
            ensemble.means
            and ensemble.means[0].core.clock() + len(codes) >= ensemble.tuning.next_trial
        ):
            # A trial will cut the batch in two, and another thread must not see half of it.
            copies = tuple(Network.of(means.snapshot()) for means in ensemble.means)
            ensemble = replace(ensemble, means=copies)

        def present(labels: Integers) -> bool:
            tasks = [
                partial(voter.present, matrix, settings, own, order, classes=codes)
                for voter, own, order in zip(ensemble.voters, labels, orders, strict=True)
            ]
            try:
                return any(side_by_side(tasks, threads_for(self.n_threads, matrix.count)))
            finally:  # Even if that is cut short, the means get the rows that the voters took.
                for place in range(len(ensemble.means)):
                    add_to_means(place, labels[place])

        def add_to_means(place: int, labels: Integers) -> None:
            nonlocal ensemble
            turns, order = np.flatnonzero(labels >= 0), orders[place]
            while turns.size:
                # A trial falls at a fixed row, so that the batches do not matter.
                means, due = ensemble.means[place], np.inf if place else ensemble.tuning.next_trial
                room = int(min(max(due - means.core.clock(), 0), len(turns)))
                some, turns = turns[:room], turns[room:]
                rows = some if order is None else order[some]
                average(means, matrix, rows, labels[some], codes, lesson.targets)
                if means.core.clock() >= due:
                    ensemble = ensemble.retuned(self.n_threads)

        def keep(labels: Integers, converged: bool) -> None:
            self._publish(_learned=ensemble, n_iter_=1, converged_=converged)

        learn_batch(present, keep, len(ensemble.voters), matrix.count)
        return self

    def _answers(self, X: Data) -> Iterator[tuple[Ensemble, Floats, Floats]]:
        """For some rows at a time: the voters' mean answers, and best matches. NaN is a blank's."""
        matrix, ensemble = self._check_input(X), self._ensemble()
        most = max(BLOCK_CELLS // ensemble.outputs.count, 16)
        for rows in ensemble.voters[0].blocks(matrix, most):
            call = quiet_call(self.n_threads, rows.count)
            answer = self._answer(ensemble, rows, call)
            while (now := self._learned).has_more_classes_than(ensemble):
                answer = self._answer(ensemble := now, rows, call)
            yield answer

    def _answer(
        self, ensemble: Ensemble, rows: Matrix, call: _core.Call
    ) -> tuple[Ensemble, Floats, Floats]:
        arguments = ensemble.outputs.count, [ensemble.tuning.noise], call
        found = (means.run(means.core.krige, rows, *arguments) for means in ensemble.means)
        answers, matches = next(found)
        for more, others in found:
            answers, matches = answers + more, np.maximum(matches, others)
        return ensemble, answers[:, 0] / len(ensemble.means), matches

    @exclusive
    def _export_state(self) -> State:
        self._settings()
        ensemble = self._ensemble()
        state = {"voters": self._export_networks(), "seed": ensemble.seed}
        state |= {"means": list(map(export_means, ensemble.means))} | ensemble.tuning._asdict()
        return state | dict(ensemble.outputs.export()) | self._export_outcome()

    def _restored(self, state: Any, outputs: Any) -> Ensemble:
        self._settings()
        voters = self._restored_networks(entry(state, "voters", list))
        require(self.n_voters == len(voters), "n_voters is not their number")
        numbers = entry(state, "noise", float), entry(state, "sharpness", float)
        require(all(0.001 <= value <= 10 for value in numbers), "its tuning is out of range")
        tuning = Tuning(*numbers, count_entry(state, "next_trial", 1))
        stored = entry(state, "means", list)
        require(len(stored) in (0, len(voters)), "its means are not one for each voter")
        means = tuple(map(partial(restored_means, targets=outputs.target_count), stored, voters))
        if "earlier_targets" in state:
            means = self._means_of_prototypes(voters, entry(state, "earlier_targets", list))
        require(bool(means) or not outputs.target_count, "it has no targets")
        return Ensemble(voters, means, count_entry(state, "seed", 0, 2**31), tuning, outputs)

    def _means_of_prototypes(
        self, voters: tuple[Network, ...], targets: Sequence[Sequence[Floats]]
    ) -> tuple[Network, ...]:
        """For voters that learned without means. Each category's centre stands for its rows."""

        def means_of(voter: Network, own: Sequence[Floats]) -> Network:
            learned = replace(voter.snapshot(), targets=own)
            return means_at(self._template()._describe(learned).centres, voter, learned, None)

        return tuple(map(means_of, voters, targets))

    def _networks(self) -> tuple[Network, ...]:
        return tuple(self._fitted().voters)

    def _settings(self) -> Settings:
        check_count("n_voters", self.n_voters, 1, 10_000)
        check_threads(self.n_threads)
        check_flag("graded", self.graded)
        epsilon = np.inf if self.epsilon is None else check_number("epsilon", self.epsilon, -1, 1)
        passes = 20 if self.max_iter is None else check_count("max_iter", self.max_iter)
        settings = self._template()._settings()
        passes = min(passes, settings.max_passes) if self._template()._overfits else passes
        return settings._replace(epsilon=epsilon, max_passes=passes, settles=False)

    def _ensemble(self) -> Ensemble:
        """What was learned, under the network's parameters as they are set now."""
        if self.n_voters != len(self._current()):
            raise ValueError("n_voters cannot change once an ARTMAP has learned: fit anew")
        if self.graded and not self._learned.means:
            self._add_means()
        ensemble: Ensemble = self._learned
        for means, voter in zip(ensemble.means, ensemble.voters, strict=False):
            keep_in_step(means, voter)
        return ensemble

    @exclusive
    def _add_means(self) -> None:
        if not (ensemble := self._learned).means:
            means = self._means_of_prototypes(ensemble.voters, [()] * len(ensemble.voters))
            self._learned = replace(ensemble, means=means)
