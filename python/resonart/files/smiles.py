"""SMILES files, as tables."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart.files.cells import SMILES_NAMES, key
from resonart.files.frames import Frame
from resonart.files.header import is_smiles
from resonart.files.streams import Lines, Source

#: ChemAxon's extension belongs to the SMILES. A line that starts with a tab has no molecule.
FIRST_CELL = re.compile(r" *(\S*(?: \|[^|\t]*\|)?)(?: *\t| *)(.*)")


def read_smiles(source: Source) -> Iterator[Frame]:
    """Each line is a SMILES and its id, in either order, and any other columns."""
    head = [line for line in source.head if not line.startswith("#")] or [""]
    header = head[0] if set(map(key, head[0].split())) & set(SMILES_NAMES) else None
    if header:
        names = [name.strip() for name in header.split("\t" if "\t" in header else None)]
        names = [name or str(column + 1) for column, name in enumerate(names)]
    else:
        names = [str(column + 1) for column in range(max(line.count("\t") + 1 for line in head))]
    names += ["2"] * (len(names) == 1)

    def cells(line: str) -> list[str]:
        first, rest = FIRST_CELL.findall(line)[0]
        others = (
            rest.split("\t") if "\t" in line or not header else rest.split(None, len(names) - 2)
        )
        return [first, *map(str.strip, others), *[""] * len(names)][: len(names)]

    first, second = (sum(is_smiles(cells(line)[place]) for line in head) for place in (0, 1))
    smiles = next((name for name in names if key(name) in SMILES_NAMES), None)
    smiles = smiles or names[2 * first < len(head) < 2 * second]
    title = next(name for name in names if name != smiles)

    def parse(lines: Lines) -> Frame | None:
        rows = {number: cells(line) for number, line in lines if line[0] != "#" and line != header}
        if not rows:
            return None
        table = pa.table(list(map(pa.array, zip(*rows.values(), strict=True))), names)
        return source.frame(table, list(rows), content=smiles, title=title)

    for piece in source.pieces():
        is_odd = source.is_live or "\n#" in f"\n{piece.text}" or (header and header in piece.text)
        if not is_odd and (columns := _regular_columns(piece.text, len(names))):
            numbers = piece.first_line + np.arange(len(columns[0]))
            yield source.frame(pa.table(columns, names), numbers, content=smiles, title=title)
        else:
            yield from source.by_lines(parse, [piece])


def _regular_columns(text: str, count: int) -> list[pa.Array]:
    """Many times faster than line by line. Empty unless the lines are all of one plain form."""
    lines = pc.split_pattern(pa.array([text[:-1]]), "\n").flatten()
    rows = pc.split_pattern(lines, "\t" if "\t" in text else " ")
    [width, *others] = rows.value_lengths().unique().to_pylist()
    if others or width > count or ("\t" not in text and (width > 2 or "|" in text)):
        return []
    first, *rest = (pc.list_element(rows, place) for place in range(width))
    if not pc.all(pc.match_substring_regex(first, r"^[!-~]+( \|[^|]*\|)?$")).as_py():
        return []
    return [
        first,
        *map(pc.utf8_trim_whitespace, rest),
        *[pa.repeat("", len(first))] * (count - width),
    ]
