"""A file's or a pipe's bytes and lines, compressed or not, within limits."""

import codecs
import io
import itertools
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import webencodings
from xopen import xopen

from resonart.files.messages import InputError, Result, blamed_on_the_file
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


def is_pipe(path: Path) -> bool:
    return str(path) == "-" or not path.is_file()


def extension(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def chunks(path: Path, is_live: bool = False) -> Iterator[bytes]:
    """If live, whatever has arrived."""
    opened: Any = nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")
    with opened as file, blamed_on_the_file("a whole compressed file"):
        stream: Any = xopen(file, "rb", threads=0)
        total = 0
        while chunk := (stream.read1 if is_live else stream.read)(CHUNK_BYTES):
            total += len(chunk)
            if file.seekable():
                check_expansion(total, file.tell())
            yield chunk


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


def seekable(path: Path, scratch: Path) -> Path:
    """The file itself, or a decompressed copy of it in `scratch`."""
    if path.suffix.lower() not in COMPRESSED:
        return path
    with NamedTemporaryFile(dir=scratch, suffix=extension(path), delete=False) as copy:
        copy.writelines(chunks(path))
    return Path(copy.name)


Lines = list[tuple[int, str]]


class Piece(NamedTuple):
    """Whole lines, each with its end."""

    first_line: int
    text: str

    def numbered(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.first_line)


class Source:
    """One input. Its start can be looked at, even in a pipe, before it is read once."""

    def __init__(self, path: Path, reading: Reading, is_live: bool = False) -> None:
        self.path, self.reading, self.is_live = path, reading, is_live
        self.is_strict = True
        self._looked_at: list[Piece] = []
        self._rest = self._decoded()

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
        yield from self._looked_at
        yield from self._rest

    def preview(self) -> Iterator[Piece]:
        """All of a file beforehand, but only the start of a live pipe."""
        return iter([Piece(1, self.peek())]) if self.is_live else self._decoded()

    def parsed(
        self,
        parse: Callable[[Piece], Result],
        pieces: Iterable[Piece] | None = None,
        record: str = ".*\n",
    ) -> Iterator[Result]:
        """Each piece, or in a live stream each stretch of records between the bad ones."""
        for piece in self.pieces() if pieces is None else pieces:
            yield from self._parsed(parse, piece, record) if self.is_live else [parse(piece)]

    def by_lines(self, parse: Callable[[Lines], Result]) -> Iterator[Result]:
        """The same for lines that are not blank."""

        def parse_filled(piece: Piece) -> list[Result]:
            lines = [(number, line) for number, line in piece.numbered() if line.strip()]
            return [parse(lines)] if lines else []

        return itertools.chain.from_iterable(self.parsed(parse_filled))

    def _parsed(
        self, parse: Callable[[Piece], Result], piece: Piece, record: str
    ) -> Iterator[Result]:
        records = re.findall(record, piece.text)
        lines = list(itertools.accumulate(at.count("\n") for at in ["", *records]))

        def work(rows: slice) -> Result:
            part = Piece(piece.first_line + lines[rows.start], "".join(records[rows]))
            self.check_text(part)
            return parse(part)

        return self.reading.by_rows(work, len(records))

    def check_text(self, piece: Piece) -> None:
        if (place := piece.text.find("\0")) >= 0:
            fault = "it holds a NUL, so it is not text, or needs --encoding utf-16"
            if self.is_live:
                fault = "it has a byte that is no text. If all rows do, name their --encoding"
            raise InputError(fault, piece.first_line + piece.text.count("\n", 0, place))

    def filled_lines(self) -> Iterator[Lines]:
        """The lines that are not blank, with their numbers, a piece at a time."""
        return self.by_lines(list)

    def _decoded(self) -> Iterator[Piece]:
        """A byte order mark outranks the encoding."""
        codec = codecs.lookup(self.reading.option("encoding") or "utf-8")
        fallback = webencodings.Encoding(codec.name, codec)
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        unfinished, line, errors = "", 1, "strict" if self.is_strict else "replace"
        errors = "resonart.nul" if self.is_strict and self.is_live else errors
        try:
            data = chunks(self.path, self.is_live)
            for decoded in webencodings.iter_decode(data, fallback, errors)[0]:
                text = unfinished + newlines.decode(decoded)
                text = text if self.is_strict else text.replace("\0", "\ufffd")
                if not self.is_live:
                    self.check_text(Piece(line, text))
                end = text.rfind("\n") + 1
                if (text.index("\n") if end else len(text)) > MOST_LINE_CHARACTERS:
                    fault = f"it is over the limit of {MOST_LINE_CHARACTERS:,} characters"
                    raise InputError(fault, line)
                unfinished = text[end:]
                if end:
                    yield Piece(line, text[:end])
                    line += text.count("\n")
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise InputError(
                f"it is not {codec.name} text. Name its encoding, such as --encoding cp1252 for a "
                "file from Excel on Windows",
                line + before.count(b"\n"),
            ) from None
        if unfinished:
            yield Piece(line, unfinished + "\n")
