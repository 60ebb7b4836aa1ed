import numpy as np
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from parity import assert_fit_parity, assert_pass_parity
from resonart import ART3, ARTMAP, reference
from resonart.dynamics import ART3Circuit, art3_paper_figure
from resonart.dynamics.art3 import paper_weights
from resonart.reference import art3_circuit
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score

FIRST = [1.76, 1.62, 1.48, 1.34, 1.2] + [0] * 10
small_rows = samples.real_rows.map(lambda X: X[:9, :3])
parameters = st.fixed_dictionaries(
    {"vigilance": st.sampled_from([0.0, 0.8, 0.99, 1.0]), "max_steps": st.sampled_from([1, 4, 25])}
)


@settings(max_examples=20)
@given(small_rows, parameters, samples.cuts)
def test_the_clusterer_equals_the_reference(X, parameters, cuts):
    assert_pass_parity(ART3(**parameters), reference.ART3(**parameters), X, cuts)
    assert_fit_parity(ART3(**parameters, max_iter=1), reference.ART3(**parameters, max_iter=1), X)


def test_the_search_revisits_nodes_as_the_reference_does_and_still_ends():
    X = np.array([[1, 0.1], [0.1, 1], [-1, 0.3], [-0.2, -1]])
    twin = reference.ART3(0.999).partial_fit(X.tolist())
    visited = [step.category for step in ART3(0.999).partial_fit(X).trace([1, 0.6])]
    assert visited == list(twin.winners(twin.encode([1, 0.6])))
    assert len(visited) > len(set(visited)) == 4


def test_the_defaults_cluster_digits():
    X, y = load_digits(return_X_y=True)
    assert adjusted_mutual_info_score(y[:500], ART3().fit(X[:500]).labels_) >= 0.5


def test_a_wrong_answer_raises_vigilance():
    X, y = samples.noisy_points(14, 2, noise=1.0, seed=3), [0, 1] * 7
    model = ARTMAP(ART3(0.0, max_steps=20), epsilon=1e-6, max_iter=1).fit(X, y)
    twin = reference.ARTMAP(reference.ART3(0.0, max_steps=20), epsilon=1e-6, max_iter=1)
    assert_array_equal(model.networks_[0].prototypes_, twin.fit(X.tolist(), y).network.prototypes_)
    assert model.n_categories_ > 2
    digits, labels = load_digits(return_X_y=True)
    model = ARTMAP(ART3(), max_iter=1).fit(digits[:200], labels[:200])
    assert model.score(digits[200:300], labels[200:300]) > 0.85


def nodes_of(run):
    """As the paper counts them, from 1."""
    return [node + 1 for _, node in run.visits]


def test_figure_23():
    run = art3_paper_figure(23)
    *search, settled, final = nodes_of(run)
    assert (sorted(set(search)), search.count(1), settled, final) == ([1, 2, 4], 5, 5, 1)
    assert run.visits[-2][0] == pytest.approx(0.215, abs=0.0051)
    assert run.visits[-1][0] == pytest.approx(0.8, abs=0.0101)


def test_figure_24():
    run = art3_paper_figure(24)
    assert (nodes_of(run).count(1), nodes_of(run)[-1]) == (3, 5)
    assert run.visits[-1][0] == pytest.approx(0.19, abs=0.0051)


def test_figure_26_follows_a_drifting_input():
    run = art3_paper_figure(26)
    assert not run.resets[run.times < 0.1].any()
    assert nodes_of(run)[-2:] == [5, 1]
    assert run.visits[-1][0] == pytest.approx(1.28, abs=0.0101)


def test_a_search_depletes_transmitter_where_it_has_been():
    circuit = ART3Circuit(paper_weights())
    circuit.run(FIRST, 0.9, 0.1)
    left = circuit.available_transmitter()
    assert left[0, 0] < 0.1 * left[0, 3]
    assert left[5, 2] == 0.8  # That feature never fired.


def test_a_distributed_code_keeps_several_nodes_active():
    weights = [[1, 0, 0.1], [0, 0.9, 0.1]]
    for code, active in [("compressed", 1), ("distributed", 2)]:
        run = ART3Circuit(weights, code=code).run([2, 2], 0.0, 0.3)
        assert (run.activities[1][-1] > 0.4).sum() == active


def test_a_stack_equals_the_reference_and_codes_its_input_twice(simd):
    families = np.full((20, 6), 0.001)
    families[[0, 3], 1], families[[1, 2, 4], 2] = 1, 1
    run = ART3Circuit(paper_weights(), families).run(FIRST, [0.98, 0.8], 0.4)
    codes = [art3_circuit.distributed(0.3), *map(art3_circuit.compressed, (20, 6))]
    twin = art3_circuit.Circuit([paper_weights().tolist(), families.tolist()], codes)
    for step, vigilances in enumerate(run.vigilances):
        matches = twin.matches(FIRST)
        assert matches == run.matches[step].tolist()
        twin.step(FIRST, (matches < vigilances).tolist())
        assert [field.y[0] for field in twin.fields] == [y[step].tolist() for y in run.activities]
    assert (run.activities[1][-1].argmax(), run.winners[-1]) == (4, 2)


def test_weights_that_do_not_chain_are_refused():
    with pytest.raises(ValueError, match="one row for each column"):
        ART3Circuit(np.ones((3, 4)), np.ones((5, 2)))
