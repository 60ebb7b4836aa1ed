"""What every estimator here shares: knowing its input's columns, and being saved and loaded."""

import json
from abc import ABCMeta, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from resonart import _model_file
from resonart._learned import Layout
from resonart._matrix import Matrix, as_matrix
from resonart._parameter_state import ESTIMATORS, construct, describe
from resonart._state import State, entry
from resonart._types import Array, Data, FilePath


class Estimator(BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    #: Set in one step by a call that succeeds, so that a failed one leaves the model as it was.
    _learned: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("resonart."):
            ESTIMATORS[cls.__name__] = cls

    @abstractmethod
    def _export(self) -> State:
        """All that was learned, as plain values and arrays."""

    @abstractmethod
    def _restore(self, state: Any) -> None:
        """The reverse. Raises ValueError for a state that contradicts itself."""

    @property
    @abstractmethod
    def _layout(self) -> Layout: ...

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

    def save(self, path: FilePath) -> None:
        """Writes the model to one file, from which ``resonart.load`` goes on bit for bit.

        The file appears whole or not at all, so a failed save leaves an earlier one as it was.
        """
        self._check_fitted()
        # The command line's record of how it read its input, which a Python program passes on.
        recipe = json.dumps(vars(self).get("recipe_"))
        _model_file.write(path, describe(self) | {"learned": self._export(), "recipe": recipe})

    def __getstate__(self) -> State:
        state = vars(self).copy()
        if "_learned" in state:
            state["_learned"] = (_model_file.FORMAT_VERSION, self._export())
        return state

    def __setstate__(self, state: State) -> None:
        self._publish(**state)
        if "_learned" in state:
            version, learned = self.__dict__.pop("_learned")
            try:
                _model_file.check_version(version)
            except _model_file.Unreadable as error:
                raise ValueError(f"the pickled model {error}") from None
            self._restore(learned)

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

    def _check_fitted(self) -> None:
        if "_learned" not in vars(self):
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: call fit or partial_fit first"
            )

    def _as_known_matrix(self, X: Data) -> Matrix:
        """X, if it has the columns that the model learned from, in their order."""
        layout = self._layout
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
        state = _model_file.read(path)
    except _model_file.Unreadable as error:
        raise ValueError(f"{path} {error}") from error.__cause__
    try:
        model = construct(state)
        model._restore(entry(state, "learned", dict))
        if (recipe := json.loads(entry(state, "recipe", str))) is not None:
            model.recipe_ = recipe
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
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
