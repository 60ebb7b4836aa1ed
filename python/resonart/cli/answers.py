"""The options that answer more than a label does, and the columns that they add."""

import re
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._extras import import_extra
from resonart.cli.inputs import say
from resonart.files.cells import texts_of
from resonart.files.dataset import Dataset
from resonart.files.messages import counted, quoted
from resonart.files.molecules import molecule
from resonart.files.reading import Reading
from resonart.report.outcome_values import Outcome, read_outcome


def outcome_of(data: Dataset, reading: Reading) -> Outcome | None:
    if reading.outcome is None:
        return None
    outcome = read_outcome(data.roles["outcome"], *reading.outcome, reading.recipe.decimal)
    if outcome.limits:
        say(f"  outcomes such as >10, taken at their limit: {outcome.limits:,}")
    if outcome.word is not None:
        say(f"The outcome that is counted: {quoted(outcome.word) if outcome.word else 'a blank'}.")
    if unknown := int(np.isnan(outcome.values).sum()):
        say(f"  with no outcome, and left out of its tests: {counted(unknown, 'row')}")
    return outcome


def has_target(cells: pa.ChunkedArray) -> Any:
    """NA is a gap, as R writes it, unless it stands among codes such as EU."""
    gaps = ["", "NaN", "nan", "N/A", "n/a", "<NA>", "null", "NULL", "NA"]
    others = [at for at in cells.unique().to_pylist() if at not in gaps]
    has_codes = any(re.fullmatch("[A-Z]{2}|EMEA|APAC", at) for at in others)
    return np.asarray(pc.invert(pc.is_in(cells, pa.array(gaps[:-1] if has_codes else gaps))))


def with_columns(
    results: dict[str, Any], columns: pa.Table | None, are_typed: bool
) -> dict[str, Any]:
    """The id, the input's columns, and the other results. No name comes twice."""
    joined = {"id": results["id"]}
    for name, cells in zip(columns.column_names, columns.columns, strict=True) if columns else ():
        if name.casefold() == "id" and texts_of(cells).equals(
            pa.chunked_array(results["id"]).combine_chunks()
        ):
            continue
        while name in joined or name in results:
            name = f"input_{name}"
        joined[name] = _as_numbers(cells) if are_typed else cells
    return joined | results


def molblocks(data: Dataset) -> Any:
    if "smiles" not in data.roles:
        raise click.UsageError("an SDF takes molecules, and this input has none")
    chemistry = import_extra("rdkit.Chem", "smiles")
    given = data.roles["molblock"].to_pylist() if "molblock" in data.roles else [""] * len(data.ids)
    return [
        block or chemistry.MolToMolBlock(molecule(smiles) or chemistry.Mol()).rstrip("\n")
        for block, smiles in zip(given, data.roles["smiles"].to_pylist(), strict=True)
    ]


def _as_numbers(cells: Any) -> Any:
    """A column of text becomes numbers only if nothing is lost, as 007 or a long id would be."""
    if cells.type == pa.string():
        filled = pc.if_else(pc.equal(cells, ""), None, cells)
        whole = r"^-?(0|[1-9]\d{0,14})"
        for kind, pattern in [("int64", "$"), ("float64", r"(\.\d+)?([eE][-+]?\d\d?)?$")]:
            if pc.all(pc.match_substring_regex(filled, whole + pattern)).as_py():
                return filled.cast(kind)
    return cells
