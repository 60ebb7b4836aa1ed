import numpy as np
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from parity import assert_fit_parity, assert_pass_parity, assert_screen_loses_nothing
from resonart import ART2, reference
from samples import noisy_points


@st.composite
def cases(draw, thresholds=(0.0, 0.0, 0.5, 1.0), steps=(None, 1, 7), most_rows=50):
    X = draw(samples.real_rows)[:most_rows, :24] * draw(st.sampled_from([1, 1e-3, 1e3]))
    c, d = draw(st.sampled_from([(0.1, 0.9), (0.5, 0.2), (1.0, 0.5)]))
    return X, {
        "vigilance": draw(st.sampled_from([0.0, 0.75, 0.93, 0.98, 0.999, 1.0])),
        "c": c,
        "d": d,
        "noise_threshold": draw(st.sampled_from(thresholds)) / X.shape[1] ** 0.5,
        "learning_steps": draw(st.sampled_from(steps)),
        "max_clusters": draw(samples.cluster_limits),
    }


quick_cases = cases(thresholds=[0.0], steps=[None]) | cases(steps=[1, 7], most_rows=25)


@given(quick_cases, samples.cuts, samples.threads)
def test_a_pass_equals_the_reference(case, cuts, threads):
    X, parameters = case
    assert_pass_parity(ART2(**parameters, n_threads=threads), reference.ART2(**parameters), X, cuts)


@settings(max_examples=25)
@given(cases(thresholds=[0.3, 1.0], steps=[None], most_rows=8))
def test_fast_learning_with_noise_suppression_equals_the_reference(case):
    X, parameters = case
    assert_pass_parity(ART2(**parameters), reference.ART2(**parameters), X)


@settings(max_examples=30)
@given(quick_cases)
def test_fit_equals_the_reference(case):
    X, parameters = case
    assert_fit_parity(ART2(**parameters), reference.ART2(**parameters), X)


@pytest.mark.parametrize("model", [ART2(0.93), ART2(0.9995, c=0.5, d=0.2), ART2(0.995, c=1, d=0.5)])
def test_the_screen_loses_nothing(model):
    assert_screen_loses_nothing(model, noisy_points(900, 60, families=200, noise=0.6))


@pytest.mark.parametrize(
    ("cosine", "match"), [(0, 0.74586), (0.5, 0.88792), (0.8, 0.95791), (0.9, 0.97936), (1, 1)]
)
def test_fast_learnings_match_is_the_reset_vectors_length(cosine, match):
    row = [[cosine, (1 - cosine**2) ** 0.5]]
    fast, integrated = (ART2(learning_steps=steps).fit([[1, 0]]) for steps in (None, 2000))
    assert_allclose(fast.score_samples(row), match, atol=1e-5)
    assert_allclose(fast.score_samples(row), integrated.score_samples(row), atol=1e-12)


@pytest.mark.parametrize("scale", [1, 30])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("threshold", [0.0, 0.1, 0.25])
def test_the_solved_fixed_point_is_where_the_integration_ends(threshold, signed, scale):
    for seed in range(4):
        X = scale * noisy_points(2, 12, families=1, noise=0.5, signed=signed, seed=seed)
        fast, integrated = (
            ART2(0.0, noise_threshold=threshold, learning_steps=steps).partial_fit(X)
            for steps in (None, 60_000)
        )
        assert_allclose(fast.prototypes_, integrated.prototypes_, atol=1e-6)


def test_freeman_and_skapuras_example():
    row = [0.2, 0.7, 0.1, 0.5, 0.4]
    model = ART2(0.9, noise_threshold=0.2)
    first, second = model.sublayers(row, 1), model.sublayers(row, 2)
    assert_allclose(first["x"], [0.205, 0.718, 0.103, 0.513, 0.41], atol=1e-3)
    assert_allclose(first["v"], [0.205, 0.718, 0, 0.513, 0.41], atol=1e-3)
    assert_allclose(first["u"], [0.206, 0.722, 0, 0.516, 0.413], atol=1e-3)
    assert_allclose(second["w"], [2.263, 7.92, 0.1, 5.657, 4.526], atol=1e-3)
    assert_allclose(second["x"], [0.206, 0.722, 0.009, 0.516, 0.413], atol=1e-3)
    assert_allclose(second["v"], [2.269, 7.942, 0, 5.673, 4.538], atol=1e-3)
    assert_allclose(second["p"].sum() * 5**0.5, 4.151, atol=1e-3)  # An uncommitted node's choice.
    for network in (model, reference.ART2(0.9, noise_threshold=0.2)):
        assert_allclose(network.fit([row]).prototypes_, [[2.063, 7.22, 0, 5.157, 4.126]], atol=1e-3)


def test_fausetts_example_with_a_high_threshold():
    X = [[0.8, 0.6], [0.6, 0.8]]
    model = ART2(0.9, noise_threshold=0.7, initial_bottom_up=7)
    assert_allclose(model.sublayers(X[0], 1)["v"], [0.8, 0], atol=1e-3)
    second = model.sublayers(X[0], 2)
    assert_allclose(
        [second[name] for name in "wxv"], [[10.8, 0.6], [0.998, 0.055], [10.998, 0]], atol=1e-3
    )
    assert model.fit(X).labels_.tolist() == [0, 1]
    assert_allclose(model.prototypes_, [[10, 0], [0, 10]])
    one_step = ART2(0.9, noise_threshold=0.7, initial_bottom_up=7, learning_steps=1).partial_fit(
        X[:1]
    )
    assert_allclose(one_step.top_down_, [[0.54, 0]])
    assert_allclose(one_step.bottom_up_, [[7.162, 6.622]])


def test_fausetts_example_with_a_low_threshold():
    model = ART2(0.9, noise_threshold=0.1).fit([[0.8, 0.6]])
    second = model.sublayers([0.8, 0.6])
    assert_allclose([second["w"], second["v"]], [[8.8, 6.6]] * 2)
    assert_allclose(model.prototypes_, [[8, 6]])
    assert_allclose(model.score_samples([[0.6, 0.8]]), 0.992, atol=1e-3)


def test_f1_settles_on_its_first_sweep():
    model = ART2(noise_threshold=0.2)
    row = noisy_points(1, 20)[0]
    assert_allclose(model.sublayers(row, 50)["u"], model.fit([row]).prototypes_[0] / 10)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"c": 0.2}, r"c d / \(1 - d\) must be at most 1"),
        ({"d": 1}, "d must be"),
        ({"learning_steps": 0}, "learning_steps must be"),
        ({"initial_bottom_up": 8}, "initial_bottom_up must be"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        ART2(**parameters).fit([[1, 2]])


def test_a_fitted_model_keeps_its_kind_of_learning():
    with pytest.raises(ValueError, match="cannot change its kind"):
        ART2().fit(np.eye(2)).set_params(learning_steps=3).partial_fit(np.eye(2))
