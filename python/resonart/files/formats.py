"""Which reader a file gets, and the reading of several."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from resonart._messages import InputError, Mismatch
from resonart.files.arrays import read_fvecs, read_matrix_market, read_npy, read_npz
from resonart.files.cells import SMILES_NAMES, key
from resonart.files.delimited import first_records, read_csv
from resonart.files.fps import read_fps
from resonart.files.frames import Frame
from resonart.files.header import is_number, is_smiles
from resonart.files.lines import item_separator, read_items, read_lines, read_word_vectors
from resonart.files.reading import Reading
from resonart.files.records import Dialect
from resonart.files.sdf import read_sdf
from resonart.files.smiles import read_smiles
from resonart.files.streams import Piece, Source, extension
from resonart.files.svmlight import read_svmlight
from resonart.files.typed_tables import read_arrow, read_json, read_json_lines, read_parquet
from resonart.files.workbooks import read_workbook


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Frame]]
    extensions: str
    #: The settings of a Reading that apply to it. It is text if `encoding` does.
    settings: str = "encoding"


FORMATS = {
    "csv": Format(read_csv, "", "encoding header separator no_quotes"),
    "xlsx": Format(read_workbook, ".xlsx .xlsm .xlsb .xls .ods", "header sheet"),
    "parquet": Format(read_parquet, ".parquet .pq", ""),
    "arrow": Format(read_arrow, ".arrow .feather .ipc", ""),
    "jsonl": Format(read_json_lines, ".jsonl .ndjson"),
    "json": Format(read_json, ""),
    "smiles": Format(read_smiles, ".smi .smiles .cxsmiles .ism"),
    "sdf": Format(read_sdf, ".sdf .sd .mol"),
    "text": Format(read_lines, "", "encoding header"),
    "fps": Format(read_fps, ".fps"),
    "items": Format(read_items, ".items", "encoding header separator no_quotes"),
    "log": Format(read_lines, ".log"),
    "npy": Format(read_npy, ".npy", ""),
    "npz": Format(read_npz, ".npz", ""),
    "fvecs": Format(read_fvecs, ".fvecs", ""),
    "mtx": Format(read_matrix_market, ".mtx", ""),
    "svmlight": Format(read_svmlight, ".svm .libsvm .svmlight"),
    "word2vec": Format(read_word_vectors, ".vec"),
}
EXTENSIONS = {suffix: name for name, kind in FORMATS.items() for suffix in kind.extensions.split()}
NOT_READ = {
    suffix: name
    for name, suffixes in {
        "HDF5": ".h5 .hdf5 .hdf .h5ad .loom .nc",
        "MOL2": ".mol2",
        "PDB": ".pdb",
        "ARFF": ".arff",
        "XML": ".xml .html",
        "a pickle": ".pkl .pickle .joblib .pt",
        "a file of R, MATLAB, SPSS, Stata or SAS": ".rds .rda .rdata .mat .sav .dta .sas7bdat",
        "a database": ".sqlite .db .duckdb",
        "Avro or ORC": ".avro .orc",
        "a document": ".pdf .docx",
        "an archive other than zip": ".tar .tgz .7z .rar",
    }.items()
    for suffix in suffixes.split()
}
#: Only the start of a line is needed, and a longer pattern could take long to fail.
SVMLIGHT_START = re.compile(r"\s*[-+\d.,e]+\s+(qid:\d+\s+)?\d+:[-+\d.e]+(\s|$)", re.IGNORECASE)
WORD_VECTOR = re.compile(r"\S+( -?\d+\.?\d*(e-?\d+)?){25}")
COMMON_WORD = re.compile(r"\b(the|an?|of|to|and|in|is|it|i|my|you|for|on|that|was|not)\b", re.I)


class Input(NamedTuple):
    path: Path
    #: The folder whose part it is.
    folder: Path | None = None


def inputs_of(paths: Iterable[Path]) -> list[Input]:
    """A folder stands for its Parquet parts, with part.2 before part.10."""
    inputs = []
    for path in paths:
        if not path.is_dir():
            inputs.append(Input(path))
            continue
        parts = [part for part in path.rglob("*.parquet") if part.is_file()]
        parts = [part for part in parts if not re.search(r"/[._]", f"/{part.relative_to(path)}")]
        if not parts:
            raise InputError(f"the folder {path} has no .parquet files")
        parts.sort(key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(30), str(part)))
        inputs += [Input(part, path) for part in parts]
    return inputs


def read_frames(inputs: Iterable[Input], reading: Reading) -> Iterator[Frame]:
    for path, folder in inputs:
        with Source(path, reading, folder) as source:
            try:
                yield from _read(source)
            except InputError as error:
                raise Mismatch(f"{source.name}: {error}") from error.__cause__


def _read(source: Source) -> Iterator[Frame]:
    source.open()
    reading, frame = source.reading, None
    source.format = reading.format or _format_by_name(source) or ""
    is_text = not source.format or "encoding" in FORMATS[source.format].settings
    if not is_text or source.head:
        source.format = source.format or _format_of_text(source)
        reading.formats.add(source.format)
        reading.origin.format = reading.origin.format or source.format
        for frame in FORMATS[source.format].read(source):
            yield frame
    if frame is None:
        raise InputError("it has no rows")


def _format_by_name(source: Source) -> str | None:
    suffix, known = extension(source.path), source.reading.origin.format
    is_hdf5 = not source.is_live and source.file.peek(4).startswith(b"\x89HDF")
    if name := "HDF5" if is_hdf5 else NOT_READ.get(suffix):
        raise InputError(f"it is {name}, which is not read: save it as CSV, Parquet, .npy or SDF")
    # Any text can be a log, so it is one only if the earlier input was.
    if known and "log" in (known, EXTENSIONS.get(suffix)):
        return "log" if known == "log" else None
    is_array = EXTENSIONS.get(suffix) == "jsonl" and re.match(r"\s*\[\s*\{", source.peek())
    return "json" if is_array else EXTENSIONS.get(suffix)


def _format_of_text(source: Source) -> str:
    known, lines = source.reading.origin.format, [line[:10_000] for line in source.head]

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in lines) > len(lines)

    is_csv, first = extension(source.path) in (".csv", ".tsv"), source.head[0].strip()
    if first.startswith("#FPS1"):
        return "fps"
    if re.match(r'\{\s*"|\[[-\d"]', first) and first[-1] in "]}":
        return "jsonl"
    if extension(source.path) == ".json" or re.match(r"\[\s*([{[]|$)", first):
        return "json"
    if known == "items":
        return "items"
    if any(line.rstrip().endswith((" V2000", " V3000")) for line in lines[:4]):
        return "sdf"
    if mostly(lambda line: SVMLIGHT_START.match(line[:200])):
        return "svmlight"
    has_names = set(map(key, first.split())) & set(SMILES_NAMES)
    if not (is_csv or has_names) and mostly(lambda line: is_smiles(line.split()[0])):
        return "smiles"
    if WORD_VECTOR.match(lines[0]) and not mostly(lambda line: is_number(line.split()[0])):
        return "word2vec"
    if known == "text" and not is_csv:
        return "text"
    return "csv" if known or source.reading.wants_table else _format_of_words(source, lines, is_csv)


def _format_of_words(source: Source, lines: list[str], is_csv: bool) -> str:
    """Words on lines of no usual length are no table."""
    separator, text = item_separator(source), "\n".join(lines) + "\n"
    records = first_records(Piece(1, text), Dialect(separator, separator != " "))
    rows = [cells for _, cells in records]
    sets = [[cell for cell in row if cell.strip()] for row in rows]
    lengths = Counter(map(len, sets))
    cells = [cell for items in sets for cell in items]
    is_wordy = 5 * sum(map(is_number, cells)) < len(cells)
    # A spreadsheet pads baskets with empty cells, but gaps under a full first line are a table's.
    if not is_wordy or (separator != " " and {len(row) for row in rows} == {len(sets[0])}):
        return "csv"
    words = len(text.split())
    if not is_csv and 10 * len(COMMON_WORD.findall(text)) > words >= 2 * len(lines):
        return "text"
    return "items" if len(lengths) > 2 and 2 * max(lengths.values()) <= len(sets) else "csv"
