"""`resonart train`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from resonart import ARTMAP, FuzzyART
from resonart.cli.inputs import (
    NEW_FILE,
    inputs_argument,
    read,
    reading_for,
    reading_options,
    say,
)
from resonart.cli.networks import (
    NETWORKS,
    configured,
    default_network,
    described,
    named_rows,
    network_options,
)
from resonart.cli.results import save_last
from resonart.cli.rules import worded
from resonart.files.messages import counted, listed
from resonart.files.output import check_targets, write_table


@click.command()
@inputs_argument
@click.option(
    "--target",
    required=True,
    metavar="COLUMN",
    help="The column of classes. For svmlight, any name.",
)
@click.option("--save", type=NEW_FILE, help="Write the model, for `resonart predict`.")
@click.option(
    "-o", "--output", type=NEW_FILE, help="Write the rules here. By default, to standard output."
)
@click.option(
    "--vigilance",
    type=click.FloatRange(0, 1),
    help="The baseline. The lower, the fewer and broader the rules.",
)
@click.option(
    "--voters",
    type=click.IntRange(1, 100),
    default=1,
    help="Networks that learn in different orders, and vote.",
)
@network_options
@reading_options
def train(
    inputs: list[Path],
    target: str,
    save: Path | None,
    output: Path | None,
    voters: int,
    **options: Any,
) -> None:
    """Trains an ARTMAP classifier. For a table of numbers, it writes class,rows,rule.

    \b
    Examples:
      resonart train flowers.xlsx --target species --save model.art
      resonart train mushroom.data --one-hot --target 1 --save model.art
      resonart predict model.art unseen.csv
    """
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
    if len(y) >= 20 and len(set(y)) > len(y) / 2:
        raise click.UsageError(f"most rows have a {target!r} of their own, so it holds no classes")
    model = ARTMAP(network, n_voters=voters, random_state=0, n_threads=options["threads"])
    model.fit(rows, y)
    accuracy = np.mean(model.predict(rows) == y)
    if isinstance(network, FuzzyART):
        rules = model.rules()
        sizes = np.array([rule.size for rule in rules])
        write_table(
            output,
            {
                "class": [rule.label for rule in rules],
                "rows": sizes,
                "rule": [worded(rule, reading.recipe) for rule in rules],
            },
        )
    else:
        say("For if-then rules, give --network FuzzyART.")
    save_last(model, reading.recipe, save)
    say(f"Classes: {listed(model.classes_.tolist())}.")
    say(
        f"{model.n_categories_:,} categories, right on {accuracy:.1%} of the "
        f"{counted(len(y), 'training row')}. `resonart predict` on other labelled rows tells how "
        "well it really does."
    )
