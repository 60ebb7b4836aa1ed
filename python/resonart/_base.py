"""What every estimator here shares: knowing its input's columns, and refusing any others."""

from abc import ABCMeta, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from resonart._learned import Layout
from resonart._matrix import Matrix, as_matrix
from resonart._types import Array, Data


class Estimator(BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    #: Set in one step by a call that succeeds, so that a failed one leaves the model as it was.
    _learned: Any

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_learned" in vars(self)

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
            if known and given and not (known.are_names and given.are_names):
                _compare_labels(known.labels, given.labels)
            validate_data(self, X, reset=False, skip_check_array=True)
        if matrix.width != layout.width:
            raise ValueError(
                f"X has {matrix.width} features, but {type(self).__name__} is expecting "
                f"{layout.width} features as input"
            )
        return matrix


def _compare_labels(known: tuple[str, ...], given: tuple[str, ...]) -> None:
    """scikit-learn compares only labels that are strings."""
    for column, (expected, found) in enumerate(zip(known, given, strict=False)):
        if expected != found:
            raise ValueError(
                f"column {column} of X is labelled {found}, but the model learned it as "
                f"{expected}: pass the same columns in the same order"
            )
