"""Sentences as embeddings."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any, ClassVar

import pyarrow.compute as pc

from resonart._engine.threads import check_threads, default_threads
from resonart.encoders._base import stored_encoder
from resonart.encoders._embedders import DEFAULT_EMBEDDER, Embedder, open_embedder
from resonart.encoders._roles import content_column
from resonart.encoders._slow import SlowEncoder, slow_blocks
from resonart.files.frames import Frame
from resonart.files.scratch import stacked


@stored_encoder
class TextEncoder(SlowEncoder):
    """Embeds sentences as unit vectors. An empty one gets zeros, and so no cluster.

    Parameters
    ----------
    column : str, optional
        Of a frame. By default its only column, or its column of free text.
    embedder : str
        One of fastembed's models, a repository on Hugging Face, or a folder. ``fit`` downloads it
        if need be, and keeps its ``revision_``.
    n_threads : int, optional
    """

    column: str | None = None
    _: KW_ONLY
    embedder: str = DEFAULT_EMBEDDER
    n_threads: int | None = None

    _learns: ClassVar = {"column_": str, "embedder_": str, "revision_": str | None}
    _input = "sentences"
    #: A name that came from a file gives no leave to download.
    _may_download = False

    def _fit(self, frame: Frame, is_whole: bool) -> None:
        column, folder = content_column(frame, self.column, "sentence"), Path(self.embedder)
        name = str(folder.resolve()) if folder.is_dir() else self.embedder
        self.revision_: str | None = open_embedder(
            name, None, False, True, self._threads()
        ).revision
        self.column_, self.embedder_, self._may_download = column.name, name, True

    def _encode(self, frame: Frame, learns: bool) -> Any:
        sentences, embedder = self._own_column(frame).trimmed(), self._embedder()
        frame.notes.add(f"sentences embedded by {self.embedder_}")
        latin, letters = (
            pc.sum(pc.count_substring_regex(sentences[:: frame.count // 1000 + 1], script)).as_py()
            for script in (r"\p{Latin}", r"\pL")
        )
        if self.embedder_ == DEFAULT_EMBEDDER and 2 * latin < letters:
            advice = "`embedder='sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'`"
            fault = "most of the text is in a script that this English embedder cannot read"
            frame.notes.add(f"{fault}: give {advice}", is_warning=True)
        return stacked(
            embedder.embed(sentences[rows].to_pylist()) for rows in slow_blocks(frame.count)
        )

    def _embedder(self) -> Embedder:
        may_download = self._may_download or self.embedder_ == DEFAULT_EMBEDDER
        revision = self.revision_  # A model of format version 2 has none.
        return open_embedder(self.embedder_, revision, not revision, may_download, self._threads())

    def _threads(self) -> int:
        return check_threads(self.n_threads) or default_threads()

    def _width(self) -> int:
        return self._embedder().width

    def _examples(self, frame: Frame) -> dict[str, Any]:
        return {"sentences": self._own_column(frame).trimmed()}
