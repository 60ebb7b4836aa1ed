import itertools

import numpy as np
import pandas as pd
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from parity import dense, each_instruction_set
from resonart import ART2A, ART2AE, AgglomerativeART, load, reference, sweep_vigilance
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, silhouette_score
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


def assert_parity(X, kind, container=np.asarray, **options):
    later = np.roll(X[:20], 1, axis=1) + X[:20]
    twin = None
    for threads, _ in zip(itertools.cycle([3, 1]), each_instruction_set(), strict=False):
        model = AgglomerativeART(kind(n_threads=threads), **options).fit(container(X))
        if twin is None:
            network = getattr(reference, kind.__name__)()
            twin = reference.AgglomerativeART2(network, **options).fit(X.tolist())
            prototypes, predicted = np.array(network.prototypes_), network.predict(later.tolist())
        assert model.labels_.tolist() == twin.labels_ == model.predict(container(X)).tolist()
        assert model.vigilance_ == network.vigilance
        assert model.cut(n_clusters=5).tolist() == twin.cut(5)
        assert model._export_state()["silhouettes"].tolist() == [
            twin.silhouettes[count] for count in sorted(twin.silhouettes)
        ]
        assert_array_equal(dense(model.prototypes_)[:, : X.shape[1]].ravel(), prototypes.ravel())
        assert model.predict(container(later)).tolist() == predicted
    assert model.partial_fit(container(later)).labels_.tolist() == (
        network.partial_fit(later.tolist()).labels_
    )


@settings(max_examples=40)
@given(
    samples.real_rows,
    st.sampled_from([(ART2A, np.asarray), (ART2A, wide), (ART2AE, np.asarray)]),
    st.none() | st.integers(1, 30),
    st.sampled_from([2, 8, 1000]),
)
def test_equals_the_reference(X, form, n_clusters, shard_size):
    assert_parity(X, *form, n_clusters=n_clusters, shard_size=shard_size)


@pytest.mark.parametrize("form", [(ART2A, np.asarray), (ART2A, wide), (ART2AE, np.asarray)])
def test_equals_the_reference_on_the_screens(form):
    X = samples.noisy_points(260, 36) * (np.random.default_rng(0).random((260, 36)) < 0.3)
    assert_parity(X, *form, shard_size=100)


def test_few_rows_get_wards_tree_and_rousseeuws_silhouette():
    X = normalize(np.random.default_rng(0).normal(size=(300, 5)))
    model, ward = AgglomerativeART(ART2A()).fit(X), hierarchy.ward(X)
    for level in model.levels_:
        labels = model.cut(n_clusters=level.clusters)
        assert (
            adjusted_rand_score(labels, hierarchy.fcluster(ward, level.clusters, "maxclust")) == 1
        )
        if np.bincount(labels).min() > 10:
            score = silhouette_score(X, labels) * (1 - level.clusters / 300)
            score -= 0.01 * np.log(2 * level.clusters / 300**0.5) ** 2
            assert level.score == pytest.approx(score, abs=1e-6)
        means = pd.DataFrame(X).groupby(labels).transform("mean")
        assert level.vigilance == pytest.approx(np.sqrt((X * means).sum(axis=1).mean()))
        assert_array_equal(model.cut(vigilance=level.vigilance), labels)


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
    assert matches.min() <= model.vigilance_ < np.quantile(matches, 0.01)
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
    assert AgglomerativeART(ART2A()).fit(X[copies % 9]).n_clusters_ == 9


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


def test_a_small_sample_without_outliers_keeps_its_lowest_match_as_the_threshold():
    def is_trimmed(seed):
        X = np.random.default_rng(seed).normal(size=(60, 128)) + 3
        model = AgglomerativeART(ART2A(), n_clusters=1).fit(X)
        return model.vigilance_ > model.score_samples(X).min()

    assert sum(map(is_trimmed, range(40))) <= 5
