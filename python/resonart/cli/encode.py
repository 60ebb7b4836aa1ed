"""`resonart encode`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._engine.matrix import dense_floats
from resonart._engine.packed import PackedBits
from resonart._jobs.inputs import read
from resonart._jobs.options import Options
from resonart._messages import UsageError, log
from resonart.encoders import TokenEncoder
from resonart.files.output import check_targets, is_parquet, write_table
from resonart.files.scratch import block_slices
from resonart.files.typed_tables import ENCODER_KEY, FEATURES_KEY


def encode(inputs: list[Path], output: Path, **given: Any) -> None:
    if not is_parquet(output):
        raise UsageError("features go to a .parquet file")
    check_targets(inputs, table=output)
    data = read(inputs, Options(**given))
    if data.frame.matrix is not None or isinstance(data.encoder, TokenEncoder):
        raise UsageError("this input has no slow step to skip: give it to the commands as it is")
    columns, name = {column.name: column.cells for column in data.frame.columns}, "features"
    if data.id and not data.frame.find("id"):
        columns = {"id": data.ids()} | columns
    while name in columns:
        name += "_"
    blocks = block_slices(*data.values.shape)
    columns[name] = pa.chunked_array([_cells(data.values[rows]) for rows in blocks])
    write_table(output, columns, {FEATURES_KEY: name, ENCODER_KEY: data.encoder._signature()})
    log.info(f"The features are in the column {name!r}.")


def _cells(values: Any) -> pa.Array:
    if isinstance(values, PackedBits):
        data = pa.py_buffer(np.ascontiguousarray(values.data))
        return pa.Array.from_buffers(pa.binary(values.data.shape[1]), len(values), [None, data])
    flat = (values if isinstance(values, np.ndarray) else dense_floats(values)).ravel()
    return pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
