"""Sentences as embeddings, through fastembed and ONNX Runtime."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from resonart._extras import import_extra
from resonart._types import Array
from resonart.files.reading import Block, Reading, Sheet
from resonart.files.streams import Source

#: sentence-transformers' all-MiniLM-L6-v2, for ONNX.
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ("onnx/model.onnx", "model.onnx")


def open_lines(source: Source) -> Sheet:
    """Each line that is not blank is a sentence."""
    above = source.reading.option("header") or 0

    def blocks() -> Iterator[Block]:
        for lines in source.filled_lines():
            kept = {number: line for number, line in lines if number > above}
            yield Block(np.array(list(kept)), [pa.array(kept.values(), pa.string())])

    return Sheet(["text"], blocks(), text="text")


def settle_embedder(reading: Reading) -> None:
    recipe = reading.recipe
    name = reading.option("embedder") or recipe.embedder
    if recipe.kind != "matrix" or name is None:  # With --embedder, an array's model takes text.
        recipe.settle_kind("text")
    recipe.embedder = name or DEFAULT_EMBEDDER
    reading.note(f"sentences embedded by {recipe.embedder}")


def embeddings(sentences: list[str], reading: Reading) -> Array:
    """An empty sentence gets zeros, and so no cluster."""
    model, width = _embedder(reading.recipe.embedder, reading.threads)
    # By length, so that little of a batch is padding.
    distinct = sorted(set(sentences) - {""}, key=lambda sentence: (len(sentence), sentence))
    vectors = dict(zip(distinct, model.embed(distinct, batch_size=64), strict=True))
    return np.array([vectors.get(at, np.zeros(width)) for at in sentences], np.float32)


@functools.cache
def _embedder(name: str, threads: int) -> tuple[Any, int]:
    fastembed = import_extra("fastembed", "text")
    described = import_extra("fastembed.common.model_description", "text")
    try:
        if not (folder := Path(name)).is_dir():
            download = import_extra("huggingface_hub", "text").snapshot_download
            folder = Path(download(name, allow_patterns=["*.json", "*.onnx_data", *MODEL_FILES]))
        if not (found := [file for file in MODEL_FILES if (folder / file).exists()]):
            raise ValueError(f"it has no {MODEL_FILES[0]}")
        pooling = folder / "1_Pooling" / "config.json"
        by_first = pooling.exists() and json.loads(pooling.read_bytes())["pooling_mode_cls_token"]
        kind = described.PoolingType.CLS if by_first else described.PoolingType.MEAN
        alias, source = f"resonart {threads} {name}", described.ModelSource(hf=name)
        fastembed.TextEmbedding.add_custom_model(alias, kind, True, source, 0, found[0])
        model = fastembed.TextEmbedding(alias, str(folder), threads, specific_model_path=folder)
        return model, len(next(iter(model.embed(["a"]))))
    except Exception as error:
        raise ValueError(f"the embedder {name} cannot be loaded: {error}") from error
