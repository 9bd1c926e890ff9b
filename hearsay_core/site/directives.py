"""Directives that place recorded items, diagrams and the cost explorer in a page."""

from dataclasses import replace
from typing import Annotated

from docutils import nodes
from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from sphinx import addnodes
from sphinx.environment import BuildEnvironment

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.report import stored
from hearsay_core.report.table_html import table_html
from hearsay_core.site.build import Build, CheckedDirective, link
from hearsay_core.site.catalogue import Located
from hearsay_core.site.markup import heading_text, raw_html, render

RECORDED = "hs-recorded"
"""The class of a block whose words come from a result file."""


class Result(CheckedDirective):
    """One recorded item, of the kind that ends the directive's name, as in ``result-table``."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        found = self.find(build, argument)
        title = nodes.paragraph("", found.item.title, classes=["hs-title"])
        return [_block(found, self.env, title, _body(found, self.env))]

    def find(self, build: Build, argument: str) -> Located:
        return build.catalogue.item(argument, self.name.removeprefix("result-"))


class ResultTable(Result):
    """A recorded table, or with ``:columns:`` just those of its columns."""

    option_spec = {"columns": lambda names: [name.strip() for name in (names or "").split(",")]}

    def find(self, build: Build, argument: str) -> Located:
        found = super().find(build, argument)
        table = found.item
        assert isinstance(table, stored.Table)
        columns = self.options.get("columns", table.columns)
        for name in set(columns) - set(table.columns):
            raise HearsayError(unknown("column", name, table.columns))
        places = [table.columns.index(name) for name in columns]
        rows = [
            stored.Row(key=row.key, cells=[row.cells[place] for place in places])
            for row in table.rows
        ]
        return replace(found, item=table.model_copy(update={"columns": columns, "rows": rows}))


class AllResults(CheckedDirective):
    """Everything that ``study/notebook`` recorded to be shown, in order, a section each."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        study, _, notebook = argument.partition("/")
        recorded = build.catalogue.items(study, notebook).values()
        items = sorted(recorded, key=lambda found: found.item.name != stored.FINDING)
        return [self._section(found) for found in items if found.item.kind != "data"]

    def _section(self, found: Located) -> nodes.section:
        words = found.item.title or found.item.name.replace("_", " ").capitalize()
        title = nodes.title("", heading_text(words))
        block = _block(found, self.env, _body(found, self.env, anchored=True))
        return nodes.section("", title, block, ids=[found.anchor])


class Mermaid(CheckedDirective):
    """A diagram written in the page. The argument is its alternative text."""

    has_content = True

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        return [raw_html(render("diagram.html", source="\n".join(self.content), alt=argument))]


class _Scores(BaseModel):
    real: Annotated[list[FiniteFloat], Field(min_length=1)]
    fake: Annotated[list[FiniteFloat], Field(min_length=1)]


class CostExplorer(CheckedDirective):
    """Errors at the threshold that the reader's prior and costs imply, on recorded scores."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        found = build.catalogue.item(argument, "data")
        assert isinstance(found.item, stored.Data)
        try:
            scores = _Scores.model_validate(found.item.value)
        except ValidationError:
            raise HearsayError(f"{argument} must hold two lists of scores: real, fake.") from None
        return [_block(found, self.env, raw_html(render("explorer.html", scores=scores)))]


def _body(found: Located, env: BuildEnvironment, anchored: bool = False) -> nodes.Node:
    match item := found.item:
        case stored.Table():
            return raw_html(table_html(item, found.study.names, anchored))
        case stored.Diagram():
            return raw_html(render("diagram.html", source=item.source, alt=item.alt))
        case stored.Picture():
            path = f"{found.folder}/{item.file}"
            if not (env.srcdir / path).is_file():
                raise HearsayError(f"{path} is missing. Run `hearsay run {found.study.name}`.")
            image = nodes.image(uri=f"/{path}", alt=item.alt, classes=["dark-light"])
            return nodes.container("", image, classes=["hs-picture"])
    assert isinstance(item, stored.Note)
    return nodes.paragraph("", found.study.names.in_text(item.text), classes=["hs-note"])


def _block(found: Located, env: BuildEnvironment, *parts: nodes.Node) -> nodes.container:
    """Put the parts above a line that names, and links to, where they come from."""
    study, notebook = found.study, found.notebook
    page = study.page(f"notebooks/{notebook}" if notebook in study.executed else notebook)
    anchor = found.anchor if notebook in study.executed else ""
    source = nodes.paragraph("", "Source: study ", classes=["hs-source"])
    source += nodes.reference("", study.name, refuri=link(env, study.page()), internal=True)
    source += nodes.Text(", notebook ")
    source += nodes.reference("", notebook, refuri=link(env, page, anchor), internal=True)
    source += nodes.Text(f", commit {study.commit}, “{found.item.name}” in ")
    source += addnodes.download_reference(
        "", stored.RESULTS_FILE, reftarget=f"/{found.folder}/{stored.RESULTS_FILE}"
    )
    return nodes.container("", *parts, source, classes=[RECORDED])
