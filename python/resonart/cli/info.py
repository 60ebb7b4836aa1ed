"""`resonart info`."""

from pathlib import Path
from typing import Any

import click

from resonart import ARTMAP, ARTMAPRegressor, build_info, load
from resonart._messages import listed
from resonart._text import printable


def info(model_file: Path | None) -> None:
    for name, value in (_facts(load(model_file)) if model_file else build_info()).items():
        shown = listed(list(map(str, value))) if isinstance(value, list) else value
        click.echo(printable(f"{name.replace('_', ' ')}: {shown}"))


def _facts(model: Any) -> dict[str, Any]:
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
    if encoder := model.encoder_:
        facts |= {"input": encoder._input, "columns": encoder._column_names()} | encoder._stored()[
            "parameters"
        ]
        facts["revision"] = getattr(encoder, "revision_", None)
    facts |= vars(model._origin) if model._origin else {}
    facts["cluster names"] = list(getattr(model, "cluster_names_", {}).values()) or None
    return {
        name: value for name, value in facts.items() if value is not None and value is not False
    }
