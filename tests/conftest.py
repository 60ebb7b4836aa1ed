import pytest
from hypothesis import HealthCheck, settings
from parity import INSTRUCTION_SETS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=INSTRUCTION_SETS)
def simd(request, monkeypatch):
    """Runs a test once for each instruction set that this machine has."""
    monkeypatch.setenv("RESONART_SIMD", request.param)
    return request.param


@pytest.fixture
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
