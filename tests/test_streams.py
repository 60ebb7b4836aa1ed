import numpy as np
import pandas as pd
import pytest
from models import BITS, CLUSTERERS, MODELS, halfway, second_half
from numpy.testing import assert_array_equal
from parity import dense
from resonart import ART1, ART2A, ARTMAP, PackedBits, find_vigilance, load, sweep_vigilance
from samples import noisy_bits
from scipy import sparse

A, B, C, D = np.eye(4, dtype=int).tolist()


def test_vigilance_can_change_between_batches():
    model = ART1(0.5).partial_fit([[1, 1, 0, 0]])
    assert model.set_params(vigilance=0.9).partial_fit([[1, 1, 1, 0]]).labels_.tolist() == [1]
    assert model.set_params(vigilance=0.5).partial_fit([[1, 1, 0, 1]]).labels_.tolist() == [0]


def test_pruning_makes_room_and_never_reuses_an_id(tmp_path):
    model = ART1(max_clusters=3).partial_fit([A, A, B, C, C, D])
    assert model.labels_.tolist() == [0, 0, 1, 2, 2, -1]
    assert model.prune(min_size=2).tolist() == [1]
    assert model.predict([A, B, C]).tolist() == [0, -1, 2]
    assert model.prune(max_idle=4).tolist() == []
    assert model.prune(max_idle=3).tolist() == [0]
    model.prune(min_size=3)
    model.save(tmp_path / "empty.art")
    model = load(tmp_path / "empty.art").partial_fit([D, A, D])
    assert model.labels_.tolist() == [3, 4, 3]
    assert (model.cluster_ids_.tolist(), model.cluster_sizes_.tolist()) == ([3, 4], [2, 1])
    with pytest.raises(ValueError, match="no cluster has that id"):
        model.match_samples([A], [0])


@pytest.mark.parametrize("name", CLUSTERERS)
def test_pruning_leaves_the_other_clusters_as_they_were(name):
    model, X = halfway(name), MODELS[name][1][:30]
    kept, before = model.cluster_sizes_ > model.cluster_sizes_.min(), dense(model.prototypes_)
    owners = getattr(model, "category_clusters_", model.cluster_ids_)
    dropped = model.prune(min_size=model.cluster_sizes_.min() + 1)
    assert 0 < len(dropped) == (~kept).sum()
    assert_array_equal(dense(model.prototypes_), before[~np.isin(owners, dropped)])
    stays = ~np.isin(model.labels_, dropped)
    assert_array_equal(model.predict(X)[stays], model.labels_[stays])
    assert not np.isin(model.partial_fit(second_half(name)[0]).labels_, dropped).any()


def test_an_artmap_is_pruned_voter_by_voter():
    model = ARTMAP(ART1(), n_voters=2).fit([A, A, B], ["a", "a", "b"])
    assert [len(ids) for ids in model.prune(min_size=2)] == [1, 1]
    assert model.predict([B]).tolist() == ["a"]


@pytest.mark.parametrize("width", [70, 9000])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_widened_model_goes_on_as_if_it_had_always_been_wide(container, width):
    later = noisy_bits(30, width, density=9 / width)
    later[:, :12] = BITS[30:]
    model = ART1(0.3).partial_fit(container(BITS[:30])).widen(width).partial_fit(container(later))
    wide = ART1(0.3).partial_fit(np.pad(BITS[:30], [(0, 0), (0, width - 12)])).partial_fit(later)
    assert_array_equal(model.labels_, wide.labels_)
    assert_array_equal(dense(model.prototypes_), dense(wide.prototypes_))


def test_widening_names_the_new_columns_and_never_narrows():
    model = ART1().fit(pd.DataFrame({"milk": [1], "eggs": [1]}))
    assert model.widen(["milk", "eggs", "tea"]).feature_names_in_.tolist() == [
        "milk",
        "eggs",
        "tea",
    ]
    for features in (4, ["eggs", "milk", "tea", "jam"]):
        with pytest.raises(ValueError, match="list the model's columns"):
            model.widen(features)
    with pytest.raises(ValueError, match="from 4 to"):
        ART1().fit([A]).widen(3)


def test_returned_arrays_are_copies():
    model = ART2A().fit(np.eye(3))
    prototypes, sizes = model.prototypes_, model.cluster_sizes_
    model.partial_fit(np.random.default_rng(0).normal(size=(500, 3)))
    assert_array_equal(prototypes, np.eye(3))
    sizes[:] = -5
    assert model.cluster_sizes_.min() > 0


def test_a_sweep_reports_each_fit():
    X = noisy_bits(300, 60)
    sweep = sweep_vigilance(ART1(), PackedBits.pack(X, bitorder="big"))
    row, model = pd.DataFrame(sweep).set_index("vigilance").loc[0.7], ART1(0.7).fit(X)
    sizes = model.cluster_sizes_
    assert row[["n_clusters", "singletons", "largest_cluster"]].tolist() == [
        len(sizes),
        (sizes == 1).sum(),
        sizes.max(),
    ]
    assert row["mean_match"] == pytest.approx(
        model.match_samples(X, model.labels_)[model.labels_ >= 0].mean()
    )
    assert len(str(sweep).splitlines()) == 10


@pytest.mark.parametrize("wanted", [1, 20, 150])
def test_find_vigilance_comes_near(wanted):
    X = np.random.default_rng(0).random((400, 6))
    found = find_vigilance(ART2A(), X, n_clusters=wanted)
    assert abs(found.n_clusters - wanted) <= 0.05 * wanted
    assert_array_equal(found.model.labels_, ART2A(found.vigilance).fit(X).labels_)


def test_find_vigilance_reports_the_nearest_count_within_its_fits():
    found = find_vigilance(ART1(), [A, B, C, A], n_clusters=50, max_fits=4)
    assert (found.n_clusters, len(found.trials)) == (3, 4)
