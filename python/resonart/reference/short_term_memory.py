"""After a fit over vectors: rows that match poorly wait for others like them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from resonart.reference.agglomerative import Group, mix
from resonart.reference.agglomerative_settling import members_of
from resonart.reference.agglomerative_vectors import (
    Centre,
    Cluster,
    WardTree,
    mean_point,
    on_grid,
    running_sum,
    squared_distance,
)
from resonart.reference.art2a import ART2A
from resonart.reference.art2ae import ART2AE
from resonart.reference.network import NO_CLUSTER, Row
from resonart.reference.vectors import Vector, blend


class Waiting(NamedTuple):
    mean: Vector
    #: In sixteenths of a row.
    weight: int
    #: How much less scatter its rows would have about their own mean.
    gain: float
    #: The cluster that it is nearest to, and how much of its weight that one has collected.
    home: int
    counted: int


@dataclass
class ShortTermMemory:
    network: ART2A | ART2AE
    #: From a row as the network encodes it to a point, and from a mean to a prototype.
    point: Callable[[Vector], Vector]
    prototype: Callable[[Vector], Vector]
    tree: Callable[[list[Cluster]], WardTree]
    shard_size: int
    means: list[Vector]
    weights: list[float]
    #: The fitted rows' median match. A row that matches worse also waits in the pool.
    doubt: float
    #: What a branch must gain to be born: 0.85 of the cost at which the fit stopped, which is the
    #: geometric mean of its last merge's and the next's. So it is about as worthy as the others.
    price: float
    #: Means move after so many rows, as many as were fitted. One of under 32 rows moves sooner.
    window: int
    collected: dict[int, list[Vector]] = field(default_factory=dict)
    pool: list[Waiting] = field(default_factory=list)
    arrivals: int = 0
    unpublished: int = 0

    def present(self, row: Row) -> int:
        label, I = NO_CLUSTER, self.network.encode(row)
        if I is not None:
            matches = [self.network.match(I, z) for z in self.network.categories]
            x, match = self.point(I), max(matches, default=-math.inf)
            home, is_new = matches.index(match) if matches else -1, match < self.network.vigilance
            gap = squared_distance(x, self.means[home]) if matches else math.inf
            # Three times as far as the vigilance allows: it founds a cluster at once.
            if is_new and gap > 9 * self.reach(len(x)):
                self.found(Waiting(x, 16, 0, home, 0))
                return len(self.means) - 1
            gain = self.weights[home] / (1 + self.weights[home]) * gap
            if is_new or match < self.doubt:
                self.pool.append(Waiting(x, 16, gain, home, 0 if is_new else 16))
                self.arrivals += 4 if is_new else 1
            if not is_new or (self.weights[home] < 32 and gain <= self.reach(len(x))):
                self.collected.setdefault(home, []).append(x)
            label = NO_CLUSTER if is_new else home
        if self.arrivals >= math.ceil(self.shard_size / 16):
            young = [c for c, rows in self.collected.items() if 32 > self.weights[c] <= len(rows)]
            self.move_means(young)
            self.review()
        self.unpublished += 1
        if self.unpublished >= self.window:
            self.move_means(list(self.collected))
            self.unpublished = 0
        return label

    def reach(self, width: int) -> float:
        """The squared distance of a row that matches at the vigilance."""
        v = self.network.vigilance
        return (1 - v) * (1 - v) * width if isinstance(self.network, ART2AE) else 2 - 2 * v

    def move_means(self, labels: list[int]) -> None:
        for label in labels:
            rows = self.collected.pop(label)
            total = [math.fsum(column) for column in zip(*rows, strict=True)]
            total = blend(self.weights[label], self.means[label], 1, total)
            self.weights[label] += len(rows)
            self.means[label] = on_grid([value / self.weights[label] for value in total])
            if self.weights[label] - len(rows) < 32:
                self.cap_gains(self.means[label], self.weights[label])
        self.network.categories = list(map(self.prototype, self.means))

    def cap_gains(self, mean: Vector, weight: float) -> None:
        """No group gains more than it would add to this cluster."""
        costs = (weight / (1 + weight) * squared_distance(w.mean, mean) for w in self.pool)
        self.pool = [
            w._replace(gain=min(w.gain, w.weight / 16 * cost))
            for w, cost in zip(self.pool, costs, strict=True)
        ]

    def found(self, group: Waiting) -> None:
        """Its home gives up what it has collected, which would drag it after the newborn."""
        self.means.append(group.mean)
        self.weights.append(group.weight / 16)
        self.network.categories.append(self.prototype(group.mean))
        if group.counted:
            self.collected.pop(group.home, None)

    def review(self) -> None:
        """Branches that gain more than the price are born. The rest is merged, and fades."""
        # However tight the fitted clusters are, a branch must gain what four new rows would.
        price = max(self.price, 4 * self.reach(len(self.pool[0].mean)))
        while self.pool and (best := self.best_branch(price)):
            self.found(newborn := self.merged(best))
            gone = {group.row for group in best}
            self.pool = [waiting for place, waiting in enumerate(self.pool) if place not in gone]
            self.cap_gains(newborn.mean, newborn.weight / 16)
        if groups := self.groups():
            labels = self.tree(groups).cut(math.ceil(3 * self.shard_size / 32))
            self.pool = list(map(self.merged, members_of(groups, labels)))
            self.fade(self.window / 3 * 16 / sum(group.weight for group in groups))
        self.arrivals = 0

    def groups(self) -> list[Cluster]:
        return [Group(at, mix(at), Centre(w.mean, 0.0), w.weight) for at, w in enumerate(self.pool)]

    def best_branch(self, price: float) -> list[Cluster]:
        groups, gains = self.groups(), [waiting.gain for waiting in self.pool]
        branches = [(gains[group.row], [group]) for group in groups]
        for cost, left, right in self.tree(groups).replay():
            if cost / 16 > price:
                break
            gains[right[0].row] = (gains[right[0].row] + gains[left[0].row]) - cost / 16
            branches.append((gains[right[0].row], right + left))
        # Fewer than eight rows cannot tell one new kind from two.
        large = [(gain, some) for gain, some in branches if sum(g.weight for g in some) >= 8 * 16]
        gain, best = max(large, key=lambda branch: branch[0], default=(0.0, []))
        return best if gain > price else []

    def merged(self, members: list[Cluster]) -> Waiting:
        if len(members) == 1:
            return self.pool[members[0].row]
        mean = mean_point(members)
        gaps = {group.row: squared_distance(group.content.point, mean) for group in members}
        gain = running_sum(self.pool[g.row].gain - g.weight / 16 * gaps[g.row] for g in members)
        home = self.pool[min(gaps, key=lambda place: (gaps[place], place))].home
        weight, counted = sum(g.weight for g in members), sum(self.pool[at].counted for at in gaps)
        return Waiting(on_grid(mean), weight, max(gain, 0), home, counted)

    def fade(self, kept: float) -> None:
        if kept < 1:
            self.pool = [
                Waiting(mean, left, gain * left / weight, home, int(counted * kept))
                for mean, weight, gain, home, counted in self.pool
                if (left := math.floor(weight * kept))
            ]
