"""Which reader a file gets."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from resonart.files.arrays import read_npy, read_npz
from resonart.files.delimited import first_lines, separator_of
from resonart.files.fps import read_fps
from resonart.files.header import is_number
from resonart.files.items import read_items
from resonart.files.recipe import Batch, Reading
from resonart.files.sheets import open_csv, open_parquet, open_xlsx
from resonart.files.smiles import read_smiles
from resonart.files.streams import InputError, extension
from resonart.files.svmlight import read_svmlight
from resonart.files.tables import read_table

READERS: dict[str, Callable[[Path, Reading], Iterator[Batch]]] = {
    "csv": lambda path, reading: read_table(open_csv(path, reading), reading),
    "xlsx": lambda path, reading: read_table(open_xlsx(path, reading), reading),
    "parquet": lambda path, reading: read_table(open_parquet(path, reading), reading),
    "fps": read_fps,
    "smiles": read_smiles,
    "items": read_items,
    "npy": read_npy,
    "npz": read_npz,
    "svmlight": read_svmlight,
}
EXTENSIONS = {f".{name}": name for name in READERS if name != "csv"} | {
    ".xlsm": "xlsx",
    ".pq": "parquet",
    ".smi": "smiles",
    ".svm": "svmlight",
    ".libsvm": "svmlight",
}
#: Only the start of a line is needed, and a longer pattern could take long to fail.
SVMLIGHT_START = re.compile(r"\s*[-+\d.,e]+\s+(qid:\d+\s+)?\d+:[-+\d.e]+(\s|$)", re.IGNORECASE)


def read_file(path: Path, reading: Reading) -> Iterator[Batch]:
    name = reading.format or _format_of(path, reading)
    if reading.table_options and name not in ("csv", "xlsx", "parquet"):
        raise InputError(
            f"{reading.table_options[0]} is for tables, and this file is read as {name}"
        )
    return READERS[name](path, reading)


def _format_of(path: Path, reading: Reading) -> str:
    suffix, recipe = extension(path), reading.recipe
    if suffix in EXTENSIONS:
        return EXTENSIONS[suffix]
    if suffix in (".xls", ".ods", ".json", ".jsonl", ".sdf", ".zip"):
        raise InputError(f"{suffix} files are not read: save it as CSV, xlsx, Parquet or SMILES")
    if recipe.kind == "items":
        return "items"
    lines = first_lines(path, reading)
    if not lines:
        raise InputError("it has no rows")
    if lines[0].startswith("#FPS1"):
        return "fps"
    if 2 * sum(bool(SVMLIGHT_START.match(line[:200])) for line in lines) > len(lines):
        return "svmlight"
    has_columns = (
        recipe.kind or recipe.columns or recipe.id_column or recipe.target or recipe.one_hot
    )
    return "items" if not has_columns and _are_sets(lines, path, reading) else "csv"


def _are_sets(lines: list[str], path: Path, reading: Reading) -> bool:
    """Words, on lines of no usual length. Anything less plain is left to --format."""
    separator = separator_of(path, reading, ",;\t")
    cut = (line[:10_000] for line in lines)
    rows = list(csv.reader(cut, delimiter=separator) if separator else map(str.split, cut))
    sets = [[cell for cell in row if cell.strip()] for row in rows]
    lengths = Counter(map(len, sets))
    cells = [cell for items in sets for cell in items]
    is_ragged = len(lengths) > 2 and 2 * max(lengths.values()) <= len(sets)
    is_wordy = 5 * sum(map(is_number, cells)) < len(cells)
    # A spreadsheet pads baskets with empty cells, but gaps under a full first line are a table's.
    may_be_table = {len(row) for row in rows} == {len(sets[0])}
    is_one_column = separator is None and extension(path) in (".csv", ".tsv")
    return is_ragged and is_wordy and not may_be_table and not is_one_column
