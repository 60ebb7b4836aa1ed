"""Sentences as embeddings, through fastembed and ONNX Runtime."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resonart._types import Array
from resonart.files.embedders import DEFAULT_EMBEDDER, Embedder, open_embedder
from resonart.files.reading import Block, Reading, Sheet
from resonart.files.streams import Source


def open_lines(source: Source) -> Sheet:
    """Each line that is not blank is a sentence."""
    above = source.reading.option("header") or 0

    def blocks() -> Iterator[Block]:
        for lines in source.filled_lines():
            kept = {number: line for number, line in lines if number > above}
            yield Block(np.array(list(kept)), [pa.array(kept.values(), pa.string())])

    return Sheet(["text"], blocks(), text="text")


def settle_embedder(reading: Reading, first: pa.Array) -> None:
    recipe, is_new = reading.recipe, reading.recipe.kind != "text"
    name = reading.option("embedder") or recipe.embedder
    if recipe.kind != "matrix" or name is None:  # With --embedder, an array's model takes text.
        recipe.settle_kind("text")
    recipe.embedder = name or DEFAULT_EMBEDDER
    is_guessed = not is_new and recipe.revision is None
    embedder = _embedder(reading, is_guessed)
    recipe.revision = None if is_guessed else embedder.revision
    reading.note(f"sentences embedded by {recipe.embedder}")
    latin, letters = (
        pc.sum(pc.count_substring_regex(first, script)).as_py() for script in (r"\p{Latin}", r"\pL")
    )
    if recipe.embedder == DEFAULT_EMBEDDER and 2 * latin < letters:
        reading.note(
            "most of the text is in a script that this English embedder cannot read: give "
            "--embedder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
        )


def embeddings(sentences: list[str], reading: Reading) -> Array:
    return _embedder(reading, reading.recipe.revision is None).embed(sentences)


def _embedder(reading: Reading, is_guessed: bool) -> Embedder:
    recipe = reading.recipe
    may_download = recipe.embedder in (DEFAULT_EMBEDDER, reading.option("embedder"))
    return open_embedder(
        recipe.embedder, recipe.revision, is_guessed, may_download, reading.threads
    )
