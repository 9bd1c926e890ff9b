"""Formulas as MathML, which browsers draw without a script."""

from docutils import nodes
from docutils.utils.math import MathError
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator


def visit_formula(writer: HTML5Translator, node: nodes.Element) -> None:
    """Write a formula, inline or as a block."""
    try:
        writer.body.append(tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block)))
    except MathError as error:
        logging.getLogger(__name__).warning("Cannot draw a formula: %s", error, location=node)
        writer.body.append(writer.encode(node.astext()))
    raise nodes.SkipNode
