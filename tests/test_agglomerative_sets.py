import itertools

import numpy as np
import pandas as pd
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from parity import (
    BINARY_CONTAINERS,
    assert_same_prototypes,
    centralities,
    dense,
    each_instruction_set,
)
from resonart import ART1, AgglomerativeART, FuzzyART, PackedBits, reference, sweep_vigilance
from resonart._agglomerative.linkage import summarise_sets
from resonart._engine.matrix import as_matrix
from resonart._engine.threads import quiet_call
from samples import noisy_bits
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

BITS = noisy_bits(3000, 200, 0.15, families=150, noise=0.3)


def spread(X, width=10**6):
    narrow = sparse.csr_array(X)
    columns = narrow.indices * (width // X.shape[1])
    return sparse.csr_array((narrow.data, columns, narrow.indptr), (len(X), width))


def assert_parity(X, container, vigilance, L=2, **options):
    twin = reference.AgglomerativeART1(reference.ART1(vigilance, L=L), **options).fit(X.tolist())
    fitted, later = twin.labels_, np.roll(X[:30], 1, axis=1) | X[:30]
    predicted, coarser = twin.predict(later.tolist()), twin.cut(0.22)
    twin.partial_fit(later.tolist())
    for threads, _ in zip(itertools.cycle([3, 1]), each_instruction_set(), strict=False):
        model = AgglomerativeART(ART1(vigilance, L=L, n_threads=threads), **options)
        assert model.fit(container(X)).labels_.tolist() == fitted
        assert model.vigilance_ == twin.vigilance_
        assert model.cut(vigilance=0.22).tolist() == coarser
        assert model.predict(container(later)).tolist() == predicted
        assert model.partial_fit(container(later)).labels_.tolist() == twin.labels_
        assert_same_prototypes(model, twin)


@given(
    samples.binary_rows,
    st.sampled_from(BINARY_CONTAINERS),
    samples.vigilances,
    st.sampled_from([1.001, 2, 50]),
    st.none() | st.integers(1, 80),
    st.sampled_from([2, 16, 1000]),
)
def test_equals_the_reference(X, container, vigilance, L, n_clusters, shard_size):
    assert_parity(X, container, vigilance, L, n_clusters=n_clusters, shard_size=shard_size)


@pytest.mark.parametrize(
    ("X", "container", "shard_size"),
    [
        (noisy_bits(1400, 64, 0.2, families=100, noise=0.4), np.asarray, 100),  # Sampled splits.
        (noisy_bits(1500, 64, 0.2, families=200, noise=0.4), np.asarray, 20),  # Sampled regions.
        (noisy_bits(2000, 40, 0.2, families=400, noise=0.3), sparse.csr_array, 2),  # Sweeps.
        (noisy_bits(620, 40, 0.3, families=600, noise=1), np.asarray, 2**15),  # Several tiles.
        (noisy_bits(250, 5000, 0.002, families=60, noise=0.3), sparse.csr_array, 40),  # Hashes.
        (noisy_bits(40, 70_000, 0.001, families=9, noise=0.3), sparse.csr_array, 16),
        (noisy_bits(30, 9000, 0.5, families=9, noise=0.3), np.asarray, 16),  # Long counters.
    ],
)
def test_equals_the_reference_on_larger_inputs(X, container, shard_size):
    assert_parity(X, container, 0.4, shard_size=shard_size)


@pytest.mark.parametrize("container", [np.asarray, spread])
@pytest.mark.parametrize("options", [{}, {"n_clusters": 333}])
def test_the_rows_order_does_not_matter(container, options):
    model = AgglomerativeART(ART1(), shard_size=200, **options)
    order = np.random.default_rng(0).permutation(len(BITS))
    labels = model.fit(container(BITS)).labels_
    assert_array_equal(model.fit(container(BITS[order])).labels_, labels[order])
    assert (np.diff(model.cluster_sizes_) <= 0).all()
    assert model.n_clusters_ == options.get("n_clusters", model.n_clusters_)


def lowest_tanimoto(X, labels):
    shared = X.astype(float) @ X.T
    unions = np.maximum(np.add.outer(shared.diagonal(), shared.diagonal()) - shared, 1)
    return (shared / unions)[(labels[:, None] == labels) & (labels >= 0)].min()


def test_cuts_are_nested_and_keep_their_floors():
    X = BITS[:1200]
    model = AgglomerativeART(ART1(0.37), shard_size=300).fit(X)
    levels = pd.DataFrame(model.levels_).set_index("vigilance")
    assert levels.loc[0.37, "clusters"] == model.n_clusters_
    finer = np.unique(X, axis=0, return_inverse=True)[1]
    for vigilance, level in levels.iterrows():
        labels = model.cut(vigilance=vigilance)
        sizes = np.bincount(labels[labels >= 0])
        assert level.tolist() == [len(sizes), (sizes == 1).sum(), sizes.max()]
        assert lowest_tanimoto(X, labels) >= vigilance / (2 - vigilance) - 1e-12
        assert len(set(zip(finer, labels, strict=True))) == len(set(finer))
        finer = labels
    assert model.cut(n_clusters=77).max() == 76


def test_the_floor_holds_after_partial_fit_and_for_what_predict_admits():
    model = AgglomerativeART(ART1(0.5)).fit(BITS[:600])
    for cluster, template in enumerate(dense(model.prototypes_)):
        assert_array_equal(template, BITS[:600][model.labels_ == cluster].all(axis=0))
    merits = centralities(BITS[:600], model.labels_)
    highest = pd.Series(merits).groupby(model.labels_).max().drop(-1)
    assert_array_equal(merits[model.representatives_], highest)
    labels = np.concatenate([model.labels_, model.partial_fit(BITS[600:1200]).labels_])
    assert lowest_tanimoto(BITS[:1200], labels) >= 1 / 3


def test_a_fragment_is_no_match_for_a_large_set():
    large, fragment = np.arange(40) < 30, np.arange(40) < 3
    assert ART1().fit([large]).score_samples([fragment]) == 1
    model = AgglomerativeART(ART1()).fit([large])
    assert (model.predict([fragment]), model.score_samples([fragment])) == (-1, 0.1)
    assert model.trace(fragment)[0].match == 0.1


def test_a_count_is_the_nearest_that_the_rows_allow():
    X = [[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0]]
    counts = [AgglomerativeART(ART1(), n_clusters=k).fit(X).n_clusters_ for k in (1, 2, 3, 9)]
    assert counts == [2, 2, 3, 3]
    assert AgglomerativeART(ART1(max_clusters=1)).fit(X).labels_.tolist() == [0, 0, 0, -1, -1]
    assert AgglomerativeART(ART1()).fit([[0, 0]]).labels_.tolist() == [-1]


def test_a_sweep_comes_from_one_fit():
    model = AgglomerativeART(ART1())
    for trial in sweep_vigilance(model, BITS, [0.2, 0.6]):
        fitted = clone(model).set_params(network__vigilance=trial.vigilance).fit(BITS)
        matches = fitted.match_samples(BITS, fitted.labels_)[fitted.labels_ >= 0]
        assert trial.n_clusters == fitted.n_clusters_
        assert trial.mean_match == pytest.approx(matches.mean())


def test_a_memory_map_and_a_progress_bar(tmp_path, capsys):
    np.save(tmp_path / "bits.npy", np.packbits(BITS, axis=1))
    mapped = PackedBits(np.load(tmp_path / "bits.npy", mmap_mode="r"), bitorder="big")
    labels = AgglomerativeART(ART1(verbose=True)).fit(mapped).labels_
    assert_array_equal(labels, AgglomerativeART(ART1()).fit(BITS).labels_)
    assert "level 15" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (AgglomerativeART(FuzzyART()), "network must be"),
        (AgglomerativeART(ART1(), n_clusters=0), "n_clusters must"),
        (AgglomerativeART(ART1(), shard_size=1), "shard_size must"),
        (AgglomerativeART(ART1()), "row 0, column 1"),
    ],
)
def test_a_bad_request_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[1, 2]])


