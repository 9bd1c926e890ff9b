"""Write each study's pages into the book, afresh for every build."""

import base64
import shutil
from pathlib import Path

import nbformat

from hearsay_core.errors import HearsayError
from hearsay_core.site.catalogue import GENERATED, Catalogue, Study
from hearsay_core.site.markup import markdown_text, render
from hearsay_core.store import write_text

_IGNORE_ALL = "# Every build of the book rewrites this folder.\n*\n"
_INTRODUCTIONS = Path(__file__).parent / "templates" / "notebooks"


def write_pages(book: Path, catalogue: Catalogue) -> None:
    """Write an overview for each study, and for each notebook its results and its executed copy."""
    _start_afresh(book / GENERATED)
    for study in catalogue.studies.values():
        introductions = {name: _introduction(name) for name in study.notebooks}
        titles = {name: text.splitlines()[0][2:] for name, text in introductions.items()}
        overview = render("study.md", study=study, titles=titles)
        write_text(book / f"{study.page()}.md", overview)
        for name, introduction in introductions.items():
            page = render("notebook.md", study=study, notebook=name, introduction=introduction)
            write_text(book / f"{study.page(name)}.md", page)
        for name in study.executed:
            write_text(book / f"{study.page(f'notebooks/{name}')}.ipynb", _executed(study, name))


def _start_afresh(folder: Path) -> None:
    marker = folder / ".gitignore"
    if marker.exists() and marker.read_text(encoding="utf-8") == _IGNORE_ALL:
        shutil.rmtree(folder)
    elif any(folder.glob("*")):
        raise HearsayError(f"The build writes its own pages to {folder}. Move your files from it.")
    write_text(marker, _IGNORE_ALL)


def _introduction(notebook: str) -> str:
    path = _INTRODUCTIONS / f"{notebook}.md"
    return path.read_text(encoding="utf-8") if path.exists() else f"# {markdown_text(notebook)}\n"


def _executed(study: Study, name: str) -> str:
    """Return an executed notebook with a title, a way back, and outputs that the site can draw."""
    try:
        notebook = nbformat.read(study.executed[name], as_version=4)
    except ValueError as error:
        raise HearsayError(f"Cannot read {study.executed[name]}: {error}") from None
    cells = notebook.cells
    if not (cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# ")):
        cells.insert(0, nbformat.v4.new_markdown_cell(f"# {markdown_text(name)}"))
    title, _, rest = cells[0].source.partition("\n")
    cells[0].source = f"{title}\n\n{render('executed.md', study=study, notebook=name)}\n\n{rest}"
    for cell in cells:
        for output in cell.get("outputs", []):
            if "data" in output:
                output.data = _drawable(output)
    return nbformat.writes(notebook)


def _drawable(output: nbformat.NotebookNode) -> dict[str, str]:
    alt = output.data.get("text/plain", "")
    if source := output.data.get("text/vnd.mermaid"):
        return {"text/html": render("diagram.html", source=source, alt=alt)}
    if svg := output.data.get("image/svg+xml"):
        encoded = base64.b64encode(svg.encode()).decode()
        return {"text/html": render("figure.html", encoded=encoded, alt=alt)}
    # A widget, such as a progress bar, would load its script from the network.
    return {kind: data for kind, data in output.data.items() if "jupyter.widget" not in kind}
