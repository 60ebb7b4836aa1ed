"""`resonart.train`."""

import logging
from collections import Counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import r2_score

from resonart._engine.matrix import Matrix
from resonart._jobs.inputs import paths_of, read
from resonart._jobs.networks import default_network, described, new_network
from resonart._jobs.options import TrainOptions
from resonart._jobs.results import finish
from resonart._jobs.targets import targets_of
from resonart._messages import UsageError, counted, listed, log, quoted
from resonart._networks.art2ae import ART2AE
from resonart._networks.estimator import first_rows
from resonart._networks.fuzzy_art import FuzzyART
from resonart._supervised.artmap import ARTMAP
from resonart._supervised.regressor import ARTMAPRegressor
from resonart._types import Data
from resonart.encoders import TableEncoder
from resonart.files.output import STANDARD, check_targets, write_table

FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 50, 100_000


def train(data: Data, target: str, **options: Any) -> Any:
    """Trains an ARTMAP or an ARTMAPRegressor on raw input, as the command does.

    Parameters
    ----------
    data
        A path or several, any frame, or a list of dicts.
    target : str
        The column of classes, or of numbers. Rows where it is empty are left out.
    **options
        Those of ``resonart train``, as keywords. ``--classify`` is ``regress=False``.

    Examples
    --------
    >>> table = {"size": [1, 2, 8, 9], "fur": list("aabb"), "pet": ["cat", "cat", "dog", "dog"]}
    >>> train(table, target="pet").predict([{"size": 7, "fur": "b"}]).tolist()
    ['dog']
    """
    settings = TrainOptions(target=target, **options)
    check_targets(paths_of(data), table=settings.output, model=settings.save)
    dataset = read(data, settings)
    labelled, y = targets_of(dataset.target, settings)  # type: ignore[arg-type]
    encoder, kind, wants_rules = (
        dataset.encoder,
        default_network(dataset),
        settings.output not in (None, STANDARD),
    )
    is_table = isinstance(encoder, TableEncoder) and not encoder._holds_vectors
    # Boxes read as rules.
    if settings.network == "FuzzyART" or (
        not settings.network and (kind is ART2AE or (wants_rules and is_table))
    ):
        kind, settings.network = ARTMAP()._template, None  # type: ignore[assignment]
    network = new_network(kind, encoder, settings)
    network.n_threads, network.verbose = None, False
    if wants_rules and not isinstance(network, FuzzyART):
        raise UsageError(
            f"{type(network).__name__} has no rules for `output`: give `network='FuzzyART'`"
        )
    rows = first_rows(dataset.values, encoder, network._can_widen)
    if unlabelled := rows.count - len(labelled):
        log.info(f"  left out, with an empty target: {counted(unlabelled, 'row')}")
        rows = rows[labelled]
    log.info(f"Network: ARTMAP over {described(network)}.")
    estimator: Any = ARTMAPRegressor if y.dtype.kind == "f" else ARTMAP
    model = estimator(network, n_voters=settings.voters, random_state=0, n_threads=settings.threads)
    model.fit(rows, y)._keep_input(encoder, dataset.origin)
    verdict = _verdict(model, rows, y) if log.isEnabledFor(logging.INFO) else ""
    if not isinstance(network, FuzzyART):
        log.info("For if-then rules, give `network='FuzzyART'`.")
    elif settings.output:
        rules = model.rules()
        table = {"class" if estimator is ARTMAP else "value": [rule.label for rule in rules]}
        table["rows"] = [rule.size for rule in rules]
        write_table(settings.output, table | {"rule": [f"if {rule.condition}" for rule in rules]})
    finish(model, settings.save)
    log.info(
        f"Classes: {listed(model.classes_.tolist())}." if estimator is ARTMAP else "A regression."
    )
    log.info(f"{model.n_categories_:,} categories, from {counted(len(y), 'row')}.")
    log.info(verdict)
    return model


def _verdict(model: Any, rows: Matrix, y: Any) -> str:
    """ARTMAP learns its own rows by heart, so only others can tell how well it does."""
    if len(y) < FEWEST_TRIAL_ROWS:
        return "They are too few to test it on. Predicting other labelled rows will."
    some = np.random.default_rng(0).permutation(len(y))[:MOST_TRIAL_ROWS]
    test, learned = map(np.sort, np.split(some, [len(some) // 5]))
    trial = clone(model).fit(rows[learned], y[learned])
    answers = trial.predict(rows[test])
    start = f"Trained on {len(learned):,} of them and tested on {len(test):,} others,"
    if isinstance(model, ARTMAPRegressor):
        return f"{start} its R squared is {r2_score(y[test], answers):.3f}."
    [(commonest, _)] = Counter(y[learned]).most_common(1)
    baseline = f"Always answering {quoted(commonest)} gets {np.mean(y[test] == commonest):.1%}."
    verdict = f"{start} it is right on {np.mean(answers == y[test]):.1%}. {baseline}"
    # Accuracy hides a rare class that is never answered.
    counts, found = Counter(y[test]), Counter(answers[answers == y[test]])
    worst = min(counts, key=lambda label: (found[label] / counts[label], -counts[label]))
    if 2 * found[worst] >= counts[worst]:
        return verdict
    missed = f"{counted(counts[worst], 'row')} of {quoted(worst)}"
    return f"{verdict} Of {missed}, it finds {found[worst]:,}."
