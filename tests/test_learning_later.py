"""An AgglomerativeART after its fit: learning without forgetting, and being looked after."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import resonart
import samples
from commands import labels_of, refusal, run
from models import assert_same_state
from numpy.testing import assert_array_equal
from resonart import ART1, ART2A, ART2AE, AgglomerativeART, load
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

each_network = pytest.mark.parametrize("network", [ART2A(), ART2AE()], ids=repr)
TOPICS = np.random.default_rng(0).normal(size=(12, 48))
BITS = samples.noisy_bits(600, 100, 0.15, families=30, noise=0.3)


def topics(which, each, seed=0):
    """No row lies far enough from the other topics to found a cluster alone."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(which, each))
    return TOPICS[y] + 0.8 * rng.normal(size=(len(y), 48)), y


def fitted(network, which=range(6)):
    X, y = topics(list(which), 100)
    return AgglomerativeART(copy.copy(network)).fit(X), X, y


def lowest_tanimoto(X):
    shared = (X := X.astype(int)) @ X.T
    return (shared / (X.sum(axis=1)[:, None] + X.sum(axis=1) - shared)).min()


@each_network
def test_new_topics_are_born_and_old_ones_hold(network):
    model, X, _ = fitted(network)
    labels, (later, y) = model.labels_, topics(range(9), 150, seed=1)
    assert (model.predict(later[y >= 6]) == -1).mean() > 0.9
    assert model.partial_fit(later).cluster_ids_.tolist() == list(range(9))
    assert_array_equal(model.predict(X), labels)
    assert adjusted_rand_score(model.nearest(later)[0][:, 0], y) == 1
    assert model.predict(later[model.representatives_[6:] - len(X)]).tolist() == [6, 7, 8]
    assert (np.abs(model.cluster_sizes_[6:] - 150) < 15).all()


@each_network
def test_one_odd_row_waits_and_a_stream_of_known_kinds_founds_nothing(network):
    model = fitted(network)[0].partial_fit(topics([9], 1)[0])
    assert model.labels_.tolist() == [-1]
    sizes = [len(pickle.dumps(model.partial_fit(topics(range(6), 500, s)[0]))) for s in range(1, 9)]
    assert model.n_clusters_ == 6
    assert sizes[-1] < 1.05 * sizes[0]


def test_a_far_row_founds_a_cluster_at_once_if_there_is_room():
    model, X, _ = fitted(ART2AE(max_clusters=7))
    assert model.partial_fit([X[0] + 99, X[0] + 99, X[0] - 99]).labels_.tolist() == [6, 6, -1]


def test_centres_follow_a_drift_as_running_means():
    model, X, _ = fitted(ART2AE())
    before = model.prototypes_
    assert_array_equal(model.partial_fit(X[:-1] + 0.1).prototypes_, before)
    assert (model.partial_fit(X[-1:]).prototypes_ - before).mean() == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    "container", [np.asarray, lambda X: sparse.csr_array(np.pad(X, [(0, 0), (0, 2000)]))]
)
def test_batches_and_saving_change_nothing(container, tmp_path):
    whole = AgglomerativeART(ART2A()).fit(container(topics(range(4), 80)[0]))
    model, later, labels = copy.deepcopy(whole), container(topics(range(7), 90, 1)[0]), []
    for start, end in zip(
        [0, 1, 2, 65, 320, 321, 500], [1, 2, 65, 320, 321, 500, 630], strict=True
    ):
        labels += model.partial_fit(later[start:end]).labels_.tolist()
        model.save(tmp_path / "m.art")
        model = load(tmp_path / "m.art")
    assert whole.partial_fit(later).labels_.tolist() == labels
    assert whole.n_clusters_ == 7
    model.labels_ = whole.labels_
    assert_same_state(model, whole)


def test_a_model_that_starts_from_one_row_does_not_make_a_cluster_of_each():
    X, y = topics(range(5), 300)
    model = AgglomerativeART(ART2A())
    for row in X:
        model.partial_fit([row])
    assert adjusted_rand_score(model.nearest(X)[0][:, 0], y) > 0.95


