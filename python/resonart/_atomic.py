"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from resonart._types import FilePath


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yields a new file beside `path`, which takes its place once the block has succeeded."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A device or a pipe must not be replaced.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()  # A link goes on pointing to it.
    unfinished = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        file = unfinished.open("xb")
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    try:
        with file:
            if target.exists():
                shutil.copymode(target, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
