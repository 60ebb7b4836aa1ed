"""Small pictures as data URIs, so that a page needs no other file."""

import base64
import io
import re
from collections.abc import Collection, Sequence

import numpy as np

from resonart._extras import import_extra
from resonart._types import Floats
from resonart.encoders._molecules import generator, molecule

#: A larger molecule would be a blur, and would take long to lay out.
MOST_ATOMS = 150


def draw_image(pixels: Floats, shape: Sequence[int]) -> str:
    shares = (pixels / 2 - pixels.min() / 2) / (np.ptp(pixels / 2) or 1)
    is_colour = list(shape[2:]) == [3]
    levels = np.round(255 * (shares if is_colour else 1 - shares)).astype(np.uint8)
    image = import_extra("PIL.Image", "plot").fromarray(
        levels.reshape(shape if is_colour else shape[:2])
    )
    image.thumbnail((64, 64))
    image.save(png := io.BytesIO(), "png")
    return _data_uri("image/png", png.getvalue())


def draw_molecule(
    smiles: str, core: str, bits: Collection[int] = (), radius: int | None = None, n_bits: int = 1
) -> str | None:
    """Turned so that `core`, a SMARTS, always lies the same way. With a radius, it marks the atoms
    whose surroundings, beyond the atom alone, set any of `bits`.
    """
    parsed, atoms = molecule(smiles), []
    if parsed is None or parsed.GetNumAtoms() > MOST_ATOMS:
        return None
    if core:
        depictor = import_extra("rdkit.Chem.rdDepictor", "smiles")
        depictor.Compute2DCoords(
            pattern := import_extra("rdkit.Chem", "smiles").MolFromSmarts(core)
        )
        depictor.GenerateDepictionMatching2DStructure(parsed, pattern, acceptFailure=True)
    if radius is not None:
        origins = import_extra("rdkit.Chem.rdFingerprintGenerator", "smiles").AdditionalOutput()
        origins.AllocateBitInfoMap()
        generator("morgan", radius, n_bits).GetFingerprint(parsed, additionalOutput=origins)
        sources = (
            source
            for bit, found in origins.GetBitInfoMap().items()
            if bit in bits
            for source in found
        )
        atoms = sorted({atom for atom, reach in sources if reach >= min(radius, 1)})
    canvas = import_extra("rdkit.Chem.Draw.rdMolDraw2D", "smiles").MolDraw2DSVG(200, 150)
    canvas.DrawMolecule(parsed, highlightAtoms=atoms)
    canvas.FinishDrawing()
    # Half of the text is classes, and styles that are the default.
    idle = r"class='[^']*'|fill-rule:evenodd;|;stroke-(linecap:butt|linejoin:miter|opacity:1\b)"
    return _data_uri("image/svg+xml", re.sub(idle, "", canvas.GetDrawingText()).encode())


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
