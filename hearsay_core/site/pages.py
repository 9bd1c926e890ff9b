"""Write each study's pages into the book, afresh for every build."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import nbformat

from hearsay_core.errors import HearsayError
from hearsay_core.report import stored
from hearsay_core.site.catalogue import GENERATED, Catalogue, Study
from hearsay_core.site.markup import markdown_text, picture_html, render
from hearsay_core.store import write_text

_IGNORE_ALL = "# Every build of the book rewrites this folder.\n*\n"


def write_pages(book: Path, catalogue: Catalogue) -> None:
    """Write an overview for each study, and for each notebook its results and its executed copy."""
    _start_afresh(book / GENERATED)
    for study in catalogue.studies.values():
        titles = {}
        for name in study.notebooks:
            notebook = _read(study, name)
            heading, _, introduction = notebook.cells[0].source.partition("\n")
            titles[name] = heading.removeprefix("# ")
            parts = {
                "study": study,
                "notebook": name,
                "title": titles[name],
                "introduction": introduction,
            }
            write_text(book / f"{study.page(name)}.md", render("notebook.md", **parts))
            if name in study.executed:
                notebook.cells[0].source = render("executed.md", **parts)
                page = book / f"{study.page(f'notebooks/{name}')}.ipynb"
                write_text(page, _for_the_site(notebook, study.results.get(name, {})))
        write_text(book / f"{study.page()}.md", render("study.md", study=study, titles=titles))


def _start_afresh(folder: Path) -> None:
    marker = folder / ".gitignore"
    if marker.exists() and marker.read_text(encoding="utf-8") == _IGNORE_ALL:
        shutil.rmtree(folder)
    elif any(folder.glob("*")):
        raise HearsayError(f"The build writes its own pages to {folder}. Move your files from it.")
    write_text(marker, _IGNORE_ALL)


def _read(study: Study, name: str) -> nbformat.NotebookNode:
    """Return the executed notebook, whose first cell is made to start with a title."""
    notebook = nbformat.v4.new_notebook()
    try:
        if name in study.executed:
            notebook = nbformat.read(study.executed[name], as_version=4)
    except ValueError as error:
        raise HearsayError(f"Cannot read {study.executed[name]}: {error}") from None
    cells = notebook.cells
    if not (cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# ")):
        cells.insert(0, nbformat.v4.new_markdown_cell(f"# {markdown_text(name)}"))
    return notebook


def _for_the_site(notebook: nbformat.NotebookNode, items: Mapping[str, stored.Item]) -> str:
    """Make the outputs drawable, and put each result's anchor before the cell that shows it."""
    waiting, cells = {name: _plain_text(item) for name, item in items.items()}, []
    for cell in notebook.cells:
        for output in (one for one in cell.get("outputs", []) if "data" in one):
            said = output.data.get("text/plain")
            if name := next((name for name, text in waiting.items() if text == said), None):
                cells.append(_anchor(name))
                del waiting[name]
            output.data = _drawable(output)
        cells.append(cell)
    notebook.cells = [cells[0], *map(_anchor, waiting), *cells[1:]]
    return nbformat.writes(notebook)


def _plain_text(item: stored.Item) -> str:
    """Return the plain text that a notebook's output has for a result."""
    return getattr(item, "alt", None) or getattr(item, "text", item.title)


def _anchor(name: str) -> nbformat.NotebookNode:
    return nbformat.v4.new_markdown_cell(f'<div class="hs-anchor" id="result-{name}"></div>')


def _drawable(output: nbformat.NotebookNode) -> dict[str, str]:
    alt = output.data.get("text/plain", "")
    if source := output.data.get("text/vnd.mermaid"):
        return {"text/html": render("diagram.html", source=source, alt=alt)}
    if svg := output.data.get("image/svg+xml"):
        return {"text/html": picture_html(svg, alt)}
    # A widget, such as a progress bar, would load its script from the network.
    return {kind: data for kind, data in output.data.items() if "jupyter.widget" not in kind}
