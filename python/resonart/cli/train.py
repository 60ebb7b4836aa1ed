"""`resonart train`."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.base import clone
from sklearn.metrics import r2_score

from resonart import ARTMAP, ARTMAPRegressor, FuzzyART
from resonart._engine.matrix import Matrix, as_matrix
from resonart._types import Floats
from resonart.cli.answers import has_target
from resonart.cli.inputs import (
    read,
    reading_for,
    say,
)
from resonart.cli.networks import (
    NETWORKS,
    configured,
    default_network,
    described,
    named_rows,
)
from resonart.cli.results import save_last
from resonart.cli.rules import worded
from resonart.files.cells import Column
from resonart.files.dataset import Dataset
from resonart.files.header import is_number
from resonart.files.messages import counted, listed, quoted
from resonart.files.output import check_targets, write_table

FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 50, 100_000
MOST_CODES = 20


def train(
    inputs: list[Path],
    target: str,
    save: Path | None,
    output: Path | None,
    voters: int,
    **options: Any,
) -> None:
    check_targets(inputs, table=output, model=save)
    reading = reading_for(options | {"target": target}, is_saved=bool(save))
    data = read(inputs, reading)
    if "target" not in data.roles:
        raise click.UsageError("train needs a table with a --target column, or an svmlight file")
    _drop_unlabelled(data)
    usual = default_network(data, reading.recipe)
    wants_rules = output and reading.recipe.kind in ("columns", "categories")
    name = options["network"] or ("FuzzyART" if usual == "ART2AE" or wants_rules else usual)
    network = ARTMAP()._template() if name == "FuzzyART" else NETWORKS[name]()
    network = configured(network, reading.recipe, options["vigilance"], options)
    network.n_threads, network.verbose = None, False
    if output and not isinstance(network, FuzzyART):
        raise click.UsageError(f"{name} has no rules for -o: give --network FuzzyART")
    say(f"Network: ARTMAP over {described(network)}.")
    rows, y = (
        named_rows(data.X, reading.recipe, network),
        data.roles["target"].to_numpy(),
    )
    shared = {"n_voters": voters, "random_state": 0, "n_threads": options["threads"]}
    numbers = _as_numbers(data.roles["target"], target, options)
    model: Any = (ARTMAP if numbers is None else ARTMAPRegressor)(network, **shared)
    if numbers is None and len(y) >= 20 and len(set(y)) > len(y) / 2:
        raise click.UsageError(f"most rows have a {target!r} of their own, so it holds no classes")
    model.fit(rows, y := y if numbers is None else numbers)
    verdict = _verdict(model, rows, y)
    if isinstance(network, FuzzyART):
        rules = model.rules()
        table = {"class" if numbers is None else "value": [rule.label for rule in rules]}
        table["rows"] = [rule.size for rule in rules]
        write_table(output, table | {"rule": [worded(rule, reading.recipe) for rule in rules]})
    else:
        say("For if-then rules, give --network FuzzyART.")
    save_last(model, reading.recipe, save)
    say(f"Classes: {listed(model.classes_.tolist())}." if numbers is None else "A regression.")
    say(f"{model.n_categories_:,} categories, from {counted(len(y), 'row')}.")
    say(verdict)


def _drop_unlabelled(data: Dataset) -> None:
    labelled = np.flatnonzero(has_target(target := data.roles["target"]))
    if not labelled.size:
        raise click.UsageError("no row has a value in the --target column")
    if unlabelled := len(target) - len(labelled):
        say(f"  left out, with an empty target: {counted(unlabelled, 'row')}")
        data.X, data.roles["target"] = data.X[labelled], target.take(labelled)


def _verdict(model: Any, rows: Matrix, y: Any) -> str:
    """ARTMAP learns its own rows by heart, so only others can tell how well it does."""
    if len(y) < FEWEST_TRIAL_ROWS:
        return "They are too few to test it on. `resonart predict` scores other labelled rows."
    some = np.random.default_rng(0).permutation(len(y))[:MOST_TRIAL_ROWS]
    test, learned = map(np.sort, np.split(some, [len(some) // 5]))
    trial = clone(model).fit(as_matrix(rows.values[learned]), y[learned])
    answers = trial.predict(as_matrix(rows.values[test]))
    start = f"Trained on {len(learned):,} of them and tested on {len(test):,} others,"
    if isinstance(model, ARTMAPRegressor):
        return f"{start} its R squared is {r2_score(y[test], answers):.3f}."
    [(commonest, _)] = Counter(y[learned]).most_common(1)
    baseline = f"Always answering {quoted(commonest)} gets {np.mean(y[test] == commonest):.1%}."
    verdict = f"{start} it is right on {np.mean(answers == y[test]):.1%}. {baseline}"
    # Accuracy hides a rare class that is never answered.
    counts, found = Counter(y[test]), Counter(answers[answers == y[test]])
    worst = min(counts, key=lambda at: (found[at] / counts[at], -counts[at]))
    if 2 * found[worst] >= counts[worst]:
        return verdict
    missed = f"{counted(counts[worst], 'row')} of {quoted(worst)}"
    return f"{verdict} Of {missed}, it finds {found[worst]:,}."


def _as_numbers(cells: Any, name: str, options: dict[str, Any]) -> Floats | None:
    """None for classes."""
    column = Column(name, cells.combine_chunks(), range(len(cells)), "row")
    if options["regress"] is False or not (options["regress"] or column.holds_numbers()):
        return None
    texts = [at for at in column.present().drop_null().unique().to_pylist() if is_number(at)]
    if not (options["regress"] or _are_amounts(texts, len(cells), name)):
        return None
    column.refuse(np.isnan(numbers := column.numbers(options["decimal"])), "has no value, but {}")
    return numbers


def _are_amounts(numbers: list[str], rows: int, name: str) -> bool:
    """Whole numbers are classes if they are few, or count up from 0 or 1."""
    if any(re.search(r"[.,]|e-", at) for at in numbers):
        return True
    if len(numbers) <= MOST_CODES:
        return False
    if len(numbers) > rows / 2:
        return True
    if set(numbers) <= set(map(str, range(len(numbers) + 1))):
        return False
    raise click.UsageError(
        f"{name!r} has {len(numbers):,} different whole numbers. Give --regress if they are "
        "amounts, or --classify if they are codes"
    )
