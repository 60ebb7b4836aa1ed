"""ART1, for binary rows."""

from typing import Any

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._learned import Layout
from resonart._matrix import Matrix, side_by_side_in_play, sparse_rows
from resonart._packed import PackedBits
from resonart._parameters import check_number
from resonart._trace import Comparison
from resonart._types import Seed
from resonart._widening import Widenable

#: Sparse rows up to this width are faster packed, and take at most 512 bytes so.
WIDEST_PACKED_SPARSE = 4096


class ART1(Widenable):
    """ART1 (Carpenter and Grossberg 1987): clusters fingerprints, baskets and other binary rows.

    A cluster's prototype, or template, is the bits that its members share. After a ``fit`` that
    converged, any two members have a Tanimoto similarity of at least v / (2 - v), for vigilance v.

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

    def __init__(
        self,
        vigilance: float = 0.5,
        *,
        L: float = 2.0,
        binarize: float | None = None,
        max_iter: int = 100,
        max_clusters: int | None = None,
        shuffle: bool = False,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.L = L
        self.binarize = binarize
        self.max_iter = max_iter
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def prototypes_(self) -> Any:
        """The templates: PackedBits in little bit order, or a CSR matrix for sparse input."""
        templates = super().prototypes_
        return sparse_rows(templates).astype(np.uint8) if self._layout.is_sparse else templates

    @property
    def top_down_(self) -> Any:
        """The templates t as zeros and ones: an array, or a CSR matrix for sparse input."""
        templates = self.prototypes_
        return templates.unpack() if isinstance(templates, PackedBits) else templates

    @property
    def bottom_up_(self) -> Any:
        """L t / (L - 1 + |t|)."""
        templates = self.top_down_
        sizes = np.asarray(templates.sum(axis=1))
        return sparse.diags_array(self.L / (self.L - 1.0 + sizes)) @ templates

    def _could_have_learned(self, prototypes: Any, layout: Layout) -> bool:
        if isinstance(prototypes, PackedBits):
            return bool(prototypes.data.any(axis=1).all())
        is_listed = sparse.issparse(prototypes) and layout.is_sparse
        return bool(is_listed and (prototypes.data == 1).all() and np.diff(prototypes.indptr).all())

    def _compare(self, row: Any, place: int) -> Comparison:
        threshold = self.binarize or 0
        ones = row > threshold if threshold >= 0 else row.toarray() > threshold
        I, template, features = side_by_side_in_play(ones, self.prototypes_[[place]])
        return Comparison(I, template, I * template, features, self.n_features_in_)

    def _rule_parameters(self) -> tuple[float]:
        return (check_number("L", self.L, 1, 1e15, ends="(]"),)

    def _new_network(self, layout: Layout) -> _core.Network:
        is_listed = layout.is_sparse and layout.width > WIDEST_PACKED_SPARSE
        return (_core.sparse_art1 if is_listed else _core.art1)(layout.width, self.L)

    def _view(self, matrix: Matrix) -> _core.Rows:
        if self.binarize is None:
            return matrix.rows
        return matrix.rows.binarized(check_number("binarize", self.binarize))

    def _settles(self) -> bool:
        return True
