"""What the clusterers that are built on one flat network share."""

from abc import abstractmethod

from resonart._engine.layout import Layout
from resonart._engine.matrix import Measurable
from resonart._engine.network import Snapshot
from resonart._engine.settings import RuleSpec
from resonart._networks.base import BaseART
from resonart._networks.clusterer import Clusterer
from resonart._networks.descriptions import Description


class Wrapper(Clusterer):
    network: BaseART

    @abstractmethod
    def _template(self) -> BaseART:
        """The network, checked."""

    @property
    def _can_widen(self) -> bool:  # type: ignore[override]
        return self._template()._can_widen

    def _layout_for(self, matrix: Measurable, is_whole: bool) -> Layout:
        return self._template()._layout_for(matrix, is_whole)

    def _rule_for(self, layout: Layout) -> RuleSpec:
        return self._template()._rule_for(layout)

    def _describe(self, snapshot: Snapshot) -> Description:
        return self._template()._describe(snapshot)
