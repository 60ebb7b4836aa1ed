"""What a job writes and says once its rows have labels."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._agglomerative.names import topic_names
from resonart._engine.matrix import Matrix
from resonart._extras import import_extra
from resonart._jobs.inputs import Dataset
from resonart._jobs.options import ClusterOptions, Options
from resonart._messages import UsageError, counted, log, quoted
from resonart._origin import Origin
from resonart._types import Floats, Integers
from resonart.encoders import TableEncoder, TokenEncoder
from resonart.encoders._molecules import molecule
from resonart.files.cells import Column, is_text, key, name_of
from resonart.files.output import is_parquet, is_sdf, write_table
from resonart.files.sdf import MOLBLOCK
from resonart.report.outcome_values import Outcome, outcome_column, read_outcome
from resonart.report.page import write_page
from resonart.report.summary import Encoded, Summary

MOST_ANNOUNCED = 20


def outcome_of(data: Dataset, options: Options) -> Outcome | None:
    if options.outcome is None:
        return None
    column, value = outcome_column(data.frame, options.outcome)
    outcome = read_outcome(column, value, options.decimal)
    if outcome.limits:
        log.info(f"  outcomes such as >10, taken at their limit: {outcome.limits:,}")
    if outcome.word is not None:
        log.info(
            f"The outcome that is counted: {quoted(outcome.word) if outcome.word else 'a blank'}."
        )
    if unknown := int(np.isnan(outcome.values).sum()):
        log.info(f"  with no outcome, and left out of its tests: {counted(unknown, 'row')}")
    return outcome


def name_topics(model: Any, data: Dataset) -> None:
    is_text = data.encoder and not isinstance(data.encoder, TokenEncoder)
    if is_text and (sentences := data.encoder._examples(data.frame).get("sentences")):
        model.cluster_names_.update(topic_names(sentences, model.labels_))


def write_results(
    model: Any,
    data: Dataset,
    rows: Matrix,
    labels: Integers,
    matches: Floats,
    outcome: Outcome | None,
    options: ClusterOptions,
    born: Integers | None = None,
) -> None:
    """`born` has the clusters that a resumed model gained."""
    results = {"cluster": labels, "match": matches}
    if options.given("report summary outcome keep_columns"):
        encoded = Encoded(data.frame, data.encoder, rows)
        summary = Summary(model, encoded, labels=labels, ids=data.ids(), outcome=outcome)
        summary.matches = matches
    if options.report:
        write_page(summary, options.report, None, data.origin.image_shape)
    if path := options.summary:
        made, central = summary.table, summary.representatives[summary.order]
        if born is not None:
            made, central = _with_whole_sizes(summary, encoded, born)
        table = dict(zip(made.column_names, made.columns, strict=True))
        if is_sdf(path):
            table = {
                "representative": None,
                **table,
                "molblock": _molblocks(data, central),
            }
        write_table(path, table)
    if options.outliers:
        results["outlier_score"] = model.outlier_scores(rows)
    if options.keep_columns:
        results["cluster_size"] = np.append(summary.sizes, 0)[summary.places]
        results["is_representative"] = np.zeros(len(labels), np.int8)
        results["is_representative"][summary.representatives] = 1
        results |= _about_own_cluster(summary)
    write_rows(results, data, options)
    if options.outcome:
        _say_what_stands_out(summary)


def _with_whole_sizes(
    summary: Summary, encoded: Encoded, born: Integers
) -> tuple[pa.Table, Integers]:
    """A cluster may be born after the last of its rows. Those rows then describe it."""
    model, table, central = summary.model, summary.table, summary.representatives[summary.order]
    if (late := np.setdiff1d(born, summary.clusters)).size:
        labels = np.where(np.isin(now := model.predict(encoded.rows), late), now, -1)
        if (labels >= 0).any():
            more = Summary(model, encoded, labels=labels, ids=summary.ids)
            sizes = pa.array(np.zeros(len(more.sizes), np.int64))
            parts = [table, more.table.set_column(1, "size", sizes)]
            table = pa.concat_tables(parts, promote_options="permissive")
            central = np.append(central, more.representatives)
    ids = table["cluster"].to_numpy()
    sizes = model.cluster_sizes_[np.searchsorted(model.cluster_ids_, ids)]
    table = table.add_column(2, "total_size", pa.array(sizes))
    return table.add_column(3, "new", pa.array(1 * np.isin(ids, born))), central


def worded_cluster(model: Any, label: int) -> str:
    size = model.cluster_sizes_[np.searchsorted(model.cluster_ids_, label)]
    name = model.cluster_names_.get(label)
    return f"cluster {label}, of {counted(size, 'row')}" + (f": {name}" if name else "")


def say_what_changed(
    model: Any, known: Integers, born: Integers, data: Dataset, rows: Matrix
) -> None:
    gone = len(np.setdiff1d(known, model.cluster_ids_))
    changes = f"{len(born):,} new" + (f", and {gone:,} gone" if gone else "")
    log.info(f"The model now has {counted(model.n_clusters_, 'cluster')}: {changes}.")
    if not (born.size and log.isEnabledFor(logging.INFO)):
        return
    sizes, labels = model.cluster_sizes_[np.searchsorted(model.cluster_ids_, born)], model.labels_
    largest = born[np.argsort(-sizes, kind="stable")[:MOST_ANNOUNCED]]
    if getattr(model, "_memory", None):  # Its rows came before it did.
        labels = model.predict(rows)
    members = np.flatnonzero(np.isin(labels, largest))
    matches = model.match_samples(rows[members], labels[members]) if members.size else members
    best_first, examples = (
        members[np.argsort(-matches, kind="stable")],
        rows.sentences or data.ids(),
    )
    for label in largest:
        own = best_first[labels[best_first] == label]
        example = f", such as {quoted(str(examples[own[0]].as_py()))}" if own.size else ""
        log.info(f"  {worded_cluster(model, label)}{example}")
    if len(born) > len(largest):
        log.info(f"  and {len(born) - len(largest):,} smaller ones, which `summary` lists")


def write_rows(results: dict[str, Any], data: Dataset, options: Options) -> None:
    """`results` has a row for each of the input's."""
    if options.output:
        structures = (
            {"molblock": _molblocks(data, np.arange(data.frame.count))}
            if is_sdf(options.output)
            else {}
        )
        kept = kept_columns(data, options.output) if options.keep_columns else []
        results = {"id": data.ids()} | results | structures
        write_table(options.output, with_columns(results, kept, name_of(data.id), data.origin))


