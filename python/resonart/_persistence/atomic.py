"""Writing a file so that it appears whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from resonart._types import FilePath


def is_stream(path: Path) -> bool:
    """Whether it names a device, a pipe or an open descriptor, which must not be replaced."""
    return _descriptor_of(path) is not None or (path.exists() and not path.is_file())


def check_writable(path: Path) -> None:
    """A rename needs leave only from the folder, and so would replace a read-only file."""
    if is_stream(path):
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", str(path))
    for place, what in [(target, "it"), (target.parent, "its folder")]:
        if place.exists() and not (place.stat().st_mode & 0o222 and os.access(place, os.W_OK)):
            raise PermissionError(errno.EACCES, f"{what} is read-only", str(path))


def open_stream(path: Path) -> IO[bytes]:
    """Opening /dev/stdout anew would empty a file behind it, and lose the shell's place there."""
    descriptor = _descriptor_of(path)
    return path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Yields a new file, which takes the place of `path` once the block has succeeded."""
    target = Path(path)
    if is_stream(target):
        with open_stream(target) as stream, tempfile.TemporaryFile() as whole:
            yield whole
            whole.seek(0)
            shutil.copyfileobj(whole, stream)
        return
    check_writable(target)
    target = target.resolve()  # A link goes on pointing to it.
    unfinished = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with unfinished.open("xb") as file:
            if target.exists():
                shutil.copymode(target, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Makes the rename outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _descriptor_of(path: Path) -> int | None:
    for _ in range(40):  # As many links as Linux follows.
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
