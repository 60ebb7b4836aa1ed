"""The container of a model file: a zip of one JSON header and some .npy arrays.

docs/architecture.md describes it. What the header says of a model is the estimators' business.
"""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from resonart._persistence.atomic import replacing
from resonart._types import Array, FilePath
from resonart._version import __version__

FORMAT_VERSION = 3
HEADER = "resonart.json"
#: Where a zip file has its signature, and its first member's name.
SIGNATURE = {0: b"PK\x03\x04", 30: HEADER.encode()}
END_OF_ZIP = b"PK\x05\x06"
#: Pieces of this size keep Ctrl-C prompt.
PIECE_BYTES = 2**24


class Unreadable(ValueError):
    """Says what is wrong with a file, to follow its name."""


def write(path: FilePath, state: dict[str, Any]) -> None:
    """`state` holds what JSON can, and arrays."""
    arrays: dict[str, Array] = {}

    def set_aside(value: Any) -> Any:
        if (
            isinstance(value, np.generic | np.ndarray)
            and not value.ndim
            and value.dtype.kind in "biuf"
        ):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise ValueError(
                f"a model file cannot hold {value!r}: use text or numbers, or else pickle the model"
            )
        arrays[name := f"{len(arrays)}.npy"] = value
        return {"array": name}

    header = {"format_version": FORMAT_VERSION, "written_by": __version__, "model": state}
    text = json.dumps(header, default=set_aside, indent=1)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(
                    member, np.ascontiguousarray(array), (1, 0), allow_pickle=False
                )


def read(path: FilePath) -> tuple[int, Any]:
    """The format version and the state. It claims no more memory than the file's size needs."""
    with Path(path).open("rb") as file:
        _check_ends(file)
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, Path(path).stat().st_size)
        except (Unreadable, MemoryError):
            raise
        # Damage can make zipfile and NumPy's header parser raise errors of a dozen kinds.
        except Exception as error:
            raise Unreadable(f"is damaged: {error}") from error


def check_version(version: Any) -> None:
    if type(version) is not int or version < 1:
        raise Unreadable("is damaged: it states no format version")
    if version > FORMAT_VERSION:
        raise Unreadable(
            f"is of a newer format, version {version}, and this resonart reads up to version "
            f"{FORMAT_VERSION}: upgrade resonart"
        )


def _check_ends(file: BinaryIO) -> None:
    start = file.read(64)
    if not all(part.startswith(start[at : at + len(part)]) for at, part in SIGNATURE.items()):
        raise Unreadable("is not a resonart model file")
    file.seek(max(file.seek(0, io.SEEK_END) - 22, 0))
    if len(start) < 64 or file.read(4) != END_OF_ZIP:
        raise Unreadable("is truncated: its end is missing")


def _read_archive(archive: zipfile.ZipFile, file_size: int) -> tuple[int, Any]:
    members = {member.filename: member for member in archive.infolist()}
    if any(member.compress_type != zipfile.ZIP_STORED for member in members.values()):
        raise Unreadable("is damaged: a part of it is compressed")
    if sum(max(member.file_size, member.compress_size) for member in members.values()) > file_size:
        raise Unreadable("is damaged: its parts claim more bytes than it has")

    def take_array(entry: dict[str, Any]) -> Any:
        # Popped, so that a header cannot multiply one array's memory by naming it again.
        is_array = list(entry) == ["array"] and isinstance(entry["array"], str)
        return _read_array(archive, members.pop(entry["array"])) if is_array else entry

    text = archive.read(members.pop(HEADER))
    header = json.loads(text)
    check_version(header.get("format_version") if isinstance(header, dict) else None)
    return header["format_version"], json.loads(text, object_hook=take_array)["model"]


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    content = bytearray()
    with archive.open(member) as stream:  # Reading to the end checks the member's CRC-32.
        while piece := stream.read(PIECE_BYTES):
            content += piece
    start = io.BytesIO(content[: 2**16 + 10])
    if np.lib.format.read_magic(start) != (1, 0):
        raise ValueError(f"{member.filename} is not in version 1.0 of the .npy format")
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(start)
    if (
        is_fortran
        or dtype.hasobject
        or math.prod(shape) * dtype.itemsize != len(content) - start.tell()
    ):
        raise Unreadable(
            f"contradicts itself: {member.filename} is not the array that it claims to be"
        )
    return np.frombuffer(content, dtype, offset=start.tell()).reshape(shape)
