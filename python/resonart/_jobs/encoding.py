"""Which encoder an input gets: a new one by its columns' roles, or that of the earlier input."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from resonart._engine.matrix import has_gaps
from resonart._jobs.options import Options
from resonart._messages import UsageError, listed
from resonart._networks.art2a import ART2A
from resonart._networks.art2ae import ART2AE
from resonart._networks.suited import suited_network
from resonart._origin import Origin
from resonart._persistence.parameters import restored_encoder
from resonart.encoders import MoleculeEncoder, TableEncoder, TextEncoder, TokenEncoder
from resonart.encoders._fingerprint_types import has_radius
from resonart.encoders._roles import Asked, Roles, assign_roles, stated_id
from resonart.files.cells import Column, name_of
from resonart.files.formats import FORMATS
from resonart.files.frames import Frame

#: The options that are each encoder's parameters, and that which names its column.
PARAMETERS: dict[Any, tuple[str, str]] = {
    TableEncoder: ("one_hot scale missing decimal date_format packed", "columns"),
    MoleculeEncoder: ("fingerprint radius bits", "smiles"),
    TextEncoder: ("embedder", "text"),
    TokenEncoder: ("", "columns"),
}
OF_ENCODERS = " ".join(" ".join(names) for names in PARAMETERS.values())
#: The options that say what a column is for.
OF_ROLES = "id columns ignore text smiles one_hot date_format"
#: These fix what the features mean.
SETTLED = "fingerprint radius bits embedder scale"
#: A wider array gets medians only if it has gaps, since they would take long.
WIDEST_TABLE_ARRAY = 99


class Precedent(NamedTuple):
    """How earlier input became rows: a model's, or the first file's."""

    encoder: Any
    origin: Origin
    width: int
    #: Those of a model that was fitted on a frame of features.
    names: list[str] | None = None
    #: Whether the encoder may learn new categories.
    grows: bool = False

    @classmethod
    def of(cls, model: Any) -> Self:
        names = None if model.encoder_ else getattr(model, "feature_names_in_", None)
        origin = model._origin or Origin("csv" if names is not None else None)
        listed_names = None if names is None else list(names)
        return cls(model.encoder_, origin, model.n_features_in_, listed_names, model._can_widen)

    def column_names(self) -> list[str]:
        names = self.encoder._column_names() if self.encoder else self.names or []
        return [name for name in (*names, self.origin.id, self.origin.target) if name]


def chosen_encoder(
    frame: Frame,
    options: Options,
    origin: Origin,
    reserved: dict[Column, str],
    precedent: Precedent | None,
    is_whole: bool,
) -> tuple[Any, Frame | None, Column | None]:
    """The encoder; what it is to encode, unless the input is features; and the column of ids."""
    given = options.given(OF_ROLES)
    asked = Asked(**given, reserved=reserved, is_whole=is_whole)
    encoder = precedent.encoder if precedent else _stored_in(frame, options, reserved)
    if frame.matrix is not None:
        encoder = encoder if precedent else _for_an_array(frame, options, is_whole)
        own, id_column = frame if encoder and encoder._takes(frame) else None, frame.find("id")
    elif encoder and getattr(encoder, "_has_names", True):
        own, id_column = frame, frame.column(options.id, True) if options.id else None
        taken = [*filter(None, map(frame.find, encoder._column_names())), *reserved]
        id_column = id_column or frame.find(origin.id) or stated_id(frame, taken)
        if not precedent and not id_column:
            id_column = assign_roles(frame, asked).id
    else:
        names = precedent.names if precedent and not asked.columns else None
        roles = assign_roles(frame, replace(asked, columns=asked.columns or names))
        _note_roles(frame, roles)
        own, id_column = frame, roles.id
        if encoder:  # It was fitted on an array, and so takes the columns in order.
            own = replace(frame, table=frame.table.select([column.name for column in roles.used]))
        else:
            encoder = _new_encoder(frame, roles, options, precedent, is_whole)
    if encoder:
        _apply_options(encoder, frame, options)
    if isinstance(encoder, MoleculeEncoder):
        encoder._check_type(origin.fingerprint_type)
        if own and is_whole and not options.keep_bad_smiles:
            encoder._check_column(frame)
    if not precedent and isinstance(encoder, TokenEncoder) and not encoder.log:
        origin.format = "items"  # No other text but JSON can hold sets.
    if origin.format is None:  # Later files are read as one of this input would have been.
        is_lines = isinstance(encoder, TextEncoder) and not frame.marks.has_names
        origin.format = "text" if is_lines else "csv"
        origin.format = "log" if getattr(encoder, "log", False) else origin.format
    return encoder, own, id_column


def _new_encoder(
    frame: Frame, roles: Roles, options: Options, precedent: Precedent | None, is_whole: bool
) -> Any:
    column, role = next(iter(roles.used.items()))
    is_log = "log" in (frame.marks.format, options.format)
    kinds = {"smiles": MoleculeEncoder, "sentence": TextEncoder, "set": TokenEncoder}
    kind: Any = TokenEncoder if is_log else kinds.get(role, TableEncoder)
    encoder = kind(column.name, **options.given(PARAMETERS[kind][0]))
    if kind is TableEncoder:
        encoder.columns = [column.name for column in roles.used]
    elif kind is TokenEncoder:
        encoder.log = is_log
    else:
        encoder.n_threads = options.threads
    if precedent and kind is MoleculeEncoder:
        encoder.salts, encoder.bits = None, options.bits or precedent.width
    means = {MoleculeEncoder: "`fingerprint`, or Morgan's `radius`", TextEncoder: "`embedder`"}
    if precedent and kind in means and not options.given("fingerprint radius embedder"):
        raise frame.error(
            f"the earlier rows did not come from {encoder._input}: give their {means[kind]}"
        )
    encoder._start(frame, is_whole and not precedent)
    if precedent and encoder._grows:
        raise frame.error(
            "the model did not learn from items or categories, so it has no names for them"
        )
    if kind is TableEncoder:
        encoder.left_out_ = {column.name: role for column, role in roles.others.items()}
        encoder._caption = name_of(roles.caption)
    return encoder


def _for_an_array(frame: Frame, options: Options, is_whole: bool) -> TableEncoder | None:
    """A table's gaps are filled, now or later. Bits and embeddings are features as they are."""
    if not isinstance(values := frame.matrix, np.ndarray):
        return None
    given, kind = options.given("scale missing"), suited_network(values)
    is_table = kind is ART2AE and values.shape[1] <= WIDEST_TABLE_ARRAY
    if given or is_table or (kind is not ART2A and has_gaps(values)):
        return TableEncoder(**given)._start(frame, is_whole)
    return None


