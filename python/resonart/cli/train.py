"""`resonart train`."""

import re
from pathlib import Path
from typing import Any

import click
import numpy as np

from resonart import ARTMAP, ARTMAPRegressor, FuzzyART
from resonart._types import Floats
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
from resonart.files.header import is_number
from resonart.files.messages import counted, listed
from resonart.files.output import check_targets, write_table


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
    name = options["network"] or default_network(data, reading.recipe).replace("ART2AE", "FuzzyART")
    network = ARTMAP().template() if name == "FuzzyART" else NETWORKS[name]()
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
        raise click.UsageError(
            f"most rows have a {target!r} of their own, so it holds no classes. For a number, "
            "give --regress"
        )
    score = model.fit(rows, y := y if numbers is None else numbers).score(rows, y)
    if isinstance(network, FuzzyART):
        rules = model.rules()
        table = {"class" if numbers is None else "value": [rule.label for rule in rules]}
        table["rows"] = [rule.size for rule in rules]
        write_table(output, table | {"rule": [worded(rule, reading.recipe) for rule in rules]})
    else:
        say("For if-then rules, give --network FuzzyART.")
    save_last(model, reading.recipe, save)
    say(f"Classes: {listed(model.classes_.tolist())}." if numbers is None else "A regression.")
    verdict = f"right on {score:.1%} of" if numbers is None else f"R squared {score:.3f} on"
    say(
        f"{model.n_categories_:,} categories, {verdict} the {counted(len(y), 'training row')}. "
        "`resonart predict` on other labelled rows tells how well it really does."
    )


def _as_numbers(cells: Any, name: str, options: dict[str, Any]) -> Floats | None:
    """None for classes."""
    column = Column(name, cells.combine_chunks(), range(len(cells)), "row")
    if options["regress"] is False or not (options["regress"] or column.holds_numbers()):
        return None
    texts = column.present().drop_null().unique().to_pylist()
    if not (options["regress"] or any(is_number(at) and re.search(r"[.,]|e-", at) for at in texts)):
        return None
    column.refuse(np.isnan(numbers := column.numbers(options["decimal"])), "has no value, but {}")
    return numbers
