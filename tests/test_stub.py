"""Keeps _core.pyi in step with the extension, whose signatures pybind11 puts in docstrings."""

import ast
import re
from pathlib import Path

import resonart
from resonart import _core


def stated(body):
    """Each public name in the stub: a function's parameters, a class's members, or None."""
    names = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            is_property = any(mark.id == "property" for mark in node.decorator_list)
            names[node.name] = (
                None if is_property else [a.arg for a in node.args.args if a.arg != "self"]
            )
        elif isinstance(node, ast.ClassDef):
            is_error = any(base.id.endswith("Error") for base in node.bases)
            names[node.name] = None if is_error else stated(node.body)
        elif isinstance(node, ast.AnnAssign):
            names[node.target.id] = None
        elif isinstance(node, ast.Assign):
            names[node.targets[0].id] = None
    return names


def built(holder):
    names = {}
    for name in vars(holder):
        value = getattr(holder, name)
        has_signature = callable(value) and (value.__doc__ or "").startswith(f"{name}(")
        if name.startswith("_") and not (name == "__init__" and has_signature):
            continue
        if has_signature:
            names[name] = [
                found for found in re.findall(r"(\w+): ", value.__doc__) if found != "self"
            ]
        else:
            is_class = isinstance(value, type) and not issubclass(value, Exception)
            names[name] = built(value) if is_class else None
    return names


def test_the_stub_lists_exactly_what_the_extension_has():
    package = Path(resonart.__file__).parent
    assert (package / "py.typed").exists()
    assert stated(ast.parse((package / "_core.pyi").read_text()).body) == built(_core)
