"""Roles that tie a page's numbers, claims and file names to their sources."""

import ast
import re
from pathlib import Path

from docutils import nodes
from sphinx.environment import BuildEnvironment

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.metrics.notes import NOT_SIGNIFICANT, in_plain_words
from hearsay_core.report import cells
from hearsay_core.report.names import JOINT
from hearsay_core.report.stored import RESULTS_FILE, Cell, Measured, Table
from hearsay_core.report.table_html import cell_anchor
from hearsay_core.site.build import Build, CheckedRole, link
from hearsay_core.site.tooltips import Tip, tip

_CLAIM = re.compile(r"(?P<sentence>.+) <(?P<path>.+) (?P<test>noise|(below|above) -?\d*\.?\d+)>")
_QUOTE = re.compile(r"(?P<figure>.+) <(?P<key>[^,]+)(, ?(?P<place>.+))?>")


class Number(CheckedRole):
    """A recorded cell's value."""

    def make(self, build: Build, text: str) -> nodes.Element:
        _, column, cell = build.catalogue.cell(text)
        if (cell.value if isinstance(cell, Measured) else cell) is None:
            raise HearsayError(f"This cell has no value. {cells.note_text(cell)}")
        return _sourced(cells.value_text(cell, column), "number", text, build, self.env)


class NumberWithInterval(Number):
    """A recorded cell's value and its interval."""

    def make(self, build: Build, text: str) -> nodes.Element:
        number = super().make(build, text)
        _, column, cell = build.catalogue.cell(text)
        if not cells.interval_text(cell, column):
            raise HearsayError("This cell has no interval. Use {number}.")
        number += [nodes.Text(" "), nodes.inline("", _interval(cell, column), classes=["hs-range"])]
        return number


class Claim(CheckedRole):
    """A sentence that stands only while a cell's interval supports it."""

    def make(self, build: Build, text: str) -> nodes.Node:
        if not (claim := _CLAIM.fullmatch(text)):
            raise HearsayError("Write `sentence <cell below 0>`, with below, above or noise.")
        _, column, cell = build.catalogue.cell(claim["path"])
        if not supports(cell, claim["test"]):
            found = _with_interval(cell, column)
            raise HearsayError(f"The results do not support this: the cell is {found}.")
        return _sourced(claim["sentence"], "claim", claim["path"], build, self.env)


def supports(cell: Cell, test: str) -> bool:
    """Say whether a whole interval is ``below X`` or ``above X``, or the gap is ``noise``.

    >>> gap = Measured(value=-0.02, low=-0.05, high=0.01)
    >>> supports(gap, "below 0"), supports(gap, "noise"), supports(gap, "below 0.02")
    (False, True, True)
    """
    if not isinstance(cell, Measured) or cell.low is None or cell.high is None:
        raise HearsayError("A claim needs a cell with an interval.")
    is_noise = cell.note == NOT_SIGNIFICANT or cell.low <= 0 <= cell.high
    if test == "noise":
        return is_noise
    side, bound = test.split()
    if is_noise and float(bound) == 0:
        return False
    return cell.high < float(bound) if side == "below" else cell.low > float(bound)


class Quoted(CheckedRole):
    """Someone else's figure, with a citation from ``citations.yml``."""

    def make(self, build: Build, text: str) -> nodes.Node:
        if not (quote := _QUOTE.fullmatch(text)):
            raise HearsayError("Write `figure <citation>` or `figure <citation, place>`.")
        if quote["key"] not in build.citations:
            raise HearsayError(unknown("key of citations.yml", quote["key"], build.citations))
        citation = build.citations[quote["key"]]
        lines = ["Quoted, not measured here.", citation.text, quote["place"]]
        node = tip(quote["figure"], "quoted", lines, citation.url)
        node += nodes.superscript("", "quoted")
        return node


class Setting(CheckedRole):
    """A number that is a setting or part of a definition, and so no result."""

    def make(self, build: Build, text: str) -> nodes.Node:
        return nodes.inline("", text, classes=["hs-setting"])


class SourceFile(CheckedRole):
    """A file or folder of the workspace, or ``file.py::name``, which must exist."""

    def make(self, build: Build, text: str) -> nodes.Node:
        file, *names = text.split("::")
        path = build.workspace / file
        if not path.exists():
            raise HearsayError(unknown("file", path.name, _names_in(path.parent)))
        if names:
            if path.suffix != ".py":
                raise HearsayError("Only a Python file can be followed by `::name`.")
            defined = _definitions(path)
            for name in names:
                if name not in defined:
                    raise HearsayError(unknown(f"name in {file}", name, defined))
        return nodes.literal("", text, role=self.name)


class Test(SourceFile):
    """A test file, or ``file.py::test_name``, which must exist."""

    def make(self, build: Build, text: str) -> nodes.Node:
        if not re.search(r"(^|/)test_\w+\.py((::\w+)?::test_\w+)?$", text):
            raise HearsayError("Write `tests/test_topic.py` or `tests/test_topic.py::test_name`.")
        return super().make(build, text)


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("[!._]*"))


def _definitions(path: Path) -> list[str]:
    tree = ast.walk(ast.parse(path.read_bytes()))
    return [node.name for node in tree if isinstance(node, ast.FunctionDef | ast.ClassDef)]


def _interval(cell: Cell, column: str) -> str:
    noise = cells.NOT_SIGNIFICANT_TEXT if cells.note_text(cell) == NOT_SIGNIFICANT else ""
    details = ", ".join(filter(None, [cells.interval_text(cell, column), noise]))
    return details and f"({details})"


def _with_interval(cell: Cell, column: str) -> str:
    return f"{cells.value_text(cell, column)} {_interval(cell, column)}".rstrip()


def _sourced(words: str, kind: str, path: str, build: Build, env: BuildEnvironment) -> Tip:
    found, column, cell = build.catalogue.cell(path)
    table, names = found.item, found.study.names
    assert isinstance(table, Table)
    place = path.split("/", 3)[3].removesuffix(f"/{column}")
    row = ["/".join(row.key) for row in table.rows].index(place)
    anchor = cell_anchor(table.name, row, table.columns.index(column))
    note = cells.note_text(cell)
    lines = [
        names.shown(JOINT.join(table.rows[row].key)),
        f"{cells.label(column, names)}: {_with_interval(cell, column)}",
        in_plain_words(note) if note != NOT_SIGNIFICANT else "",
        f"Table: {found.item.title}",
        f"Study {found.study.name}, notebook {found.notebook}, commit {found.study.commit}",
        f"{found.folder}/{RESULTS_FILE}",
    ]
    return tip(words, kind, lines, link(env, found.study.page(found.notebook), anchor))
