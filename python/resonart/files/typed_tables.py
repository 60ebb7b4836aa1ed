"""Parquet and JSON Lines, whose columns come with types."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import json, parquet

from resonart.files.messages import InputError, blamed_on_the_file, check_width, listed
from resonart.files.reading import Block, Sheet
from resonart.files.streams import Piece, Source, seekable


def open_parquet(source: Source) -> Sheet:
    with blamed_on_the_file("Parquet"):
        path = seekable(source.path, source.reading.scratch)
        file = parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        schema = file.schema_arrow
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    check_width(len(schema))
    has_lists = any(pa.types.is_nested(getattr(t, "storage_type", t)) for t in schema.types)

    def blocks() -> Iterator[Block]:
        first = 0
        with blamed_on_the_file("Parquet"):
            for batch in file.iter_batches(4096 if has_lists else 2**20 // (len(schema) + 1) + 1):
                yield Block(np.arange(first, first + len(batch)), batch.columns)
                first += len(batch)

    return Sheet(schema.names, blocks(), "row", [at for at in indexes if at in schema.names])


def open_json_lines(source: Source) -> Sheet:
    """A key that a line lacks is a missing value. A line that is a list is a column called 1."""
    start = [Piece(1, source.head[0] + "\n")] if source.is_live else source.preview()
    names = list({name: None for at in start for name in _parse(at)[1].column_names})
    check_width(len(names))
    recipe = source.reading.recipe
    takes_all = not (recipe.columns or recipe.text_column or recipe.smiles_column)

    def parse(piece: Piece) -> Block:
        places, table = _parse(piece)
        if takes_all and (new := sorted(set(table.column_names) - set(names))):
            raise InputError(f"the first line had no {listed(new)}", places[0])
        cells = dict(zip(table.column_names, table.columns, strict=True))
        gaps = pa.chunked_array([pa.nulls(len(table))])
        return Block(places, [cells.get(name, gaps).combine_chunks() for name in names])

    return Sheet(names, source.parsed(parse))


def _parse(piece: Piece) -> tuple[np.ndarray, pa.Table]:
    lines = {number: line for number, line in piece.numbered() if line.strip()}
    places = np.array(list(lines), np.int64)
    if not lines:
        return places, pa.table({})
    data = "\n".join(f'{{"1":{at}}}' if at[0] == "[" else at for at in lines.values()).encode()
    try:
        table = json.read_json(
            pa.BufferReader(data), json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        )
    except pa.ArrowException as error:
        row = re.search(r" in row (\d+)", str(error))
        fault = f"it must be one JSON object, typed as the others are ({error})"
        raise InputError(
            fault.replace(row[0], "") if row else fault,
            places[min(int(row[1]) if row else 0, len(places) - 1)],
        ) from None
    if len(table) != len(places):
        raise InputError("each line must be one JSON object")
    return places, table
