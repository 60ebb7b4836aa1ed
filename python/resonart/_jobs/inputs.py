"""From whatever a user has to a dataset: its frame, its encoder and its rows."""

import copy
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from resonart._engine.matrix import Matrix, as_wide_as
from resonart._engine.threads import check_threads, default_threads
from resonart._jobs.encoding import Precedent, chosen_encoder, refuse_idle_options
from resonart._jobs.options import Options
from resonart._messages import counted, log
from resonart._networks.estimator import with_sentences
from resonart._origin import Origin
from resonart._types import Data, Floats
from resonart.encoders._inputs import frame_of
from resonart.encoders._numbers import numbers_of
from resonart.encoders._roles import row_ids
from resonart.encoders._vectors import as_stated, stored_features
from resonart.files.cells import Column, name_of
from resonart.files.formats import EXTENSIONS
from resonart.files.frames import Frame
from resonart.files.output import is_sdf
from resonart.files.reading import Reading
from resonart.files.streams import extension
from resonart.report.outcome_values import outcome_column

SUFFIXES = {*EXTENSIONS, ".csv", ".tsv", ".txt", ".json", ".zip"}


@dataclass
class Dataset:
    frame: Frame
    #: None if the input holds features.
    encoder: Any
    origin: Origin
    #: An array, PackedBits or a CSR matrix.
    values: Any
    id: Column | None
    target: Column | None

    def ids(self) -> Any:
        return row_ids(self.frame, self.id, self.encoder)

    def rows_for(self, model: Any) -> Matrix:
        """As a fitted model is to learn them."""
        return with_sentences(model._as_rows(self.values, learns=True), self.encoder, self.frame)

    def weights(self, options: Options) -> Floats | None:
        if not (name := options.given("weight").get("weight")):
            return None
        numbers = numbers_of(column := self.frame.column(name, True), options.decimal)
        column.refuse(~(numbers >= 0), "needs a weight of 0 or more, and has {}")
        return numbers

    @property
    def precedent(self) -> Precedent:
        return Precedent(self.encoder, self.origin, self.values.shape[1])


def paths_of(data: Data) -> list[Path]:
    """Empty if the data is in memory. A list of texts is paths only if they look like it."""
    items = [data] if isinstance(data, str | os.PathLike) else data

    def is_path(item: Any) -> bool:
        if not isinstance(item, str):
            return isinstance(item, os.PathLike)
        # Path.exists raises on a long sentence.
        return os.path.lexists(item) or (" " not in item and extension(Path(item)) in SUFFIXES)

    are_paths = items is not data or (isinstance(items, list | tuple) and all(map(is_path, items)))
    return list(map(Path, items)) if are_paths else []


def reading_for(options: Options, precedent: Precedent | None, is_live: bool = False) -> Reading:
    named = options.given("id text smiles target outcome weight")
    expected = [*named.values(), *(options.columns or []), *(options.ignore or [])]
    wants_table, outputs = (
        bool(expected or options.one_hot),
        (options.output, vars(options).get("summary")),
    )
    return Reading(
        **options.given("format header separator no_quotes encoding sheet"),
        origin=copy.deepcopy(precedent.origin) if precedent else Origin(),
        expected=expected + (precedent.column_names() if precedent else []),
        wants_table=wants_table,
        keeps_structures=any(map(is_sdf, outputs)),
        is_live=is_live,
        threads=check_threads(options.threads) or default_threads(),
    )


def read(data: Data, options: Options, precedent: Precedent | None = None) -> Dataset:
    """All of the input, and a log of how it was read."""
    reading = reading_for(options, precedent)
    return logged(prepared(frame_of(paths_of(data) or data, reading), options, reading, precedent))


def logged(data: Dataset) -> Dataset:
    count, width = data.values.shape
    log.info(f"Read {counted(count, 'row')} of {counted(width, 'feature')}.")
    log_notes(data.frame.notes)
    return data


def log_notes(notes: Any) -> None:
    for line, is_warning in notes:
        log.log(logging.WARNING if is_warning else logging.INFO, f"  {line}")


def prepared(
    frame: Frame,
    options: Options,
    reading: Reading,
    precedent: Precedent | None,
    is_whole: bool = True,
) -> Dataset:
    """With a precedent, the rows are made as that one's were, and new categories may be learned."""
    origin = reading.origin
    frame = _as_rows(frame, options, origin, precedent and precedent.width)
    if frame.marks.format == "svmlight":
        target = frame.find("label")
    else:
        target = frame.column(options.target, True) if options.target else frame.find(origin.target)
    reserved = {target: "target"} if target else {}
    reserved |= {outcome_column(frame, options.outcome)[0]: "outcome"} if options.outcome else {}
    reserved |= {frame.column(name, True): "weight" for name in options.given("weight").values()}
    encoder, own, id_column = chosen_encoder(frame, options, origin, reserved, precedent, is_whole)
    refuse_idle_options(options, reading.formats, frame, encoder)
    if precedent is None:
        origin.id, origin.target = name_of(id_column), name_of(target)
    learns = not precedent or precedent.grows
    values = stored_features(frame, encoder) if own is None else encoder._values(own, learns)
    values = as_wide_as(values, max(values.shape[1], precedent.width if precedent else 1))
    return Dataset(frame, encoder, origin, values, id_column, target)


def _as_rows(frame: Frame, options: Options, origin: Origin, width: int | None) -> Frame:
    """Notes in the origin what the options say of an array."""
    origin.packed = options.packed or origin.packed
    origin.image_shape = list(options.image_shape or []) or origin.image_shape
    frame = as_stated(frame, origin, options.bits or width)
    if not isinstance(array := frame.matrix, np.ndarray):
        return frame
    is_settled = origin.packed or origin.image_shape or width == array.shape[1]
    if array.dtype in (np.uint8, np.int8) and not is_settled and array.view(np.uint8).max() > 1:
        raise frame.error(
            "its bytes may be packed bits. Give `packed='big'` (NumPy, bblean), `packed='little'` "
            "(RDKit), or `packed='no'` if they are plain numbers"
        )
    return frame
