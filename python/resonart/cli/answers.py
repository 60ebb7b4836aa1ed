"""The options that answer more than a label does, and the columns that they add."""

import re
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._extras import import_extra
from resonart._types import Floats
from resonart.cli.inputs import say
from resonart.files.cells import TRUTHS, Column, texts_of
from resonart.files.dataset import Dataset
from resonart.files.header import is_number
from resonart.files.messages import InputError, counted, quoted
from resonart.files.molecules import molecule
from resonart.files.recipe import Recipe
from resonart.report.outcomes import Outcome, outcome_of_words

QUALIFIER = "^[<>=~\u2264\u2265]+ *([-0-9.])"


def outcome_of(data: Dataset, name: str | None, recipe: Recipe) -> Outcome | None:
    """A value beyond an assay's range, such as >10, counts as its limit."""
    if name is None:
        return None
    cells = data.roles["outcome"].combine_chunks()
    if cells.null_count == len(cells):
        raise InputError(f"column {quoted(name)} has no values")
    limits = pc.sum(pc.match_substring_regex(cells, QUALIFIER)).as_py()
    # With no plain number, they are names of bands, such as <=50K and >50K.
    if limits and any(map(is_number, cells.drop_null().unique().to_pylist())):
        say(f"  outcomes such as >10, taken at their limit: {limits:,}")
        cells = pc.replace_substring_regex(cells, QUALIFIER, r"\1")
    column = Column(name, cells, range(len(cells)), "row")
    if column.holds_numbers():
        values, word = _outcome_numbers(column, recipe), None
    else:
        values, word = outcome_of_words(cells.to_pylist())
        say(f"The outcome that is counted: {quoted(word)}.")
    if unknown := int(np.isnan(values).sum()):
        say(f"  with no outcome, and left out of its tests: {counted(unknown, 'row')}")
    return Outcome(values, name, word)


def _outcome_numbers(column: Column, recipe: Recipe) -> Floats:
    try:
        return column.numbers(recipe.decimal)
    except InputError:  # Its advice on a word is for features.
        is_word = pc.match_substring_regex(column.cells, r"^[^\d]*$").fill_null(False)
        is_truth = pc.is_in(pc.utf8_lower(column.cells), pa.array(TRUTHS.keys()))
        column.refuse(pc.and_not(is_word, is_truth), "has {} among its numbers: empty that cell")
        raise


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
