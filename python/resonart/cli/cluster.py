"""`resonart cluster`."""

import math
from pathlib import Path
from typing import Any

import click
import filelock
import numpy as np
from sklearn.base import clone

from resonart import AgglomerativeART, find_vigilance, load
from resonart._agglomerative.linkage import LocalRows
from resonart._engine.matrix import Matrix
from resonart._networks.base import BaseART
from resonart._networks.clusterer import Clusterer
from resonart._persistence.atomic import is_stream
from resonart.cli.agglomerating import (
    agglomerate,
    agglomerates,
    asked_vigilance,
    sort_vocabulary,
)
from resonart.cli.answers import outcome_of
from resonart.cli.inputs import (
    read_whole,
    reading_for,
    say,
)
from resonart.cli.networks import (
    configured,
    default_network,
    described,
    for_one_pass,
    joined,
    keep_distances_on_the_map,
    named_rows,
    new_network,
    set_vigilance,
)
from resonart.cli.results import save_last, summarise, write_results
from resonart.cli.streaming import Stream
from resonart.files.dataset import read_batches
from resonart.files.messages import counted
from resonart.files.output import check_targets, is_sdf
from resonart.files.streams import is_pipe
from resonart.report.wording import keywords

SAMPLE_ROWS = 2000


def cluster(
    inputs: list[Path],
    save: Path | None,
    resume: Path | None,
    **options: Any,
) -> None:
    output, others = options["output"], {"page": options["report"], "summary": options["summary"]}
    is_split = options["scheduler"] and output and "*" in output.name
    check_targets(inputs, table=None if is_split else output, model=save, **others)
    check_targets([resume] if resume else [], table=output, **others)
    if options["scheduler"]:
        from resonart.cli.scheduler import cluster_on_dask

        cluster_on_dask(inputs, output, save, options)
        return
    if resume and save:
        _wait_for_turn(save)
        if resume.resolve() == save.resolve() and not resume.exists():
            say(f"Starting {resume}, which does not exist yet.")
            resume = None
    model = _resumed(resume, options) if resume else None
    reading = reading_for(options, model, is_saved=bool(save))
    is_live = options["one_pass"] and any(map(is_pipe, inputs))
    is_live &= not (any(others.values()) or options["outcome"] or is_sdf(output))
    reading.is_live = is_live
    batches, recipe = read_batches(inputs, reading), reading.recipe
    if is_live:
        stream = Stream(model, reading, options)
        if (unread := stream.run(batches, output, save)) is None:
            return
        batches = unread
    data = read_whole(batches, reading, model)
    outcome = outcome_of(data, reading)
    model = model or new_network(options["network"] or default_network(data, recipe), recipe)
    network: Any = getattr(model, "network", model)
    vigilance = asked_vigilance(model, options)
    configured(network, recipe, vigilance, options)
    if isinstance(model, AgglomerativeART):
        set_vigilance(model, vigilance)
    if is_agglomerative := not resume and agglomerates(network, options):
        sort_vocabulary(data, recipe)
    rows = named_rows(data.X, recipe, network)
    if not resume:
        keep_distances_on_the_map(network, rows)
    if is_agglomerative:
        model = agglomerate(network, LocalRows(rows), recipe, options)
    elif resume:
        model.partial_fit(rows)
    else:
        model = _fit_flat(joined(network, options), rows, options)
    matches = model.match_samples(rows, model.labels_)
    say(f"Network: {described(model)}.")
    if save and not resume and recipe.kind == "text":
        sentences = data.roles["sentence"].to_pylist()
        recipe.topics = keywords(sentences, model.labels_, model.labels_.max() + 1)
    write_results(model, data, recipe, model.labels_, matches, outcome, options)
    save_last(model, recipe, save)
    summarise(model.labels_, matches)
    if options["any_shape"] and (model.labels_ < 0).mean() > 0.5:
        say("Most rows count as noise. Try a lower --vigilance.")
    if resume:
        say(f"The model now has {counted(model.n_clusters_, 'cluster')}.")
    elif model is network and not options["clusters"]:
        _suggest_a_vigilance(network, rows)


def _resumed(path: Path, options: dict[str, Any]) -> Any:
    """The options that started a model may be given again, but no others in their place."""
    if not isinstance(model := load(path), Clusterer):
        raise click.UsageError(
            f"--resume takes a single network, and {path} holds {type(model).__name__}"
        )
    name, is_flat = type(getattr(model, "network", model)).__name__, isinstance(model, BaseART)
    if options["network"] not in (None, name) or (options["flat"] and not is_flat):
        raise click.UsageError(f"--resume cannot change the network of {path}: {described(model)}")
    if options["min_tanimoto"] is not None and not isinstance(model, AgglomerativeART):
        raise click.UsageError(f"{path} holds a flat network, which cannot keep --min-tanimoto")
    return model


def _fit_flat(network: Any, rows: Matrix, options: dict[str, Any]) -> Any:
    if options["one_pass"] and not options["any_shape"]:
        return for_one_pass(network, rows, options).partial_fit(rows)
    if not options["clusters"]:
        return network.fit(rows)
    found = find_vigilance(network, rows, options["clusters"])
    wanted, fits = counted(options["clusters"], "cluster"), counted(len(found.trials), "fit")
    say(f"The nearest to {wanted} in {fits}:")
    return found.model


def _wait_for_turn(model_file: Path) -> None:
    """Two runs that went on from the same model would hand out the same ids, and one be lost."""
    if is_stream(model_file):
        return
    target = model_file.resolve()
    # The empty file stays, and whoever shares the folder must be able to open it.
    lock = filelock.FileLock(target.with_name(f".{target.name[:200]}.lock"), mode=0o666)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"Waiting for another run that is training {model_file}.")
        lock.acquire()
    click.get_current_context().call_on_close(lock.release)


def _suggest_a_vigilance(network: BaseART, rows: Matrix) -> None:
    sizes = network.cluster_sizes_
    is_one, is_scattered = len(sizes) == 1, (sizes == 1).sum() > 0.8 * sizes.sum()
    if rows.count < 10 or not (is_one or is_scattered):
        return
    chosen = np.sort(
        np.random.default_rng(0).choice(rows.count, min(rows.count, SAMPLE_ROWS), replace=False)
    )
    wanted = round(math.sqrt(len(chosen))) if is_one else max(len(chosen) // 5, 2)
    found = find_vigilance(
        clone(network).set_params(max_iter=None),
        rows.values[chosen],
        wanted,
        tolerance=0.3,
        max_fits=10,
    )
    fault = "Every row is in one cluster" if is_one else "Nearly every row is alone"
    if 1 < found.n_clusters < 0.8 * len(chosen) and (found.vigilance > network.vigilance) == is_one:
        say(f"{fault}. Try --vigilance {found.vigilance:.4g}, or `resonart sweep`.")
    else:
        say(
            f"{fault}, and a {'higher' if is_one else 'lower'} --vigilance may not help: try "
            "`resonart sweep`."
        )
