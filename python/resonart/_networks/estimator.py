"""What every estimator here shares: knowing its input's columns, and being saved and loaded."""

import json
from abc import ABCMeta, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, as_matrix
from resonart._engine.objects import token_rows
from resonart._persistence import container
from resonart._persistence.migrations import migrated
from resonart._persistence.parameters import ESTIMATORS, construct, export_parameters
from resonart._persistence.schema import State, count_entry, entry
from resonart._types import Array, Data, FilePath

Model = TypeVar("Model")


@dataclass_transform(eq_default=False)
def registered(kind: type[Model]) -> type[Model]:
    """Makes a class's fields its parameters, and enters it for `load` and the command line."""
    ESTIMATORS[kind.__name__] = kind
    return dataclass(eq=False, repr=False)(kind)


class Estimator(BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    n_iter_: int
    converged_: bool
    #: Set in one step by a call that succeeds, so that a failed one leaves the model as it was.
    _learned: Any

    @abstractmethod
    def _export_state(self) -> State:
        """All that was learned, as plain values and arrays."""

    @abstractmethod
    def _restore_state(self, state: Any) -> None:
        """The reverse. Raises ValueError for a state that contradicts itself."""

    @property
    @abstractmethod
    def _layout(self) -> Layout:
        """What the first rows fixed."""

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the model takes."""
        return self._layout.width

    @property
    def feature_names_in_(self) -> Array:
        """The columns' names, if the model first learned from a frame that had them."""
        columns = self._layout.columns
        if columns is None or not columns.are_names:
            raise AttributeError("the model did not learn from a frame with named columns")
        return np.array(columns.labels, dtype=object)

    @property
    def tokens_(self) -> list[str]:
        """The tokens, in the order of their columns, if the model learned from sets of them."""
        if (tokens := self._layout.tokens) is None:
            raise AttributeError("the model did not learn from sets of tokens")
        return list(tokens)

    def save(self, path: FilePath) -> None:
        """Writes the model to one file, from which ``resonart.load`` goes on bit for bit.

        The file appears whole or not at all, so a failed save leaves an earlier one as it was.
        """
        # The command line's record of how it read its input, which a Python program passes on.
        recipe = json.dumps(vars(self).get("recipe_"))
        learned = self._export_state()
        container.write(path, export_parameters(self) | {"learned": learned, "recipe": recipe})

    def __getstate__(self) -> State:
        state = vars(self).copy()
        if "_learned" in state:
            state["_learned"] = (container.FORMAT_VERSION, self._export_state())
        return state

    def __setstate__(self, state: State) -> None:
        self._publish(**state)
        if "_learned" in state:
            version, learned = self.__dict__.pop("_learned")
            try:
                container.check_version(version)
            except container.Unreadable as error:
                raise ValueError(f"the pickled model {error}") from None
            self._restore_state(migrated(learned, version, self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_learned" in vars(self)

    def _publish(self, /, **attributes: Any) -> None:
        """Sets them in one step, which neither Ctrl-C nor another thread can cut in two."""
        self.__dict__.update(attributes)

    def _forget_recipe(self) -> None:
        """After a new fit, the command line's record of the old input no longer holds."""
        self.__dict__.pop("recipe_", None)

    def _fitted(self) -> Any:
        if "_learned" not in vars(self):
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: call fit or partial_fit first"
            )
        return self._learned

    def _export_outcome(self) -> State:
        return {"n_iter": self.n_iter_, "converged": self.converged_}

    def _restore_outcome(self, state: Any, **others: Any) -> None:
        passes, converged = count_entry(state, "n_iter"), entry(state, "converged", bool)
        self._publish(n_iter_=passes, converged_=converged, **others)

    def _check_input(self, X: Data, learns: bool = False) -> Matrix:
        """X, if it has the columns that the model learned from, in their order."""
        layout = self._layout
        if layout.tokens is not None and not isinstance(X, Matrix):
            X = token_rows(X, layout.tokens, learns)
        matrix = as_matrix(X)
        known, given = layout.columns, matrix.columns
        if known != given and matrix is not X:
            if known and given:
                _compare_labels(known.labels, given.labels)
            else:  # Only one side has labels, of which scikit-learn warns.
                validate_data(self, X, reset=False, skip_check_array=True)
        if matrix.width != layout.width:
            raise ValueError(
                f"X has {matrix.width} features, but {type(self).__name__} is expecting "
                f"{layout.width} features as input"
            )
        return matrix


def load(path: FilePath) -> Any:
    """Opens a model that ``save`` wrote. It runs no code from the file.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, foreign, newer or self-contradictory. It says which.
    """
    try:
        version, state = container.read(path)
    except container.Unreadable as error:
        raise ValueError(f"{path} {error}") from error.__cause__
    try:
        model = construct(state)
        model._restore_state(migrated(entry(state, "learned", dict), version, model))
        if (recipe := json.loads(entry(state, "recipe", str))) is not None:
            model.recipe_ = recipe
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} contradicts itself: {error}") from error
    return model


def _compare_labels(known: tuple[str, ...], given: tuple[str, ...]) -> None:
    """scikit-learn compares only strings, and version 1.6 cannot see those of newer polars."""
    for column, (expected, found) in enumerate(zip(known, given, strict=False)):
        if expected != found:
            raise ValueError(
                f"column {column} of X is labelled {found}, but the model learned it as "
                f"{expected}. The feature names should match those that were passed during fit, "
                "in the same order"
            )