def kept_columns(data: Dataset, output: Path) -> list[Column]:
    kept = list(data.frame.columns) if data.frame.matrix is None else []
    is_typed = is_parquet(output) or output.suffix.lower() == ".xlsx"
    if is_typed and isinstance(data.encoder, TableEncoder):
        numbers = {f.name for f in data.encoder.features_ if f.role == "number"}
        return [_as_numbers(column) if column.name in numbers else column for column in kept]
    return kept


def _as_numbers(column: Column) -> Column:
    """A feature's cells, where a number reads back as the same text. Then a sheet can sum them."""
    if not is_text(column.cells.type) or column.floats is None:
        return column
    numbers = column.with_cells(pa.array(column.floats, from_pandas=True))
    return numbers if numbers.texts().equals(column.texts()) else column


def with_columns(
    results: dict[str, Any],
    columns: Sequence[Column],
    id_name: str | None,
    origin: Origin,
    as_text: bool = False,
) -> dict[str, Any]:
    """The id, the input's columns, and the other results. No name comes twice."""
    joined = {"id": results["id"]}
    for column in columns:
        if (name := column.name) == id_name and key(name) == "id":
            continue
        while name in joined or name in results:
            name = f"input_{name}"
        if origin.format == "items" and pa.types.is_list(column.cells.type):
            joined[name] = pc.binary_join(column.cells, origin.separator or ",")
        else:
            joined[name] = column.texts() if as_text else column.cells
    return joined | results


