"""What the encoders share."""

import json
from abc import ABCMeta, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import msgspec
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from resonart._engine.matrix import sparse_rows
from resonart._engine.packed import PackedBits
from resonart._origin import Origin
from resonart._persistence.parameters import ENCODERS
from resonart._persistence.schema import State
from resonart._types import Array, Data
from resonart.encoders._inputs import frame_of, is_features, later_frame
from resonart.files.cells import Column
from resonart.files.frames import Frame

Kind = TypeVar("Kind")

#: The parameters that change what a feature means.
MEANING = {"scale", "fingerprint", "radius", "bits", "log"}


@dataclass_transform(eq_default=False)
def stored_encoder(kind: type[Kind]) -> type[Kind]:
    """Makes a class's fields its parameters, and enters it for `load`."""
    ENCODERS[kind.__name__] = kind
    return dataclass(eq=False, repr=False)(kind)


class Encoder(TransformerMixin, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    #: The type of each attribute that `fit` sets.
    _learns: ClassVar[dict[str, Any]]
    #: The kind of input that it takes, in words.
    _input: ClassVar[str]
    #: Whether later input can bring new features.
    _grows = False
    #: Whether its input is stored features, which an array may then stand for.
    _holds_vectors = False

    @abstractmethod
    def _fit(self, frame: Frame, is_whole: bool) -> None:
        """`is_whole` is False for the first rows of a stream."""

    @abstractmethod
    def _encode(self, frame: Frame, learns: bool) -> Any:
        """Features that it has not learned come after the others."""

    def fit(self, X: Data, y: None = None) -> Self:
        """Settles how rows are made, from all of X."""
        return self._start(frame_of(X), is_whole=True)

    def partial_fit(self, X: Data, y: None = None) -> Self:
        """Learns any new categories or tokens. All else stays as it was first fitted."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        if self._grows:
            self._encode(frame_of(X), learns=True)
        return self

    def transform(self, X: Data) -> Any:
        """An array, or a CSR matrix for bits, tokens and categories. Unknown ones are left out."""
        check_is_fitted(self)
        values = self._values(frame_of(X), learns=False)
        values = sparse_rows(values) if isinstance(values, PackedBits) else values
        return values[:, : len(self._names() or [])] if self._grows else values

    def fit_transform(self, X: Data, y: None = None) -> Any:
        """The same as one after the other, but a file or a stream is read once."""
        return self.fit(frame := frame_of(X)).transform(frame)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of the result."""
        check_is_fitted(self)
        return np.array(self._names() or [f"x{place}" for place in range(self._width())], object)

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in vars(self) for name in self._learns)

    # What a model, a summary and a job ask of it.

    def _start(self, frame: Frame, is_whole: bool) -> Self:
        self._parameters()
        self._fit(frame, is_whole)
        return self

    def _values(self, frame: Frame, learns: bool) -> Any:
        return self._encode(frame, learns)

    def _takes(self, X: Data) -> bool:
        """Whether X is its input, and not already features."""
        return not is_features(X)

    def _frame(self, X: Data, origin: Origin | None) -> Frame:
        names = [name for name in self._column_names() if name]
        return later_frame(X, origin, names, self._width())

    def _column_names(self) -> list[str]:
        return [self.column_]

    def _names(self) -> list[str] | None:
        return None

    def _meaning(self) -> Any:
        """Equal for two encoders whose features mean the same, but for the order of tokens."""
        given = {k: v for k, v in self.get_params().items() if k in MEANING}
        names = None if hasattr(self, "tokens_") else self._names()
        return type(self), given, names, getattr(self, "embedder_", None)

    def _width(self) -> int:
        return len(self._names() or [])

    def _examples(self, frame: Frame) -> dict[str, Any]:
        """The molecules or sentences that describe the rows, as a Summary takes them."""
        return {}

    def _own_column(self, frame: Frame) -> Column:
        """That of the name that it learned, or else the content of an input that has only one."""
        is_only = len(frame.columns) == 1 and not frame.marks.has_names
        found = frame.columns[0] if is_only else frame.find(frame.marks.content)
        return frame.in_every_file(found or frame.column(self.column_))

    def _parameters(self) -> State:
        """As plain values, each checked against its type."""
        plain = msgspec.to_builtins(self.get_params(), enc_hook=lambda value: value.tolist())
        return self._checked(plain, {field.name: field.type for field in fields(self)})

    def _stored(self) -> State:
        learned = msgspec.to_builtins({name: getattr(self, name) for name in self._learns})
        parameters = {
            name: value for name, value in self._parameters().items() if name != "n_threads"
        }
        return {"encoder": type(self).__name__, "parameters": parameters, "learned": learned}

    def _signature(self) -> str:
        return json.dumps(self._stored())

    def _restore(self, learned: Any) -> Self:
        self._parameters()
        self.__dict__.update(self._checked(learned, self._learns))
        return self

    def __getstate__(self) -> State:
        """Plain values, so that a pickle names no class but the encoder's own."""
        learned = self._stored()["learned"] if self.__sklearn_is_fitted__() else None
        return {"parameters": self.get_params(), "learned": learned}

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(state["parameters"])
        if state["learned"] is not None:
            self._restore(state["learned"])

    @staticmethod
    def _checked(values: State, kinds: dict[str, Any]) -> State:
        form = msgspec.defstruct("form", list(kinds.items()))
        return msgspec.structs.asdict(msgspec.convert(values, form))
