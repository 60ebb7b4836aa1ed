"""Imports of the libraries that a plain install leaves out."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {error.name}: in resonart\'s folder, run pip install ".[{extra}]"',
            name=error.name,
        ) from error
