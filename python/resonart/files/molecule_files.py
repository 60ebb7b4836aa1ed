"""SMILES files and SDF, as tables."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import joblib
import numpy as np
import pyarrow as pa

from resonart._engine.threads import unbound
from resonart._extras import import_extra
from resonart._messages import InputError
from resonart.files.cells import SMILES_NAMES, key
from resonart.files.frames import Frame
from resonart.files.header import is_smiles
from resonart.files.streams import MOST_LINE_CHARACTERS, Lines, Source

#: ChemAxon's extension belongs to the SMILES. A line that starts with a tab has no molecule.
FIRST_CELL = re.compile(r" *(\S*(?: \|[^|\t]*\|)?)(?: *\t| *)(.*)")
#: Fewer molecules than this are done sooner than more processes would start.
FEWEST_FOR_PROCESSES = 8000
#: The hidden column of an SDF's own text of each molecule.
MOLBLOCK = "\0molblock"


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

    return source.by_lines(parse)


def read_sdf(source: Source) -> Iterator[Frame]:
    """The columns are each record's title, its SMILES and its fields."""
    names: dict[str, None] = {}

    def frame(records: list[str], line: int) -> Frame:
        parts = in_parallel(_parsed_records, records, source.reading.threads)
        titles, smiles, molblocks, fields = zip(
            *(row for part in parts for row in part), strict=True
        )
        names.update({} if names and source.is_live else {n: None for own in fields for n in own})
        title, content = (
            f"{name} (structure)" if name in map(key, names) else name
            for name in ("title", "smiles")
        )
        table: dict[str, Any] = {title: titles, content: smiles}
        table |= {name: [own.get(name, "") for own in fields] for name in names}
        table |= {MOLBLOCK: molblocks} if source.reading.keeps_structures else {}
        lines = line + np.cumsum([0, *(record.count("\n") + 1 for record in records[:-1])])
        return source.frame(table, lines, content=content, title=title, hidden=[MOLBLOCK])

    unfinished, line = "", 1
    for piece in source.pieces():
        *records, unfinished = re.split(r"(?m)^\$\$\$\$.*\n", unfinished + piece.text)
        if len(unfinished) > MOST_LINE_CHARACTERS:
            raise InputError("this record has no end, so the file is no SDF", line)
        if records:
            yield frame(records, line)
            line += sum(record.count("\n") + 1 for record in records)
    if unfinished.strip():
        yield frame([unfinished], line)


def in_parallel(work: Callable[..., Any], texts: list[str], threads: int, *others: Any) -> Any:
    """In processes, since RDKit holds the GIL."""
    parts = (texts[start : start + 500] for start in range(0, len(texts), 500))
    if len(texts) < FEWEST_FOR_PROCESSES and sum(map(len, texts)) <= 2**21:
        return [work(part, *others) for part in parts]
    with unbound():
        return joblib.Parallel(threads)(joblib.delayed(work)(part, *others) for part in parts)


def _parsed_records(records: list[str]) -> list[tuple[str, str, str, dict[str, str]]]:
    """Each one's title, SMILES, molblock and fields."""
    chemistry, rows = import_extra("rdkit.Chem", "smiles"), []

    def parsed(record: str, sanitize: bool) -> Any:
        (supplier := chemistry.SDMolSupplier()).SetData(record + "$$$$\n", sanitize=sanitize)
        return next(supplier, None)

    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        for record in records:
            # RDKit stops reading fields at one that has no name.
            molecule = parsed(record := re.sub(r"(?m)^(>.*)<>", r"\1<unnamed>", record), True)
            smiles = "" if molecule is None else chemistry.MolToSmiles(molecule)
            molecule = molecule or parsed(record, False)  # One that is refused keeps its fields.
            fields = (
                {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
                if molecule
                else {}
            )
            molblock = "".join(record.partition("\nM  END")[:2]) if molecule else ""
            rows.append((record.partition("\n")[0].strip(), smiles, molblock, fields))
    return rows
