"""What ARTMAP and Hierarchy share: several networks cloned from one, which read the same rows."""

from abc import abstractmethod
from typing import Any, Self

from sklearn.base import clone

from resonart._base import Estimator
from resonart._clusterer import Clusterer
from resonart._learned import Field, Layout
from resonart._matrix import Matrix
from resonart._state import require
from resonart._teaching import exclusive
from resonart._types import Integers
from resonart._widening import Widenable


class Composite(Estimator):
    @abstractmethod
    def _network(self) -> Clusterer:
        """The network that the others are cloned from."""

    @property
    @abstractmethod
    def networks_(self) -> tuple[Clusterer, ...]:
        """The fitted networks. Read them, but teach them only through this model."""

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> list[Integers]:
        """Prunes each network as a clusterer's ``prune`` does, and returns the dropped ids."""
        return [network.prune(min_size=min_size, max_idle=max_idle) for network in self.networks_]

    @exclusive
    def widen(self, features: Any) -> Self:
        """Widens each network as ART1's ``widen`` does."""
        for network in self.networks_:
            if not isinstance(network, Widenable):
                raise TypeError(f"only ART1 and ART2A can be widened, not {type(network).__name__}")
            network.widen(features)
        return self

    @property
    def _layout(self) -> Layout:
        return self.networks_[0]._layout

    def _empty_networks(self, count: int, matrix: Matrix, is_whole: bool) -> tuple[Clusterer, ...]:
        layout = self._network()._start(matrix, is_whole).layout
        return tuple(clone(self._network())._begin(layout) for _ in range(count))

    def _restored_networks(self, states: list[Any]) -> tuple[Clusterer, ...]:
        networks = tuple(clone(self._network()) for _ in states)
        for network, state in zip(networks, states, strict=True):
            network._restore(state)
        layouts = {(network._layout.width, network._layout.columns) for network in networks}
        require(len(layouts) == 1, "its networks do not read the same columns")
        return networks


def check_network(network: Any) -> Clusterer:
    if not isinstance(network, Clusterer):
        raise ValueError(f"network must be one of resonart's clusterers, not {network!r}")
    return network


def has_classes_within(network: Clusterer, low: int, high: int) -> bool:
    classes = network._learned.field(Field.CLASS)
    return bool(((classes >= low) & (classes < high)).all())
