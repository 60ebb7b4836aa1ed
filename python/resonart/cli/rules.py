"""A rule in the words of the table that it was learned from."""

from dataclasses import replace

from resonart._meta.rules import Rule
from resonart.files.recipe import Recipe


def worded(rule: Rule, recipe: Recipe) -> str:
    """One-hot features read as "colour is red" or "colour is not blue or green"."""
    coded = set(recipe.vocabulary or []) - set(recipe.number_columns or [])
    ranges = {name: sides for name, sides in rule.conditions.items() if name not in coded}
    tests = [replace(rule, conditions=ranges).condition] if ranges else []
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
