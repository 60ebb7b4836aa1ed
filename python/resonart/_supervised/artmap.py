"""ARTMAP: a classifier over any ART network."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from resonart import _core
from resonart._composite.composite import has_classes_within
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.network import Field
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART
from resonart._networks.estimator import from_scratch, registered
from resonart._persistence.schema import entry, require
from resonart._supervised.base import Ensemble, Supervised, network_for_rules
from resonart._supervised.classes import Classes, as_labels
from resonart._supervised.trial import Lesson, probabilities
from resonart._types import Array, Data, Floats, Seed

#: Without evidence a voter abstains, unless all do. Then their oldest categories decide.
GUESS = 2.0**-20


@registered
class ARTMAP(ClassifierMixin, Supervised):  # type: ignore[misc]
    """ARTMAP (Carpenter, Grossberg and Reynolds 1991): a classifier that learns without forgetting.

    Each category of the network belongs to one class. When a row resonates with a category of
    another class, match tracking raises vigilance for that row, and the search goes on.

    Parameters
    ----------
    network : clusterer, optional
        Its vigilance is the baseline. By default ``ART2AE(0.94)`` or, if the answers are not
        graded, ``FuzzyART(0.85, choice=1)``, whose boxes are ``rules``.
    epsilon : float in [-1, 1], optional
        By default, match tracking asks for any match above the wrong category's, or for a match
        of 1. With `epsilon`, it asks for the wrong category's match plus this.
    graded : bool
        A row is answered by kriging over the means of its 32 nearest categories. If False, the
        category of the highest choice answers alone, as in the textbook.
    n_voters : int
        Networks that learn the rows in different orders, in parallel, and vote. They add little
        to graded answers. All but the first shuffle each batch, so the batches then matter.
    max_iter : int, optional
        The most passes that ``fit`` makes: by default 1, or 20 if the answers are not graded.
        GaussianART's own max_iter holds too.
    random_state : int or RandomState, optional
        Draws the voters' orders.
    n_threads : int, optional
        As for ART1. It never changes the result.

    Examples
    --------
    >>> model = ARTMAP().fit([[1, 1], [2, 1], [8, 9], [9, 9]], ["low", "low", "high", "high"])
    >>> model.partial_fit([[9, 1]], ["odd"]).predict([[3, 2], [8, 2]]).tolist()
    ['low', 'odd']
    """

    network: BaseART | None = None
    _: KW_ONLY
    epsilon: float | None = None
    graded: bool = True
    n_voters: int = 1
    max_iter: int | None = None
    random_state: Seed = None
    n_threads: int | None = None

    @from_scratch
    def fit(self, X: Data, y: Any) -> Self:
        """Learns from scratch. From 50 rows, a trial on held-out ones tunes the graded answers.

        Labels may be of any type, but fractional numbers are refused, since they suggest a
        regression. A model file holds text, numbers, NumPy dates and tuples; a pickle holds any.
        """
        matrix = as_matrix(X)
        classes, codes = Classes(np.empty(0)).encode(as_labels(y, matrix.count))
        return self._fit(Lesson(matrix, codes, None), classes)

    @exclusive
    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Presents each row once. y may hold classes never seen before, and none is forgotten.

        `classes` is optional: it adds classes to ``classes_`` ahead of their first rows.
        """
        self._settings()
        if is_fitted := self.__sklearn_is_fitted__():
            matrix, ensemble = self._check_input(X, learns=True), self._ensemble()
        else:
            ensemble = self._start(matrix := as_matrix(X), False, Classes(np.empty(0)))
        known = ensemble.outputs
        known = known if classes is None else known.encode(as_labels(classes))[0]
        known, codes = known.encode(as_labels(y, matrix.count))
        if known is not ensemble.outputs:
            ensemble = replace(ensemble, outputs=known)
            if is_fitted:  # A `predict` in another thread may meet a class before this call ends.
                ensemble.voters[0].check(matrix)
                self._learned = ensemble
        return self._learn(ensemble, Lesson(matrix, codes, None))

    def predict(self, X: Data) -> Array:
        """The class of the highest probability, however poor the match.

        A row that could not be read gets a class too. Its ``score_samples`` is 0.
        """
        found = [
            at.outputs.by_code[at.outputs.order[at.outputs.winners(shares)]]
            for at, shares, _ in self._answers(X)
        ]
        return np.asarray(np.concatenate(found))

    def predict_proba(self, X: Data) -> Floats:
        """Each class's probability, in the order of ``classes_``.

        If the answers are not graded, it is the class's share of the voters.
        """
        blocks = [self._probabilities(at, shares) for at, shares, _ in self._answers(X)]
        if blocks[0].shape[1] < blocks[-1].shape[1]:  # Another thread has taught a class.
            return self.predict_proba(X)
        return np.vstack(blocks)

    @property
    def classes_(self) -> Array:
        """The known classes, sorted if they can be."""
        classes: Classes = self._fitted().outputs
        return classes.by_code[classes.order]

    def _probabilities(self, ensemble: Ensemble, shares: Floats) -> Floats:
        shares = shares[:, ensemble.outputs.order]
        if self.graded:
            return probabilities(shares, ensemble.tuning.sharpness)
        votes = np.floor(shares)
        votes[~votes.any(axis=1)] = 1
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _answer(
        self, ensemble: Ensemble, rows: Matrix, call: _core.Call
    ) -> tuple[Ensemble, Floats, Floats]:
        if self.graded:
            return super()._answer(ensemble, rows, call)
        votes, guesses = np.zeros((2, rows.count, ensemble.outputs.count + 1))
        matches = np.full(rows.count, np.nan)
        for voter in ensemble.voters:
            codes, best = voter.run(voter.core.classify, rows, call)
            # The last column takes no class, and any that another thread has just taught.
            cells = np.arange(rows.count), np.minimum(codes, ensemble.outputs.count)
            votes[cells] += ~np.isnan(best)
            guesses[cells] += GUESS
            matches = np.fmax(matches, best)
        return ensemble, np.where(np.isnan(matches)[:, None], guesses, votes)[:, :-1], matches

    def _default_network(self) -> BaseART:
        return ART2AE(0.94) if self.graded else network_for_rules()

    def _labels_of(self, voter: int) -> list[Any]:
        codes = self._learned.voters[voter].field(Field.CLASS)
        return list(self._learned.outputs.by_code[codes].tolist())

    def _restore_state(self, state: Any) -> None:
        classes = Classes.restored(entry(state, "classes", np.ndarray, np.memmap, list))
        ensemble = self._restored(state, classes)
        networks = ensemble.voters + ensemble.means
        have_classes = all(has_classes_within(each, 0, classes.count) for each in networks)
        require(have_classes, "a category has no class")
        self._restore_outcome(state, _learned=ensemble)
