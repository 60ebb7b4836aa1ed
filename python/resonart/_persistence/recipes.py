"""Format versions 1 and 2 kept a recipe of how the command had read its input, and no encoder."""

from typing import Any

from resonart._persistence.schema import State, require

FORMATS = {"bits": "fps", "smiles": "smiles", "matrix": "npy", "sparse": "svmlight"}


def migrated_recipe(recipe: Any, width: int) -> State:
    """The encoder that makes the same rows, the origin and the clusters' names."""
    if recipe is None:
        return {"encoder": None, "origin": None, "cluster_names": {}}
    require(isinstance(recipe, dict), "its recipe is damaged")
    get, kind = recipe.get, recipe["kind"]
    is_lines = kind in ("items", "text") and not (get("columns") or get("text_column"))
    origin = {
        name: get(name) for name in ("has_header", "fingerprint_type", "packed", "image_shape")
    }
    origin |= {"id": get("id_column"), "target": get("target"), "separator": get("item_separator")}
    origin["format"] = "log" if get("is_log") else kind if is_lines else FORMATS.get(kind, "csv")
    names = dict(enumerate(get("topics", [])))
    return {"encoder": _encoder(recipe, width), "origin": origin, "cluster_names": names}


def _encoder(recipe: State, width: int) -> State | None:
    def stored(name: str, parameters: State, **learned: Any) -> State:
        given = {key: value for key, value in parameters.items() if value is not None}
        return {"encoder": name, "parameters": given, "learned": learned}

    get, kind, columns = recipe.get, recipe["kind"], recipe.get("columns")
    if kind == "smiles" or get("fingerprint") or get("radius") is not None:
        settings = {"fingerprint": get("fingerprint"), "radius": get("radius"), "bits": width}
        settings["column"] = get("smiles_column")
        encoder = stored("MoleculeEncoder", settings, column_=get("smiles_column", "smiles"))
        encoder["parameters"]["salts"] = "rdkit" if get("strips_salts") else None
        return encoder
    if name := get("embedder"):
        column = get("text_column", "text")
        parameters = {"column": get("text_column"), "embedder": name}
        return stored("TextEncoder", parameters, column_=column, embedder_=name, revision_=None)
    if kind == "items":
        learned = {"column_": (columns or ["items"])[0], "tokens_": recipe["vocabulary"]}
        return stored("TokenEncoder", {"log": get("is_log")}, **learned, _log_version=2)
    if not (columns or get("medians") or get("scale")):
        return None
    parameters = {name: get(name) for name in ("columns", "scale", "missing", "decimal")}
    return stored(
        "TableEncoder",
        parameters | {"one_hot": kind == "categories" and not get("number_columns")},
        features_=_features(recipe, width),
        categories_=get("vocabulary", [])[len(get("number_columns", [])) :],
        left_out_={},
        _has_names=bool(columns),
        _caption=None,
    )


def _features(recipe: State, width: int) -> list[State]:
    get, kind, columns = recipe.get, recipe["kind"], recipe.get("columns", [])
    if kind in ("matrix", "bits") and len(columns) == 1 < width:
        form = get("packed") if kind == "bits" else ""
        scaled = _features({**recipe, "columns": []}, width) if get("scale") else []
        return [{"name": columns[0], "role": "vector", "form": form, "width": width}, *scaled]
    numbers = get("number_columns", []) if kind == "categories" else columns
    numbers = numbers if columns else list(map(str, range(1, width + 1)))
    forms = dict(zip(get("date_columns", []), get("date_formats", []), strict=True))
    features = [
        {"name": name, "role": "date" if name in forms else "number"}
        | {"form": forms.get(name, get("decimal", "point"))}
        | {"median": get("medians") and recipe["medians"][place]}
        | {"percentiles": get("quantiles") and recipe["quantiles"][place]}
        for place, name in enumerate(numbers)
    ]
    return features + [
        {"name": name, "role": "category"} for name in columns if name not in numbers
    ]