def test_scipy_reads_the_linkage_of_fitted_and_later_clusters():
    X = samples.noisy_bits(200, 64)
    model = AgglomerativeART(ART1(0.7)).fit(X)
    labels, coarser = model.labels_, model.cut(vigilance=0.3)
    found = hierarchy.fcluster(model.linkage_, 1 - 0.3, "distance")[labels]
    assert adjusted_rand_score(found[labels >= 0], coarser[labels >= 0]) == 1
    assert hierarchy.is_valid_linkage(model.partial_fit(1 - X[:5]).linkage_)
    assert len(model.linkage_) == model.n_clusters_ - 1 > labels.max()


def test_millions_of_rows_are_summarised_in_sweeps_as_they_are_at_once():
    rng, rows = np.random.default_rng(0), 2**21 + 5
    labels = rng.integers(-1, 20_003, size=rows)
    X = (rng.random((20_003, 9)) < 0.3)[labels] | (
        rng.integers(256, size=(rows, 9), dtype="u1") < 9
    )
    swept, at_once = (
        summarise_sets(as_matrix(form(X)), None, labels, 20_004, quiet_call(2, rows))
        for form in (np.asarray, sparse.csr_array)
    )
    assert swept.templates.nnz > 0
    assert (swept.templates != at_once.templates).nnz == 0
    for field in ("central", "largest", "sizes", "last_rows"):
        assert_array_equal(getattr(swept, field), getattr(at_once, field))


def test_verbose_gives_each_phase_and_its_serial_part(monkeypatch, capsys):
    monkeypatch.setattr("resonart._engine.threads.SHORTEST_TIMED_FIT", 0)
    AgglomerativeART(ART1(n_threads=2, verbose=True), shard_size=20).fit(noisy_bits(3000, 64, 0.2))
    lines = capsys.readouterr().err.partition("serial\n")[2].splitlines()
    table = {line[:24].strip(): np.array(line[24:].split(), float) for line in lines}
    total = table.pop("the whole fit")
    assert {"levels in regions", "describing the clusters", "Python"} <= table.keys()
    assert sum(table.values()) == pytest.approx(total, abs=0.005)
    assert 0 < total[1] < total[0]
