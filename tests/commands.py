"""Runs the command line in this process."""

import csv
import io
from pathlib import Path

import pandas as pd
from click.testing import CliRunner
from resonart.cli import commands


def invoke(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*arguments):
    """The message of a command that must fail, and write no results."""
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert result.stdout == ""
    return " ".join(result.stderr.split())


def table_of(result):
    return list(csv.reader(io.StringIO(result.stdout_bytes.decode(), newline="")))


def column_of(result, name):
    header, *rows = table_of(result)
    return [row[header.index(name)] for row in rows]


def summary_of(*arguments):
    run("cluster", *arguments, "--summary", "summary.csv")
    return pd.read_csv("summary.csv")


def labels_of(result):
    return list(map(int, column_of(result, "cluster")))


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name