def finish(model: Any, path: Path | None) -> None:
    """Saves after the results, so that a run whose output fails can be repeated and teach once."""
    for holder in (model, getattr(model, "network", model), model.encoder_ or model):
        passing = {"n_threads": None, "verbose": False}  # These suit this run, not the next.
        vars(holder).update({name: passing[name] for name in passing.keys() & vars(holder)})
    # An interruption may have come between a token and its column.
    if model.encoder_ and model.encoder_._grows and model.encoder_._width() > model.n_features_in_:
        model.widen(model.encoder_._width())
    if path:
        model.save(path)


def summarise(labels: Integers, matches: Floats, unlabelled: str = "no cluster") -> None:
    counts = pc.value_counts(pa.array(labels))
    sizes = counts.field("counts").to_numpy()[counts.field("values").to_numpy() >= 0]
    say_sizes(sizes, total_match(labels, matches), len(labels), unlabelled)


def total_match(labels: Integers, matches: Floats) -> float:
    return float(matches.sum(where=labels >= 0))


def say_sizes(sizes: Integers, matches: float, rows: int, unlabelled: str = "no cluster") -> None:
    """`matches` is the sum over the rows that have a cluster."""
    parts = [f"These rows fall into {counted(len(sizes), 'cluster')}"]
    if len(sizes):
        parts += [counted(int((sizes == 1).sum()), "singleton")]
        parts += [f"the largest of {counted(sizes.max(), 'row')}"]
        parts += [f"mean match {matches / sizes.sum():.3f}"]
    if left := rows - int(sizes.sum()):
        parts += [f"{counted(left, 'row')} with {unlabelled} (-1)"]
    log.info(", ".join(parts) + ".")


def _molblocks(data: Dataset, rows: Integers) -> list[str]:
    frame = data.frame
    if not (
        data.encoder
        and frame.matrix is None
        and "smiles" in (examples := data.encoder._examples(frame))
    ):
        raise UsageError("an SDF takes molecules, and this input has none")
    chemistry, has_own = import_extra("rdkit.Chem", "smiles"), MOLBLOCK in frame.table.schema.names
    given = frame.table[MOLBLOCK].take(rows).to_pylist() if has_own else [""] * len(rows)
    return [
        block or chemistry.MolToMolBlock(molecule(smiles) or chemistry.Mol()).rstrip("\n")
        for block, smiles in zip(given, examples["smiles"].take(rows).to_pylist(), strict=True)
    ]


def _about_own_cluster(summary: Summary) -> dict[str, Any]:
    """For each row, what a reader would otherwise have to look up in the summary."""
    has_topics = summary.sentences or summary.model.cluster_names_
    columns: dict[str, Any] = {"topic": summary.descriptions} if has_topics else {}
    if found := summary.outcomes:
        columns |= {f"cluster_{name}": values for name, values in found.columns.items()}
        del columns["cluster_p_value"]
        columns.pop("cluster_positives", None)
    places = np.ma.masked_less(summary.places, 0)
    return {
        name: pa.array(values, from_pandas=True).take(places) for name, values in columns.items()
    }


def _say_what_stands_out(summary: Summary) -> None:
    if found := summary.outcomes:
        log.info(f"The {found.name} in all rows is {found.overall:.3g}.")
        for side, places in found.sides.items():
            log.info(
                f"{side.title()} the other rows, at q < 0.05: {counted(len(places), 'cluster')}."
            )
            for place in places[:5]:
                facts = f"{found.name} {found.values[place]:.3g}, q = {found.q_values[place]:.2g}"
                size = counted(summary.sizes[place], "row")
                log.info(f"  cluster {summary.clusters[place]}: {size}, {facts}")
