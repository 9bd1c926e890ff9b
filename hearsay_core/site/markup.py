"""Templates, and the escaping that keeps a user's text from being read as markup."""

import base64
import re
import shlex
import string
from functools import cache
from typing import Any

from docutils import nodes
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def markdown_text(text: object) -> str:
    r"""Return one line of Markdown that reads exactly as the text does.

    >>> print(markdown_text("*a*\n| b"))
    \*a\* \| b
    """
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(str(text).split()))


def heading_text(text: str) -> str:
    """Keep a heading from opening a tag: the theme and the search page insert headings as HTML."""
    return text.replace("<", "<\N{WORD JOINER}")


def raw_html(text: str) -> nodes.raw:
    """Place HTML that is already escaped."""
    return nodes.raw("", text, format="html")


def picture_html(svg: str, alt: str) -> str:
    """Embed a figure in the page."""
    return render("figure.html", encoded=base64.b64encode(svg.encode()).decode(), alt=alt)


def render(template: str, **values: Any) -> str:
    """Fill a file of ``templates/``. HTML escapes its values; Markdown uses the ``text`` filter."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("hearsay_core.site"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(text=markdown_text, heading=heading_text, shell=shlex.quote)
    return templates
