"""A file's or a pipe's bytes and lines, compressed or not, within limits."""

import codecs
import io
import itertools
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import webencodings
from xopen import xopen

from resonart._messages import InputError, blamed_on_the_file, listed, row_by_row
from resonart.files.cells import Places
from resonart.files.frames import Frame, Marks
from resonart.files.reading import Reading

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
MOST_LINE_CHARACTERS = 2**24
#: Beyond FREE_BYTES, a file may decompress to this many times its size. Real data stays under 200.
MOST_EXPANSION = 500
FREE_BYTES = 2**24
CHUNK_BYTES = 2**22
HEAD_LINES = 50
#: In a live stream a byte that is no text becomes a NUL, so that only its own row is refused.
codecs.register_error("resonart.nul", lambda error: ("\0", error.end))

Lines = list[tuple[int, str]]


def is_pipe(path: Path) -> bool:
    return str(path) == "-" or (path.exists() and not path.is_file() and not path.is_dir())


def extension(path: Path) -> str:
    """Parquet's own compression is often named too, as in x.parquet.gzip."""
    is_wrapped = path.suffix.lower() in (*COMPRESSED, ".gzip", ".snappy", ".zstd")
    return (path.with_suffix("") if is_wrapped else path).suffix.lower()


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"it decompresses to over {MOST_EXPANSION} times its size, which is the limit. If "
            "that is really your data, save it uncompressed"
        )


def checked_archive(file: IO[bytes], most_bytes: float) -> zipfile.ZipFile:
    """For zip files, before a library unpacks them."""
    archive = zipfile.ZipFile(file)
    unpacked = sum(member.file_size for member in archive.infolist())
    check_expansion(unpacked, file.seek(0, io.SEEK_END))
    if unpacked > most_bytes:
        raise InputError(f"it decompresses to over {most_bytes / 2**30:g} GiB, its format's limit")
    file.seek(0)
    return archive


class Piece(NamedTuple):
    """Whole lines, each with its end."""

    first_line: int
    text: str

    def since(self, line: int) -> "Piece":
        above = max(line - self.first_line, 0)
        return Piece(self.first_line + above, "".join(self.text.split("\n", above)[above:]))


def _as_it_arrives(stream: Any) -> Iterator[bytes]:
    """`read` would wait for a full chunk, with a signal that came meanwhile left unanswered."""
    while chunk := stream.read1(2**20):
        yield chunk


