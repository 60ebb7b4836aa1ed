import numpy as np
import pytest
from numpy.testing import assert_array_equal
from resonart import ART1, ART2A, FuzzyART, Hierarchy
from samples import noisy_bits, noisy_points
from sklearn.base import clone

CASES = [
    (ART1(), [0.2, 0.4, 0.8], noisy_bits(3000, 60, noise=0.5)),
    (ART2A(), [0.1, 0.6], noisy_points(1500, 40, families=300)),
    (FuzzyART(bounds=(-5, 5)), [0.6, 0.9], noisy_points(1500, 5, noise=1.0)),
]


def renumbered(labels):
    return np.unique(labels, return_inverse=True)[1]


@pytest.mark.parametrize(("network", "vigilances", "X"), CASES)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_each_cluster_is_split_as_a_network_of_its_own_would(network, vigilances, X, method):
    model = getattr(Hierarchy(network, vigilances), method)(X)
    parents = np.zeros(len(X), int)
    for level, vigilance in enumerate(vigilances):
        labels = model.level_labels_[:, level]
        assert (labels[parents == -1] == -1).all()
        for parent in np.unique(parents[parents >= 0])[:25]:
            alone = getattr(clone(network).set_params(vigilance=vigilance), method)(
                X[parents == parent]
            )
            if method == "partial_fit" or alone._settles():  # Else they may stop at other passes.
                assert_array_equal(renumbered(labels[parents == parent]), renumbered(alone.labels_))
        if level > 0:
            assert_array_equal(model.parents_[level][labels[labels >= 0]], parents[labels >= 0])
        parents = labels
    if method == "fit":
        assert_array_equal(model.predict_levels(X), model.level_labels_)
        assert_array_equal(model.predict(X), model.labels_)


def test_batches_give_the_labels_of_one_pass():
    network, vigilances, X = CASES[0]
    model = Hierarchy(network, vigilances)
    labels = [model.partial_fit(batch).level_labels_ for batch in np.array_split(X, 7)]
    assert_array_equal(
        np.vstack(labels), Hierarchy(network, vigilances).partial_fit(X).level_labels_
    )


def test_a_row_that_the_top_level_refuses_has_no_cluster_below():
    model = Hierarchy(ART1(max_clusters=1), [0.5, 0.9]).fit([[1, 0], [0, 1]])
    assert model.level_labels_.tolist() == [[0, 0], [-1, -1]]


@pytest.mark.parametrize("shuffle", [False, True])
def test_pruning_leaves_no_orphan(shuffle):
    network, vigilances, X = CASES[1]
    model = Hierarchy(clone(network).set_params(shuffle=shuffle, random_state=0), vigilances).fit(X)
    before = model.n_clusters_
    dropped = list(map(len, model.prune(min_size=2, max_idle=20)))
    assert min(dropped) > 0
    assert np.add(dropped, model.n_clusters_).tolist() == before
    assert np.isin(model.parents_[1], model.networks_[0].cluster_ids_).all()


@pytest.mark.parametrize("vigilances", [[0.7, 0.3], [], 0.5, [0.5, 2]])
def test_bad_vigilances_are_named(vigilances):
    with pytest.raises(ValueError, match="vigilances must"):
        Hierarchy(ART1(), vigilances).fit([[1]])
