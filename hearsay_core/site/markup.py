"""Templates, and the escaping that keeps a user's text from being read as markup."""

import re
import shlex
import string
from functools import cache
from typing import Any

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
