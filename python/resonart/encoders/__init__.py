"""scikit-learn transformers that turn tables, molecules, sentences and tokens into rows.

``resonart.cluster`` and ``resonart.train`` choose one, and the model keeps it as ``encoder_``.
"""

from resonart.encoders._molecules import MoleculeEncoder
from resonart.encoders._tables import TableEncoder
from resonart.encoders._text import TextEncoder
from resonart.encoders._tokens import TokenEncoder

__all__ = ["MoleculeEncoder", "TableEncoder", "TextEncoder", "TokenEncoder"]
