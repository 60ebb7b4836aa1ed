"""The examples with numbers are those of Hagan et al., Neural Network Design."""

import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from resonart import ART1, dynamics
from samples import noisy_bits

mpl.use("agg")
PATTERN = np.array([0.1, 0.3, 0.8, 1.0])


def test_layer_1_keeps_only_the_proportions():
    assert_allclose(dynamics.normalise([2, 8]).final, [2 / 11, 8 / 11], atol=1e-7)
    assert_allclose(dynamics.normalise([10, 40]).final, [10 / 51, 40 / 51], atol=1e-7)


def test_layer_2_keeps_its_winner_once_the_input_is_off():
    net_input = np.array([[0.9, 0.45], [0.45, 0.9]]) @ [0.2, 0.8]
    loser, winner = dynamics.enhance_contrast(net_input, lambda n: 10 * n**2 / (1 + n**2)).final
    assert loser < 1e-6 < 0.5 < winner


def test_each_signal_function_stores_what_grossberg_says():
    stored = {
        name: dynamics.enhance_contrast(PATTERN, name, duration=3).final
        for name in dynamics.SIGNAL_FUNCTIONS
    }
    linear = dynamics.enhance_contrast(PATTERN, "linear")
    [when_cut_off] = linear.values[linear.times == 0.25]
    assert_allclose(stored["linear"] / stored["linear"].sum(), when_cut_off / when_cut_off.sum())
    assert_allclose(stored["slower than linear"], stored["slower than linear"].mean(), atol=1e-6)
    assert (stored["faster than linear"] > 1e-6).tolist() == [False, False, False, True]
    assert (stored["sigmoid"] > 1e-6).tolist() == [False, True, True, True]


def test_an_instar_learns_only_while_active_and_an_outstar_recalls():
    assert_allclose(dynamics.instar([1] * 4, PATTERN, duration=20).final, PATTERN, atol=1e-7)
    assert_allclose(dynamics.instar([1] * 4, PATTERN, activity=0).final, 1)
    recalled = dynamics.normalise(dynamics.outstar([0] * 4, PATTERN).final).final
    assert_allclose(recalled / recalled.max(), PATTERN, atol=1e-7)


def test_f1_obeys_the_two_of_three_rule():
    assert_allclose(dynamics.comparison_field([0, 1], [1, 1]).final, [-1 / 6, 1 / 8], atol=1e-7)
    early = dynamics.comparison_field([0, 1], [1, 1], duration=0.05).final
    assert_allclose(early, [-0.1294783066, 0.1080830896], atol=1e-7)
    assert (dynamics.comparison_field([0, 0, 1, 1], [0, 1, 0, 1]).final > 0).tolist() == [
        0,
        0,
        0,
        1,
    ]
    assert (dynamics.comparison_field([0, 1]).final > 0).tolist() == [0, 1]


def test_f2_leaves_one_node_active():
    assert (dynamics.recognition_field([0.5, 1]).final > 0).tolist() == [0, 1]


def test_the_orienting_subsystem_fires_on_a_mismatch():
    assert_allclose(dynamics.orienting_subsystem([1, 1], [1, 0], 3, 4).final, 2 / 11, atol=1e-7)
    assert_allclose(
        dynamics.orienting_subsystem([1, 1], [1, 0], 3, 4, 0.01).final, 0.1212961666, atol=1e-7
    )


@pytest.mark.parametrize(("vigilance", "L"), [(0.0, 2), (0.5, 2), (0.75, 5), (1.0, 1.5)])
def test_the_differential_equations_reach_the_cores_labels_and_templates(vigilance, L):
    X = noisy_bits(13, 8, density=0.45, families=4, noise=0.4, seed=1)
    real_time, core = (
        dynamics.RealTimeART1(vigilance, L).partial_fit(X),
        ART1(vigilance, L=L).partial_fit(X),
    )
    assert real_time.labels_ == core.labels_.tolist()
    assert_array_equal(real_time.prototypes_, core.top_down_)
    assert_allclose(real_time.bottom_up, core.bottom_up_, atol=1e-6)


def test_a_reset_holds_until_the_input_changes():
    network = dynamics.RealTimeART1(0.7).partial_fit([[1, 0, 0, 0, 0], [1, 1, 1, 1, 1]])
    search = network.present([1, 1, 0, 0, 0])
    [(time, node)] = search.resets
    assert (node, search.label) == (0, 1)
    assert not search.f2.values[search.f2.times > time, 0].any()
    assert network.present([1, 0, 0, 0, 0]).label == 0
    assert len(search.plot().axes) == len(dynamics.art3_paper_figure(24).plot().axes) == 3
    pyplot.close("all")


def test_a_competitive_network_forgets_and_art_does_not():
    patterns = np.array([np.roll([1] * 4 + [0] * 8, shift) for shift in range(7)])
    network = dynamics.CompetitiveNetwork(2, 12, rate=5, random_state=1)
    first = network.present(patterns[0])
    assert network.weights[first] @ patterns[0] > 0.7
    assert {network.present(pattern) for pattern in patterns} == {first}
    assert (network.weights @ patterns[0]).max() < 0.35
    assert ART1(0.9).partial_fit(patterns).score_samples(patterns[:1]) == 1


def test_plotting_is_not_imported_until_used():
    program = "import sys, resonart.dynamics; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
