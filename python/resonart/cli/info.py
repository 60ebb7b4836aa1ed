"""`resonart info`."""

from pathlib import Path
from typing import Any

import click

from resonart import ARTMAP, ARTMAPRegressor, build_info, load
from resonart._text import printable
from resonart.files.messages import listed
from resonart.files.recipe import KINDS, Recipe


def info(model_file: Path | None) -> None:
    for name, value in (_facts(load(model_file)) if model_file else build_info()).items():
        shown = listed(list(map(str, value))) if isinstance(value, list) else value
        click.echo(printable(f"{name.replace('_', ' ')}: {shown}"))


def _facts(model: Any) -> dict[str, Any]:
    recipe = Recipe.of(model).stored()
    recipe.pop("quantiles", None)
    networks = getattr(model, "networks_", [model])
    facts = {
        "model": " ".join(repr(model).split()),
        "vigilance": ", ".join(
            dict.fromkeys(f"{network._settings().vigilance:g}" for network in networks)
        ),
        "features": model.n_features_in_,
        "rows seen": networks[0].n_samples_seen_,
    }
    if isinstance(model, ARTMAP):
        facts |= {"classes": model.classes_.tolist(), "categories": model.n_categories_}
    elif isinstance(model, ARTMAPRegressor):
        facts["categories"] = model.n_categories_
    else:
        facts["clusters"] = str(model.n_clusters_)
    if "kind" in recipe:
        facts["input"] = KINDS[recipe.pop("kind")]
    return facts | {
        name: repr(value) if isinstance(value, str) else value for name, value in recipe.items()
    }
