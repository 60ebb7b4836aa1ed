"""What AgglomerativeART does differently for each kind of network."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from resonart import _core
from resonart._engine.layout import Layout
from resonart._engine.matrix import Matrix, Measurable
from resonart._engine.network import Field, Snapshot
from resonart._engine.settings import RuleSpec, Settings
from resonart._engine.threads import call_with_progress, quiet_call
from resonart._meta.dendrogram import Cut, Dendrogram, Level, Levels
from resonart._types import Floats, Integers


class Members(NamedTuple):
    """For each cluster of sets."""

    central: Integers
    #: As a CSR matrix.
    templates: Any
    largest: Floats


def summarise_sets(
    matrix: Matrix, threshold: float | None, labels: Integers, n_threads: int | None
) -> Members:
    clusters, call = int(labels.max()) + 1, quiet_call(n_threads, matrix.count)
    central, shared, largest = matrix.ask(
        _core.summarise_members, threshold, labels, clusters, call
    )
    return Members(central, sparse.csr_array(shared, (clusters, matrix.width)), largest)


@dataclass(frozen=True)
class SetLinkage:
    """It holds plain values, so that it can go to another machine."""

    rule: RuleSpec
    layout: Layout
    settings: Settings
    shard_size: int | None

    @property
    def core(self) -> _core.Linkage:
        L, vigilance = self.rule.parameters["L"], self.settings.vigilance
        return _core.Linkage.sets(self.layout.width, L, vigilance, self.largest_shard)

    @property
    def largest_shard(self) -> int:
        return self.shard_size or 2**15

    def cut(self, dendrogram: Dendrogram, n_clusters: int | None) -> Cut:
        if n_clusters is None:
            return Cut(self.settings.vigilance)
        return Cut(*dendrogram.core.cut_for(n_clusters, 1.0))

    def levels(self, dendrogram: Dendrogram, fitted: Cut) -> Levels:
        cuts = {height: Cut(height) for height in self.core.heights()} | {fitted.height: fitted}
        return Levels(
            Level.of(at.height, dendrogram.cut(at, self.settings.n_threads)[1])
            for at in sorted(cuts.values(), reverse=True)
        )

    def network(self, source: "Source", labels: Integers, sizes: Integers) -> Snapshot:
        members = source.summarise(self, labels)
        records = np.full((len(sizes), len(Field)), -1)
        records[:, Field.ID] = records[:, Field.CLUSTER] = np.arange(len(sizes))
        records[:, Field.SIZE], records[:, Field.REPRESENTATIVE] = sizes, members.central
        last_rows = np.zeros(len(sizes) + 1, np.int64)  # The spare one is for the label -1.
        np.maximum.at(last_rows, labels, np.arange(1, len(labels) + 1))
        records[:, Field.LAST_RESONANCE] = last_rows[:-1]
        arrays = {"largest_members": members.largest}
        facts = members.templates, arrays, records, len(labels), len(sizes)
        return Snapshot(self.rule, self.layout, *facts)


class Source(Protocol):
    """Rows to agglomerate, here or on other machines."""

    @property
    def rows(self) -> Measurable: ...
    def agglomerate(self, linkage: SetLinkage) -> Dendrogram: ...
    def summarise(self, linkage: SetLinkage, labels: Integers) -> Members: ...


class LocalRows(NamedTuple):
    rows: Matrix

    def agglomerate(self, linkage: SetLinkage) -> Dendrogram:
        count, settings = self.rows.count, linkage.settings
        dendrogram = Dendrogram(np.empty(count, np.int64), np.empty(count), np.empty(count, "u8"))
        with call_with_progress(settings.n_threads, count, settings.verbose, "level") as call:
            self.rows.ask(linkage.core.agglomerate, linkage.rule.threshold, dendrogram.core, call)
        return dendrogram

    def summarise(self, linkage: SetLinkage, labels: Integers) -> Members:
        return summarise_sets(self.rows, linkage.rule.threshold, labels, linkage.settings.n_threads)
