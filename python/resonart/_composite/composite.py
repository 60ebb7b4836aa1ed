"""What ARTMAP and Hierarchy share: several networks of one kind, which read the same rows."""

from abc import abstractmethod
from typing import Any, Self

from sklearn.base import clone

from resonart._engine.layout import Layout
from resonart._engine.locks import exclusive
from resonart._engine.matrix import Matrix
from resonart._engine.network import Field, Network
from resonart._networks.base import BaseART
from resonart._networks.estimator import Estimator
from resonart._persistence.networks import export_snapshot
from resonart._persistence.schema import State, require
from resonart._types import Integers


class Composite(Estimator):
    @abstractmethod
    def _template(self) -> BaseART:
        """The unfitted estimator whose parameters the networks have."""

    @abstractmethod
    def _networks(self) -> tuple[Network, ...]: ...

    @property
    def networks_(self) -> tuple[BaseART, ...]:
        """The fitted networks. Read them, but teach them only through this model."""
        return tuple(clone(self._template())._adopt(network) for network in self._current())

    @property
    def _layout(self) -> Layout:
        return self._networks()[0].layout

    @property
    def _can_widen(self) -> bool:  # type: ignore[override]
        return self._template()._can_widen

    @exclusive
    def prune(self, *, min_size: int | None = None, max_idle: int | None = None) -> list[Integers]:
        """Prunes each network as a clusterer's ``prune`` does, and returns the dropped ids."""
        return [network.prune(min_size, max_idle) for network in self._current()]

    @exclusive
    def widen(self, features: Any) -> Self:
        """Widens each network as ART1's ``widen`` does."""
        for network in self.networks_:
            network.widen(features)
        return self

    def _current(self) -> tuple[Network, ...]:
        """The networks, under the parameters as they are set now."""
        networks = self._networks()
        rule = self._template()._rule_for(networks[0].layout)
        return tuple(network.under(rule) for network in networks)

    def _new_networks(self, count: int, matrix: Matrix, is_whole: bool) -> tuple[Network, ...]:
        first = self._template()._new_engine(matrix, is_whole)
        return first, *(Network(first.rule, first.layout) for _ in range(count - 1))

    def _export_networks(self) -> list[State]:
        self._template()._settings()
        return [export_snapshot(network.snapshot()) for network in self._current()]

    def _restored_networks(self, states: list[Any]) -> tuple[Network, ...]:
        networks = tuple(map(self._template()._restored_engine, states))
        layouts = {(each.layout.width, each.layout.columns, each.rule.name) for each in networks}
        require(len(layouts) == 1, "its networks do not read the same columns")
        return networks


def check_network(network: Any) -> BaseART:
    if not isinstance(network, BaseART):
        raise ValueError(f"network must be one of resonart's flat networks, not {network!r}")
    return network


def has_classes_within(network: Network, low: int, high: int) -> bool:
    classes = network.field(Field.CLASS)
    return bool(((classes >= low) & (classes < high)).all())
