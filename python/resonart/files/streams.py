"""A file's bytes and lines, gzipped or not, within limits."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

import webencodings

MOST_LINE_CHARACTERS = 2**24
MOST_COLUMNS = 2**20
#: Beyond FREE_BYTES, a file may decompress to this many times its size. Real data stays under 200.
MOST_EXPANSION = 500
FREE_BYTES = 2**24
CHUNK_BYTES = 2**20


class InputError(ValueError):
    """What is wrong with an input file, and on which line or row."""

    def __init__(self, message: str, place: int | None = None, unit: str = "line") -> None:
        super().__init__(message if place is None else f"{unit} {place}: {message}")


def quoted(text: object) -> str:
    """Users' text for a message: short, and with no control characters."""
    shown = str(text)
    return repr(shown if len(shown) <= 50 else shown[:47] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def extension(path: Path) -> str:
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if is_gzipped(path) else file
        total = 0
        try:
            while chunk := stream.read(CHUNK_BYTES):
                total += len(chunk)
                check_expansion(total, file.tell())
                yield chunk
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"it is not a whole gzip file: {error}") from None


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"it decompresses to over {MOST_EXPANSION} times its size, which is the limit. If "
            "that is really your data, save it uncompressed"
        )


def check_archive(path: Path, most_bytes: int) -> None:
    """For the formats that are zip files, before their libraries unpack them."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_expansion(unpacked, path.stat().st_size)
    if unpacked > most_bytes:
        raise InputError(
            f"it decompresses to over {most_bytes >> 30} GiB, the limit for its format"
        )


def check_width(columns: int, line: int | None = None) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"there are {columns:,} columns, and the limit is {MOST_COLUMNS:,}", line)


@contextmanager
def blamed_on_the_file(kind: str) -> Iterator[None]:
    """Libraries that parse binary formats raise errors of many kinds on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as {kind}: {error}") from error


def seekable(path: Path, scratch: Path) -> Path:
    """The file itself, or a decompressed copy of it in `scratch`."""
    if not is_gzipped(path):
        return path
    copy: BinaryIO
    with NamedTemporaryFile(dir=scratch, suffix=extension(path), delete=False) as copy:  # type: ignore[assignment]
        copy.writelines(chunks(path))
    return Path(copy.name)


def lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Without their ends. A byte order mark outranks `encoding`, which is UTF-8 by default."""
    if webencodings.lookup(encoding := encoding or "utf-8") is None:
        raise InputError(f"--encoding {quoted(encoding)} is not known: try cp1252 or shift_jis")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished, count = "", 0
    try:
        for piece in webencodings.iter_decode(chunks(path), encoding, errors="strict")[0]:
            text = unfinished + newlines.decode(piece)
            if "\0" in text:
                line = count + text.count("\n", 0, text.index("\0")) + 1
                raise InputError(
                    "it holds a NUL, so it is not text, or needs --encoding utf-16", line
                )
            *whole, unfinished = text.split("\n")
            if len(whole[0] if whole else unfinished) > MOST_LINE_CHARACTERS:
                raise InputError(
                    f"it is over the limit of {MOST_LINE_CHARACTERS:,} characters", count + 1
                )
            count += len(whole)
            yield from whole
    except UnicodeDecodeError as error:
        raise InputError(
            f"it is not {error.encoding} text. Name its encoding, such as --encoding cp1252 for a "
            "file from Excel on Windows",
            count + error.object.count(b"\n", 0, error.start) + 1,
        ) from None
    if unfinished:
        yield unfinished


def filled_lines(path: Path, encoding: str | None) -> Iterator[list[tuple[int, str]]]:
    """The lines that are not blank, with their numbers, a megabyte or so at a time."""
    batch: list[tuple[int, str]] = []
    size = 0
    for number, line in enumerate(lines(path, encoding), 1):
        if line and not line.isspace():
            batch.append((number, line))
            size += len(line) + 50
            if size > CHUNK_BYTES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
