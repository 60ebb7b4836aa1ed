"""Each cluster's rate or mean of an outcome, tested against the other rows'."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from resonart._types import Floats, Integers
from resonart.files.messages import listed

#: The false discovery rate at which a cluster counts as enriched.
DISCOVERY_RATE = 0.05
#: Of these the first is counted, and a third word, such as "inconclusive", is no outcome.
OPPOSITES = [("active", "inactive"), ("positive", "negative"), ("pos", "neg"), ("yes", "no")]
OPPOSITES += [("true", "false"), ("y", "n")]


class Outcome(NamedTuple):
    """Of each row."""

    values: Floats
    column: str | None
    #: The one that is counted, if they were words.
    word: str | None = None


class Outcomes(NamedTuple):
    of_rows: Outcome
    #: "rate" or "mean".
    name: str
    overall: float
    values: Floats
    p_values: Floats
    q_values: Floats

    @property
    def enriched(self) -> Integers:
        """The places of the clusters that stand out, the surest first.

        A mean may do so on either side: a low IC50 is a finding, as a high pIC50 is.
        """
        places = np.flatnonzero(self.q_values < DISCOVERY_RATE)
        return places[np.argsort(self.p_values[places], kind="stable")]


def outcome_of_words(words: Sequence[Any]) -> tuple[Floats, str]:
    """1 for the word that is counted, which is also returned; 0 for its opposite, else NaN."""
    folded = [word.strip().casefold() if isinstance(word, str) else "" for word in words]
    counts = Counter(filter(None, folded))
    pairs = [pair for pair in OPPOSITES if counts.keys() >= set(pair)]
    if not pairs and len(counts) > 2:
        raise ValueError(f"an outcome is a number or one of two words, not {listed(list(counts))}")
    rarest_first = sorted(counts, key=lambda word: (counts[word], word))
    values = dict(zip(pairs[0] if pairs else rarest_first, [1.0, 0.0], strict=False))
    other = 0.0 if len(counts) == 1 else np.nan  # A lone word is a tick among blanks.
    return np.array([values.get(word, other) for word in folded]), next(iter(values), "")


def compare_outcomes(outcome: Any, places: Integers, clusters: int) -> Outcomes:
    """`places` has each row's cluster, or -1. Rows whose outcome is NaN take no part.

    Zeros and ones get Fisher's exact test, for a higher rate. Other numbers get Wilcoxon's rank-sum
    test, for either side. Benjamini and Hochberg's correction gives the q values.
    """
    values = (outcome := _as_outcome(outcome)).values
    if values.shape != places.shape or np.isinf(values).any() or np.isnan(values).all():
        raise ValueError(
            f"outcome must have a finite number, or NaN, for each of {len(places)} rows"
        )
    values, places = values[is_known := ~np.isnan(values)], places[is_known] + 1

    def summed(weights: Any) -> Floats:
        return np.bincount(places, weights, clusters + 1)[1:].astype(np.float64)

    counts, sums, total = summed(None), summed(values), len(values)
    if is_rate := bool(((values == 0) | (values == 1)).all()):
        cases, where = np.unique(counts + 1j * sums, return_inverse=True)
        p_values = stats.hypergeom.sf(cases.imag - 1, total, values.sum(), cases.real)[where]
    else:
        ranks = stats.rankdata(values) - (total + 1) / 2
        variances = counts * (total - counts) / max(total - 1, 1) * ranks.var()
        p_values = 2 * stats.norm.sf(np.abs(summed(ranks)) / np.sqrt(np.maximum(variances, 1e-300)))
    p_values, q_values = (
        np.where(counts > 0, np.minimum(p_values, 1), np.nan),
        np.full(clusters, np.nan),
    )
    q_values[counts > 0] = stats.false_discovery_control(p_values[counts > 0])
    means = sums / np.where(counts > 0, counts, np.nan)
    name = "rate" if is_rate else "mean"
    return Outcomes(outcome, name, float(values.mean()), means, p_values, q_values)


def _as_outcome(given: Any) -> Outcome:
    if isinstance(given, Outcome):
        return given
    column = getattr(given, "name", None)
    try:
        return Outcome(np.asarray(given, np.float64), column)
    except (TypeError, ValueError):
        values, word = outcome_of_words(list(given))
        return Outcome(values, column, word)
