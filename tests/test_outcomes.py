"""Outcomes: which value is counted, and which clusters stand out."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import column_of, refusal, run, summary_of, written
from numpy.testing import assert_allclose
from resonart import ART2AE, AgglomerativeART
from resonart.report import Summary, write_report
from resonart.report.outcomes import compare_outcomes
from scipy import stats

pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def test_outcomes_are_tested_and_lead_the_report():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [100, 80, 20])
    is_active, level = rng.random(200) < np.array([0.1, 0.1, 0.8])[groups], rng.normal(groups)
    frame = pd.DataFrame({"x": 10 * groups + rng.random(200), "level": level})
    frame.assign(result=np.where(is_active, "Active", "inactive")).to_csv("a.csv", index=False)
    rates = summary_of("a.csv", "--ignore", "level", "--outcome", "result", "--report", "a.html")
    assert rates["cluster"].tolist() == [2, 0, 1]
    rates, tables = (
        rates.sort_values("cluster"),
        [pd.crosstab(groups == at, is_active) for at in range(3)],
    )
    exact = [
        2 * min(stats.fisher_exact(at, side).pvalue for side in ("less", "greater"))
        for at in tables
    ]
    assert_allclose(rates["rate"], [is_active[groups == at].mean() for at in range(3)])
    assert_allclose(rates["q_value"], stats.false_discovery_control(exact))
    page = Path("a.html").read_text()
    assert page.index('id="cluster-2"') < page.index('id="cluster-0"') < page.index("Levels")
    assert "Cluster 2: high x (about 20" in page
    means = summary_of("a.csv", "--ignore", "result", "--outcome", "level").sort_values("cluster")
    assert_allclose(means["median"], [np.median(level[groups == at]) for at in range(3)])
    assert means["stands_out"].tolist() == ["below", "above", "above"]
    three = written("b.csv", "x,y\n1.5,a\n2.5,b\n3.5,c\n")
    assert "one of two words" in refusal("cluster", three, "--outcome", "y")


def assay(values):
    return written("a.csv", "x,y\n" + "".join(f"{at // 20}.5,{y}\n" for at, y in enumerate(values)))


def test_active_is_counted_however_common_and_a_third_word_is_no_outcome():
    calls = ["Active"] * 40 + ["inactive"] * 19 + ["Inconclusive"]
    result = run("cluster", assay(calls), "--outcome", "y", "--keep-columns")
    assert column_of(result, "cluster_rate") == ["1"] * 40 + ["0"] * 20
    X = np.arange(60)[:, None] // 20
    summary = Summary(AgglomerativeART(ART2AE()).fit(X), X, outcome=pd.Series([*calls[:-1], None]))
    assert sorted(summary.outcomes.values) == [0, 1, 1]


@pytest.mark.parametrize(
    "words", [("<=50K", ">50K"), ("<50", ">=50"), ("None", "Severe"), ("", "x")]
)
def test_bands_and_ticks_are_two_words(words):
    table = assay([words[0]] * 40 + [words[1]] * 20)
    rates = column_of(run("cluster", table, "--outcome", "y", "--keep-columns"), "cluster_rate")
    assert rates == ["0"] * 40 + ["1"] * 20


def test_a_low_median_is_a_finding_and_a_value_beyond_the_range_is_its_limit():
    result = run("cluster", assay([0.01] * 20 + [">10"] * 40), "--outcome", "y", "--keep-columns")
    assert column_of(result, "cluster_median")[-1] == "10"
    assert "20 rows, median 0.01, q" in result.stderr.partition("Below the other rows")[2]
    said = refusal("cluster", assay([1.5] * 9 + ["failed"]), "--outcome", "y")
    assert "'failed' among its numbers" in said
    assert "Network" not in said


def test_the_report_names_the_outcome_and_the_word_that_is_counted():
    frame = pd.DataFrame({"x": [1, 2, 3, 9, 10], "a<b": ["stay", "stay", "stay", "left", "left"]})
    frame.to_csv("a.csv", index=False)
    run("cluster", "a.csv", "--outcome", "a<b", "--report", "command.html")
    X = frame[["x"]]
    write_report(AgglomerativeART(ART2AE()).fit(X), X, "python.html", outcome=frame["a<b"])
    for page in ("command.html", "python.html"):
        assert "rate of <b>left</b> in <b>a&lt;b</b>" in Path(page).read_text(encoding="utf-8")


RANDOM_OUTCOMES = {
    "mostly beyond the range": lambda rng, n: np.minimum(rng.lognormal(5.5, 1.6, n), 10),
    "rarely in the range": lambda rng, n: np.minimum(rng.lognormal(7, 1.6, n), 10),
    "no ties": lambda rng, n: rng.normal(size=n),
    "counts": lambda rng, n: rng.poisson(0.3, n),
    "rare hits": lambda rng, n: rng.random(n) < 0.02,
    "common hits": lambda rng, n: rng.random(n) < 0.5,
}


@pytest.mark.parametrize("clusters", [3, 700])
@pytest.mark.parametrize("kind", RANDOM_OUTCOMES)
def test_at_most_one_run_in_twenty_finds_anything_in_noise(kind, clusters):
    rng = np.random.default_rng(0)
    places = np.unique((clusters * rng.random(2000) ** 3).astype(int), return_inverse=True)[1]
    runs = [
        compare_outcomes(RANDOM_OUTCOMES[kind](rng, 2000), places, places.max() + 1)
        for _ in range(60)
    ]
    assert sum(found.q_values.min() < 0.05 for found in runs) <= 3


@pytest.mark.parametrize("size", [1, 2, 5, 9])
@pytest.mark.parametrize("values", [np.arange(12.0), [0.1, 2, 3] + [10] * 9])
def test_a_p_value_is_never_below_the_exact_one(values, size):
    ranks = stats.rankdata(values)
    sums = np.array([sum(some) for some in itertools.combinations(ranks, size)])
    for first in range(13 - size):
        places = np.roll(np.arange(12) >= size, first).astype(int)
        own = ranks[places == 0].sum()
        exact = min(2 * min((sums <= own).mean(), (sums >= own).mean()), 1)
        assert compare_outcomes(values, places, 2).p_values[0] > exact - 1e-12


@pytest.mark.parametrize("share", [20, 40])
@pytest.mark.parametrize(
    ("counted", "other"),
    [
        ("Hit", "Non-hit"),
        ("toxic", "NonToxic"),
        ("binder", "not binder"),
        ("stable", "unstable"),
        ("Responded", "Did not respond"),
        ("T", "F"),
        ("TRUE", ""),
        ("1", ""),
        ("", "inactive"),
    ],
)
def test_a_negated_word_is_never_counted_and_a_blank_is_no_tick(counted, other, share):
    calls = [counted] * share + [other] * (60 - share)
    result = run("cluster", assay(calls), "--outcome", "y", "--keep-columns")
    assert column_of(result, "cluster_rate") == ["1"] * share + ["0"] * (60 - share)
    found = compare_outcomes([call or None for call in calls], np.arange(60) // 20, 3)
    assert found.values.tolist() == [1, share == 40, 0]


def test_python_reads_values_beyond_the_range_and_ticks_as_the_command_does():
    places = np.arange(4) // 2
    assert compare_outcomes([4.5, 5.5, ">10", ">10"], places, 2).values.tolist() == [5, 10]
    assert compare_outcomes(pd.Series([True, True, None, None]), places, 2).values[1] == 0


def test_a_value_settles_what_is_counted():
    table = assay(["<=5"] * 20 + ["mid"] * 20 + ["high"] * 20)
    result = run("cluster", table, "--outcome", "y=<=5", "--keep-columns")
    assert column_of(result, "cluster_rate") == ["1"] * 20 + ["0"] * 40
    assert "'y' is never 'low'" in refusal("cluster", table, "--outcome", "y=low")
    assert "as in --outcome 'y=<=5'" in refusal("cluster", table, "--outcome", "y")


@pytest.mark.parametrize("option", ["--outcome", "--id", "--output"])
def test_a_second_column_or_file_does_not_replace_the_first(option):
    assert f"{option} is given twice" in refusal("cluster", assay([1]), option, "x", option, "y")
