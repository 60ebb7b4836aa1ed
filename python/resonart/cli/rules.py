"""A rule in the words of the table that it was learned from."""

import numpy as np

from resonart._supervised.rules import Rule
from resonart.files.numbers import shown, unscaled
from resonart.files.recipe import Recipe


def worded(rule: Rule, recipe: Recipe) -> str:
    """One-hot features read as "colour is red" or "colour is not blue or green"."""
    coded = set(recipe.vocabulary or []) - set(recipe.number_columns or [])
    tests = [_range(*both, recipe) for both in rule.conditions.items() if both[0] not in coded]
    for column in recipe.columns or []:
        values = {
            name.removeprefix(f"{column}="): low
            for name, (low, _) in rule.conditions.items()
            if name in coded and name.startswith(f"{column}=")
        }
        if required := [value for value, low in values.items() if low == 1]:
            tests.append(f"{column} is {required[0]}")
        elif values:
            tests.append(f"{column} is not {' or '.join(values)}")
    return f"if {' and '.join(tests) or 'anything'}"


def _range(name: str, sides: tuple[float, float], recipe: Recipe) -> str:
    ends = np.array(sides)
    if recipe.scale and recipe.number_names:
        ends = unscaled(ends, recipe.number_names.index(name), recipe)
    low, high = (shown(end, name, recipe) for end in ends)
    return f"{name} = {low}" if low == high else f"{low} <= {name} <= {high}"
