"""Clusterers whose clusters are made of several categories, and so may have any shape."""

from dataclasses import replace
from typing import Any

import numpy as np

from resonart._composite.composite import check_network
from resonart._composite.wrapper import Wrapper
from resonart._engine.locks import exclusive
from resonart._engine.network import Field, Snapshot
from resonart._engine.parameters import check_number
from resonart._engine.settings import Settings
from resonart._networks.base import BaseART
from resonart._networks.descriptions import Description
from resonart._networks.estimator import registered
from resonart._types import Integers


def with_categories(snapshot: Snapshot, places: Any) -> Snapshot:
    arrays = {name: values[places] for name, values in snapshot.arrays.items()}
    parts = {"prototypes": snapshot.prototypes[places], "records": snapshot.records[places]}
    return replace(snapshot, arrays=arrays, **parts)


class Joined(Wrapper):
    def _template(self) -> BaseART:
        return check_network(self.network)

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> Integers:
        """Drops small or idle clusters, with all their categories, and returns their ids."""
        records, lowly = self._engine.core.records(), self._engine.prunable(min_size, max_idle)
        self._drop(records[lowly, Field.ID])
        return np.unique(records[lowly, Field.CLUSTER])

    @property
    def _description(self) -> Description:
        """A cluster is described by its largest category."""
        snapshot = self._engine.snapshot()
        largest = with_categories(snapshot, _largest_of_each(snapshot.records))
        largest.records[:, Field.ID] = largest.records[:, Field.CLUSTER]
        return self._describe(largest)

    @property
    def n_clusters_(self) -> int:
        """The number of clusters."""
        return len(self.cluster_ids_)

    @property
    def cluster_ids_(self) -> Integers:
        """Each cluster's label. The other arrays of the clusters follow this order."""
        return np.unique(self.category_clusters_)

    @property
    def cluster_sizes_(self) -> Integers:
        """The number of rows that each cluster has taken."""
        records = self._engine.core.records()
        places = np.unique(records[:, Field.CLUSTER], return_inverse=True)[1]
        return np.bincount(places, records[:, Field.SIZE]).astype(np.int64)

    @property
    def representatives_(self) -> Integers:
        """Each cluster's most central row, by its number among the rows that were learned."""
        records = self._engine.core.records()
        return np.asarray(records[_largest_of_each(records), Field.REPRESENTATIVE])

    @property
    def prototypes_(self) -> Any:
        """One prototype for each category. ``category_clusters_`` says whose it is."""
        return self._describe(self._engine.snapshot()).prototypes

    @property
    def category_clusters_(self) -> Integers:
        """Each category's cluster."""
        return self._engine.field(Field.CLUSTER)

    def _drop(self, ids: Integers) -> None:
        self._engine.drop(np.isin(self._engine.field(Field.ID), ids))


def _largest_of_each(records: Integers) -> Integers:
    order = np.argsort(-records[:, Field.SIZE], kind="stable")
    return order[np.unique(records[order, Field.CLUSTER], return_index=True)[1]]


@registered
class DualVigilance(Joined):
    """Dual vigilance (Brito da Silva, Elnabarawy and Wunsch 2019): small categories, long clusters.

    Of the categories that reach `lower_vigilance`, the one of highest choice takes the row. If it
    also reaches the network's own vigilance it learns, and otherwise a new category joins its
    cluster. ``predict`` goes by the lower of the two.

    Parameters
    ----------
    network : clusterer
        Its vigilance sets the size of a category.
    lower_vigilance : float in [0, 1]
        How near a row must be to a category to join its cluster.

    Examples
    --------
    >>> from resonart import FuzzyART
    >>> model = DualVigilance(FuzzyART(0.95), 0.8).fit([[0], [1], [2], [3], [10]])
    >>> model.labels_.tolist(), len(model.prototypes_)
    ([0, 0, 0, 0, 1], 5)
    """

    network: BaseART
    lower_vigilance: float

    def _settings(self) -> Settings:
        settings = self._template()._settings()
        lower = min(check_number("lower_vigilance", self.lower_vigilance, 0, 1), settings.vigilance)
        return settings._replace(vigilance=lower, upper_vigilance=settings.vigilance)
