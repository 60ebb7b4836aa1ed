"""`resonart info`."""

from pathlib import Path
from typing import Any

import click

from resonart import ARTMAP, ARTMAPRegressor, build_info, load
from resonart._text import printable
from resonart.cli.inputs import EXISTING_FILE
from resonart.files.messages import listed
from resonart.files.recipe import KINDS, Recipe


@click.command()
@click.argument("model_file", metavar="[MODEL]", required=False, type=EXISTING_FILE)
def info(model_file: Path | None) -> None:
    """Describes a saved model or, without one, this build.

    \b
    Examples:
      resonart info
      resonart info model.art
    """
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
            dict.fromkeys(f"{network.settings().vigilance:g}" for network in networks)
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
