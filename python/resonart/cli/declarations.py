"""Each command's options and help. Its work is imported only when it runs."""

import importlib
from collections import Counter
from pathlib import Path
from typing import Any

import click

import resonart
from resonart._jobs.options import ClusterOptions
from resonart.cli.options import (
    EXISTING_FILE,
    INPUT,
    NEW_FILE,
    SHARE,
    answer_options,
    flat_option,
    inputs_argument,
    keep_columns_option,
    network_options,
    output_option,
    reading_options,
    vigilances_of,
)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click would keep the last of two columns or files, and drop the first in silence."""
        for option, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            names_one = isinstance(option.type, click.Path) or "COLUMN" in (option.metavar or "")
            if count > 1 and names_one and not option.multiple:
                raise click.UsageError(
                    f"{option.opts[-1]} is given twice, and a run takes one", ctx
                )
        return super().parse_args(ctx, args)


def _work(module: str) -> Any:
    return importlib.import_module(f"resonart.cli.{module}")


@click.command(cls=Command)
@inputs_argument
@output_option
@click.option(
    "--vigilance",
    type=click.FloatRange(0, 1),
    help="The higher, the more and the tighter the clusters.",
)
@click.option(
    "--min-tanimoto",
    type=click.FloatRange(0, 1),
    metavar="T",
    help="For bits and sets: no two members of a cluster are less similar than this.",
)
@click.option(
    "--clusters",
    "n_clusters",
    type=click.IntRange(1),
    metavar="N",
    help="Give N clusters, or as near as the rows and the network allow.",
)
@click.option(
    "--weight",
    metavar="COLUMN",
    help="For tables and embeddings: how much each row counts. A weight of 2 is two copies.",
)
@answer_options
@click.option("--save", type=NEW_FILE, help="Write the model.")
@click.option(
    "--resume",
    type=NEW_FILE,
    metavar="MODEL",
    help="Teach a saved model these rows too. Its ids stay. With the same --save, it may be new.",
)
@click.option(
    "--refit",
    is_flag=True,
    help="With --resume: fit these rows anew, and keep the id of each cluster that survives.",
)
@click.option(
    "--one-pass",
    is_flag=True,
    help="Present each row once, as in a stream. Faster, and less settled.",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers read the files."
)
@click.option(
    "--any-shape", is_flag=True, help="Use TopoART: clusters of any shape, with noise as -1."
)
@click.option(
    "--lower-vigilance",
    type=click.FloatRange(0, 1),
    help="Use dual vigilance: a row that reaches only this founds a category in the same cluster.",
)
@flat_option
@network_options
@reading_options
def cluster(inputs: list[Path], **options: Any) -> None:
    """Clusters the rows of files, and writes id,cluster,match for each.

    INPUT is a table (CSV, a workbook, Parquet, Arrow, JSON), molecules (SMILES, SDF, FPS), lines of
    sentences, items or a log, or an array or word vectors. It may be compressed, or - for standard
    input. The cluster -1 means none, as for a row of zeros.

    \b
    Examples:
      resonart cluster molecules.smi -o labels.csv --report report.html
      resonart cluster table.csv --outcome churn --clusters 8 --save model.art
      resonart cluster embeddings.npy --vigilance 0.8 -o labels.parquet
      resonart cluster more.csv --resume model.art --save model.art
    """
    ClusterOptions(**options)  # A conflict is named before the libraries load.
    resonart.cluster(inputs, **options)


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=EXISTING_FILE)
@inputs_argument
@output_option
@click.option(
    "--vigilance", type=click.FloatRange(0, 1), help="Another vigilance, for this run alone."
)
@click.option(
    "--top", type=click.IntRange(1, 1000), metavar="K", help="Give each row its K nearest clusters."
)
@answer_options
@reading_options
def predict(**options: Any) -> None:
    """Labels rows by a saved model, which learns nothing. Files are read as its first were.

    A clusterer writes id,cluster,match. A new row gets the cluster -1, and the highest match that
    any cluster gave it. A model from `train` writes id,class,votes,match and each class's
    probability, or id,value,match.

    \b
    Examples:
      resonart predict model.art later.csv -o labels.csv
      resonart predict model.art later.smi --vigilance 0.3
    """
    _work("predict").predict(**options)


@click.command(cls=Command)
@inputs_argument
@click.option(
    "--target",
    required=True,
    metavar="COLUMN",
    help="The column of classes, or of numbers. For svmlight, any name.",
)
@click.option("--save", type=NEW_FILE, help="Write the model, for `resonart predict`.")
@click.option(
    "-o",
    "--output",
    type=NEW_FILE,
    help="Write a table's if-then rules here. Without --save, they go to standard output.",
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
@click.option(
    "--regress/--classify",
    default=None,
    help="Predict a number, or a class. By default the target's values tell which.",
)
@network_options
@reading_options
def train(inputs: list[Path], output: Path | None, **options: Any) -> None:
    """Trains a classifier or a regressor, and says how well it does on held-out rows.

    \b
    Examples:
      resonart train flowers.xlsx --target species --save model.art
      resonart train mushroom.data --target 1 -o rules.csv
      resonart predict model.art unseen.csv
    """
    resonart.train(inputs, output=output or (None if options["save"] else "-"), **options)


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--output", type=NEW_FILE, required=True, help="A .parquet file.")
@reading_options
def encode(**options: Any) -> None:
    """Writes the input with its features. Later commands read that, and skip the slow step.

    \b
    Examples:
      resonart encode tickets.csv --text title -o features.parquet
      resonart cluster features.parquet --clusters 40
    """
    _work("encode").encode(**options)


@click.command(cls=Command)
@inputs_argument
@click.option("--test", type=SHARE, help="The test part's share. By default 0.2.")
@click.option("--folds", type=click.IntRange(2, 1000), metavar="K", help="Make K folds instead.")
@click.option(
    "--max-similarity",
    type=SHARE,
    metavar="S",
    help="No two rows of different parts are this similar. By default as for `similar`.",
)
@click.option(
    "--stratify", metavar="COLUMN", help="A label, which is no feature. Every part gets its mix."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another gives another split.")
@keep_columns_option
@output_option
@reading_options
def split(**options: Any) -> None:
    """Splits rows so that nothing leaks, and writes id,group,part: train, test or a fold.

    \b
    Examples:
      resonart split molecules.smi --test 0.2 --max-similarity 0.6 -o parts.csv
      resonart split assay.csv --folds 5 --stratify active
    """
    _work("split").split(**options)


@click.command(cls=Command)
@inputs_argument
@click.option(
    "--max-similarity",
    type=SHARE,
    metavar="S",
    help="No two picks are this similar. By default as for `similar`.",
)
@click.option(
    "--count", "n", type=click.IntRange(1), metavar="N", help="Pick the N that cover most rows."
)
@click.option(
    "--avoid", multiple=True, type=INPUT, metavar="LIBRARY", help="Leave out what this covers."
)
@keep_columns_option
@output_option
@reading_options
def pick(inputs: list[Path], avoid: list[Path], **options: Any) -> None:
    """Removes duplicates, or picks diverse rows, and writes id,picked,neighbour,similarity.

    A row that is not picked names the row that covers it.

    \b
    Examples:
      resonart pick tickets.csv --text title --max-similarity 0.95 -o kept.csv
      resonart pick vendor.sdf --max-similarity 0.4 --count 500 --avoid ours.smi
    """
    resonart.pick(inputs, avoid=list(avoid) or None, **options)


@click.command(cls=Command)
@inputs_argument
@click.option(
    "--to",
    multiple=True,
    type=INPUT,
    metavar="LIBRARY",
    help="Where to look for neighbours. By default, among the other rows.",
)
@click.option(
    "--at-least",
    type=SHARE,
    metavar="S",
    help="By default 0.7 for bits, 0.9 for embeddings and 0.99 for a table; with --top, 0.",
)
@click.option("--top", type=click.IntRange(1, 2**31), metavar="K", help="Keep each row's best K.")
@keep_columns_option
@output_option
@reading_options
def similar(**options: Any) -> None:
    """Finds each row's exact neighbours, and writes id,neighbour,similarity, the best first.

    A row with none gets a line with an empty neighbour.

    \b
    Examples:
      resonart similar vendor.sdf --to ours.smi --top 1 -o nearest.csv
      resonart similar tickets.csv --text title --at-least 0.95
    """
    _work("similar").similar(**options)


@click.command(cls=Command)
@inputs_argument
@click.option(
    "--vigilances",
    callback=vigilances_of,
    metavar="A,B",
    help="By default, the network's usual range.",
)
@output_option
@click.option("--report", type=NEW_FILE, help="Draw the curves on a page, as HTML.")
@flat_option
@network_options
@reading_options
def sweep(**options: Any) -> None:
    """Clusters at several vigilances, to help in choosing one.

    \b
    Examples:
      resonart sweep molecules.fps
      resonart sweep table.csv --vigilances 0.6,0.7,0.8 --report sweep.html
    """
    _work("sweep").sweep(**options)


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=EXISTING_FILE)
@click.argument("input_file", metavar="INPUT", type=INPUT)
@click.option(
    "--row", "row_id", required=True, metavar="ID", help="The row's id, as in the results."
)
@click.option("--plot", type=NEW_FILE, help="Draw the search, as .png, .svg or .pdf.")
@reading_options
def explain(**options: Any) -> None:
    """Shows why a row lands where it does: each cluster that was tried, and why it was reset.

    \b
    Examples:
      resonart explain model.art baskets.csv --row 17
      resonart explain model.art table.csv --row Alice --plot search.png
    """
    _work("explain").explain(**options)


@click.command(cls=Command)
@click.argument("model_file", metavar="[MODEL]", required=False, type=EXISTING_FILE)
def info(**options: Any) -> None:
    """Describes a saved model or, without one, this build.

    \b
    Examples:
      resonart info
      resonart info model.art
    """
    _work("info").info(**options)


COMMANDS = [cluster, train, pick, predict, encode, similar, split, sweep, explain, info]