def test_a_fitted_set_keeps_its_label_for_good(tmp_path):
    labels = (model := AgglomerativeART(ART1(0.3)).fit(BITS)).labels_
    assert (model.predict(BITS, vigilance=0.3001) != labels).any()
    model.partial_fit(later := samples.noisy_bits(300, 100, 0.15, seed=1)).save(tmp_path / "m.art")
    model = load(tmp_path / "m.art")
    assert_array_equal(model.predict(sparse.csr_array(BITS)), labels)
    assert [model.trace(row).label for row in BITS[:60]] == labels[:60].tolist()
    born = model.cluster_ids_ > labels.max()
    assert later[model.representatives_[born] - len(BITS)].any(axis=1).all()
    assert born.any()
    sizes = model.cluster_sizes_
    assert_array_equal(model.partial_fit(BITS).labels_, labels)
    assert_array_equal(
        model.cluster_sizes_ - sizes, np.bincount(labels + 1, minlength=len(sizes) + 1)[1:]
    )


@each_network
def test_refit_keeps_the_ids_and_names_of_what_survives(network):
    model, X, y = fitted(network)
    labels, (later, _) = model.labels_, topics([7, 8], 400, seed=1)
    model.cluster_names_.update({label: f"topic {label}" for label in range(6)})
    gone = labels[y == 0][0]
    model.refit(rows := np.vstack([X[y > 0], later]))
    assert_array_equal(model.labels_[:500], labels[y > 0])
    assert model.cluster_ids_.tolist() == sorted({*range(8)} - {gone})
    assert model.cluster_names_ == {label: f"topic {label}" for label in {*range(6)} - {gone}}
    assert_array_equal(model.predict(rows), model.labels_)
    assert_array_equal(model.cut(n_clusters=7), model.labels_)
    assert model.partial_fit(topics([9], 200)[0]).cluster_ids_[-1] == 8


def test_refit_of_sets_keeps_most_ids():
    labels = (model := AgglomerativeART(ART1(0.3)).fit(BITS[:550])).labels_
    assert (model.refit(BITS).labels_[:550] == labels).mean() > 0.8
    assert_array_equal(model.predict(BITS), model.labels_)


@pytest.mark.parametrize("network", [ART2A(), ART2AE(), ART1(0.3)], ids=repr)
def test_join_and_drop_move_no_other_row(network, caplog, tmp_path):
    X = BITS if isinstance(network, ART1) else topics(range(6), 100)[0]
    labels, count = (model := AgglomerativeART(network).fit(X)).labels_, model.n_clusters_
    model.cluster_names_.update({1: "one", 4: "four", 5: "five"})
    sizes = model.cluster_sizes_
    assert model.join([4, 2]) == 2
    assert ("floor" in caplog.text) == isinstance(network, ART1)
    model.drop([1])
    assert set(model.labels_.tolist()) - {-1} == set(model.cluster_ids_.tolist())
    model.save(tmp_path / "m.art")
    model = load(tmp_path / "m.art")
    assert (model.n_clusters_, model.cluster_names_) == (count - 2, {2: "four", 5: "five"})
    assert model.cluster_sizes_[1] == sizes[2] + sizes[4]
    assert model.prototypes_.shape[0] == len(model.linkage_) + 1 == count - 2
    assert hierarchy.is_valid_linkage(model.linkage_)
    for found in (model.predict(X), model.partial_fit(X).labels_):
        assert_array_equal(found[labels != 1], np.where(labels == 4, 2, labels)[labels != 1])
        assert not {1, 4} & set(found.tolist())
    with pytest.raises(ValueError, match="no cluster has the id 1"):
        model.join([1, 2])


@each_network
def test_two_workers_of_one_model_are_reconciled(network):
    ours, X, _ = fitted(network)
    theirs, labels = copy.deepcopy(ours), ours.labels_
    ours.partial_fit(topics([6, 7], 150, 1)[0])
    theirs.partial_fit(topics([8, 7], 150, 2)[0]).cluster_names_.update({6: "a", 7: "b"})
    before, ids = copy.deepcopy(theirs), ours.absorb(theirs)
    assert_same_state(theirs, before)
    assert ids[:6].tolist() == list(range(6))
    assert_array_equal(ours.predict(TOPICS[7:9]), ids[theirs.predict(TOPICS[7:9])])
    assert (ours.n_clusters_, ours.n_samples_seen_) == (9, 1200)
    assert ours.cluster_names_ == {ids[6]: "a", ids[7]: "b"}
    assert ours.cluster_sizes_[:6].tolist() == [100] * 6
    assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), labels)


