"""An embedder runs as its authors meant, or is refused; and a model's vectors cannot change."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from commands import refusal, run, written
from huggingface_hub import snapshot_download
from numpy.testing import assert_allclose
from resonart.encoders._embedders import DEFAULT_EMBEDDER, open_embedder

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
SENTENCES = "My parcel is late\nI forgot my password\n"


def opened(name):
    open_embedder.cache_clear()
    return open_embedder(str(name), None, False, True, 1)


@pytest.fixture
def folder():
    """A copy of the default embedder."""
    revision = opened(DEFAULT_EMBEDDER).revision
    files = ["*.json", "onnx/model.onnx"]
    cached = snapshot_download(
        DEFAULT_EMBEDDER, revision=revision, allow_patterns=files, local_files_only=True
    )
    copy = shutil.copytree(cached, "copy", copy_function=lambda old, new: Path(new).symlink_to(old))
    Path(copy, "1_Pooling").mkdir()
    return Path(copy).resolve()


def configure(folder, **files):
    names = {"pooling": "1_Pooling/config.json", "encoder": "sentence_bert_config.json"}
    for name, settings in files.items():
        (folder / names.get(name, f"{name}.json")).write_text(json.dumps(settings))


def test_the_default_reads_256_tokens():
    sentences = ["ok " * count + last for count in (253, 254) for last in ("parcel", "password")]
    vectors = opened(DEFAULT_EMBEDDER).embed(sentences)
    assert not np.allclose(*vectors[:2], atol=1e-4)
    assert_allclose(*vectors[2:], atol=1e-6)


@pytest.mark.parametrize(
    ("pooling", "tokens"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [0]),
        ({"pooling_mode_cls_token": False, "pooling_mode_lasttoken": True}, [2]),
        ({"pooling_mode": "lasttoken"}, [2]),
        ({"pooling_mode": ["mean"]}, [0, 1, 2]),
    ],
)
def test_tokens_are_pooled_as_the_folder_says(folder, pooling, tokens):
    configure(folder, pooling=pooling, encoder={"max_seq_length": 3})
    ids = np.array([[101, 7592, 102]])  # hello
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    states = onnxruntime.InferenceSession(folder / "onnx/model.onnx").run(None, inputs)[0][0]
    expected = states[tokens].mean(axis=0)
    found = opened(folder).embed(["hello world"])[0]
    assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"modules": [{"type": "models.Dense", "path": "2_Dense"}]}, "needs Dense"),
        ({"pooling": {"pooling_mode": "max"}}, "pooling by"),
        ({"config_sentence_transformers": {"default_prompt_name": "query"}}, "default prompt"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(folder, files, cause):
    configure(folder, **{"pooling": {"pooling_mode": "mean"}} | files)
    assert cause in refusal("cluster", written("a.txt", SENTENCES), "--embedder", folder)


def test_a_model_that_does_not_say_how_it_pools_is_refused(folder):
    (folder / "config.json").unlink()
    with pytest.raises(ValueError, match="how its tokens are pooled"):
        opened(folder)


def test_a_changed_folder_is_refused(folder):
    run("cluster", written("a.txt", SENTENCES), "--embedder", folder, "--save", "m.art")
    run("predict", "m.art", "a.txt")
    configure(folder, pooling={"pooling_mode": "cls"})
    open_embedder.cache_clear()
    assert "files have changed" in refusal("predict", "m.art", "a.txt")


def test_a_model_that_fastembed_knows_comes_from_its_repository(folder, monkeypatch):
    asked = []
    (folder / "model.onnx").symlink_to("onnx/model.onnx")
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, **_: asked.append(name) or folder
    )
    embedder = opened("sentence-transformers/all-MiniLM-L6-v2")
    assert asked == ["Qdrant/all-MiniLM-L6-v2-onnx"]
    assert type(embedder.model.model).__name__ == "PooledNormalizedEmbedding"
    open_embedder.cache_clear()


def test_a_model_file_downloads_nothing_but_the_default():
    with pytest.raises(ValueError, match="Name it as `embedder`"):
        open_embedder("some/stranger", None, False, False, 1)


def test_a_silent_hub_holds_up_nothing():
    run("cluster", written("a.txt", SENTENCES), "--save", "m.art")
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        settings = {"HF_ENDPOINT": address, "HF_HUB_ETAG_TIMEOUT": "1", "NO_PROXY": "127.0.0.1"}

        def resonart(*arguments):
            command = [sys.executable, "-m", "resonart", *arguments]
            return subprocess.run(
                command, env=os.environ | settings, capture_output=True, timeout=60
            )

        assert resonart("predict", "m.art", "a.txt").returncode == 0
        assert b"timed out" in resonart("cluster", "a.txt", "--embedder", "some/other").stderr


def test_text_that_the_default_cannot_read_is_named():
    chinese = written("a.csv", "text\n我的包裹还没有送到\n我忘记了登录密码\n")
    assert "--embedder" in run("cluster", chinese, "--text", "text").stderr
    assert "--embedder" not in run("cluster", written("a.txt", SENTENCES)).stderr