class Source(ExitStack):
    """One input. Its start can be looked at, even in a pipe, before it is read once."""

    def __init__(self, path: Path, reading: Reading, folder: Path | None = None) -> None:
        super().__init__()
        self.path, self.folder, self.reading, self.format = path, folder, reading, ""
        self.name = "standard input" if str(path) == "-" else str(path)
        self.is_live = reading.is_live and is_pipe(path)
        self._looked_at: list[Piece] = []
        self._rest, self._files = self._decoded(), {}  # type: ignore[var-annotated]

    def open(self) -> None:
        is_stdin = str(self.path) == "-"
        self.file: Any = sys.stdin.buffer if is_stdin else self.enter_context(self.path.open("rb"))
        if is_pipe(self.path) and not self.is_live:
            self.file = self._copy(_as_it_arrives(self.file))
        if self.path.suffix.lower() == ".zip":
            with blamed_on_the_file("a zip file"):
                archive = checked_archive(self.file, np.inf)
                names = [name for name in archive.namelist() if not name.endswith("/")]
                names = [name for name in names if not Path(name).name.startswith(".")]
                if len(names) != 1:
                    raise InputError(f"a zip must hold one file, not {listed(names) or 'none'}")
                self.path = Path(names[0])
                self.file = self._copy(_as_it_arrives(archive.open(names[0])))

    def seekable(self) -> IO[bytes]:
        """The file itself, or a decompressed copy."""
        if self.path.suffix.lower() not in COMPRESSED and not self.is_live:
            return self.file  # type: ignore[no-any-return]
        return self._copy(self._chunks())

    def frame(
        self, table: Any, numbers: Any, unit: str = "line", matrix: Any = None, **marks: Any
    ) -> Frame:
        table = table if isinstance(table, pa.Table) else pa.table(table)
        marked = Marks(self.format, **marks)
        return Frame(table, self.places(numbers, unit), marked, matrix, self.reading.notes)

    def places(self, numbers: Any, unit: str = "line") -> Places:
        files = self._files.setdefault(unit, [(0, self.name, unit)])
        return Places(np.asarray(numbers, np.int64), files)

    def bad_row(self, error: ValueError) -> Frame:
        if not self.is_live:
            raise error
        return Frame(pa.table({}), self.places([0]), fault=InputError(f"{self.name}: {error}"))

    def peek(self, least_lines: int = 1) -> str:
        """The first lines. A live pipe is waited on for no more than `least_lines`."""
        wanted = least_lines if self.is_live else HEAD_LINES
        while sum(piece.text.count("\n") for piece in self._looked_at) < wanted or not any(
            not piece.text.isspace() for piece in self._looked_at
        ):
            if (piece := next(self._rest, None)) is None:
                break
            self._looked_at.append(piece)
        return "".join(piece.text for piece in self._looked_at)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank."""
        text = self.peek().replace("\0", "\ufffd")
        lines = (line[:-1] for line in io.StringIO(text) if not line.isspace())
        return list(itertools.islice(lines, HEAD_LINES))

    def pieces(self) -> Iterator[Piece]:
        return itertools.chain(self._looked_at, self._rest)

    def by_lines(
        self, parse: Callable[[Lines], Frame | None], pieces: list[Piece] | None = None
    ) -> Iterator[Frame]:
        """Parses the lines that are not blank, some at a time."""
        for piece in pieces or self.pieces():
            numbered = enumerate(piece.text.split("\n")[:-1], piece.first_line)
            if lines := [(number, line) for number, line in numbered if line.strip()]:
                yield from filter(None, self._parsed(parse, lines))

    def check_text(self, piece: Piece) -> None:
        if (place := piece.text.find("\0")) >= 0:
            raise self.not_text(piece.first_line + piece.text.count("\n", 0, place))

    def not_text(self, line: int) -> InputError:
        if self.is_live:
            return InputError("it has a byte that is no text. If all do, name the `encoding`", line)
        return InputError("it holds a NUL, so it is not text, or needs `encoding='utf-16'`", line)

    def _parsed(self, parse: Callable[[Lines], Any], lines: Lines) -> Iterator[Frame | None]:
        def checked(rows: slice) -> Any:
            for line in lines[rows]:
                self.check_text(Piece(*line))
            return parse(lines[rows])

        for _, result in (
            row_by_row(checked, 0, len(lines)) if self.is_live else [(0, parse(lines))]
        ):
            yield self.bad_row(result) if isinstance(result, ValueError) else result

    def _copy(self, chunks: Iterator[bytes]) -> IO[bytes]:
        (copy := self.enter_context(TemporaryFile())).writelines(chunks)  # noqa: SIM115
        copy.seek(0)
        return copy

    def _chunks(self) -> Iterator[bytes]:
        """If live, whatever has arrived."""
        with blamed_on_the_file("a whole compressed file"):
            stream: Any = xopen(self.file, "rb", threads=0)
            total = 0
            while chunk := (stream.read1 if self.is_live else stream.read)(CHUNK_BYTES):
                total += len(chunk)
                if self.file.seekable():
                    check_expansion(total, self.file.tell())
                yield chunk

    def _decoded(self) -> Iterator[Piece]:
        """A byte order mark outranks the encoding."""
        codec = codecs.lookup(self.reading.encoding or "utf-8")
        fallback = webencodings.Encoding(codec.name, codec)
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        # A log goes on after a bad byte, which any program may write to it.
        is_log, unfinished, line = self.format == "log", io.StringIO(), 1
        # Programs write a JSON array on one line.
        most = np.inf if extension(self.path) == ".json" else MOST_LINE_CHARACTERS
        errors = "replace" if is_log else "resonart.nul" if self.is_live else "strict"
        try:
            for decoded in webencodings.iter_decode(self._chunks(), fallback, errors)[0]:
                text = newlines.decode(decoded)
                text = text.replace("\0", "\ufffd") if is_log else text
                if not self.is_live:
                    self.check_text(Piece(line, text))
                end = text.rfind("\n") + 1
                if unfinished.tell() + (text.index("\n") if end else len(text)) > most:
                    raise InputError(f"it is over the limit of {most:,} characters", line)
                if end:
                    yield Piece(line, unfinished.getvalue() + text[:end])
                    unfinished, line = io.StringIO(), line + text.count("\n")
                unfinished.write(text[end:])
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise InputError(
                f"it is not {codec.name} text. Name its encoding, as `encoding='cp1252'` for a "
                "file from Excel on Windows",
                line + before.count(b"\n"),
            ) from None
        if unfinished.tell():
            yield Piece(line, unfinished.getvalue() + "\n")
