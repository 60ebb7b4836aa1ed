"""Clusters of several categories, over any network: dual vigilance and TopoART."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from resonart.reference.network import NO_CLUSTER, Network, Row


class DualVigilance:
    """Brito da Silva, Elnabarawy and Wunsch 2019."""

    def __init__(self, network: Network[Any, Any], lower_vigilance: float) -> None:
        self.network, self.lower_vigilance = network, lower_vigilance
        #: Each category's: the number of the one that founded it.
        self.cluster_of: list[int] = []

    def present(self, row: Row) -> int:
        network = self.network
        if (I := network.encode(row)) is None:
            return NO_CLUSTER
        winner = network.search(I, self.lower_vigilance)
        if (
            winner != NO_CLUSTER
            and network.match(I, network.categories[winner]) >= network.vigilance
        ):
            return self.cluster_of[network.update(I, winner)]
        if (newborn := network.update(I, NO_CLUSTER)) == NO_CLUSTER:
            return NO_CLUSTER
        self.cluster_of.append(newborn if winner == NO_CLUSTER else self.cluster_of[winner])
        return self.cluster_of[newborn]

    def partial_fit(self, X: Iterable[Row]) -> Self:
        self.labels_ = list(map(self.present, X))
        return self

    def predict(self, X: Iterable[Row]) -> list[int]:
        return [
            [*self.cluster_of, NO_CLUSTER][j] for j in self.network.predict(X, self.lower_vigilance)
        ]


class Node:
    def __init__(self) -> None:
        self.size = 0
        self.neighbours: set[Node] = set()
        #: Only a permanent one has one.
        self.cluster: int | None = None


class TopoART:
    """Tscherepanow 2010, with one module."""

    def __init__(
        self, network: Any, *, second_rate: float = 0.3, min_size: int = 5, period: int = 500
    ) -> None:
        self.network, self.min_size, self.period = network, min_size, period
        self.slower = copy.copy(network) if hasattr(network, "rate") else None
        if self.slower:
            self.slower.rate *= second_rate
        self.nodes: list[Node] = []
        self.clock = self.next_cluster = 0

    def present(self, row: Row) -> None:
        network, categories = self.network, self.network.categories
        if (I := network.encode(row)) is not None:
            matches = [network.match(I, prototype) for prototype in categories]
            winners = [
                j
                for j in dict.fromkeys(network.winners(I))
                if network.resonates(matches[j], network.vigilance)
            ]
            for second in winners[1:2]:
                if self.slower:
                    categories[second] = self.slower.learn(I, categories[second])
                self.nodes[second].neighbours.add(self.nodes[winners[0]])
                self.nodes[winners[0]].neighbours.add(self.nodes[second])
            if (taker := network.update(I, [*winners, NO_CLUSTER][0])) != NO_CLUSTER:
                self.nodes += [Node()] * (taker == len(self.nodes))
                self.nodes[taker].size += 1
        self.clock += 1
        if self.clock % self.period == 0:
            self.forget()

    def forget(self) -> None:
        kept = [j for j, node in enumerate(self.nodes) if node.size >= self.min_size]
        self.network.categories = [self.network.categories[j] for j in kept]
        self.nodes = [self.nodes[j] for j in kept]
        for node in self.nodes:
            piece = {node}
            while more := {b for a in piece for b in a.neighbours if b in self.nodes} - piece:
                piece |= more
            ids = [member.cluster for member in piece if member.cluster is not None]
            cluster = min(ids, default=self.next_cluster)
            self.next_cluster += not ids
            for member in piece:
                member.cluster = cluster

    def partial_fit(self, X: list[Row]) -> Self:
        for row in X:
            self.present(row)
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Iterable[Row]) -> list[int]:
        permanent = {
            j: node.cluster for j, node in enumerate(self.nodes) if node.cluster is not None
        }
        view = copy.copy(self.network)
        view.categories = [self.network.categories[j] for j in permanent]
        return [[*permanent.values(), NO_CLUSTER][j] for j in view.predict(X)]
