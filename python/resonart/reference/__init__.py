"""The models in plain Python, to be read beside the papers. The core must give their labels."""

from resonart.reference.art1 import ART1

__all__ = ["ART1"]
