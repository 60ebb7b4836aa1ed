import itertools

import numpy as np
import pandas as pd
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import dense, each_instruction_set
from resonart import ART1, ART2A, ART2AE, AgglomerativeART, load, reference, sweep_vigilance
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize


def blobs(count, width, each=60, seed=0):
    """On a grid, at least ten standard deviations apart."""
    rng, side = np.random.default_rng(seed), int(np.ceil((2 * count) ** (1 / min(width, 5))))
    places = rng.choice(side ** min(width, 5), count, replace=False)
    corners = np.column_stack(np.unravel_index(places, [side] * min(width, 5)))
    y = np.arange(count * each) % count
    return 10.0 * corners[y][:, np.arange(width) % 5] + rng.normal(size=(len(y), width)), y


def wide(X):
    return sparse.csr_array(np.pad(X, [(0, 0), (0, 2048)]))


def assert_parity(X, kind, container=np.asarray, weights=None, **options):
    later = np.roll(X[:20], 1, axis=1) + X[:20]
    twin, stream = None, np.vstack([later, X, X[:3] * -50, np.tile(later[:5], (6, 1)), X[::2]])
    for threads, _ in zip(itertools.cycle([3, 1]), each_instruction_set(), strict=False):
        model = AgglomerativeART(kind(n_threads=threads), **options)
        model.fit(container(X), sample_weight=weights)
        if twin is None:
            network = getattr(reference, kind.__name__)()
            twin = reference.AgglomerativeART2(network, **options).fit(X.tolist(), weights)
            prototypes, predicted = np.array(network.prototypes_), twin.predict(later.tolist())
            vigilance, labels = network.vigilance, twin.labels_
            cuts = {count: twin.cut(count) for count in (2, 5, 11)}
            twin.partial_fit(stream.tolist())
        assert model._export_state()["scores"].tolist() == list(twin.scores.values())
        assert model.labels_.tolist() == labels
        is_weighed = np.array(weights or [1] * len(X)) > 0
        assert_array_equal(model.predict(container(X))[is_weighed], model.labels_[is_weighed])
        assert model.vigilance_ == vigilance
        heights = model.dendrogram_.heights[[merge.row for merge in twin.merges]]
        assert heights.tolist() == [merge.height for merge in twin.merges]
        assert {count: model.cut(n_clusters=count).tolist() for count in cuts} == cuts
        assert_array_equal(dense(model.prototypes_)[:, : X.shape[1]].ravel(), prototypes.ravel())
        assert model.predict(container(later)).tolist() == predicted
        batches = np.array_split(stream, min(threads * threads, len(stream)))
        taught = [model.partial_fit(container(batch)).labels_ for batch in batches]
        assert np.concatenate(taught).tolist() == twin.labels_
        assert_array_equal(
            dense(model.prototypes_)[:, : X.shape[1]].ravel(), np.ravel(network.prototypes_)
        )


FORMS = [(ART2A, np.asarray), (ART2A, wide), (ART2AE, np.asarray)]


@settings(max_examples=40)
@given(
    samples.real_rows,
    st.sampled_from(FORMS),
    st.none() | st.integers(1, 30),
    st.sampled_from([2, 8, 24]),
    st.sampled_from([None, [1, 2, 5], [0, 0.3, 1, 40.5]]),
)
def test_equals_the_reference(X, form, n_clusters, shard_size, weights):
    weights = weights and [1.0, *np.random.default_rng(0).choice(weights, len(X) - 1).tolist()]
    assert_parity(X, *form, weights, n_clusters=n_clusters, shard_size=shard_size)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("rows", "width", "n_clusters", "shard_size"),
    [(200, 36, 9, 100), (600, 70, None, 6), (900, 5, 3, 8), (400, 3, None, 12)],
)
def test_equals_the_reference_on_the_screens_and_on_samples(
    form, rows, width, n_clusters, shard_size
):
    X = samples.noisy_points(rows, width, density=0.7) + 2 * (width < 4)
    X[:3] = X[:3] - 99 * np.eye(3, width)
    assert_parity(X, *form, n_clusters=n_clusters, shard_size=shard_size)


def test_a_level_is_a_typical_rows_match():
    X = normalize(np.random.default_rng(0).normal(size=(300, 5)))
    model = AgglomerativeART(ART2A()).fit(X)
    for level in model.levels_:
        labels = model.cut(n_clusters=level.clusters)
        means = pd.DataFrame(X).groupby(labels).transform("mean")
        assert level.vigilance == pytest.approx(np.sqrt((X * means).sum(axis=1).mean()), abs=1e-5)
        assert_array_equal(model.cut(vigilance=level.vigilance), labels)


