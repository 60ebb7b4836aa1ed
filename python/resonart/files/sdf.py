"""SDF, as a table. Each record is read as RDKit reads it, and most of them by chematic."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from resonart import _core
from resonart._engine.threads import in_processes, quiet_call
from resonart._extras import import_extra
from resonart._messages import InputError
from resonart.files.cells import key
from resonart.files.frames import Frame
from resonart.files.streams import MOST_LINE_CHARACTERS, Source

#: The hidden column of an SDF's own text of each molecule.
MOLBLOCK = "\0molblock"
#: The look behind comes second, so that the search can leap from one $ to the next.
RECORD_END = re.compile(r"\$\$\$\$(?<![^\n]....).*\n")
FIELD = re.compile(r">[^<>\n]*<([^\W_][^<>\n]*)>[^<>\n]*\n((?:.+\n)*+)\n")
#: V2000 with nothing but elements, charges, and bonds of a whole order with any wedge.
PLAIN_RECORD = re.compile(
    r"(?:.*\n){3}[ \d]{6}.{27} V2000\n"
    r"(?:.{30} [A-Z][a-z ]  0  [035]  [0-3](?:  0)*+\n)++"
    r"(?:[ \d]{6}  [123](?:  [01346](?:  [0 ])*+)?\n)*+"
    rf"(?:M  CHG.*\n)*+M  END\n(?P<fields>(?:{FIELD.pattern})*+)"
)


class Record(NamedTuple):
    title: str
    #: Empty if RDKit cannot read it.
    smiles: str
    molblock: str
    fields: dict[str, str]


def read_sdf(source: Source) -> Iterator[Frame]:
    """The columns are each record's title, its SMILES and its fields."""
    names: dict[str, None] = {}
    keeps_structures = source.reading.keeps_structures

    def frame(records: list[str], lines: Any) -> Frame:
        parts = in_processes(parsed_records, records, source.reading.threads, keeps_structures)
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
        table |= {MOLBLOCK: molblocks} if keeps_structures else {}
        return source.frame(table, lines, content=content, title=title, hidden=[MOLBLOCK])

    unfinished, line = "", 1
    for piece in source.pieces():
        *records, unfinished = RECORD_END.split(unfinished + piece.text)
        if len(unfinished) > MOST_LINE_CHARACTERS:
            raise InputError("this record has no end, so the file is no SDF", line)
        if records:
            *lines, line = np.cumsum([line, *(record.count("\n") + 1 for record in records)])
            yield frame(records, lines)
    if unfinished.strip():
        yield frame([unfinished], [line])


def parsed_records(texts: list[str], keeps_structures: bool) -> list[Record]:
    records = list(map(by_chematic, texts))
    are_ordinary = _core.are_ordinary_smiles([record.smiles for record in records], quiet_call())
    for row in np.flatnonzero(~are_ordinary):
        records[row] = by_rdkit(texts[row])
    return records if keeps_structures else [record._replace(molblock="") for record in records]


def by_chematic(text: str) -> Record:
    """It has no SMILES unless it is plain."""
    chematic, smiles, fields = import_extra("chematic", "smiles"), "", {}
    if plain := PLAIN_RECORD.fullmatch(text):
        fields = {name: value[:-1] for name, value in FIELD.findall(plain["fields"])}
        with suppress(ValueError):
            drawn = chematic.from_mol_block(_molblock(text)).rdkit_smiles
            # Reading it again takes off the hydrogens that RDKit would.
            smiles = chematic.from_smiles(drawn).rdkit_smiles if "[H]" in drawn else drawn
    return Record(_title(text), smiles, _molblock(text), fields)


def by_rdkit(text: str) -> Record:
    chemistry = import_extra("rdkit.Chem", "smiles")
    # RDKit stops reading fields at one that has no name.
    named = re.sub(r"(?m)^(>.*)<>", r"\1<unnamed>", text) + "$$$$\n"

    def parsed(sanitize: bool) -> Any:
        (supplier := chemistry.SDMolSupplier()).SetData(named, sanitize=sanitize)
        return next(supplier, None)

    with import_extra("rdkit.rdBase", "smiles").BlockLogs():
        smiles = "" if (molecule := parsed(True)) is None else chemistry.MolToSmiles(molecule)
        if not (molecule := molecule or parsed(False)):  # One that is refused keeps its fields.
            return Record(_title(text), "", "", {})
    fields = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
    return Record(_title(text), smiles, _molblock(text), fields)


def _title(text: str) -> str:
    return text[: text.find("\n")].strip()


def _molblock(text: str) -> str:
    return "".join(text.partition("\nM  END")[:2])
