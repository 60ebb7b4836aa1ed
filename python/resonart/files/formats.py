"""Which reader a file gets."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from resonart.files.arrays import read_npy, read_npz
from resonart.files.delimited import open_csv, records
from resonart.files.fps import read_fps
from resonart.files.header import SMILES_NAMES, is_number, is_smiles, key
from resonart.files.items import item_separator, read_items, read_log
from resonart.files.messages import InputError
from resonart.files.molecule_files import open_sdf, open_smiles
from resonart.files.reading import Batch, Sheet
from resonart.files.sentences import open_lines
from resonart.files.streams import Piece, Source, extension
from resonart.files.svmlight import read_svmlight
from resonart.files.tables import read_table
from resonart.files.typed_tables import open_json_lines, open_parquet
from resonart.files.workbooks import open_workbook

TABLES: dict[str, Callable[[Source], Sheet]] = {
    "csv": open_csv,
    "xlsx": open_workbook,
    "parquet": open_parquet,
    "jsonl": open_json_lines,
    "smiles": open_smiles,
    "sdf": open_sdf,
    "text": open_lines,
}
OTHERS: dict[str, Callable[[Source], Iterator[Batch]]] = {
    "fps": read_fps,
    "items": read_items,
    "log": read_log,
    "npy": read_npy,
    "npz": read_npz,
    "svmlight": read_svmlight,
}
FORMATS = [*TABLES, *OTHERS]
BINARY = ("xlsx", "parquet", "npy", "npz")
EXTENSIONS = {f".{name}": name for name in FORMATS if name not in ("csv", "text")} | {
    **dict.fromkeys([".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
    **dict.fromkeys([".smi", ".cxsmiles", ".ism"], "smiles"),
    **dict.fromkeys([".svm", ".libsvm"], "svmlight"),
    **dict.fromkeys([".sd", ".mol"], "sdf"),
    ".ndjson": "jsonl",
    ".pq": "parquet",
}
#: The options that only a table can honour.
FOR_TABLES = ("id", "columns", "ignore", "one-hot", "smiles", "text", "outcome")
#: Only the start of a line is needed, and a longer pattern could take long to fail.
SVMLIGHT_START = re.compile(r"\s*[-+\d.,e]+\s+(qid:\d+\s+)?\d+:[-+\d.e]+(\s|$)", re.IGNORECASE)
COMMON_WORD = re.compile(r"\b(the|an?|of|to|and|in|is|it|i|my|you|for|on|that|was|not)\b", re.I)


def read_file(source: Source) -> Iterator[Batch]:
    reading = source.reading
    name = reading.option("format") or EXTENSIONS.get(extension(source.path))
    if reading.recipe.kind and not reading.option("format"):  # As the model's first file was read.
        name = "log" if reading.recipe.is_log else None if name == "log" else name
    # A log goes on after a bad byte, which any program may write to it.
    source.is_strict = name != "log"
    if name not in BINARY and not source.head:
        raise InputError("it has no rows")
    if (name := name or _format_of_text(source)) in TABLES:
        return read_table(TABLES[name](source), reading)
    for option in filter(reading.options.__contains__, FOR_TABLES):
        raise InputError(f"--{option} is for tables, and this file is read as {name}")
    return OTHERS[name](source)


def _format_of_text(source: Source) -> str:
    recipe, lines = source.reading.recipe, [line[:10_000] for line in source.head]

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in lines) > len(lines)

    if lines[0].startswith("#FPS1"):
        return "fps"
    if re.match(r'\s*(\{\s*"|\[[-\d"])', lines[0]) and lines[0].rstrip()[-1] in "]}":
        return "jsonl"
    if extension(source.path) == ".json":
        raise InputError("only JSON Lines is read, with one object on each line")
    if recipe.kind == "items":
        return "items"
    if any(line.rstrip().endswith((" V2000", " V3000")) for line in lines[:4]):
        return "sdf"
    if mostly(lambda line: SVMLIGHT_START.match(line[:200])):
        return "svmlight"
    is_csv = extension(source.path) in (".csv", ".tsv")
    has_names = set(map(key, lines[0].split())) & set(SMILES_NAMES)
    if not (is_csv or has_names) and mostly(lambda line: is_smiles(line.split()[0])):
        return "smiles"
    if recipe.kind == "text" and not (recipe.text_column or is_csv):
        return "text"
    if recipe.kind or recipe.target or any(map(source.reading.options.get, FOR_TABLES)):
        return "csv"
    return _format_of_words(source, lines, is_csv)


def _format_of_words(source: Source, lines: list[str], is_csv: bool) -> str:
    """Words on lines of no usual length are no table. Anything less plain is left to --format."""
    separator, text = item_separator(source), "\n".join(lines) + "\n"
    rows = [cells for _, cells in records(Piece(1, text), separator, separator != " ")]
    sets = [[cell for cell in row if cell.strip()] for row in rows]
    lengths = Counter(map(len, sets))
    cells = [cell for items in sets for cell in items]
    is_wordy = 5 * sum(map(is_number, cells)) < len(cells)
    # A spreadsheet pads baskets with empty cells, but gaps under a full first line are a table's.
    if not is_wordy or (separator != " " and {len(row) for row in rows} == {len(sets[0])}):
        return "csv"
    if not is_csv and 10 * len(COMMON_WORD.findall(text)) > len(text.split()):
        return "text"
    return "items" if len(lengths) > 2 and 2 * max(lengths.values()) <= len(sets) else "csv"
