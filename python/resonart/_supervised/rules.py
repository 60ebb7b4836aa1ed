"""Fuzzy ARTMAP's categories as if-then rules."""

from dataclasses import dataclass, replace
from typing import Any

from resonart._messages import counted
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
    #: The conditions in the words of the table, if the model has its encoder.
    wording: str = ""

    @property
    def condition(self) -> str:
        tests = [
            f"{name} = {low:.10g}" if low == high else f"{low:.10g} <= {name} <= {high:.10g}"
            for name, (low, high) in self.conditions.items()
        ]
        return self.wording or " and ".join(tests) or "anything"

    def __str__(self) -> str:
        rows = counted(self.size, "row")
        return printable(f"if {self.condition} then {self.label}  ({rows})")


class Rules(list[Rule]):
    """A list that prints one rule a line."""

    def in_words(self, encoder: Any) -> "Rules":
        """With the conditions in the units and the words of the encoder's table."""
        for place, rule in enumerate(self if hasattr(encoder, "_worded") else []):
            conditions, wording = encoder._worded(rule.conditions)
            self[place] = replace(rule, conditions=conditions, wording=wording)
        return self

    def __repr__(self) -> str:
        return "\n".join(map(str, self))
