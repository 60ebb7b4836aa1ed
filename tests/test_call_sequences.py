"""Whatever `save` writes must load, after any sequence of calls."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import BITS, LABELS, MODELS, POINTS, assert_same_state
from resonart import ART1, ART2A, ART2AE, ARTMAP, Hierarchy, load
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

CASES = MODELS | {
    "shuffled_hierarchy": (Hierarchy(ART1(shuffle=True), [0.3, 0.5, 0.7]), BITS),
    "crowded_hierarchy": (Hierarchy(ART2AE(max_clusters=4), [0.6, 0.9]), POINTS),
    "shuffled_artmap": (ARTMAP(ART2A(shuffle=True, max_clusters=5), n_voters=2), POINTS),
}
batches = st.builds(lambda at, count: slice(at, at + count), st.integers(0, 59), st.integers(1, 60))
calls = st.one_of(
    st.tuples(st.sampled_from(["fit", "partial_fit", "blank", "far", "bad"]), batches),
    st.tuples(st.just("prune"), st.tuples(st.integers(0, 6), st.integers(0, 60))),
    st.tuples(st.just("vigilance"), st.sampled_from([0.0, 0.5, 1.0])),
    st.tuples(st.sampled_from(["widen", "reload"]), st.none()),
)


def make(call, argument, model, X, path):
    if call == "reload":
        model.save(path)
        return load(path)
    if call == "prune":
        model.prune(min_size=argument[0], max_idle=argument[1])
    elif call == "vigilance":
        model.set_params(**{"network__" * hasattr(model, "network") + call: argument})
    elif call == "widen":
        model.widen(model.n_features_in_ + 2000)
    elif call == "fit":
        model.fit(X[argument], LABELS[argument])
    else:
        factor = {"partial_fit": 1, "blank": 0, "far": 1e300, "bad": np.nan}[call]
        model.partial_fit(X[argument] * factor, LABELS[argument])
    return model


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", CASES)
@settings(max_examples=25)
@given(st.lists(calls, min_size=1, max_size=5))
def test_whatever_save_writes_loads(tmp_path_factory, name, sequence):
    path = tmp_path_factory.getbasetemp() / f"{name}.art"
    model, X = CASES[name]
    model = clone(model).fit(X, LABELS)
    for call, argument in sequence:
        with suppress(ValueError, TypeError, AttributeError, NotFittedError):  # A refused call.
            model = make(call, argument, model, X, path)
        model.save(path)
        assert_same_state(load(path), model)
