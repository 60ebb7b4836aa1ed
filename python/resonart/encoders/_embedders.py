"""Finding a sentence embedder, and running it as its authors meant, through fastembed."""

import functools
import hashlib
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from resonart._extras import import_extra
from resonart._messages import Mismatch
from resonart._types import Array

#: A copy for ONNX, which lacks the files that say how the original pools and truncates.
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ORIGINAL, DEFAULT_TOKENS = "sentence-transformers/all-MiniLM-L6-v2", 256
MODEL_FILES = ["onnx/model.onnx", "model.onnx"]
#: sentence-transformers' names for what fastembed can do, old and new.
POOLINGS = {"cls": "CLS", "cls_token": "CLS", "mean": "MEAN", "mean_tokens": "MEAN"}
POOLINGS |= {"lasttoken": "LAST_TOKEN"}
LONGEST_WAIT = 60


class Embedder(NamedTuple):
    model: Any
    width: int
    #: A commit on the hub, or a digest of a folder's files.
    revision: str

    def embed(self, sentences: Sequence[str]) -> Array:
        """An empty sentence gets zeros, and so no cluster."""
        # fastembed cuts a window of sentences into batches by their tokens. Like go with like.
        distinct = sorted(set(sentences) - {""}, key=lambda sentence: (len(sentence), sentence))
        vectors = dict(zip(distinct, self.model.embed(distinct, batch_size=64), strict=True))
        return np.array([vectors.get(text, np.zeros(self.width)) for text in sentences], np.float32)


@functools.lru_cache(4)
def open_embedder(
    name: str, revision: str | None, is_guessed: bool, may_download: bool, threads: int
) -> Embedder:
    """`is_guessed` is for a model of format version 2, which knows vectors that were made so."""
    library = import_extra("fastembed", "text").TextEmbedding
    try:
        known = {entry["model"].lower(): entry for entry in library.list_supported_models()}
        entry = None if is_guessed or Path(name).is_dir() else known.get(name.lower())
        files = [entry["model_file"], *entry["additional_files"]] if entry else MODEL_FILES
        if (folder := Path(name)).is_dir():
            found = _digest(folder)
        else:
            repository = entry["sources"]["hf"] if entry else name
            found = (folder := _snapshot(repository, revision, files, may_download)).name
        if revision not in (None, found):
            raise ValueError("its files have changed since the model learned, and so would vectors")
        alias, tokens = (name, None) if entry else _registered(folder, is_guessed)
        model = library(alias, str(folder), threads, specific_model_path=folder)
        if tokens:
            tokenizer = model.model.tokenizer
            tokenizer.enable_truncation(tokens, direction=tokenizer.truncation["direction"])
        return Embedder(model, len(next(iter(model.embed(["a"])))), found)
    except Exception as error:
        raise Mismatch(f"the embedder {name} cannot be loaded: {error}") from error


def _snapshot(repository: str, revision: str | None, files: list[str], may_download: bool) -> Path:
    """The hub is asked only for what is not on this machine."""
    hub = import_extra("huggingface_hub", "text")
    patterns = ["*.json", *files, *(f"{file}_data" for file in files)]
    fetch = functools.partial(
        hub.snapshot_download, repository, revision=revision, allow_patterns=patterns
    )
    with suppress(FileNotFoundError):
        folder = Path(fetch(local_files_only=True))
        if any((folder / file).exists() for file in files):
            return folder
    if not may_download:
        command = f"hf download {repository}" + f" --revision {revision}" * bool(revision)
        raise ValueError(
            f"a file cannot ask for a download. Name it as `embedder`, or run: {command}"
        )
    # The download's own first request would wait for a silent hub without end.
    wait = min(hub.constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    hub.model_info(repository, revision=revision, timeout=wait)
    return Path(fetch())


def _digest(folder: Path) -> str:
    digests = hashlib.sha256()
    for pattern in ("*.json", "*/*.json", *(f"{file}*" for file in MODEL_FILES)):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as file:
                digests.update(hashlib.file_digest(file, "sha256").digest())
    return digests.hexdigest()


def _registered(folder: Path, is_guessed: bool) -> tuple[str, int | None]:
    """Tells fastembed of a model that it does not know. Gives its alias, and its most tokens."""
    if not (found := [file for file in MODEL_FILES if (folder / file).exists()]):
        raise ValueError(f"it has no {MODEL_FILES[0]}")
    if is_guessed:
        by_first = _settings(folder, "1_Pooling/config.json").get("pooling_mode_cls_token")
        pooling, tokens = "CLS" if by_first else "MEAN", None
    else:
        pooling, tokens = _pooling_and_tokens(folder)
    described = import_extra("fastembed.common.model_description", "text")
    alias, kind = f"resonart {secrets.token_hex(8)}", described.PoolingType[pooling]
    library = import_extra("fastembed", "text").TextEmbedding
    library.add_custom_model(alias, kind, True, described.ModelSource(hf=alias), 0, found[0])
    return alias, tokens


def _pooling_and_tokens(folder: Path) -> tuple[str, int | None]:
    """From sentence-transformers' files. What they ask beyond pooling is refused."""
    steps = {
        module["type"].rpartition(".")[2]: module["path"]
        for module in _settings(folder, "modules.json")
    }
    pooling = _settings(folder, f"{steps.get('Pooling', '1_Pooling')}/config.json")
    if not pooling and _settings(folder, "config.json").get("_name_or_path") == DEFAULT_ORIGINAL:
        return "MEAN", DEFAULT_TOKENS
    if not pooling:
        raise ValueError(
            "fastembed does not know it, and it has no 1_Pooling/config.json to say how its tokens "
            "are pooled"
        )
    modes = np.ravel(pooling.get("pooling_mode") or []).tolist() or [
        key.removeprefix("pooling_mode_")
        for key, is_on in pooling.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    encoder = _settings(folder, "sentence_bert_config.json")
    others = sorted(steps.keys() - {"Transformer", "Pooling", "Normalize"})
    others += [f"pooling by {modes}"] * (len(modes) != 1 or modes[0] not in POOLINGS)
    others += ["do_lower_case"] * bool(encoder.get("do_lower_case"))
    prompt = _settings(folder, "config_sentence_transformers.json").get("default_prompt_name")
    if others := others + ["a default prompt"] * bool(prompt):
        raise ValueError(
            f"it needs {' and '.join(others)}, which cannot be reproduced here. Embed the text "
            "with sentence-transformers, and cluster its vectors"
        )
    return POOLINGS[modes[0]], encoder.get("max_seq_length")


def _settings(folder: Path, name: str) -> Any:
    return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}
