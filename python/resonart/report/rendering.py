"""The templates, which escape all text."""

import functools
from typing import Any

import jinja2

from resonart._version import __version__


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("resonart.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    return environment


def rendered(template: str, **contents: Any) -> str:
    return _environment().get_template(template).render(contents, version=__version__)
