"""Fuzzy ARTMAP's categories as if-then rules."""

from dataclasses import dataclass
from typing import Any

from resonart._text import printable


@dataclass(frozen=True)
class Rule:
    #: Low and high by column. A column that the box spans whole is left out.
    conditions: dict[str, tuple[float, float]]
    label: Any
    #: The training rows that the category took.
    size: int
    #: Its id in the network.
    category: int

    @property
    def condition(self) -> str:
        tests = [
            f"{name} = {low:.10g}" if low == high else f"{low:.10g} <= {name} <= {high:.10g}"
            for name, (low, high) in self.conditions.items()
        ]
        return " and ".join(tests) or "anything"

    def __str__(self) -> str:
        rows = "1 row" if self.size == 1 else f"{self.size:,} rows"
        return printable(f"if {self.condition} then {self.label}  ({rows})")


class Rules(list[Rule]):
    """A list that prints one rule a line."""

    def __repr__(self) -> str:
        return "\n".join(map(str, self))
