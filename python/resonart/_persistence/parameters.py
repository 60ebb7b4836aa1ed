"""An estimator's parameters as plain values and arrays, and back."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from resonart._persistence.schema import State, array_entry, count_entry, entry, require

#: resonart's own estimators, by name. A file can name no other class.
ESTIMATORS: dict[str, Any] = {}
ENCODERS: dict[str, Any] = {}


def export_parameters(estimator: BaseEstimator) -> State:
    name = type(estimator).__name__
    if ESTIMATORS.get(name) is not type(estimator):
        raise ValueError(f"a model file holds only resonart's own estimators: pickle this {name}")
    parameters = estimator.get_params(deep=False)
    return {
        "estimator": name,
        "parameters": {key: _plain(value) for key, value in parameters.items()},
    }


def construct(state: Any) -> Any:
    name = entry(state, "estimator", str)
    require(name in ESTIMATORS, f"{name!r} is no estimator")
    parameters = entry(state, "parameters", dict)
    return ESTIMATORS[name](**{key: _revived(value) for key, value in parameters.items()})


def restored_encoder(state: Any) -> Any:
    name = entry(state, "encoder", str)
    require(name in ENCODERS, f"{name!r} is no encoder")
    return ENCODERS[name](**entry(state, "parameters", dict))._restore(
        entry(state, "learned", dict)
    )


def _plain(value: Any) -> Any:
    if isinstance(value, BaseEstimator):
        return export_parameters(value)
    if isinstance(value, np.random.RandomState):
        _, key, position, _, _ = value.get_state()
        return {"mersenne_twister": key, "position": position}
    if isinstance(value, tuple):
        return {"tuple": _plain(list(value))}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return np.asarray(value) if hasattr(value, "__array__") and np.ndim(value) else value


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return [_revived(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(_revived(entry(value, "tuple", list)))
    if "mersenne_twister" in value:
        generator = np.random.RandomState()
        key = array_entry(value, "mersenne_twister", np.uint32, 624)
        generator.set_state(("MT19937", key, count_entry(value, "position", 0, 624), 0, 0.0))
        return generator
    return construct(value)
