"""svmlight files: on each line a label, then index:value pairs."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from resonart._messages import InputError, quoted
from resonart.files.frames import Frame
from resonart.files.streams import Lines, Source


def read_svmlight(source: Source) -> Iterator[Frame]:
    def parse(batch: Lines) -> Frame | None:
        lines = [(number, line) for number, line in batch if not line.lstrip().startswith("#")]
        if not lines:
            return None
        try:
            rows = _parse([line for _, line in lines])
        except (ValueError, OverflowError):
            _blame_a_line(lines)
            raise
        labels = [line.split(None, 1)[0] for _, line in lines]
        table = {"label": ["" if ":" in label else label for label in labels]}
        return source.frame(table, [number for number, _ in lines], matrix=rows)

    return source.by_lines(parse)


def _parse(lines: list[str]) -> Any:
    from sklearn.datasets import load_svmlight_file  # Slow to import.

    # Index i is always column i. To guess where a file starts counting would shift the next file.
    rows = load_svmlight_file(
        io.BytesIO("\n".join(lines).encode()), zero_based=True, multilabel=True
    )[0]
    if rows.shape[0] != len(lines) or not np.isfinite(rows.data).all():
        raise ValueError("a value is missing or infinite")
    return rows


def _blame_a_line(lines: list[tuple[int, str]]) -> None:
    """scikit-learn does not say where it stopped."""
    for number, line in lines:
        try:
            _parse([line])
        except (ValueError, OverflowError) as error:
            raise InputError(f"{quoted(line)} is not an svmlight record: {error}", number) from None
