"""Each cluster's rate or median of an outcome, tested against the other rows'."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from resonart._types import Floats, Integers
from resonart.report.outcome_values import Outcome, read_outcome

#: The false discovery rate at which a cluster stands out.
DISCOVERY_RATE = 0.05
#: Ranks are rounded to this many steps, so that a test costs the same for any number of rows.
RANK_STEPS = 1000
#: Chernoff's bound holds for any tilt, and the best of these is taken.
TILTS = np.geomspace(1e-3, 1e5, 400)


class Outcomes(NamedTuple):
    of_rows: Outcome
    #: "rate" or "median".
    name: str
    overall: float
    values: Floats
    means: Floats
    #: Whether each cluster lies above the other rows, or else below.
    is_above: Any
    p_values: Floats
    q_values: Floats
    #: Of each cluster's outcomes. For a rate, that counts its positives.
    sums: Floats
    is_two_sided: bool

    @property
    def sides(self) -> dict[str, Integers]:
        """The places of the clusters that stand out on each side, the surest first.

        A low IC50 is a finding, and so is a segment that stays. A series without a hit is none.
        """
        places = np.flatnonzero(self.q_values < DISCOVERY_RATE)
        places = places[np.argsort(self.p_values[places], kind="stable")]
        sides = {"above": places[self.is_above[places]], "below": places[~self.is_above[places]]}
        return sides if self.is_two_sided else {"above": places}

    @property
    def columns(self) -> dict[str, Any]:
        """For a table with a row for each cluster."""
        tests = {"p_value": self.p_values, "q_value": self.q_values}
        side = np.full(len(self.values), "", "U5")
        for name, places in self.sides.items():
            side[places] = name
        if self.name == "rate":
            return (
                {"rate": self.values}
                | tests
                | {"stands_out": side, "positives": self.sums.astype(np.int64)}
            )
        return {"median": self.values, "mean": self.means} | tests | {"stands_out": side}

    @property
    def order(self) -> Integers:
        """The places of those that stand out, and then of the others from the highest value."""
        leading = np.concatenate(list(self.sides.values()))
        others = np.argsort(-self.values, kind="stable")
        return np.append(leading, others[~np.isin(others, leading)])


def compare_outcomes(
    outcome: Any, places: Integers, clusters: int, is_screen: bool = False
) -> Outcomes:
    """`places` has each row's cluster, or -1. Rows whose outcome is NaN take no part.

    Zeros and ones get Fisher's exact test, in a screen only for a higher rate. Other numbers get
    Wilcoxon's rank-sum test. Benjamini and Hochberg's correction gives the q values.
    """
    outcome = outcome if isinstance(outcome, Outcome) else read_outcome(outcome)
    if (values := outcome.values).shape != places.shape:
        raise ValueError(f"X has {len(places)} rows, but outcome has {len(values)}")
    values, places = values[is_known := ~np.isnan(values)], places[is_known] + 1

    def summed(weights: Any) -> Floats:
        return np.bincount(places, weights, clusters + 1)[1:].astype(np.float64)

    counts, sums, total = summed(None), summed(values), len(values)
    means = typical = sums / np.where(counts > 0, counts, np.nan)
    if ((values == 0) | (values == 1)).all():
        cases, where = np.unique(counts + 1j * sums, return_inverse=True)
        drawn = stats.hypergeom(total, values.sum(), cases.real)
        p_values = drawn.sf(cases.imag - 1)[where]
        if not is_screen:
            p_values = 2 * np.minimum(p_values, drawn.cdf(cases.imag)[where])
        name, overall, is_above = "rate", values.mean(), means > values.mean()
    else:
        ranks = np.round(stats.rankdata(values) * (RANK_STEPS / total)) / RANK_STEPS
        rank_sums = summed(ranks := ranks - ranks.mean())
        # A cluster's ranks sum to minus the others', so the smaller side is the one to bound.
        draws = np.minimum(counts, total - counts)
        totals = np.where(draws == counts, rank_sums, -rank_sums)
        tails = _upper_tail(ranks, draws, totals), _upper_tail(-ranks, draws, -totals)
        p_values, typical = 2 * np.minimum(*tails), _medians(values, places, clusters)
        name, overall, is_above = "median", np.median(values), rank_sums > 0
    p_values = np.where(counts > 0, np.minimum(p_values, 1), np.nan)
    q_values = np.full(clusters, np.nan)
    q_values[counts > 0] = stats.false_discovery_control(p_values[counts > 0])
    tests = is_above, p_values, q_values, sums, name != "rate" or not is_screen
    return Outcomes(outcome, name, float(overall), typical, means, *tests)


def _upper_tail(scores: Floats, draws: Floats, totals: Floats) -> Floats:
    """No less than the chance that so many of the scores, drawn at random, reach such a total.

    It is Chernoff's bound, which also holds without replacement (Hoeffding 1963), for any number
    of draws and any ties. The normal approximation can be too small by many powers of ten.
    """
    distinct, counts = np.unique(scores, return_counts=True)
    cumulants = special.logsumexp(np.outer(TILTS, distinct), axis=1, b=counts / len(scores))
    best = np.searchsorted(np.diff(cumulants) / np.diff(TILTS), totals / np.maximum(draws, 1))
    return np.asarray(np.exp(np.minimum(draws * cumulants[best] - TILTS[best] * totals, 0)))


def _medians(values: Floats, places: Integers, clusters: int) -> Floats:
    """`places` count from 1, with 0 for no cluster."""
    # NumPy sorts narrow integers by radix.
    by_place = places[by_value := np.argsort(values)].astype(np.min_scalar_type(clusters))
    ordered = np.append(values[by_value[np.argsort(by_place, kind="stable")]], np.nan)
    counts = np.bincount(places, minlength=clusters + 1)
    starts = np.cumsum(counts) - counts
    medians = ordered[starts + (counts - 1) // 2] / 2 + ordered[starts + counts // 2] / 2
    return np.where(counts > 0, medians, np.nan)[1:]
