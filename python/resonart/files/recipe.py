"""How input is read. A saved model keeps its recipe, so later files are read the same way."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self, get_args, get_origin

from resonart.files.messages import InputError

#: What each kind of input is, for messages. Those with names go only with their own kind.
KINDS = {
    "bits": "fingerprints",
    "smiles": "SMILES",
    "matrix": "an array",
    "sparse": "sparse rows",
    "columns": "a table of numbers",
    "categories": "a table of categories",
    "items": "sets of items",
    "text": "sentences",
}
NAMED_KINDS = {"columns", "categories", "items", "text"}
#: These fix what the features mean.
SETTLED = ("radius", "n_bits", "columns", "fingerprint", "embedder", "scale")


@dataclass
class Recipe:
    """The options fill in a part, and the first file the rest."""

    kind: str | None = None
    id_column: str | None = None
    target: str | None = None
    columns: list[str] | None = None
    has_header: bool | None = None
    decimal: str | None = None
    one_hot: bool | None = None
    #: The items, or the "column=value" pairs, in the order of the model's features.
    vocabulary: list[str] | None = None
    #: With one_hot: the columns that stay numbers. They lead the vocabulary.
    number_columns: list[str] | None = None
    item_separator: str | None = None
    is_log: bool | None = None
    log_version: int | None = None
    smiles_column: str | None = None
    radius: int | None = None
    n_bits: int | None = None
    fingerprint_type: str | None = None
    fingerprint: str | None = None
    strips_salts: bool | None = None
    salt_list: str | None = None
    text_column: str | None = None
    embedder: str | None = None
    revision: str | None = None
    #: The name that each cluster of sentences got when it was fitted, by its id.
    topics: list[str] | None = None
    #: The columns of dates, and the strptime format of each; "" for ISO 8601.
    date_columns: list[str] | None = None
    date_formats: list[str] | None = None
    missing: str | None = None
    #: For each column of numbers, what stands for a missing one.
    medians: list[float] | None = None
    scale: str | None = None
    #: For each column of numbers, its percentiles.
    quantiles: list[list[float]] | None = None
    packed: str | None = None
    image_shape: list[int] | None = None

    @classmethod
    def of(cls, model: Any) -> Self:
        """A model saved from Python has only its columns' names to go by."""
        stored = getattr(model, "recipe_", None)
        if stored is None:
            names = getattr(model, "feature_names_in_", None)
            return cls() if names is None else cls("columns", columns=list(names))
        types = {entry.name: get_args(entry.type)[0] for entry in fields(cls)}
        if not isinstance(stored, dict) or not all(
            name in types and _fits(value, types[name]) for name, value in stored.items()
        ):
            raise ValueError("the model's record of how to read its input is damaged")
        recipe = cls(**stored)
        if recipe.kind == "smiles":
            recipe.fingerprint = recipe.fingerprint or "morgan"
        if (
            model.n_features_in_ != len(recipe.vocabulary or range(model.n_features_in_))
            or recipe.kind not in KINDS
        ):
            raise ValueError("the model no longer fits its record of how to read its input")
        return recipe

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def updated(self, given: Self) -> Self:
        """With the options given now. Those that fix what the features mean cannot change."""
        changes = given.stored()
        for name in SETTLED:
            known, asked = getattr(self, name), changes.get(name)
            if (known is not None or name == "scale") and changes.pop(name, known) != known:
                raise ValueError(
                    f"the model was made with {name} {known}, so it cannot take {asked}"
                )
        return replace(self, **changes)

    @property
    def number_names(self) -> list[str] | None:
        """Of the leading features that are a table's numbers."""
        return self.columns if self.kind == "columns" else self.number_columns

    def settle_kind(self, kind: str) -> None:
        if self.kind not in (None, kind) and {self.kind, kind} & NAMED_KINDS:
            raise InputError(
                f"it is read as {KINDS[kind]}, but the model or the first file is of "
                f"{KINDS[str(self.kind)]}. If it is misread, give --format"
            )
        self.kind = self.kind or kind


def _fits(value: Any, kind: Any) -> bool:
    if get_origin(kind) is list:
        return type(value) is list and all(_fits(item, get_args(kind)[0]) for item in value)
    return type(value) is kind
