"""Text with a tooltip: a number's source, a citation or a glossary term's definition."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from hearsay_core.site.build import build_of


class Tip(nodes.Inline, nodes.TextElement):
    """Text with a ``tip`` and perhaps an ``href``. Without scripts, the browser shows the tip."""


def tip(text: str, kind: str, lines: list[str], href: str = "") -> Tip:
    """Return text of the CSS class ``hs-<kind>`` whose tooltip shows the non-empty lines."""
    words = "\n".join(line for line in lines if line)
    return Tip("", text, classes=["hs-tip", f"hs-{kind}"], tip=words, href=href)


def visit_tip(writer: HTML5Translator, node: Tip) -> None:
    target = {"href": node["href"]} if node["href"] else {"tabindex": "0"}
    # Docutils turns the line breaks of an attribute into spaces.
    tag = writer.starttag(node, "a", "", title=node["tip"].replace("\n", "\0"), **target)
    writer.body.append(tag.replace("\0", "&#10;"))


def depart_tip(writer: HTML5Translator, node: Tip) -> None:
    writer.body.append("</a>")


def collect_definitions(app: Sphinx, doctree: nodes.document) -> None:
    """Remember the first paragraph of each glossary entry, by its terms' anchors."""
    for glossary in doctree.findall(addnodes.glossary):
        for entry in glossary.findall(nodes.definition_list_item):
            paragraph = entry.next_node(nodes.paragraph)
            for term in entry.findall(nodes.term):
                for anchor in term["ids"] if paragraph else []:
                    build_of(app.env).definitions[anchor] = paragraph.astext()


def attach_definitions(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Give each link to a glossary term the term's definition as its tooltip."""
    definitions = build_of(app.env).definitions
    for reference in doctree.findall(nodes.reference):
        anchor = reference.get("refid") or reference.get("refuri", "").partition("#")[2]
        if anchor in definitions:
            reference["reftitle"] = definitions[anchor]
            reference["classes"] += ["hs-tip", "hs-term"]
