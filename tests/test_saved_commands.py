"""Models that each release's commands saved read later files as that release did.

The files are never made again. Each expected.json has the commands, and what `predict` wrote.
"""

import io
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from commands import run
from resonart import load

SAVED = Path(__file__).with_name("saved_models")
each_file = pytest.mark.parametrize(
    "file",
    sorted(SAVED.glob("v*/commands/*.art")),
    ids=lambda file: f"{file.parts[-3]}-{file.stem}",
)


def later_and_expected(file):
    case = json.loads(file.with_name("expected.json").read_text())[file.stem]
    return SAVED / "inputs" / case["later"], pd.read_csv(io.StringIO(case["predicted"]))


def assert_predicts_as_it_did(model_file, original):
    later, expected = later_and_expected(original)
    found = pd.read_csv(io.StringIO(run("predict", model_file, later).stdout))
    if original.parts[-3] == "v2" and {"votes", "value"} & set(expected):
        assert_answers_alike(found, expected)
        return
    # ONNX Runtime rounds otherwise on another processor.
    tolerance = 1e-4 if "sentence" in original.stem else 1e-12
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, rtol=tolerance, atol=tolerance
    )


def assert_answers_alike(found, expected):
    """That release graded its answers by another rule, and answered blank rows too."""
    assert found["id"].equals(expected["id"])
    if "value" in expected:
        assert found["value"].corr(expected["value"]) > 0.98
    else:
        assert (found["class"] == expected["class"])[found["match"].notna()].all()
        assert found["match"].isna().sum() <= 1


@each_file
def test_a_saved_model_reads_as_it_did_also_when_saved_again(file, tmp_path):
    assert_predicts_as_it_did(file, file)
    load(file).save(tmp_path / "again.art")
    assert_predicts_as_it_did(tmp_path / "again.art", file)


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_a_pickled_model_reads_as_it_did(version, tmp_path):
    folder = SAVED / version / "commands"
    for name, model in pickle.loads((folder / "models.pickle").read_bytes()).items():
        model.save(tmp_path / "m.art")
        assert_predicts_as_it_did(tmp_path / "m.art", folder / f"{name}.art")
