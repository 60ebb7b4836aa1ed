"""What every estimator here shares: knowing its input's columns, and being saved and loaded."""

import functools
import json
import os
from abc import ABCMeta, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast, dataclass_transform

import msgspec
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from resonart._engine.layout import Layout
from resonart._engine.locks import Method, exclusive
from resonart._engine.matrix import Columns, Matrix, as_matrix, as_wide_as
from resonart._engine.objects import token_rows
from resonart._origin import Origin
from resonart._persistence import container
from resonart._persistence.migrations import migrated
from resonart._persistence.parameters import (
    ESTIMATORS,
    construct,
    export_parameters,
    restored_encoder,
)
from resonart._persistence.recipes import migrated_recipe
from resonart._persistence.schema import State, count_entry, entry, require
from resonart._types import Array, Data, FilePath

Model = TypeVar("Model")
OF_THE_INPUT = ("encoder_", "_origin", "_cluster_names")


@dataclass_transform(eq_default=False)
def registered(kind: type[Model]) -> type[Model]:
    """Makes a class's fields its parameters, and enters it for `load` and the command line."""
    ESTIMATORS[kind.__name__] = kind
    return dataclass(eq=False, repr=False)(kind)


def from_scratch(fit: Method) -> Method:
    """Marks `fit`. Raw input fits the model's encoder anew too; features leave it without one."""

    @functools.wraps(fit)
    def refit(model: "Estimator", X: Data, *others: Any, **options: Any) -> Any:
        if not model._reads(X):
            return fit(model, X, *others, **options)
        origin, frame = model._origin, model.encoder_._frame(X, model._origin)
        values = (encoder := clone(model.encoder_).fit(frame))._values(frame, False)
        rows = with_sentences(first_rows(values, encoder, model._can_widen), encoder, frame)
        fit(model, rows, *others, **options)
        return model._keep_input(encoder, origin)

    return exclusive(cast(Method, refit))


def first_rows(values: Any, encoder: Any, can_widen: bool) -> Matrix:
    """Encoded rows for a new model, under their features' names unless those are to grow."""
    names = encoder and not (encoder._grows and can_widen) and encoder._names()
    return replace(as_matrix(values), columns=Columns(tuple(names), True) if names else None)


def with_sentences(rows: Matrix, encoder: Any, frame: Any) -> Matrix:
    """With those that the rows were made from or go with, if they can name topics."""
    if encoder and frame.matrix is None and isinstance(rows.values, np.ndarray):
        rows.sentences = encoder._examples(frame).get("sentences")
    return rows


class Estimator(BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    n_iter_: int
    converged_: bool
    #: Set in one step by a call that succeeds, so that a failed one leaves the model as it was.
    _learned: Any
    #: How raw input becomes rows. None on a model that was fitted on features.
    encoder_: Any = None
    _origin: Origin | None = None
    #: Whether a column of zeros makes no difference to it.
    _can_widen = False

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
        if (tokens := getattr(self.encoder_, "tokens_", self._layout.tokens)) is None:
            raise AttributeError("the model did not learn from sets of tokens")
        return list(tokens)

    def save(self, path: FilePath) -> None:
        """Writes the model to one file, from which ``resonart.load`` goes on bit for bit.

        The file appears whole or not at all, so a failed save leaves an earlier one as it was.
        """
        state = {"learned": self._export_state(), "input": json.dumps(self._export_input())}
        container.write(path, export_parameters(self) | state)

    def __getstate__(self) -> State:
        state = {name: value for name, value in vars(self).items() if name not in OF_THE_INPUT}
        if "_learned" in state:
            state["_learned"] = (container.FORMAT_VERSION, self._export_state())
            state["_input"] = self._export_input()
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
            self._restore_input(
                self.__dict__.pop("_input" if version > 2 else "recipe_", None), version
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_learned" in vars(self)

    def _publish(self, /, **attributes: Any) -> None:
        """Sets them in one step, which neither Ctrl-C nor another thread can cut in two."""
        self.__dict__.update(attributes)

    def _keep_input(self, encoder: Any, origin: Origin | None) -> Any:
        self._publish(encoder_=encoder, _origin=origin)
        return self

    def _forget_input(self) -> None:
        for name in OF_THE_INPUT:
            self.__dict__.pop(name, None)

    def _export_input(self) -> State:
        given = vars(self).get("_cluster_names", {})
        for label, name in given.items():
            if not (isinstance(label, int | np.integer) and isinstance(name, str)):
                raise ValueError(f"cluster_names_ takes an id and a text, not {label!r}: {name!r}")
        names = {str(int(label)): name for label, name in given.items()}
        encoder = self.encoder_ and self.encoder_._stored()
        return {
            "encoder": encoder,
            "origin": msgspec.to_builtins(self._origin),
            "cluster_names": names,
        }

    def _restore_input(self, state: Any, version: int) -> None:
        state = state if version > 2 else migrated_recipe(state, self.n_features_in_)
        encoder = state["encoder"] and restored_encoder(state["encoder"])
        width = len(encoder._names() or []) if encoder else 0
        require(width <= self.n_features_in_, "its encoder makes more features than it takes")
        self._keep_input(encoder, msgspec.convert(state["origin"], Origin | None))
        self._cluster_names = msgspec.convert(state["cluster_names"], dict[int, str], strict=False)

    def _reads(self, X: Data) -> bool:
        """Whether X is raw input, for its encoder."""
        return bool(self.encoder_) and not isinstance(X, Matrix) and self.encoder_._takes(X)

    def _encoded(self, X: Data, learns: bool) -> Matrix:
        """A file holds features, or raw input, whatever the model has learned from."""
        from resonart.encoders._inputs import later_frame  # Encoders need Arrow, and fit does not.
        from resonart.encoders._vectors import stored_features

        encoder, width = self.encoder_, self.n_features_in_
        frame = later_frame(X, self._origin, encoder._column_names() if encoder else [], width)
        if encoder and encoder._takes(frame):
            rows = self._as_rows(encoder._values(frame, learns and self._can_widen), learns)
            return with_sentences(rows, encoder, frame) if learns else rows
        if frame.matrix is None:
            raise frame.error("it is a table, but the model learned from an array")
        return self._as_rows(stored_features(frame, encoder), learns)

    def _as_rows(self, values: Any, learns: bool) -> Matrix:
        """Encoded rows. Features that it has never seen count against the match, if they can."""
        known = self.n_features_in_
        if hasattr(values, "tocsr") and not self._can_widen:
            values = as_wide_as(values[:, :known], known)
        elif hasattr(values, "tocsr"):
            if learns and values.shape[1] > known:
                self.widen(values.shape[1])
            return replace(as_matrix(as_wide_as(values, max(values.shape[1], known))), is_open=True)
        if values.shape[1] != known:
            raise ValueError(
                f"the input has {values.shape[1]:,} features, but the model takes {known:,}"
            )
        return as_matrix(values)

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
        if isinstance(X, Matrix) and X.is_open:
            return X
        was_stored = self._origin and (not self.encoder_ or self.encoder_._holds_vectors)
        if self._reads(X) or (was_stored and isinstance(X, np.ndarray | os.PathLike)):
            return self._encoded(X, learns)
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
    """Opens a model that ``save`` or a command's ``--save`` wrote, in this or an earlier release.

    The model goes on as if it had never been saved. Unlike a pickle, the file can run no code.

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
        text = entry(state, "input" if version > 2 else "recipe", str)
        model._restore_input(json.loads(text), version)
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