def test_levels_show_only_scores_that_were_measured():
    X = blobs(5, 3)[0]
    levels = AgglomerativeART(ART2AE()).fit(X).levels_
    assert max(levels, key=lambda level: level.score) == levels[levels.fitted]
    assert levels[levels.fitted].clusters == 5
    told = AgglomerativeART(ART2AE(), n_clusters=4).fit(X).levels_
    assert told[told.fitted].clusters == 4
    assert np.isnan([level.score for level in told]).all()
    assert "score" not in str(told)


@pytest.mark.parametrize("network", [ART2A(), ART2AE()])
@pytest.mark.parametrize("shard_size", [None, 16])
def test_the_fitted_cut_is_the_labels_and_scipy_reads_the_linkage(network, shard_size):
    X = load_digits().data
    weights = np.random.default_rng(0).integers(1, 30, len(X))
    model = AgglomerativeART(network, n_clusters=12, shard_size=shard_size).fit(X, None, weights)
    assert_array_equal(model.cut(n_clusters=12), model.labels_)
    finer = model.cut(n_clusters=24)
    assert pd.Series(model.labels_).groupby(finer).nunique().tolist() == [1] * 24
    assert np.bincount(finer).min() > 2
    assert hierarchy.is_valid_linkage(model.linkage_)
    assert hierarchy.is_monotonic(model.linkage_)
    assert sorted(hierarchy.dendrogram(model.linkage_, no_plot=True)["leaves"]) == list(range(12))
    coarser = hierarchy.fcluster(model.linkage_, 4, "maxclust")[model.labels_]
    assert adjusted_rand_score(coarser, model.cut(n_clusters=4)) == 1


def test_the_centres_are_settled_and_as_tight_as_those_of_ten_starts():
    X = normalize(load_digits().data)
    model = AgglomerativeART(ART2A(), n_clusters=10).fit(X)
    means = pd.DataFrame(X).groupby(model.labels_).mean().to_numpy()
    assert_allclose(model.prototypes_, normalize(means), atol=1e-6)
    peer = KMeans(10, n_init=10, random_state=0).fit(X).inertia_
    assert ((X - means[model.labels_]) ** 2).sum() < 1.003 * peer


@pytest.mark.parametrize("network", [ART2A(), ART2AE()])
@pytest.mark.parametrize(("n_clusters", "shard_size"), [(None, None), (7, None), (None, 16)])
def test_a_weight_of_two_is_two_copies(network, n_clusters, shard_size):
    X = load_digits().data[:900]
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weights[5] = 700
    model = AgglomerativeART(network, n_clusters=n_clusters, shard_size=shard_size)
    copied = clone(model).fit(np.repeat(X, weights, axis=0))
    model.fit(X, sample_weight=weights)
    assert_array_equal(np.repeat(model.labels_, weights), copied.labels_)
    assert_array_equal(model.prototypes_, copied.prototypes_)
    assert model.vigilance_ == copied.vigilance_


def test_weights_may_be_shares_and_bad_ones_are_named():
    X, model = [[0.0], [1], [10], [11]], AgglomerativeART(ART2AE(), n_clusters=2)
    assert_allclose(model.fit(X, None, [1e-30, 3e-30, 1e-30, 0]).prototypes_, [[0.75], [10]], 1e-5)
    for weights, cause in [([1, 2], "4 rows"), ([1, -1, 1, 1], "row 1"), ([0] * 4, "zero")]:
        with pytest.raises(ValueError, match=cause):
            model.fit(X, sample_weight=weights)
    with pytest.raises(ValueError, match="is for vectors"):
        AgglomerativeART(ART1()).fit([[1]], sample_weight=[2])


@pytest.mark.parametrize("kind", [ART2A, ART2AE])
def test_a_few_far_rows_that_the_sample_missed_get_a_cluster(kind):
    rng, y = np.random.default_rng(0), np.arange(60_000) % 4
    X = 10 * np.eye(8)[np.append(y, [7] * 5)] + rng.normal(size=(len(y) + 5, 8))
    X[-5:, 7] += 300
    model = AgglomerativeART(kind(), shard_size=64).fit(X)
    assert model.cluster_sizes_[4:].tolist() == [5]
    assert model.labels_[-5:].tolist() == [4] * 5
    assert_array_equal(model.cut(n_clusters=5), model.labels_)