def _stored_in(frame: Frame, options: Options, reserved: dict[Column, str]) -> Any:
    """That which made the features of a file, unless the options ask for another."""
    if frame.marks.encoder is None or options.given(OF_ENCODERS + " ignore"):
        return None
    try:
        encoder = restored_encoder(json.loads(frame.marks.encoder))
    except (ValueError, TypeError) as error:
        raise frame.error(f"its record of how its features were made is damaged: {error}") from None
    return None if any(column.name in encoder._column_names() for column in reserved) else encoder


def _apply_options(encoder: Any, frame: Frame, options: Options) -> None:
    """Later input may have its column under another name, or its values in another form."""
    settled = options.given(SETTLED)
    if options.embedder and Path(options.embedder).is_dir() and isinstance(encoder, TextEncoder):
        is_same = str(Path(settled.pop("embedder")).resolve()) == encoder.embedder_
        settled |= {} if is_same else {"embedder": options.embedder}
    if options.columns and isinstance(encoder, TableEncoder) and encoder._has_names:
        settled["columns"] = [frame.column(name, True).name for name in options.columns]
    for name, value in settled.items():
        if str(known := getattr(encoder, name, value)).casefold() != str(value).casefold():
            raise UsageError(f"the model was made with {name} {known}, so it cannot take {value}")
    if isinstance(encoder, TableEncoder):
        encoder.missing = options.missing or encoder.missing
        forms = {"number": options.decimal, "date": options.date_format}
        for feature in encoder.features_:
            is_new = forms.get(feature.role) not in (None, encoder.decimal, encoder.date_format)
            feature.form = str(forms[feature.role]) if is_new else feature.form
    elif not isinstance(encoder, TokenEncoder):
        encoder.n_threads = options.threads
        encoder._may_download = bool(options.embedder) or getattr(encoder, "_may_download", False)
        for name in options.given(PARAMETERS[type(encoder)][1]).values():
            encoder.column = encoder.column_ = frame.column(name, True).name


def refuse_idle_options(options: Options, formats: set[str], frame: Frame, encoder: Any) -> None:
    names = " ".join(
        [*(FORMATS[name].settings for name in formats), *PARAMETERS.get(type(encoder), [])]
    )
    applies = set(names.split())
    if isinstance(encoder, MoleculeEncoder):
        applies.add("keep_bad_smiles")
        applies -= set() if has_radius(encoder.fingerprint) else {"radius"}
        applies -= {"bits"} if encoder.fingerprint == "maccs" else set()
    if frame.matrix is not None:
        applies -= {"columns", "one_hot", "decimal", "date_format"}
        applies |= (
            {"packed", "bits"}
            if options.packed and not formats & {"fps", "svmlight", "npz"}
            else set()
        )
    else:
        applies |= set() if frame.marks.format in ("items", "log") else {"id", "ignore"}
        applies |= {"decimal"} if options.given("target outcome weight") else set()
        applies |= (
            {"columns"}
            if len(options.columns or []) == 1
            and not frame.marks.content
            and not options.given("smiles text")
            else set()
        )
        applies -= set() if getattr(encoder, "_holds_vectors", False) else {"packed"}
    others = "header separator no_quotes encoding sheet id ignore keep_bad_smiles"
    for name in options.given(f"{OF_ENCODERS} {others}").keys() - applies:
        raise UsageError(f"`{name}` does not apply to this input")


def _note_roles(frame: Frame, roles: Roles) -> None:
    """A line for each role, unless the input has only its content and its ids."""
    if frame.marks.content and frame.marks.format != "sdf":
        return
    named = {roles.id: "id", roles.caption: "topic names"} | roles.used
    by_role: dict[str, list[str]] = {}
    for column in frame.columns:
        role = roles.others.get(column, "not used")
        is_kept = role in ("target", "outcome", "weight", "ignored", "not used")
        by_role.setdefault(
            named.get(column) or (role if is_kept else f"left out: {role}"), []
        ).append(column.name)
    for role in sorted(by_role, key=lambda role: role.startswith("left out")):
        frame.notes.add(f"{role:<20}{listed(by_role[role], 30)}")
    uses = {
        "sentence name other": "To cluster by such a text alone, name it as `text`",
        "code": "To use such numbers, list them with the other features in `columns`",
    }
    for kinds, advice in {} if roles.caption else uses.items():
        if names := [n for kind in kinds.split() for n in by_role.get(f"left out: {kind}", [])]:
            frame.notes.add(f"Left out: {listed(names)}. {advice}.", is_warning=True)
