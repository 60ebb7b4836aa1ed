"""`resonart split`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from resonart._jobs.inputs import read
from resonart._jobs.options import Options
from resonart._jobs.pick import library_of
from resonart._jobs.results import write_rows
from resonart._jobs.targets import labels_of
from resonart._messages import UsageError, counted, log
from resonart._types import Integers
from resonart.files.cells import Column
from resonart.files.output import check_targets

MOST_STRATA, USUAL_TEST = 100, 0.2


def split(
    inputs: list[Path],
    test: float | None,
    folds: int | None,
    max_similarity: float | None,
    seed: int,
    stratify: str | None,
    **given: Any,
) -> None:
    if folds and test is not None:
        raise UsageError("--folds cannot be used with --test")
    check_targets(inputs, table=(options := Options(target=stratify, **given)).output)
    data = read(inputs, options)
    groups = library_of(data, None, max_similarity, None, options)[0].groups()
    sizes = np.bincount(groups + 1)[1:]
    strata = _strata(data.target) if stratify and data.target else np.zeros_like(groups)
    if folds:
        if folds > len(sizes):
            raise UsageError(
                f"the rows form {counted(len(sizes), 'group')}, too few for {folds} folds. "
                "A higher --max-similarity makes more"
            )
        parts, share = _folds(groups, strata, folds, seed), 1 / folds
        counts = np.bincount(parts, minlength=folds)
        said = f"The folds have {counts.min():,} to {counts.max():,} rows."
    else:
        share = USUAL_TEST if test is None else test
        is_test = np.append(_test_groups(groups, strata, share, seed), False)[groups]
        parts, counts = np.where(is_test, "test", "train"), is_test.sum(keepdims=True)
        said = f"The test part has {is_test.mean():.1%} of the rows."
    write_rows({"group": groups, "part": parts}, data, options)
    log.info(f"{counted(len(sizes), 'group')}. {said}")
    if np.abs(counts - share * len(groups)).max() > max(0.01 * len(groups), 1):
        log.info(
            f"That is not the {share:.0%} asked for, since one group holds "
            f"{sizes.max(initial=0) / len(groups):.0%} of them. A higher --max-similarity "
            "breaks it up."
        )


def _folds(groups: Integers, strata: Integers, folds: int, seed: int) -> Integers:
    """From the largest, each group goes where its strata are scarcest. Lone rows even them out."""
    rng, totals = np.random.default_rng(seed), np.maximum(np.bincount(strata), 1)
    is_lone = (groups < 0) | (np.bincount(groups + 1)[groups + 1] == 1)
    entries = np.ones(np.count_nonzero(~is_lone)), (groups[~is_lone], strata[~is_lone])
    counts = sparse.csr_array(entries, (groups.max() + 1, len(totals)))
    sizes, loads = counts.sum(axis=1), np.zeros((folds, len(totals)))
    fold_of = np.zeros(len(sizes) + 1, np.int64)
    for group in np.lexsort((rng.random(len(sizes)), -sizes))[: np.count_nonzero(sizes)]:
        own = slice(counts.indptr[group], counts.indptr[group + 1])
        kinds, rows = counts.indices[own], counts.data[own]
        crowding = loads[:, kinds] @ (rows / totals[kinds] ** 2)
        fold_of[group] = fold = np.lexsort((loads.sum(axis=1), crowding))[0]
        loads[fold, kinds] += rows
    parts = fold_of[groups]
    for stratum in range(len(totals)):
        lone = rng.permutation(np.flatnonzero(is_lone & (strata == stratum)))
        smallest_first = np.argsort(loads.sum(axis=1), kind="stable")
        # Each fold offers places at its load, one more, and so on. The lowest are taken.
        heights = np.arange(totals[stratum] // folds + 1)[:, None]
        places = np.nonzero(heights >= loads[smallest_first, stratum])[1]
        parts[lone] = smallest_first[places[: len(lone)]]
        loads[:, stratum] += np.bincount(parts[lone], minlength=folds)
    return np.asarray(parts)


def _strata(column: Column) -> Integers:
    """Its classes or, for an amount, its fifths."""
    classes, places = np.unique(labels_of(column), return_inverse=True)
    if len(classes) <= (MOST_STRATA if (values := column.floats) is None else 20):
        return places
    if values is None:
        raise ValueError(f"--stratify takes numbers, or at most {MOST_STRATA} classes")
    return np.searchsorted(np.nanquantile(values, [0.2, 0.4, 0.6, 0.8, 1]), values)


def _test_groups(groups: Integers, strata: Integers, share: float, seed: int) -> Any:
    """In a random order, each group that still fits its strata. A needed giant goes first."""
    wanted = (share * np.bincount(strata)).tolist()
    entries = np.ones(np.count_nonzero(groups >= 0)), (groups[groups >= 0], strata[groups >= 0])
    counts = sparse.lil_array(sparse.coo_array(entries, (groups.max() + 1, len(wanted))).tocsr())
    order = np.random.default_rng(seed).permutation(counts.shape[0])
    if len(order) and np.count_nonzero(groups > 0) < sum(wanted):
        order = np.append(0, order[order != 0])
    is_test = np.zeros(len(order), bool)
    for group in order.tolist():
        own = list(zip(counts.rows[group], counts.data[group], strict=True))
        if all(count <= wanted[stratum] + 0.5 for stratum, count in own):
            is_test[group] = True
            for stratum, count in own:
                wanted[stratum] -= count
    return is_test
