"""How files are to be read."""

from collections.abc import Collection
from dataclasses import dataclass, field

from resonart._origin import Origin
from resonart.files.frames import Notes


@dataclass
class Reading:
    """Where a setting is None, the file itself decides."""

    format: str | None = None
    #: The header's line, or 0 if there is none.
    header: int | None = None
    separator: str | None = None
    no_quotes: bool = False
    encoding: str | None = None
    sheet: str | None = None

    #: How earlier input was read. The readers fill in what it lacks.
    origin: Origin = field(default_factory=Origin)
    #: Columns that the caller will ask for. They show which row is the header.
    expected: Collection[str] = ()
    #: Whether text must be a table, even if its lines look like sets or sentences.
    wants_table: bool = False
    #: Whether an SDF's own text of each molecule is wanted.
    keeps_structures: bool = False
    #: Whether a pipe's rows are given as they come, each bad one as a frame with a fault.
    is_live: bool = False
    threads: int = 1

    notes: Notes = field(default_factory=Notes)
    #: Those of the files so far.
    formats: set[str] = field(default_factory=set)
