"""Fit the table of contents to the pages that exist."""

from collections.abc import Iterable

from sphinx.util.matching import patfilter
from sphinx_external_toc.api import Document, FileItem, GlobItem, SiteMap, TocTree

from hearsay_core.site.catalogue import Catalogue, Study


def fit_contents(site_map: SiteMap, pages: Iterable[str], catalogue: Catalogue) -> None:
    """Expand each glob to the pages not listed elsewhere, drop empty parts, and add the studies."""
    overviews = [study.page() for study in catalogue.studies.values()]
    others = sorted(set(pages) - set(overviews), key=lambda page: page.removesuffix("index"))
    # A last part takes the studies if the table of contents has no glob for them.
    site_map.root.subtrees.append(
        TocTree([GlobItem("studies/*/index")], caption="Studies", titlesonly=True)
    )
    for document in list(site_map.values()):
        for tree in document.subtrees:
            tree.items = [
                entry
                for item in tree.items
                for entry in _expand(item, overviews + others, site_map)
            ]
        document.subtrees = [tree for tree in document.subtrees if tree.items]
    for study in catalogue.studies.values():
        _add_study(site_map, study)


def _expand(item: object, pages: list[str], site_map: SiteMap) -> list:
    if not isinstance(item, GlobItem):
        return [item]
    matches = [page for page in patfilter(pages, item) if page not in site_map]
    for page in matches:
        _add(site_map, page)
    return [FileItem(page) for page in matches]


def _add_study(site_map: SiteMap, study: Study) -> None:
    title = study.name if study.provenance else f"{study.name} (not run)"
    _add(site_map, study.page(), [study.page(name) for name in study.notebooks], title)
    for name in study.notebooks:
        executed = [study.page(f"notebooks/{name}")] if name in study.executed else []
        _add(site_map, study.page(name), executed)
        for page in executed:
            _add(site_map, page, title=f"{name}.ipynb")


def _add(
    site_map: SiteMap, page: str, children: Iterable[str] = (), title: str | None = None
) -> None:
    items = [FileItem(child) for child in children]
    site_map[page] = Document(page, [TocTree(list(items), titlesonly=True)] if items else [], title)
