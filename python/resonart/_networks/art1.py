"""ART1, for binary rows."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.layout import Layout
from resonart._engine.packed import PackedBits
from resonart._engine.parameters import check_number
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Sets
from resonart._networks.estimator import registered

#: Sparse rows up to this width are faster packed, and take at most 512 bytes so.
WIDEST_PACKED_SPARSE = 4096


@registered
class ART1(BaseART):
    """ART1 (Carpenter and Grossberg 1987): clusters fingerprints, baskets and other binary rows.

    A cluster's prototype, or template, is the bits that its members share. After a ``fit`` that
    converged, any two members have a Tanimoto similarity of at least v / (2 - v), for vigilance v.
    ``prototypes_`` is PackedBits in little bit order, or a CSR matrix for sparse input.

    Parameters
    ----------
    vigilance : float in [0, 1]
        The share of a row's bits that a template must hold to take it.
    L : float > 1
        The higher, the more a row prefers a large overlap to a small template.
    binarize : float, optional
        Values above it count as 1. Without it, any value but 0 and 1 is refused.
    max_iter : int
        The most passes that ``fit`` makes.
    max_clusters : int, optional
        A row that needs a cluster beyond this many gets the label -1.
    shuffle : bool
        Whether ``fit`` presents the rows in a random order, drawn from `random_state`.
    random_state : int or RandomState, optional
        The seed of that order.
    n_threads : int, optional
        By default OMP_NUM_THREADS, or else the physical cores. It never changes the result.
    verbose : bool
        Whether learning shows a progress bar.

    Examples
    --------
    >>> model = ART1(vigilance=0.5).fit([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]])
    >>> model.labels_.tolist()
    [0, 1, 0]
    >>> model.predict([[0, 0, 0, 1], [1, 0, 1, 0]], vigilance=0.9).tolist()
    [1, -1]
    """

    vigilance: float = 0.5
    _: KW_ONLY
    L: float = 2.0
    binarize: float | None = None
    max_iter: int | None = 100

    _describer = Sets
    _typical_vigilances = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
    _scaling = "bits as they are"
    _can_widen = True

    def _rule_for(self, layout: Layout) -> RuleSpec:
        is_listed = layout.is_sparse and layout.width > WIDEST_PACKED_SPARSE
        return RuleSpec(
            "sparse_art1" if is_listed else "art1",
            {"L": check_number("L", self.L, 1, 1e15, ends="(]")},
            None if self.binarize is None else check_number("binarize", self.binarize),
        )

    def _settles(self) -> bool:
        return True

    @property
    def top_down_(self) -> Any:
        """The templates t as zeros and ones: an array, or a CSR matrix for sparse input."""
        templates = self.prototypes_
        return templates.unpack() if isinstance(templates, PackedBits) else templates

    @property
    def bottom_up_(self) -> Any:
        """The weights from F1 to F2: ``L t / (L - 1 + |t|)`` for each template t."""
        templates = self.top_down_
        sizes = np.asarray(templates.sum(axis=1))
        return sparse.diags_array(self.L / (self.L - 1.0 + sizes)) @ templates
