"""What a model remembers of its first input, beside its encoder."""

from dataclasses import dataclass
from typing import Literal

Fingerprint = Literal["morgan", "chiral", "counts", "maccs", "rdkit", "atompair"]
Packed = Literal["big", "little", "no"]


@dataclass
class Origin:
    """Later input is read in the same way, where it does not say otherwise."""

    format: str | None = None
    has_header: bool | None = None
    #: Between the items of a line.
    separator: str | None = None
    #: As an FPS file states it.
    fingerprint_type: str | None = None
    packed: Packed | None = None
    image_shape: list[int] | None = None
    id: str | None = None
    target: str | None = None