@each_network
def test_models_that_were_fitted_apart_are_reconciled(network):
    ours, theirs = fitted(network, range(6))[0], fitted(network, range(3, 10))[0]
    ids = ours.absorb(theirs)
    assert ours.n_clusters_ == 10
    assert_array_equal(ours.predict(TOPICS[3:10]), ids[theirs.predict(TOPICS[3:10])])


def test_absorbing_sets_keeps_the_floor():
    ours, theirs = (AgglomerativeART(ART1(0.3)).fit(rows) for rows in np.split(BITS, 2))
    count, first = ours.n_clusters_ + theirs.n_clusters_, ours.labels_
    labels = np.append(first, np.append(ours.absorb(theirs), -1)[theirs.labels_])
    assert ours.n_clusters_ < 0.95 * count
    assert min(lowest_tanimoto(BITS[labels == label]) for label in ours.cluster_ids_) >= 0.3 / 1.7
    assert (ours.match_samples(BITS, labels)[labels >= 0] >= 0.3).all()
    with pytest.raises(ValueError, match="lower vigilance"):
        ours.absorb(AgglomerativeART(ART1(0.1)).fit(BITS))
    with pytest.raises(ValueError, match="different features"):
        ours.absorb(AgglomerativeART(ART1(0.3)).fit(BITS[:, 1:]))
    with pytest.raises(TypeError, match="over ART1"):
        ours.absorb(fitted(ART2A())[0])


@pytest.mark.parametrize("fit", [resonart.cluster, lambda X: AgglomerativeART(ART1(0.5)).fit(X)])
def test_absorb_matches_tokens_by_name(fit):
    ours = fit([{"ham", "egg"}, {"ham", "egg", "jam"}, {"tea", "milk"}])
    theirs = fit([{"ale", "bun"}, {"ale", "bun"}, {"tea", "milk"}])
    assert ours.absorb(theirs).tolist() == [2, 1]
    assert ours.predict([{"bun", "ale"}, {"egg", "ham"}]).tolist() == [2, 0]


def tickets(which, each, seed):
    X, y = topics(which, each, seed)
    words = ["refund", "parcel", "password", "invoice", "battery"]
    return pd.DataFrame(
        {
            "title": [f"Ticket about the {words[i]} number {n}" for n, i in enumerate(y)],
            "embedding": list(X),
        }
    )


def test_resume_names_what_was_born_and_gives_whole_sizes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tickets(range(3), 100, 0).to_parquet("a.parquet")
    (later := tickets([0, 4], 120, 1)).to_parquet("b.parquet")
    run("cluster", "a.parquet", "--save", "m.art")
    model = load("m.art")
    result = run(
        "cluster", "b.parquet", "--resume", "m.art", "--save", "m.art", "--summary", "s.csv"
    )
    assert "4 clusters: 1 new" in result.stderr
    assert "battery" in result.stderr.partition("cluster 3, of")[2].partition("such as")[0]
    summary = pd.read_csv("s.csv").set_index("cluster")
    assert summary.new.tolist() == [0, 1]
    assert (summary.total_size - summary["size"]).iloc[0] == 100
    assert summary.description[3].startswith("battery")
    labels = [model.partial_fit(later[start : start + 8]).labels_ for start in range(0, 240, 8)]
    assert np.concatenate(labels).tolist() == labels_of(result)
    assert model.cluster_names_[3].startswith("battery")
    result = run("cluster", "a.parquet", "b.parquet", "--resume", "m.art", "--refit")
    assert labels_of(result)[300:] == load("m.art").nearest(later)[0][:, 0].tolist()
    assert "--refit needs --resume" in refusal("cluster", "a.parquet", "--refit")


@each_network
def test_a_far_topic_gets_one_cluster_though_its_first_row_founds_it(network):
    rng = np.random.default_rng(0)
    X = TOPICS[np.append(np.arange(600) % 4, [5] * 400)] + 0.1 * rng.normal(size=(1000, 48))
    model = AgglomerativeART(copy.copy(network)).fit(X[:600]).partial_fit(X[600:])
    assert (model.n_clusters_, model.labels_[0]) == (5, 4)
    assert (model.predict(X[600:]) == 4).mean() > 0.95


def test_a_name_that_could_not_be_loaded_is_refused_before_the_file_is_touched(tmp_path):
    (model := fitted(ART2A())[0]).save(tmp_path / "m.art")
    model.cluster_names_[0] = 5
    with pytest.raises(ValueError, match="an id and a text"):
        model.save(tmp_path / "m.art")
    assert load(tmp_path / "m.art").cluster_names_ == {}
