"""Sphinx's settings for `make docs`. Its source is the checkout, so the same links work in both."""

import re
from typing import Any

project = html_title = "resonart"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
html_theme, html_show_copyright = "furo", False
myst_heading_anchors = 3
default_role = "literal"
autodoc_default_options = {"members": True}
autodoc_member_order, autodoc_typehints = "groupwise", "none"
napoleon_use_ivar, napoleon_use_rtype = True, False
suppress_warnings = ["ref.ref"]  # Inherited docstrings cite scikit-learn's manual.


def list_the_pages(app: Any, name: str, source: list[str]) -> None:
    """The README's table of pages is the site's menu."""
    if name == root_doc:
        pages = re.findall(r"^\| \[.*?]\((.*?)\.md\)", source[0].split("## Docs")[1], re.MULTILINE)
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *pages, "```"])


def is_scikit_learns_routing(app: Any, kind: str, name: str, *_: Any) -> bool | None:
    return name.endswith(("_request", "_routing")) or None


def setup(app: Any) -> None:
    app.connect("source-read", list_the_pages)
    app.connect("autodoc-skip-member", is_scikit_learns_routing)
