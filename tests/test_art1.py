import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from parity import assert_settled
from resonart import ART1, PackedBits, build_info
from samples import noisy_bits
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError

X = noisy_bits(300, 40)


@given(samples.binary_rows, st.floats(0.05, 1))
def test_members_keep_the_tanimoto_floor(X, vigilance):
    model = ART1(vigilance).fit(X)
    for label, template in enumerate(model.prototypes_.unpack()):
        members = X[model.labels_ == label].astype(int)
        assert (members >= template).all()
        shared, sizes = members @ members.T, members.sum(axis=1)
        tanimoto = shared / (sizes[:, None] + sizes - shared)
        assert tanimoto.min() >= vigilance / (2 - vigilance) - 1e-12


def test_a_representative_is_the_central_member_and_not_the_smallest():
    rows = [[1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0], [1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0]]
    assert ART1(0.3).fit([*rows, [1, 1, 0, 1, 1, 1]]).representatives_.tolist() == [3]


def test_a_cluster_too_large_to_read_at_once_has_its_central_member():
    rows = noisy_bits(1500, 300, density=0.5, families=1)
    rows[:, 0] = 1
    assert_settled(ART1(0.0).fit(rows), rows)


def test_a_match_exactly_at_vigilance_resonates(simd):
    template, row = np.arange(100) < 55, np.ones(100, bool)
    model = ART1(0.55).fit([template])
    assert model.predict([row] * 20).tolist() == [0] * 20  # 0.55 * 100 rounds up to 56.
    assert model.predict([row] * 20, np.nextafter(0.55, 1)).tolist() == [-1] * 20


def test_blank_and_disjoint_rows_have_no_cluster_even_at_vigilance_0():
    model = ART1(0.0).fit([[1, 0], [0, 0]])
    assert model.labels_.tolist() == [0, -1]
    assert model.predict([[0, 1]]).tolist() == [-1]
    assert ART1().fit([[0, 0]]).n_clusters_ == 0


def test_hitting_max_iter_warns_and_still_ends_settled():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = ART1(0.6, max_iter=1).fit(X)
    assert not model.converged_
    assert_settled(model, X)


def test_shuffle_presents_the_rows_in_the_seeded_order():
    order = np.random.RandomState(3).permutation(len(X))
    model = ART1(0.6, shuffle=True, random_state=3).fit(X)
    assert_array_equal(model.labels_[order], ART1(0.6).fit(X[order]).labels_)
    assert_settled(model, X)


def test_partial_fit_after_fit_keeps_the_ids():
    model = ART1(0.6).fit(X)
    born = model.n_clusters_
    model.partial_fit(np.vstack([np.ones(40), X[:5]]))
    assert model.labels_[0] == born
    assert model.representatives_[-1] == -1
    assert model.n_samples_seen_ == len(X) + 6


def test_a_changed_parameter_takes_effect_on_what_was_learned():
    model = ART1(0.1, L=1.5).fit([[0, 1, 1, 1, 1, 1], [1, 0, 0, 0, 0, 0]])
    assert model.predict([[1, 1, 1, 1, 0, 0]]).tolist() == [1]
    assert model.set_params(L=100).predict([[1, 1, 1, 1, 0, 0]]).tolist() == [0]


def test_binarize_sets_the_threshold():
    counts = X * 3 + 2
    assert_array_equal(ART1(binarize=2).fit(counts).labels_, ART1().fit(X).labels_)
    with pytest.raises(ValueError, match="negative for sparse"):
        ART1(binarize=-1).fit(sparse.csr_array(X))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(X),
        pd.DataFrame(X).astype({0: bool, 1: float, 2: "Int64", 3: "boolean"}).add_prefix("item"),
        pl.DataFrame(X).with_columns(pl.col("column_0").cast(pl.Boolean)),
    ],
)
def test_frames_give_the_arrays_labels(frame):
    assert_array_equal(ART1().fit(frame).labels_, ART1().fit(X).labels_)


def test_memory_maps_are_not_copied(tmp_path):
    rows = np.tile(noisy_bits(100, 4000), (20, 1))
    np.save(tmp_path / "dense.npy", rows)
    np.save(tmp_path / "packed.npy", np.packbits(rows, axis=1))
    expected = ART1().fit(rows).labels_
    dense, packed = (np.load(tmp_path / f"{name}.npy", "r") for name in ("dense", "packed"))
    tracemalloc.start()
    from_dense = ART1().fit(dense)
    from_packed = ART1().fit(PackedBits(packed, bitorder="big"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < packed.nbytes / 4
    assert_array_equal(from_dense.labels_, expected)
    assert_array_equal(from_packed.labels_, expected)


@pytest.mark.parametrize("width", [50, 2_000_000_000])
def test_sparse_input_gives_sparse_prototypes(width):
    rows = sparse.csr_array(([1] * 4, [3, width - 1, 7, width - 1], [0, 2, 4]), (2, width))
    templates = ART1(0.5).fit(rows).prototypes_
    assert templates.shape == (1, width)
    assert templates.indices.tolist() == [width - 1]


def with_cell(value, container=np.asarray):
    rows = X.astype(float)
    rows[250, 7] = value
    return container(rows)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict", "score_samples"])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (with_cell(2), "value 2 at row 250, column 7.*PackedBits"),
        (with_cell(0.5, sparse.csr_array), "value 0.5 at row 250, column 7"),
        (with_cell(np.nan), r"NaN\) at row 250, column 7"),
        (with_cell(np.nan, np.ma.masked_invalid), r"NaN\) at row 250, column 7"),
        (with_cell(np.inf), "infinite.*row 250, column 7"),
        (sparse.csr_array(([1, 1], [4, 4], [0, 2]), (1, 40)), "value 2 at row 0, column 4"),
        ([[0] * 39 + ["yes"]], "text 'yes' at row 0, column 39"),
        ([[0] * 40, [0]], "one length"),
        (X[:0], "no rows"),
        (X[0], "2-D"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model(method, rows, message):
    model = ART1().fit(X)
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(rows)
    assert_array_equal(model.prototypes_.data, ART1().fit(X).prototypes_.data)
    assert_settled(model, X)


def test_a_refused_first_batch_leaves_the_model_unfitted():
    model = ART1()
    with pytest.raises(ValueError, match="row 250"):
        model.partial_fit(with_cell(2))
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_changed_width_is_refused():
    with pytest.raises(ValueError, match="X has 39 features, but ART1 is expecting 40"):
        ART1().fit(X).partial_fit(X[:, 1:])


def test_a_damaged_sparse_matrix_is_refused():
    rows = sparse.csr_array(X)
    rows.indices[5] = 4000
    with pytest.raises(ValueError, match="out of range"):
        ART1().fit(rows)


@pytest.mark.parametrize(
    "parameter",
    [
        {"vigilance": 1.1},
        {"vigilance": float("nan")},
        {"vigilance": "high"},
        {"L": 1},
        {"binarize": float("nan")},
        {"max_iter": 0},
        {"max_clusters": 2.5},
        {"n_threads": 0},
        {"shuffle": "no"},
    ],
)
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(ValueError, match=f"^{next(iter(parameter))} must be"):
        ART1(**parameter).fit(X)


def test_verbose_draws_a_bar_on_standard_error(capsys):
    ART1(verbose=True).fit(X)
    output = capsys.readouterr()
    assert "100%" in output.err
    assert output.out == ""


def test_build_info_reports_the_forced_instruction_set(simd):
    assert build_info()["simd"] == simd


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("RESONART_SIMD", "mmx")
    with pytest.raises(ValueError, match="runs only: baseline"):
        ART1().fit(X)
