"""What the clusterers that are built on one flat network share."""

from abc import abstractmethod

from resonart._engine.layout import Layout
from resonart._engine.matrix import Measurable
from resonart._engine.network import Snapshot
from resonart._engine.settings import RuleSpec
from resonart._models.base import BaseART
from resonart._models.clusterer import Clusterer
from resonart._models.descriptions import Description


class Wrapper(Clusterer):
    network: BaseART

    @abstractmethod
    def template(self) -> BaseART:
        """The network, checked."""

    @property
    def can_widen(self) -> bool:  # type: ignore[override]
        return self.template().can_widen

    def layout_for(self, matrix: Measurable, is_whole: bool) -> Layout:
        return self.template().layout_for(matrix, is_whole)

    def rule_for(self, layout: Layout) -> RuleSpec:
        return self.template().rule_for(layout)

    def describe(self, snapshot: Snapshot) -> Description:
        return self.template().describe(snapshot)
