"""Parquet, Arrow and JSON, whose values come with types."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import dataset, parquet

from resonart._messages import InputError, blamed_on_the_file, check_width, listed
from resonart.files.cells import as_cells
from resonart.files.frames import Frame
from resonart.files.streams import Lines, Source

#: `resonart encode` names its column of features and their encoder in a table's metadata.
FEATURES_KEY, ENCODER_KEY = b"resonart.features", b"resonart.encoder"


def read_parquet(source: Source) -> Iterator[Frame]:
    with blamed_on_the_file("Parquet"):
        file = parquet.ParquetFile(source.seekable(), buffer_size=2**20, pre_buffer=False)
        schema = file.schema_arrow
        has_lists = any(pa.types.is_nested(getattr(t, "storage_type", t)) for t in schema.types)
        batches = file.iter_batches(4096 if has_lists else 2**20 // (len(schema) + 1) + 1)
        yield from _frames(source, schema, batches)


def read_arrow(source: Source) -> Iterator[Frame]:
    """Feather is Arrow's file form. Hugging Face's datasets write its stream form."""
    with blamed_on_the_file("Arrow"):
        is_file = (file := source.seekable()).read(6) == b"ARROW1"
        file.seek(0)
        reader = pa.ipc.open_file(file) if is_file else pa.ipc.open_stream(file)
        batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
        yield from _frames(source, reader.schema, batches)


def marks_of(schema: pa.Schema) -> dict[str, Any]:
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    marks: dict[str, Any] = {"indexes": [name for name in indexes if name in schema.names]}
    if (features := (schema.metadata or {}).get(FEATURES_KEY, b"").decode()) in schema.names:
        marks |= {"hidden": [features], "encoder": schema.metadata[ENCODER_KEY].decode()}
    return marks


def _frames(source: Source, schema: pa.Schema, batches: Iterable[Any]) -> Iterator[Frame]:
    check_width(len(schema))
    first, marks, constants = 0, marks_of(schema), _partition_values(source.path, source.folder)
    # pandas keeps an index that counts in steps in the metadata alone.
    ranges = {
        str(index["name"] or "__index_level_0__"): index
        for index in (schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(index, dict)
        and (index["name"], index["start"], index["step"]) != (None, 0, 1)
    }
    marks["indexes"] += list(ranges.keys() - set(schema.names))
    for batch in filter(len, batches):
        table, rows = pa.table(batch), np.arange(first, first := first + len(batch))
        added = {name: [index["start"] + index["step"] * rows] for name, index in ranges.items()}
        added |= {name: pa.repeat(value, len(rows)) for name, value in constants.items()}
        for name in (name for name in added if name not in schema.names):
            table = table.append_column(name, added[name])
        yield source.frame(table, rows, "row", **marks)


def _partition_values(part: Path, folder: Path | None) -> dict[str, Any]:
    """Those in the names of a Hive folder, as text."""
    if folder is None:
        return {}
    names = [name.partition("=")[0] for name in part.relative_to(folder).parts[:-1] if "=" in name]
    texts = pa.schema(dict.fromkeys(names, pa.string()))
    found = dataset.partitioning(texts, flavor="hive").parse(
        f"/{part.relative_to(folder).as_posix()}"
    )
    values = dataset.get_partition_keys(found)
    return {name: pa.scalar(values.get(name), pa.string()) for name in names}


def read_json_lines(source: Source) -> Iterator[Frame]:
    """A key that a line lacks is a missing value. In a live stream the first line has them all."""
    names: dict[str, None] = {}
    takes_all = source.is_live and not source.reading.expected

    def parse(lines: Lines) -> Frame:
        records = list(map(_record, _values(lines), (number for number, _ in lines)))
        known = names or dict.fromkeys(records[0])
        if takes_all and (new := sorted({key for row in records for key in row} - known.keys())):
            raise InputError(f"the first line had no {listed(new)}", lines[0][0])
        names.update(known)
        table = _table(records, known if source.is_live else None)
        return source.frame(table, [number for number, _ in lines])

    return source.by_lines(parse)


def read_json(source: Source) -> Iterator[Frame]:
    """An array of records, which is read whole."""
    values = _parsed("".join(piece.text for piece in source.pieces()), 1)
    if not isinstance(values, list):
        raise InputError("its JSON must be an array of records, or one record on each line")
    if records := [_record(value, row, "row") for row, value in enumerate(values)]:
        yield source.frame(_table(records, None), range(len(records)), "row")


def _values(lines: Lines) -> list[Any]:
    """As one array they parse several times faster. Only one by one do they name a bad line."""
    with suppress(ValueError, RecursionError):
        if len(values := json.loads(f"[{','.join(line for _, line in lines)}]")) == len(lines):
            return list(values)
    return [_parsed(line, number) for number, line in lines]


def _parsed(text: str, first_line: int) -> Any:
    """pyarrow's reader would round long ids and rewrite dates, and refuses Python's NaN."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"it is not JSON: {getattr(error, 'msg', error)}", line) from None


def _record(value: Any, place: int, unit: str = "line") -> dict[str, Any]:
    """A list is a column called 1."""
    if not isinstance(value, dict | list):
        raise InputError("it must be one JSON object", place, unit)
    return value if isinstance(value, dict) else {"1": value}


def _table(records: list[dict[str, Any]], names: Iterable[str] | None) -> pa.Table:
    names = list(names or {name: None for record in records for name in record})
    check_width(len(names))
    with blamed_on_the_file("JSON"):
        return pa.table({name: as_cells([row.get(name) for row in records]) for name in names})
