"""`resonart.train`."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone

from resonart._engine.matrix import Matrix
from resonart._jobs.inputs import Dataset, paths_of, read
from resonart._jobs.networks import default_network, described, is_table, new_network
from resonart._jobs.options import TrainOptions
from resonart._jobs.results import finish
from resonart._jobs.targets import targets_of
from resonart._jobs.verdict import verdict_on
from resonart._messages import UsageError, counted, listed, log
from resonart._networks.art1 import ART1
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.base import BaseART, BoundedART
from resonart._networks.estimator import first_rows
from resonart._networks.fuzzy_art import FuzzyART
from resonart._persistence.parameters import ESTIMATORS
from resonart._supervised.artmap import ARTMAP
from resonart._supervised.base import network_for_rules
from resonart._supervised.regressor import ARTMAPRegressor
from resonart._types import Data
from resonart.files.output import STANDARD, check_targets, write_table

#: Kriging answers best from many small categories.
VIGILANCES: dict[Any, float] = {ART1: 0.9, ART2A: 0.9}
#: A table of so many columns of 0 and 1 holds fingerprints or items.
FEWEST_BITS = 512


def train(data: Data, target: str, **options: Any) -> Any:
    """Learns to predict one column of a file or a frame, and returns the fitted model.

    It is ``resonart train`` as a function. The model's methods take raw rows, with the columns in
    any order. To see its score on held-out rows, set the logger ``"resonart"`` to INFO.

    Parameters
    ----------
    data
        A path or several, a frame, a dict of columns, or a list of dicts.
    target : str
        The column of classes, or of numbers. Rows where it is empty are left out.
    **options
        The command's flags as keywords. ``--classify`` is ``regress=False``.

    Returns
    -------
    ARTMAP or ARTMAPRegressor
        The classes are integers or booleans if the target holds those, and otherwise text.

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
    estimator: Any = ARTMAPRegressor if y.dtype.kind == "f" else ARTMAP
    encoder, network = dataset.encoder, _network(dataset, estimator, settings)
    has_rules = isinstance(network, BoundedART) or is_table(encoder)
    if settings.output not in (None, STANDARD) and not has_rules:
        raise UsageError(
            f"{type(network).__name__} has no rules for `output`: give `network='FuzzyART'`"
        )
    rows = first_rows(dataset.values, encoder, network._can_widen)
    if unlabelled := rows.count - len(labelled):
        log.info(f"  left out, with an empty target: {counted(unlabelled, 'row')}")
        rows = rows[labelled]
    log.info(f"Network: ARTMAP over {described(network)}.")
    model = estimator(network, n_voters=settings.voters, random_state=0, n_threads=settings.threads)
    model.fit(rows, y)._keep_input(encoder, dataset.origin)
    verdict = verdict_on(model, rows, y) if log.isEnabledFor(logging.INFO) else ""
    if settings.output and not has_rules:
        log.info("For if-then rules, give `network='FuzzyART'`.")
    elif settings.output and (settings.output != STANDARD or isinstance(network, BoundedART)):
        _write_rules(settings.output, model, rows, y, settings)
    finish(model, settings.save)
    log.info(
        f"Classes: {listed(model.classes_.tolist())}." if estimator is ARTMAP else "A regression."
    )
    log.info(f"{model.n_categories_:,} categories, from {counted(len(y), 'row')}.")
    log.info(verdict)
    return model


def _network(data: Dataset, estimator: Any, settings: TrainOptions) -> BaseART:
    kind: Any = ESTIMATORS[settings.network] if settings.network else default_network(data)
    is_narrow = is_table(data.encoder) and data.values.shape[1] < FEWEST_BITS
    # ART2AE weighs a table's columns, and to it a row of nothing but "no" is a row.
    if kind is ART2AE or (kind is ART1 and is_narrow and not settings.network):
        kind = estimator()._default_network
    elif kind is FuzzyART:
        kind = network_for_rules
    elif kind in VIGILANCES:
        kind = partial(kind, VIGILANCES[kind])
    network = new_network(kind, data.encoder, replace(settings, network=None))
    network.n_threads, network.verbose = None, False
    return network


def _write_rules(path: Path, model: Any, rows: Matrix, y: Any, settings: TrainOptions) -> None:
    """The best answers need many small categories, and rules that people read a few broad ones."""
    if not isinstance(model.network, FuzzyART):
        log.info("The rules are a coarser model's. `network='FuzzyART'` makes that the model.")
        boxes = network_for_rules().set_params(bounds=settings.bounds)
        boxes.vigilance = boxes.vigilance if settings.vigilance is None else settings.vigilance
        coarser = clone(model).set_params(network=boxes, n_voters=1)
        model = coarser.fit(rows, y)._keep_input(model.encoder_, None)
    rules = model.rules()
    table = {"class" if isinstance(model, ARTMAP) else "value": [rule.label for rule in rules]}
    table["rows"] = [rule.size for rule in rules]
    write_table(path, table | {"rule": [f"if {rule.condition}" for rule in rules]})
