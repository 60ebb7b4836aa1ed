"""A row for each cluster: its size, its representative, a description and any outcome."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, sparse_rows
from resonart._engine.network import Field, Network
from resonart._engine.settings import Art1Match
from resonart._engine.threads import quiet_call
from resonart._log_tokens import log_template
from resonart._networks.clusterer import Clusterer
from resonart._networks.descriptions import Centres, NameOf, Sets
from resonart._origin import Origin
from resonart._text import printable
from resonart._types import Data, Floats, Integers
from resonart.encoders import TableEncoder
from resonart.encoders._roles import row_ids, stated_id
from resonart.files.frames import Frame
from resonart.report import wording
from resonart.report.outcome_values import Outcome, outcome_column, read_outcome
from resonart.report.outcomes import compare_outcomes
from resonart.report.rendering import rendered
from resonart.report.segments import Segments, ShowValue

SHOWN_CLUSTERS, SHOWN_ENRICHED, MOST_CELLS = 20, 50, 2**24
#: Families form at this share of the vigilance, which makes 0.25 of 0.4.
FAMILY_LEVEL = 0.625


class Encoded(NamedTuple):
    """Raw input, with the rows that an encoder made of it."""

    frame: Frame
    encoder: Any
    rows: Matrix


class Summary:
    """How a fitted clusterer groups X. ``table`` has a row for each cluster.

    If the model has an encoder, X is raw input, and its ids, SMILES and sentences are found in it.

    Parameters
    ----------
    labels : array of int, optional
        By default those that ``predict`` gives.
    ids : iterable, optional
        One for each row, to name it by. By default its number.
    outcome : array or str, optional
        A column of X, or for each row a number, a word or NaN. Clusters get a rate or a median.
    smiles, sentences : iterable of str, optional
        One for each row, to describe clusters by a common substructure or by keywords.
    feature_names : sequence of str, optional
        By default the frame's column names.

    Examples
    --------
    >>> from resonart import ART1
    >>> baskets = [{"ham", "egg"}, {"tea"}, {"egg", "ham", "jam"}]
    >>> Summary(ART1(0.6).fit(baskets), baskets).table.to_pylist()[0]
    {'cluster': 0, 'size': 2, 'representative': '0', 'description': 'egg, ham'}
    """

    def __init__(
        self,
        model: Clusterer,
        X: Data,
        *,
        labels: ArrayLike | None = None,
        ids: Iterable[Any] | None = None,
        outcome: ArrayLike | Outcome | str | None = None,
        smiles: Iterable[str] | None = None,
        sentences: Iterable[str] | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(model, Clusterer):
            raise TypeError(f"a summary is of a clusterer, not {type(model).__name__}")
        if not isinstance(X, Encoded) and model._reads(X):
            frame = model.encoder_._frame(X, origin := model._origin or Origin())
            X = Encoded(frame, model.encoder_, model._check_input(frame))
            if ids is None:
                ids = row_ids(frame, frame.find(origin.id) or stated_id(frame), model.encoder_)
        self.encoder = X.encoder if isinstance(X, Encoded) else model.encoder_
        if isinstance(X, Encoded):
            examples = X.encoder._examples(X.frame) if X.encoder and X.frame.matrix is None else {}
            smiles = examples.get("smiles") if smiles is None else smiles
            sentences = examples.get("sentences") if sentences is None else sentences
            outcome = (
                read_outcome(*outcome_column(X.frame, outcome))
                if isinstance(outcome, str)
                else outcome
            )
            X = X.rows
        self.model, self.matrix = model, model._check_input(X)
        self.labels: Integers = model.predict(self.matrix) if labels is None else np.asarray(labels)
        self.ids = self._texts("ids", np.arange(self.matrix.count) if ids is None else ids)
        self.smiles, self.sentences = (
            self._texts("smiles", smiles),
            self._texts("sentences", sentences),
        )
        if feature_names is not None and len(feature_names) != self.matrix.width:
            width = self.matrix.width
            raise ValueError(f"X has {width} features, but feature_names has {len(feature_names)}")
        layout = model._layout
        self.names = feature_names or (layout.columns and layout.columns.labels)
        self.names = self.names or (layout.tokens and list(layout.tokens)) or None
        self.show: ShowValue = lambda _, value: f"{value:.4g}"
        if feature_names is None and (encoder := self.encoder) and (names := encoder._names()):
            self.names = [*names, *["a new token"] * (self.matrix.width - len(names))]
        #: The column and the value of each one-hot feature.
        self.categories: dict[int, tuple[str, str]] = {}
        #: A table's columns as the model sees them, which may be on another scale.
        self.scaled_names = self.names
        if isinstance(table := self.encoder, TableEncoder) and table._names() and not feature_names:
            numeric = table._numeric
            self.show = lambda place, value: table._shown(
                numeric[place], table._unscaled(numeric[place], value), 4
            )
            self.categories = _categories_of(table, self.matrix.width)
            count = len(table._numeric) * bool(table.scale)
            self.scaled_names = [
                f"{table.scale} of {name}" if place < count else name
                for place, name in enumerate(self.names or [])
            ]
        counts = np.bincount(self.labels + 1)[1:]
        self.clusters = np.flatnonzero(counts)
        self.sizes = counts[self.clusters]
        #: Each row's place in `clusters`, or -1.
        self.places = np.append(np.cumsum(counts > 0) - 1, -1)[self.labels]
        self.outcomes = None
        if outcome is not None:
            is_screen = isinstance(model._description, Sets) and not self._is_of_a_table
            self.outcomes = compare_outcomes(outcome, self.places, len(self.sizes), is_screen)

    @property
    def table(self) -> pa.Table:
        """With an outcome, the best come first. ``table.to_pandas()`` makes it a frame."""
        columns = {"cluster": self.clusters, "size": self.sizes}
        columns["representative"] = self.ids.take(self.representatives)
        columns["description"] = pa.array(self.descriptions, pa.string())
        if examples := self.smiles or self.sentences:
            columns["example"] = examples.take(self.representatives)
        if found := self.outcomes:
            columns |= {
                name: pa.array(values, from_pandas=True) for name, values in found.columns.items()
            }
        if self.families is not None:
            columns["family"] = self.clusters[self.families]
        return pa.table(columns).take(self.order)

    def __repr__(self) -> str:
        shown = self.table[:SHOWN_CLUSTERS]
        lines = ["cluster      size  description"]
        lines += [
            "{cluster:7}  {size:8,}  {description}".format(**row) for row in shown.to_pylist()
        ]
        if others := len(self.sizes) - len(shown):
            lines.append(f"and {others:,} more, in .table")
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        table = self.table
        return rendered("summary.html", rows=table[:SHOWN_CLUSTERS].to_pylist(), total=len(table))

    @cached_property
    def order(self) -> Integers:
        """The clusters' places, as the table lists them."""
        return self.outcomes.order if self.outcomes else np.arange(len(self.sizes))

    @cached_property
    def families(self) -> Integers | None:
        """For each cluster of sets, the place of the first that it joins at a lower level."""
        model: Any = self.model
        has_tree = isinstance(model._description, Sets) and hasattr(model, "cut")
        if not (has_tree and self._has_the_fitted_rows and len(model._tree.dendrogram.parents)):
            return None
        level = np.floor(20 * FAMILY_LEVEL * model.vigilance_ + 1e-9) / 20
        lower = model.cut(vigilance=level)
        if len(lower) != self.matrix.count:  # It has learned since.
            return None
        _, firsts, kinds = np.unique(
            lower[self.representatives[self.order]], return_index=True, return_inverse=True
        )
        return np.asarray(self.order[firsts][kinds][np.argsort(self.order)])

    @cached_property
    def similarities(self) -> Floats:
        """Of a set, to its cluster's representative. Other rows have their match."""
        if not isinstance(self.model._description, Sets) or not len(self.sizes):
            return self.matches
        rule, layout = self.model._engine.rule, Layout(self.matrix.width, self.matrix.is_sparse)
        network, call = (
            Network(rule.with_match(Art1Match.OF_UNION), layout),
            quiet_call(self.model._settings().n_threads, self.matrix.count),
        )
        network.run(network.core.index_rows, self.matrix[self.representatives], 0, call)
        is_known = np.isin(self.places, network.field(Field.ID))
        places = np.where(is_known, self.places, -1)
        return network.run(network.core.match_samples, self.matrix, places, call)

    @cached_property
    def ranked(self) -> list[Integers]:
        """Each cluster's rows. Those with a telling outcome lead, and then the most central."""
        keys = [~np.isin(np.arange(self.matrix.count), self.representatives), -self.similarities]
        if found := self.outcomes:
            is_low = np.isin(self.places, found.sides.get("below", []))
            keys.append(np.where(is_low, 1, -1) * found.of_rows.values)
        rows = np.lexsort((*keys, self.places))[np.count_nonzero(self.places < 0) :]
        return np.split(rows, np.cumsum(self.sizes))[:-1]

    @cached_property
    def segments(self) -> Segments | None:
        """If the rows are a table's."""
        if not self._is_of_a_table or self.sentences:
            return None
        words = self._name_of, self.show, self.categories
        return Segments(self.matrix.values, self.places, len(self.sizes), *words)

    @property
    def _is_of_a_table(self) -> bool:
        is_small = len(self.sizes) * self.matrix.width <= MOST_CELLS
        return isinstance(self.model._description, Centres) or (bool(self.categories) and is_small)

    @property
    def _name_of(self) -> NameOf:
        return self.names.__getitem__ if self.names else "x{}".format

    @cached_property
    def _has_the_fitted_rows(self) -> bool:
        is_as_many = self.model.n_samples_seen_ == self.matrix.count
        return is_as_many and np.array_equal(self.model.labels_, self.labels)

    @cached_property
    def matches(self) -> Floats:
        return self.model.match_samples(self.matrix, self.labels)

    @cached_property
    def representatives(self) -> Integers:
        """Each cluster's most central row: the model's own, if these are the rows of its fit."""
        model, count = self.model, self.matrix.count
        if self._has_the_fitted_rows:
            rows = model.representatives_[np.searchsorted(model.cluster_ids_, self.clusters)]
            if ((rows >= 0) & (rows < count)).all():
                return rows
        best_first = np.lexsort((-self.matches, self.places))
        return best_first[np.searchsorted(self.places[best_first], np.arange(len(self.sizes)))]

    @cached_property
    def shown(self) -> list[int]:
        """The places of the clusters that a report shows: the enriched, and then the largest."""
        sides = self.outcomes.sides.values() if self.outcomes else []
        enriched = [place for places in sides for place in places[: SHOWN_ENRICHED // len(sides)]]
        largest = np.argsort(-self.sizes, kind="stable")[:SHOWN_CLUSTERS]
        return list(dict.fromkeys(map(int, [*enriched, *largest])))

    @cached_property
    def cores(self) -> dict[int, str]:
        """For each cluster of molecules that is shown or stands out, what its members share."""
        if not self.smiles:
            return {}
        cores, sides = {}, self.outcomes.sides.values() if self.outcomes else []
        by_cluster = np.argsort(self.places, kind="stable")
        starts = len(by_cluster) - self.sizes[::-1].cumsum()[::-1]
        for place in {*self.shown, *(int(place) for places in sides for place in places)}:
            rows = by_cluster[starts[place] :][: self.sizes[place]]
            spread = rows[:: -(-len(rows) // wording.MOST_MOLECULES)]
            cores[place] = wording.common_substructure(self.smiles.take(spread).to_pylist())
        return cores

    @cached_property
    def descriptions(self) -> list[str]:
        """The model's own names for its clusters, where it has them."""
        names = list(map(self.model.cluster_names_.get, self.clusters.tolist()))
        found = names if all(names) else self._descriptions()
        return [name or other or "" for name, other in zip(names, found, strict=True)]

    def _descriptions(self) -> list[str]:
        description, count = self.model._description, len(self.sizes)
        name_of, is_log = self._name_of, getattr(self.encoder, "log", False)
        if self.sentences and not (is_log and isinstance(description, Sets)):
            return wording.keywords(self.sentences.to_pylist(), self.places, count)
        if self.segments:
            return self.segments.descriptions()
        prototypes = description.centres[np.searchsorted(description.ids, self.clusters)]
        if self.sentences:
            lines, shared = self.sentences.take(self.representatives), sparse_rows(prototypes)
            tokens = (map(name_of, own) for own in np.split(shared.indices, shared.indptr[1:-1]))
            return list(map(log_template, lines.to_pylist(), tokens))
        if isinstance(description, Sets):
            texts = wording.shared_items(prototypes, name_of if self.names else None)
        elif self.names:
            texts = wording.heaviest_terms(sparse_rows(prototypes), name_of, wording.MOST_KEYWORDS)
        else:
            texts = [""] * count  # An embedding's coordinates say nothing.
        return [self.cores.get(place) or text for place, text in enumerate(texts)]

    def _texts(self, name: str, texts: Any) -> Any:
        if isinstance(texts, np.ndarray) and texts.dtype.kind in "iu":
            texts = pa.array(texts).cast(pa.string())
        elif texts is not None and not isinstance(texts, pa.ChunkedArray):
            texts = pa.array(map(str, texts), pa.string())
        if texts is not None and len(texts) != self.matrix.count:
            raise ValueError(f"X has {self.matrix.count} rows, but {name} has {len(texts)}")
        return texts


def _categories_of(table: TableEncoder, width: int) -> dict[int, tuple[str, str]]:
    columns = [feature.name for feature in table.features_ if feature.role == "category"]
    found = {}
    for place, name in zip(range(len(table._numeric), width), table.categories_, strict=False):
        fitting = (at for at in columns if name.startswith(f"{at}="))
        column = max(fitting, key=len, default=name.partition("=")[0])
        found[place] = column, name[len(column) + 1 :] or "blank"
    return found