@pytest.mark.parametrize("network", [ART2A(0.95), ART2A(0.7), ART2AE(0.66)])
def test_a_given_vigilance_is_refused(network):
    with pytest.raises(ValueError, match=f"cannot keep vigilance={network.vigilance}"):
        AgglomerativeART(network).fit(np.eye(3))


def test_embeddings_that_lie_close_together_get_their_nearest_centre():
    X = (samples.noisy_points(3000, 100) + 30).astype(np.float16)
    model = AgglomerativeART(ART2A(), n_clusters=40, shard_size=16).fit(X)
    assert_array_equal(model.labels_, model.nearest(X)[0][:, 0])


@pytest.mark.parametrize("network", [ART2A(), ART2AE()])
@pytest.mark.parametrize("n_clusters", [None, 37])
def test_the_rows_order_does_not_matter(network, n_clusters):
    X = load_digits().data
    model = AgglomerativeART(network, n_clusters=n_clusters, shard_size=100)
    order = np.random.default_rng(0).permutation(len(X))
    labels, centres = model.fit(X).labels_, model.prototypes_
    assert_array_equal(model.fit(X[order]).labels_, labels[order])
    assert_array_equal(model.prototypes_, centres)
    assert (np.diff(model.cluster_sizes_) <= 0).all()
    assert model.n_clusters_ == (n_clusters or model.levels_[model.levels_.fitted].clusters)
    matches = pd.Series(model.score_samples(X[order]))
    assert np.quantile(matches, 0.002) < model.vigilance_ < np.quantile(matches, 0.011)
    assert_array_equal(model.representatives_, matches.groupby(model.labels_).idxmax())


@pytest.mark.parametrize(("count", "width"), [(3, 2), (10, 2), (30, 2), (7, 10), (30, 50)])
@pytest.mark.parametrize("far_rows", [0, 1])
@pytest.mark.parametrize("is_told", [False, True])
def test_blobs_are_counted_and_a_far_row_takes_no_place(count, width, far_rows, is_told):
    X, y = blobs(count, width, each=100)
    model = AgglomerativeART(ART2AE(), n_clusters=count if is_told else None)
    model.fit(np.vstack([X, np.full((far_rows, width), 9999)]))
    assert model.n_clusters_ == count + far_rows * (not is_told)
    assert adjusted_rand_score(model.labels_[: len(y)], y) > 0.99
    means = pd.DataFrame(X).groupby(model.labels_[: len(y)]).mean()
    assert_allclose(model.prototypes_[:count], means, atol=0.5)


@pytest.mark.parametrize("rounding", [0, 1e-7])
def test_copies_of_rows_do_not_raise_the_count(rounding):
    rng, y = np.random.default_rng(0), np.arange(60) % 4
    X, copies = np.eye(4, 20)[y] + rng.normal(0, 0.12, (60, 20)), rng.integers(60, size=600)
    noisy = X[copies] + rng.normal(0, rounding, (600, 20))
    assert adjusted_rand_score(AgglomerativeART(ART2A()).fit(noisy).labels_, y[copies]) == 1
    assert AgglomerativeART(ART2A()).fit(np.eye(9)[copies % 9]).n_clusters_ == 9


def test_a_small_table_with_no_groups_is_not_cut_into_crumbs():
    X = np.random.default_rng(0).normal(size=(100, 2))
    assert AgglomerativeART(ART2AE()).fit(X).n_clusters_ < 10


def test_a_table_of_categories_and_whole_numbers_is_not_cut_into_its_combinations():
    rng = np.random.default_rng(0)
    categories = [np.eye(values)[rng.integers(values, size=3000)] for values in (2, 3, 4, 5)]
    X = np.hstack([rng.integers(1, 6, (3000, 1)), rng.normal(size=(3000, 1)), *categories])
    assert AgglomerativeART(ART2AE()).fit(X).n_clusters_ <= 32


