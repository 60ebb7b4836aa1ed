"""The options that answer more than a label does, and the columns that they add."""

from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._extras import import_extra
from resonart._types import Floats
from resonart.cli.inputs import say
from resonart.files.cells import Column, texts_of
from resonart.files.dataset import Dataset
from resonart.files.header import is_number
from resonart.files.messages import InputError, listed, quoted
from resonart.files.molecules import molecule
from resonart.files.recipe import Recipe


def outcome_of(data: Dataset, name: str, recipe: Recipe) -> Floats:
    """Of two words other than yes and no, the rarer is counted."""
    cells = data.roles["outcome"].combine_chunks()
    column = Column(name, cells, range(len(cells)), "row")
    if cells.null_count == len(cells):
        raise InputError(f"column {quoted(name)} has no values")
    try:
        return column.numbers(recipe.decimal)
    except InputError:
        counts = pc.value_counts(pc.utf8_lower(cells.drop_null())).to_pylist()
        values = [
            at["values"] for at in sorted(counts, key=lambda at: (at["counts"], at["values"]))
        ]
        if any(map(is_number, values)):
            raise
    if len(values) > 2:
        raise InputError(f"an outcome is a number or one of two words, not {listed(values)}")
    say(f"The outcome that is counted: {quoted(values[0])}.")
    return np.asarray(pc.equal(pc.utf8_lower(cells), values[0]).cast(pa.float64()))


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
