import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from models import CLUSTERERS, MODELS, halfway, second_half
from numpy.testing import assert_allclose
from parity import dense
from resonart import ART1, FuzzyART

mpl.use("agg")


@pytest.mark.parametrize("name", CLUSTERERS)
def test_a_trace_is_the_search_behind_predict(name):
    model, X = halfway(name), second_half(name)[0]
    traces = [model.trace(X[row : row + 1]) for row in range(30)]
    assert [trace.label for trace in traces] == model.predict(X).tolist()
    vigilance = model._settings().vigilance
    assert all(step.resonance == (step.match >= vigilance) for trace in traces for step in trace)
    assert model.n_samples_seen_ == 30
    if not hasattr(model, "network"):
        assert dense(model.top_down_).shape == dense(model.bottom_up_).shape
    longest = max(traces, key=len)
    assert len(longest.plot(max_steps=3).axes) == 3 * min(len(longest), 3)
    pyplot.close()


def test_a_trace_prints_choice_match_reset_and_resonance():
    model = ART1(0.7).partial_fit([[1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1]])
    assert str(model.trace([1, 1, 0, 0, 0, 0])).splitlines() == [
        "vigilance 0.7",
        "step  category    choice     match",
        "   1         0    0.5000    0.5000  reset",
        "   2         1    0.0000    0.0000  reset",
        "label -1: nothing resonates; category 0 came nearest, at 0.5000",
    ]
    model = ART1(0.7).partial_fit([[1, 0, 0, 0, 0], [1, 1, 1, 1, 1]])
    assert list(model.trace([1, 1, 0, 0, 0])) == [(0, 1 / 2, 0.5, False), (1, 2 / 6, 1.0, True)]
    assert "all zeros" in str(model.trace([0] * 5))


def test_the_weights_are_the_textbooks():
    model = ART1(0.4).partial_fit([[1, 1, 0, 0], [0, 0, 0, 1]])
    assert model.top_down_.tolist() == [[1, 1, 0, 0], [0, 0, 0, 1]]
    assert_allclose(model.bottom_up_, [[2 / 3, 2 / 3, 0, 0], [0, 0, 0, 1]])


def test_a_complement_code_is_drawn_as_two_pictures():
    X = np.random.default_rng(0).random((5, 6))
    picture = FuzzyART().fit(X).trace(X[0]).plot(shape=(2, 3)).axes[0].images[0]
    assert picture.get_array().shape == (2, 6)
    pyplot.close()


def test_trace_takes_one_row():
    with pytest.raises(ValueError, match="one row, not 2"):
        ART1().fit(np.eye(2)).trace(np.eye(2))


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize("k", [1, 3, 100])
def test_nearest_ranks_every_cluster_by_its_match(name, k):
    model, X = halfway(name), MODELS[name][1]
    model.prune(max_idle=25)
    matches = np.array([model.match_samples(X, np.full(60, at)) for at in model.cluster_ids_]).T
    ranked = np.argsort(-matches, kind="stable")[:, :k]
    best = np.take_along_axis(matches, ranked, axis=1)
    # A blank row meets no cluster, and nor does a set that shares nothing.
    expected = np.where(best == 0, -1, model.cluster_ids_[ranked])
    padding = [(0, 0), (0, k - best.shape[1])]
    ids, found = model.nearest(X, k)
    assert found.tolist() == np.pad(best, padding).tolist()
    assert (
        np.where(found == 0, -1, ids).tolist()
        == np.pad(expected, padding, constant_values=-1).tolist()
    )