def test_many_groups_that_touch_are_still_counted():
    rng, y = np.random.default_rng(0), np.arange(4000) % 64
    X = np.column_stack([y % 8, y // 8]) + rng.normal(0, 0.2, (4000, 2))
    assert 60 <= AgglomerativeART(ART2AE()).fit(X).n_clusters_ <= 68


def test_a_skewed_column_does_not_use_up_the_count():
    X, y = blobs(4, 4, each=500)
    money = np.random.default_rng(0).lognormal(sigma=2, size=(len(X), 1))
    labels = AgglomerativeART(ART2AE(), n_clusters=4).fit(np.hstack([X, money])).labels_
    assert adjusted_rand_score(labels, y) > 0.95


def test_categories_that_mean_nothing_do_not_cut_up_the_segments():
    X, y = blobs(4, 3, each=300)
    rng = np.random.default_rng(0)
    categories = [np.eye(values)[rng.integers(values, size=len(X))] for values in (4, 5, 60)]
    model = AgglomerativeART(ART2AE()).fit(np.hstack([X, *categories]))
    assert adjusted_rand_score(model.labels_, y) == 1
    assert_allclose(np.ptp(model._layout.bounds, axis=0), [*4 * X.std(axis=0), *[4] * 69])


def test_a_count_is_exact_if_the_rows_allow_it():
    X = [[1, 0], [2, 0], [-1, 0], [0, 3], [0, 0]]
    counts = [AgglomerativeART(ART2A(), n_clusters=k).fit(X).n_clusters_ for k in (1, 2, 3, 9)]
    assert counts == [1, 2, 3, 3]
    assert AgglomerativeART(ART2A(max_clusters=2)).fit(blobs(5, 9)[0]).n_clusters_ == 2
    assert AgglomerativeART(ART2A()).fit([[0, 0]]).labels_.tolist() == [-1]
    assert AgglomerativeART(ART2AE()).fit([[1], [9], [1.1]]).labels_.tolist() == [0, 1, 0]
    with pytest.raises(TypeError, match="levels_"):
        sweep_vigilance(AgglomerativeART(ART2A()), X)


@pytest.mark.parametrize("count", [60, 5000])
def test_an_outlier_keeps_its_label_and_does_not_let_later_rows_pass_for_known(count, tmp_path):
    X = np.vstack([blobs(2, 3, each=count)[0], [9999, 0, 0]])
    AgglomerativeART(ART2AE(), n_clusters=2).fit(X).save(tmp_path / "m.art")
    model = load(tmp_path / "m.art")
    assert_array_equal(model.predict(X), model.labels_)
    assert model.trace(X[-1]).label == model.labels_[-1] >= 0
    assert model.predict([[9998, 0, 0], X[0] + [0, 60, 0]]).tolist() == [-1, -1]
    assert (model.predict(X + 1e-3) < 0).mean() < 0.03
    model.vigilance_ = 0.9
    assert model.predict(X[-1:]).tolist() == [-1]


@pytest.mark.parametrize("network", [ART2A(), ART2AE()])
@pytest.mark.parametrize(("rows", "most"), [(60, 0.05), (2000, 0.015)])
def test_about_one_in_a_hundred_like_rows_is_new(network, rows, most):
    def share(seed):
        rng = np.random.default_rng(seed)
        X = 2 * np.eye(4, 64)[np.arange(rows + 3000) % 4] + rng.normal(0, 0.3, (rows + 3000, 64))
        return np.mean(AgglomerativeART(network).fit(X[:rows]).predict(X[rows:]) < 0)

    assert 0.005 < np.mean(list(map(share, range(8)))) < most


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_clusters", [None, 3, 9])
def test_refit_equals_the_reference(form, n_clusters):
    X, (kind, container) = samples.noisy_points(150, 6, noise=0.6), form
    model = AgglomerativeART(kind(), shard_size=24).fit(container(X[:110]))
    twin = reference.AgglomerativeART2(
        getattr(reference, kind.__name__)(), n_clusters=n_clusters, shard_size=24
    )
    twin.fit(X.tolist(), None, model.nearest(container(X))[0][:, 0].tolist())
    model.set_params(n_clusters=n_clusters).refit(container(X))
    assert adjusted_rand_score(model.labels_, twin.labels_) == 1


@pytest.mark.parametrize("each", [5, 100])
def test_the_finest_count_of_clusters_that_are_plainly_apart_is_taken(each):
    y = np.arange(3 * each) % 3
    X = np.array([0, 1, 30])[y, None] + np.random.default_rng(0).normal(0, 0.05, (len(y), 4))
    assert adjusted_rand_score(AgglomerativeART(ART2AE()).fit(X).labels_, y) == 1


def test_neither_wide_bounds_nor_extreme_weights_hide_the_clusters():
    X, y = blobs(5, 4)
    assert AgglomerativeART(ART2AE(bounds=(-1e6, 1e6))).fit(X).n_clusters_ == 5
    for weights in (np.append(1e20, np.ones(299)), np.full(300, 1e308)):
        model = AgglomerativeART(ART2AE(bounds=(0, 20)), n_clusters=5).fit(X, None, weights)
        assert adjusted_rand_score(model.labels_, y) == 1
