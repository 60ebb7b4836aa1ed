"""The jobs' options, which are the commands' too. So that help comes at once, it needs no NumPy."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from resonart._messages import UsageError
from resonart._origin import Fingerprint, Packed

Network = Literal[
    "ART1", "ART2", "ART2A", "ART2AE", "ART3", "FuzzyART", "GaussianART", "HypersphereART"
]
Format = Literal[
    "csv", "xlsx", "parquet", "arrow", "jsonl", "json", "smiles", "sdf", "text", "fps", "items",
    "log", "npy", "npz", "fvecs", "mtx", "svmlight", "word2vec",
]  # fmt: skip

CONFLICTS = {
    "n_clusters": "vigilance min_tanimoto resume one_pass",
    "any_shape": "lower_vigilance n_clusters resume scheduler min_tanimoto",
    "lower_vigilance": "n_clusters resume scheduler min_tanimoto",
    "vigilance": "min_tanimoto",
    "refit": "vigilance min_tanimoto one_pass",
    "weight": "vigilance flat one_pass any_shape lower_vigilance resume",
    "scheduler": "resume one_pass report summary outcome keep_columns outliers",
}


@dataclass(kw_only=True)
class Options:
    """How input is read, and what every job may write."""

    format: Format | None = None
    header: int | None = None
    separator: str | None = None
    no_quotes: bool = False
    encoding: str | None = None
    sheet: str | None = None
    packed: Packed | None = None
    image_shape: list[int] | None = None

    id: str | None = None
    columns: list[str] | None = None
    ignore: list[str] | None = None
    text: str | None = None
    smiles: str | None = None
    target: str | None = None
    outcome: str | None = None

    one_hot: bool = False
    decimal: Literal["point", "comma"] | None = None
    date_format: str | None = None
    missing: Literal["fill", "refuse"] | None = None
    scale: Literal["log", "quantile"] | None = None
    embedder: str | None = None
    fingerprint: Fingerprint | None = None
    radius: int | None = None
    bits: int | None = None
    keep_bad_smiles: bool = False

    #: - is standard output.
    output: Path | None = None
    keep_columns: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        """Takes a text for a path, a name for a list of one, and a number for a column."""
        for field in fields(self):
            if (value := getattr(self, field.name)) is None:
                continue
            kind = next(iter(get_args(field.type)), None)
            if kind is Path:
                value = Path(value)
            elif kind is str:
                value = str(value)
            elif kind == list[str]:
                value = [value] if isinstance(value, str) else list(map(str, value))
            elif get_origin(kind) is Literal and value not in get_args(kind):
                raise UsageError(f"`{field.name}` is one of {get_args(kind)}, not {value!r}")
            setattr(self, field.name, value)

    def given(self, names: str) -> dict[str, Any]:
        values = {name: vars(self).get(name) for name in names.split()}
        return {name: v for name, v in values.items() if v is not None and v is not False}


@dataclass(kw_only=True)
class NetworkOptions(Options):
    network: Network | None = None
    vigilance: float | None = None
    bounds: Any = None
    learning_rate: float | None = None
    save: Path | None = None


@dataclass(kw_only=True)
class TrainOptions(NetworkOptions):
    voters: int = 1
    #: Whether the target is a number, or else a class. By default its values tell.
    regress: bool | None = None


@dataclass(kw_only=True)
class ClusterOptions(NetworkOptions):
    n_clusters: int | None = None
    weight: str | None = None
    min_tanimoto: float | None = None
    flat: bool = False
    one_pass: bool = False
    any_shape: bool = False
    lower_vigilance: float | None = None
    resume: Path | None = None
    refit: bool = False
    scheduler: str | None = None

    report: Path | None = None
    summary: Path | None = None
    outliers: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, others in CONFLICTS.items():
            for other in self.given(others) if self.given(name) else []:
                if not (self.refit and other == "resume" and name in ("n_clusters", "weight")):
                    raise UsageError(f"`{name}` cannot be used with `{other}`")
        if self.refit and not self.resume:
            raise UsageError("`refit` needs `resume`, to name the model whose ids it keeps")
