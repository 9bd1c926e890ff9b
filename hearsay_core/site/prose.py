"""Find results that were typed into a page instead of being read from a result file."""

import re
from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.logging import get_node_location
from sphinx.util.matching import Matcher

from hearsay_core.site.build import build_of
from hearsay_core.site.directives import RECORDED

_FIGURE = re.compile(
    r"""\d[\d.,]*\s*(%|per\s?cent)       # a percentage
    | (?<![\w.]) (?!\d{4}\.\d{4,5}\b)    # or, unless it is part of a name or an arXiv number,
      \d*\.\d+ (?!\.?\d)                 # a decimal that is no version such as 1.0.4
    """,
    re.VERBOSE,
)
_COMPARISON = re.compile(r"\b(beats|outperform(s|ed)?)\b", re.IGNORECASE)
_SOURCED = {RECORDED, "hs-number", "hs-quoted", "hs-setting", "hs-settings"}
_NOT_PROSE = (nodes.FixedTextElement, nodes.math, nodes.system_message)


def check_prose(app: Sphinx, doctree: nodes.document) -> None:
    """Report typed results, and roles or directives that did not parse, on the checked pages."""
    if not Matcher(app.config.hearsay_checked_pages)(app.env.docname):
        return
    problems = build_of(app.env).problems
    # A mistyped role is only a warning to Sphinx, and would leave a hole where a number belongs.
    for message in doctree.findall(nodes.system_message):
        if message["level"] >= doctree.reporter.WARNING_LEVEL:
            problems.append(f"{message['source']}:{message.get('line')}: {message[0].astext()}")
    for block in _blocks(doctree):
        place = get_node_location(block)
        for figure in typed_figures(_typed(block, _SOURCED)):
            problems.append(
                f"{place}: {figure!r} is typed into the prose. Use {{number}} for a result, "
                "{quoted} for someone else's, or {setting} for a setting or a definition."
            )
        if word := _COMPARISON.search(_typed(block, {*_SOURCED, "hs-claim"})):
            problems.append(f"{place}: {word[0]!r} compares results. Use {{claim}} or {{quoted}}.")


def typed_figures(text: str) -> list[str]:
    """List the percentages and decimals in a text.

    >>> typed_figures("EER 5 %, cost 0.31. G.722, 16 kHz, version 1.0.4, arXiv 2509.26471.")
    ['5 %', '0.31']
    """
    return [match[0] for match in _FIGURE.finditer(text)]


def _is_exempt(node: nodes.Element, classes: set[str]) -> bool:
    if isinstance(node, nodes.literal):  # Code is exempt, but a bare figure is no code.
        return not _FIGURE.fullmatch(node.astext())
    return isinstance(node, _NOT_PROSE) or not classes.isdisjoint(node["classes"])


def _blocks(node: nodes.Node) -> Iterator[nodes.TextElement]:
    if isinstance(node, nodes.Element) and not _is_exempt(node, _SOURCED):
        if isinstance(node, nodes.TextElement):
            yield node
        else:
            for child in node.children:
                yield from _blocks(child)


def _typed(node: nodes.Node, exempt: set[str]) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext()
    if _is_exempt(node, exempt):
        return "…"
    return "".join(_typed(child, exempt) for child in node.children)
