import inspect

import pandas as pd
import polars as pl
import pytest
import resonart
from models import FRAME, LABELS, NETWORKS, POINTS
from numpy.testing import assert_array_equal
from resonart import (
    ART1,
    ART2A,
    ART2AE,
    ARTMAP,
    AgglomerativeART,
    ARTMAPRegressor,
    DualVigilance,
    FuzzyART,
    Hierarchy,
    TopoART,
)
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

#: The checks pass real values, which ART1 refuses without a threshold.
SPECIAL = {"ART1": {"binarize": 0}, "ART3": {"max_steps": 10}}
NEEDS_BOUNDS = "partial_fit on a fresh model needs bounds: a first batch is no measure of a stream"


def expected_failures(estimator):
    network = estimator._template() if hasattr(estimator, "network") else estimator
    if isinstance(estimator, AgglomerativeART) and isinstance(network, ART1):
        checks = "s_pandas_series s_not_an_array s_list s_shape s_not_overwritten"
        checks += " _equivalence_on_dense_data _equivalence_on_sparse_data"
        return {f"check_sample_weight{name}": "sets take no weights" for name in checks.split()}
    if getattr(network, "bounds", "has none") is not None:
        return {}
    checks = ["check_n_features_in_after_fitting", "check_estimators_partial_fit_n_features"]
    return dict.fromkeys(checks, NEEDS_BOUNDS)


@pytest.mark.filterwarnings("default")
@parametrize_with_checks(
    [
        *(kind(**SPECIAL.get(name, {})) for name, kind in NETWORKS.items()),
        FuzzyART(bounds=(-3, 3)),
        AgglomerativeART(ART1(binarize=0)),
        AgglomerativeART(ART2A()),
        AgglomerativeART(ART2AE(bounds=(-3, 3))),
        DualVigilance(ART2AE(0.8, bounds=(-3, 3)), 0.7),
        TopoART(ART2AE(0.8, bounds=(-3, 3)), min_size=2),
        ARTMAPRegressor(FuzzyART(0.85, bounds=(-3, 3)), target_bounds=(-3, 3)),
        ARTMAP(),
        ARTMAP(FuzzyART(bounds=(-3, 3)), n_voters=3),
        Hierarchy(ART2A(), [0.5, 0.7]),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_grid_search_reaches_the_default_network():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), ARTMAP())
    search = GridSearchCV(pipeline, {"artmap__network__vigilance": [0.6, 0.9]}, cv=3).fit(X, y)
    network = search.best_estimator_[-1].networks_[0]
    assert (network.vigilance, type(network)) == (*search.best_params_.values(), ART2AE)
    assert search.best_score_ > 0.9
    assert pipeline[-1].network is None


ESTIMATORS = [ART1(binarize=0), ART2A(), FuzzyART(), ARTMAP(), Hierarchy(ART2AE(), [0.5, 0.8])]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    "frame", [FRAME, pl.DataFrame(FRAME.to_dict("list")), pd.DataFrame(POINTS)]
)
def test_columns_in_another_order_are_refused(estimator, frame):
    model = clone(estimator).fit(frame, LABELS)
    assert_array_equal(model.predict(frame), clone(estimator).fit(POINTS, LABELS).predict(POINTS))
    reordered = frame[list(frame.columns)[::-1]]
    with pytest.raises(ValueError, match="same order"):
        model.predict(reordered)
    with pytest.raises(ValueError, match="same order"):
        model.partial_fit(reordered, LABELS)


def test_a_frame_of_text_labels_cannot_pass_for_one_of_numbers():
    model = resonart.ART2A().fit(pd.DataFrame(POINTS))
    with pytest.raises(ValueError, match="labelled größe"):
        model.predict(FRAME)


@pytest.mark.parametrize(
    "name", [name for name in resonart.__all__ if hasattr(getattr(resonart, name), "save")]
)
def test_every_public_name_of_an_estimator_is_documented(name):
    members = inspect.getmembers_static(getattr(resonart, name))
    public = {
        member: value.fget if isinstance(value, property) else value
        for member, value in members
        if not member.startswith("_")
    }
    functions = {member: value for member, value in public.items() if inspect.isfunction(value)}
    assert "fit" in functions
    assert [member for member, value in functions.items() if not inspect.getdoc(value)] == []
