"""`resonart.cluster`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from resonart._agglomerative.estimator import AgglomerativeART
from resonart._agglomerative.linkage import LocalRows
from resonart._engine.packed import PackedBits
from resonart._jobs.encoding import Precedent
from resonart._jobs.inputs import Dataset, logged, paths_of, prepared, reading_for
from resonart._jobs.networks import configured, default_network, described, fitted, new_network
from resonart._jobs.options import ClusterOptions
from resonart._jobs.results import (
    finish,
    name_topics,
    outcome_of,
    say_what_changed,
    summarise,
    write_results,
)
from resonart._jobs.streams import Stream
from resonart._messages import UsageError, log
from resonart._networks.base import BaseART
from resonart._networks.clusterer import Clusterer
from resonart._networks.estimator import first_rows, load
from resonart._persistence.atomic import is_stream
from resonart._types import Data
from resonart.encoders._inputs import frame_of
from resonart.files.formats import inputs_of, read_frames
from resonart.files.frames import whole
from resonart.files.output import check_targets, is_sdf
from resonart.files.streams import is_pipe


def cluster(data: Data, **options: Any) -> Any:
    """Clusters a file, a frame or a list as it is, and returns the fitted model.

    It is ``resonart cluster`` as a function: it chooses an encoder, a network and a number of
    clusters for the input. The model's ``labels_`` has a label for each row, and its methods take
    more input of the same kind. No file is written unless an option names one.

    Parameters
    ----------
    data
        A path or several, a frame (pandas, polars or Arrow), a dict of columns, an array, or a
        list of SMILES, RDKit molecules, sentences, sets or dicts.
    **options
        The command's flags as keywords, so ``--date-format`` is ``date_format``. The usual ones
        are ``n_clusters`` (for ``--clusters``), ``text``, ``ignore``, ``outcome``, ``report``
        and ``save``.

    Returns
    -------
    AgglomerativeART
        Or the network that the options ask for. Its ``encoder_`` says how the input was read.

    Examples
    --------
    >>> table = {"name": list("abcde"), "price": [1.5, 9.0, 1.6, 9.2, None]}
    >>> model = cluster(table, n_clusters=2)
    >>> model.predict([{"price": 1.55}]).tolist() == [model.labels_[0]]
    True
    """
    settings, paths = ClusterOptions(**options), paths_of(data)
    output, inputs = settings.output, inputs_of(paths)
    others = {"page": settings.report, "summary": settings.summary}
    is_split = settings.scheduler and output and "*" in output.name
    check_targets(paths, table=None if is_split else output, model=settings.save, **others)
    check_targets([settings.resume] if settings.resume else [], table=output, **others)
    if settings.scheduler:
        from resonart._jobs.remote import cluster_on_dask

        return cluster_on_dask(inputs, settings)
    with _resumed(settings) as model:
        is_live = settings.one_pass and any(map(is_pipe, paths))
        is_live &= not (settings.given("report summary outcome") or is_sdf(output))
        reading = reading_for(settings, precedent := model and Precedent.of(model), is_live)
        frames: Any = read_frames(inputs, reading)
        if is_live and (frames := (stream := Stream(model, reading, settings)).run(frames)) is None:
            return stream.model
        frame = whole(frames) if paths else frame_of(data)
        return _clustered(logged(prepared(frame, settings, reading, precedent)), model, settings)


def _clustered(data: Dataset, model: Any, options: ClusterOptions) -> Any:
    outcome, is_resumed = outcome_of(data, options), model is not None
    if is_resumed:
        known, rows = model.cluster_ids_, data.rows_for(model)
        if options.refit:
            model.n_clusters = options.n_clusters or model.n_clusters
            model.refit(rows, data.weights(options))
        else:
            model.partial_fit(rows)
    else:
        network = new_network(default_network(data), data.encoder, options)
        rows = first_rows(data.values, data.encoder, network._can_widen)
        are_bits = isinstance(data.values, PackedBits)
        model = fitted(
            network, LocalRows(rows), are_bits, data.encoder, data.weights(options), options
        )
        name_topics(model._keep_input(data.encoder, data.origin), data)
    log.info(f"Network: {described(model)}.")
    matches = model.match_samples(rows, model.labels_)
    born = np.setdiff1d(model.cluster_ids_, known) if is_resumed else None
    write_results(model, data, rows, model.labels_, matches, outcome, options, born)
    finish(model, options.save)
    summarise(model.labels_, matches)
    if options.any_shape and (model.labels_ < 0).mean() > 0.5:
        log.warning("Most rows count as noise. Try a lower `vigilance`.")
    if born is not None:
        say_what_changed(model, known, born, data, rows)
    return model


@contextmanager
def _resumed(options: ClusterOptions) -> Iterator[Any]:
    """The model to go on from, if any. The options that started it may be given again."""
    if (path := options.resume) is None:
        yield None
        return
    with _turn(options.save):
        if options.save and path.resolve() == options.save.resolve() and not path.exists():
            log.info(f"Starting {path}, which does not exist yet.")
            yield None
            return
        if not isinstance(model := load(path), Clusterer):
            raise UsageError(
                f"`resume` takes a single network, and {path} holds {type(model).__name__}"
            )
        name, is_flat = type(getattr(model, "network", model)).__name__, isinstance(model, BaseART)
        if options.network not in (None, name) or (options.flat and not is_flat):
            raise UsageError(f"`resume` cannot change the network of {path}: {described(model)}")
        if options.min_tanimoto is not None and not isinstance(model, AgglomerativeART):
            raise UsageError(f"{path} holds a flat network, which cannot keep `min_tanimoto`")
        if options.refit and not isinstance(model, AgglomerativeART):
            raise UsageError(
                f"`refit` is for AgglomerativeART, and {path} holds {type(model).__name__}"
            )
        if options.learning_rate is not None and isinstance(model, AgglomerativeART):
            raise UsageError(
                f"the centres of {path} are running means, and take no `learning_rate`"
            )
        configured(model, options)._rule_for(model._layout)  # It checks the new parameters.
        yield model


@contextmanager
def _turn(model_file: Path | None) -> Iterator[None]:
    """Two runs that went on from the same model would hand out the same ids, and one be lost."""
    if model_file is None or is_stream(model_file):
        yield
        return
    target = model_file.resolve()
    # The empty file stays, and whoever shares the folder must be able to open it.
    lock = filelock.FileLock(target.with_name(f".{target.name[:200]}.lock"), mode=0o666)
    try:
        turn = lock.acquire(blocking=False)
    except filelock.Timeout:
        log.info(f"Waiting for another run that is training {model_file}.")
        turn = lock.acquire()
    with turn:
        yield
