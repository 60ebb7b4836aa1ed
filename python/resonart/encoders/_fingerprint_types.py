"""The fingerprints that are made from molecules, and the `#type` of an FPS file that has them."""

import re
from typing import NamedTuple


class FingerprintType(NamedTuple):
    #: chemfp's name, and those of its versions that today's RDKit reproduces.
    name: str
    versions: tuple[str, ...]
    #: The value of each setting that a file may state, in any version's spelling.
    settings: str
    #: One of these must be stated, since chemfp's default is another.
    needs: tuple[str, ...] = ()


_COMMON = "countBounds=1,2,4,8 countSimulation=0 includeChirality=0 "
_MORGAN = _COMMON + (
    "useChirality=0 useFeatures=0 useBondTypes=1 includeRingMembership=1 "
    "includeRedundantEnvironments=0 onlyNonzeroInvariants=0 "
)
_CHIRAL = "useChirality=1", "includeChirality=1"
_PATHS = "minPath=1 maxPath=7 nBitsPerHash=2 numBitsPerFeature=2 useHs=1 branchedPaths=1"
_PAIRS = "minLength=1 maxLength=30 minDistance=1 maxDistance=30 nBitsPerEntry=4 use2D=1"
MORGAN = "RDKit-Morgan"

FINGERPRINTS = {
    "morgan": FingerprintType(MORGAN, ("1", "2"), _MORGAN),
    "chiral": FingerprintType(MORGAN, ("1", "2"), _MORGAN + " ".join(_CHIRAL), _CHIRAL),
    "counts": FingerprintType(
        MORGAN, ("2",), _MORGAN + "countSimulation=1", ("countSimulation=1",)
    ),
    "maccs": FingerprintType("RDKit-MACCS166", ("2",), ""),
    "rdkit": FingerprintType("RDKit-Fingerprint", ("2", "3"), f"{_COMMON}{_PATHS} useBondOrder=1"),
    "atompair": FingerprintType(
        "RDKit-AtomPair", ("2", "3"), f"{_COMMON}{_PAIRS} countSimulation=1"
    ),
}


def has_radius(kind: str) -> bool:
    return FINGERPRINTS[kind].name == MORGAN


def is_reproduced(stated: str, kind: str, radius: int | None, n_bits: int | None) -> bool:
    """Whether a file of the stated type has the bits that we would make. An unknown setting may
    change them, and so is refused.
    """
    ours, (family, *settings) = FINGERPRINTS[kind], stated.split() or [""]
    name, _, version = family.partition("/")
    values = dict(re.findall(r"(\w+)=(\S+)", f"{ours.settings} fpSize={n_bits} radius={radius}"))
    if has_radius(kind) and "radius=" not in stated:
        settings.append("radius=2" if version == "1" else "radius=3")  # chemfp's defaults.
    return (
        name == ours.name
        and version in ours.versions
        and set(settings) <= {f"{key}={value}" for key, value in values.items()}
        and (not ours.needs or not set(ours.needs).isdisjoint(settings))
    )
