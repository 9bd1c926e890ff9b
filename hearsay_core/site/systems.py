"""Hold every system's page to one template, so that a reader finds each fact in the same place."""

import re
from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.matching import Matcher

from hearsay_core.site.build import build_of
from hearsay_core.site.settings_table import SETTINGS

CODE, PARAMETERS, TESTS = "Where it lives", "Parameters and where each is set", "Tests that pin it"
HEADINGS = (
    *("In plain words", "What goes in and comes out", CODE, PARAMETERS),
    *("Status", "Numbers", "Known limits", TESTS, "Sources"),
)
NO_SETTINGS = "No study setting"
_PATH = re.compile(r"(hearsay_core|notebooks|tests)/\S*")


def check_template(app: Sphinx, doctree: nodes.document) -> None:
    """Report where a system's page departs from the template. An index is no such page."""
    page = app.env.docname
    if Matcher(app.config.hearsay_system_pages)(page) and not page.endswith("/index"):
        problems = build_of(app.env).problems
        problems += [f"{doctree['source']}: {problem}" for problem in _departures(doctree)]


def _departures(doctree: nodes.document) -> Iterator[str]:
    sections = [section for title in _sections(doctree) for section in _sections(title)]
    if (found := tuple(section[0].astext() for section in sections)) != HEADINGS:
        yield f"The headings must be: {'; '.join(HEADINGS)}. They are: {'; '.join(found)}."
        return
    named = dict(zip(HEADINGS, sections, strict=True))
    for heading, section in named.items():
        if len(section) == 1:
            yield f"{heading!r} is empty."
    for heading, role in {CODE: "source", TESTS: "test"}.items():
        if not any(code.get("role") == role for code in named[heading].findall(nodes.literal)):
            yield f"{heading!r} names nothing with {{{role}}}."
    if not _gives_parameters(named[PARAMETERS]):
        yield f"{PARAMETERS!r} needs a {{settings}} table, or the words {NO_SETTINGS!r}."
    for code in doctree.findall(nodes.literal):
        if "role" not in code and _PATH.fullmatch(code.astext()):
            yield f"Nothing checks that {code.astext()} exists. Use {{source}} or {{test}}."


def _sections(parent: nodes.Element) -> list[nodes.section]:
    return [child for child in parent.children if isinstance(child, nodes.section)]


def _gives_parameters(section: nodes.section) -> bool:
    from_schema = any(SETTINGS in table["classes"] for table in section.findall(nodes.table))
    return from_schema or NO_SETTINGS in section.astext()
