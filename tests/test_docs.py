"""Runs the code in the docs, the docstrings and the examples."""

import doctest
import importlib
import json
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import pytest
import resonart
from commands import run
from matplotlib import pyplot
from samples import noisy_points

mpl.use("agg")
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: A block of code and, if one follows at once, the block of text that it must print.
BLOCK = re.compile(r"```(python|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_a_pages_code_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch, capsys):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    names = {}
    for language, code, shown in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        else:
            commands = [shlex.split(line, comments=True) for line in code.splitlines()]
            printed = "".join(
                run(*words[1:]).stdout for words in commands if words[:1] == ["resonart"]
            )
        assert not shown or printed == shown
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_docstrings_examples_hold():
    names = [module.name for module in pkgutil.walk_packages(resonart.__path__, "resonart.")]
    results = [
        doctest.testmod(importlib.import_module(name))
        for name in names
        if name != "resonart.__main__"
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 30


def test_the_readmes_table_is_what_the_benchmarks_measured():
    table = runpy.run_path(str(ROOT / "docs" / "figures" / "draw.py"))["headline_table"]()
    assert table in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_reference_lists_everything_public():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\.\. auto\w+:: (?:resonart\.)?(\w+)$", page, re.MULTILINE)
    assert set(resonart.__all__) - set(listed) == {"__version__"}


def test_the_service_resumes_after_a_kill_with_the_same_labels(tmp_path):
    log = tmp_path / "events.jsonl"
    old, new = noisy_points(1500, 30, 8).tolist(), noisy_points(1950, 30, 3, seed=1).tolist()
    log.write_text("".join(json.dumps(row) + "\n" for row in old + new))
    service = ROOT / "examples" / "novelty_service.py"
    dying = (
        "import os, runpy, sys, resonart\n"
        "learn = resonart.AgglomerativeART.partial_fit\n"
        "resonart.AgglomerativeART.partial_fit = lambda model, X: (\n"
        "    os.kill(os.getpid(), 9) if getattr(model, 'n_samples_seen_', 0) > 2800 else "
        "learn(model, X))\n"
        f"runpy.run_path({str(service)!r}, run_name='__main__')"
    )

    def serve(name, *program):
        files = [log, tmp_path / f"{name}.csv", tmp_path / f"{name}.art"]
        return subprocess.run([sys.executable, *program, *files]).returncode

    assert [serve("whole", service), serve("cut", "-c", dying), serve("cut", service)] == [0, -9, 0]
    results = (tmp_path / "cut.csv").read_text()
    assert results == (tmp_path / "whole.csv").read_text()
    assert (results.count("\n"), results.count("first")) == (3450, 3)
