"""Each benchmark times resonart and its peer in the same run. The figures print at the end.

A bar that is missed is marked in the table, and fails nothing: timings depend on the machine.
"""

import json
import os
from pathlib import Path

import pytest

# A forced BLAS kernel would slow the peer. These must go before NumPy is imported.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

LINES = []
HEADLINES = Path(__file__).parents[1] / "docs" / "figures" / "headline.json"


@pytest.fixture
def timed(benchmark):
    """Runs our side under pytest-benchmark. Returns the median seconds, and the last result."""

    def timed(work, rounds=7):
        result = benchmark.pedantic(work, rounds=rounds)
        return benchmark.stats.stats.median, result

    return timed


@pytest.fixture
def note(benchmark, request):
    """Records a figure, with the bar that it should be at least or at most."""

    def note(name, value, at_least=None, at_most=None):
        benchmark.extra_info[name] = value if isinstance(value, str) else float(value)
        shown = (
            value
            if isinstance(value, str)
            else f"{value:,.{0 if value >= 1000 else 4}f}".replace(".0000", "")
        )
        verdict = ""
        if at_least is not None:
            verdict = f"bar >= {at_least:.4g}: {'met' if value >= at_least else 'MISSED'}"
        if at_most is not None:
            verdict = f"bar <= {at_most:.4g}: {'met' if value <= at_most else 'MISSED'}"
        LINES.append((request.node.name, f"    {name:<52}{shown:>14}  {verdict}"))

    return note


@pytest.fixture
def headline(note):
    """Records figures in a row of the README's table, which `make figures` writes."""

    def headline(job, **pairs):
        """`whole` and `fit` are seconds. Each, and `quality`, is ours and then the peer's."""
        rows = json.loads(HEADLINES.read_text())
        for name, (ours, theirs) in pairs.items():
            rows[job][name] = [round(float(ours), 4), round(float(theirs), 4)]
            note(f"{name}: ours, and the peer's", f"{ours:.3f}, {theirs:.3f}")
        if "whole" in pairs:
            note("the whole job, times the peer", pairs["whole"][1] / pairs["whole"][0], at_least=2)
        HEADLINES.write_text(json.dumps(rows, indent=1) + "\n")

    return headline


def pytest_configure(config):
    config.addinivalue_line(
        "filterwarnings", "ignore"
    )  # Peers warn, and so do unfilled benchmarks.


def pytest_terminal_summary(terminalreporter):
    from resonart import build_info

    terminalreporter.section("figures")
    terminalreporter.line(str(build_info()))
    for place, (test, line) in enumerate(LINES):
        if place == 0 or LINES[place - 1][0] != test:
            terminalreporter.line(test)
        terminalreporter.line(line.rstrip())
