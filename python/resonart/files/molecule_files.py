"""SMILES files and SDF, as tables."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from resonart.files.header import SMILES_NAMES, key
from resonart.files.messages import InputError
from resonart.files.molecules import in_parallel, read_sdf_records
from resonart.files.reading import Block, Sheet
from resonart.files.streams import MOST_LINE_CHARACTERS, Source

#: ChemAxon's extension belongs to the SMILES. A line that starts with a tab has no molecule.
FIRST_CELL = re.compile(r" *(\S*(?: \|[^|\t]*\|)?)(?: *\t| *)(.*)")


def open_smiles(source: Source) -> Sheet:
    """Each line is a SMILES, its id, and any other columns."""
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

    def blocks() -> Iterator[Block]:
        for lines in source.filled_lines():
            rows = {at: cells(line) for at, line in lines if line[0] != "#" and line != header}
            yield Block(np.array(list(rows)), list(map(pa.array, zip(*rows.values(), strict=True))))

    smiles = next((name for name in names if key(name) in SMILES_NAMES), "1")
    ids = [name for name in names if name != smiles]
    return Sheet(names, blocks(), smiles=smiles, id=ids[0])


def open_sdf(source: Source) -> Sheet:
    """The columns are each record's title, its SMILES and its fields."""
    field = re.compile(r"^>[^<\n]*<(.+)>", re.MULTILINE)
    fields = list({name: None for at in source.preview() for name in field.findall(at.text)})
    title, smiles = (
        f"{name} (structure)" if name in map(key, fields) else name for name in ("title", "smiles")
    )

    def block(records: list[str], line: int) -> Block:
        places = line + np.cumsum([0, *(record.count("\n") + 1 for record in records[:-1])])
        rows = in_parallel(read_sdf_records, records, source.reading.threads, fields)
        *columns, molblocks = map(pa.array, zip(*(row for at in rows for row in at), strict=True))
        return Block(places, columns, molblocks)

    def blocks() -> Iterator[Block]:
        unfinished, line = "", 1
        for piece in source.pieces():
            *records, unfinished = re.split(r"(?m)^\$\$\$\$.*\n", unfinished + piece.text)
            if len(unfinished) > MOST_LINE_CHARACTERS:
                raise InputError("this record has no end, so the file is no SDF", line)
            if records:
                yield block(records, line)
                line += sum(record.count("\n") + 1 for record in records)
        if unfinished.strip():
            yield block([unfinished], line)

    return Sheet([title, smiles, *fields], blocks(), smiles=smiles, id=title)
