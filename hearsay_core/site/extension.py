"""The Sphinx extension: generate the studies' pages, check every page, and publish or fail."""

import shutil
from pathlib import Path
from typing import Any, NoReturn

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from hearsay_core.errors import HearsayError
from hearsay_core.site import credits, directives, roles, scripts, tooltips
from hearsay_core.site.build import Build, Citations, build_of
from hearsay_core.site.catalogue import GENERATED, read_catalogue, read_model
from hearsay_core.site.contents import fit_contents
from hearsay_core.site.formulas import visit_formula
from hearsay_core.site.listen import Listen
from hearsay_core.site.pages import write_pages
from hearsay_core.site.prose import check_prose
from hearsay_core.site.settings_table import SettingsTable
from hearsay_core.site.systems import check_template


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the roles, directives and steps of a build."""
    app.add_config_value("hearsay_checked_pages", ["index", "story/**"], "env")
    app.add_config_value("hearsay_system_pages", [], "env")
    app.add_role("number", roles.Number())
    app.add_role("number-interval", roles.NumberWithInterval())
    app.add_role("claim", roles.Claim())
    app.add_role("quoted", roles.Quoted())
    app.add_role("setting", roles.Setting())
    app.add_role("source", roles.SourceFile())
    app.add_role("test", roles.Test())
    app.add_directive("result-table", directives.ResultTable)
    for kind in ("figure", "diagram", "note"):
        app.add_directive(f"result-{kind}", directives.Result)
    app.add_directive("results", directives.AllResults)
    app.add_directive("mermaid", directives.Mermaid)
    app.add_directive("cost-explorer", directives.CostExplorer)
    app.add_directive("listen", Listen)
    app.add_directive("settings", SettingsTable)
    app.add_directive("licences", credits.Licences)
    app.add_directive("publishers", credits.Publishers)
    app.add_node(tooltips.Tip, html=(tooltips.visit_tip, tooltips.depart_tip))
    app.add_html_math_renderer("mathml", (visit_formula, None), (visit_formula, None))
    app.add_css_file("hearsay.css")
    for script in ("tooltips", "pictures", "explorer", "navigation"):
        app.add_js_file(f"hearsay-{script}.js", loading_method="defer")

    app.connect("config-inited", _configure, priority=0)
    app.connect("builder-inited", _generate)
    app.connect("env-get-outdated", _read_every_page)
    app.connect("doctree-read", check_prose)
    app.connect("doctree-read", check_template)
    app.connect("doctree-read", tooltips.collect_definitions)
    app.connect("env-updated", _fail_on_problems)
    app.connect("missing-reference", _term_without_glossary)
    app.connect("doctree-resolved", tooltips.attach_definitions)
    app.connect("build-finished", _finish, priority=1000)
    return {"parallel_read_safe": False}


def _configure(app: Sphinx, config: Config) -> None:
    _remove_site(app)
    config.exclude_patterns = [*config.exclude_patterns, "results"]
    config.html_static_path = [*config.html_static_path, str(Path(__file__).parent / "static")]
    config.html_math_renderer = "mathml"
    config.html_show_search_summary = False  # A page opened from disk may not fetch another.
    config.html_search_scorer = str(Path(__file__).with_name("search-scorer.js"))
    config.smartquotes = False  # They would turn the "--" of a user's text into a dash.
    _disconnect_thebe(app)
    if scripts.MERMAID.exists():
        config.html_static_path.append(str(scripts.MERMAID))
    else:
        logging.getLogger(__name__).warning(
            "Diagrams will show only their source. Run `python -m hearsay_core.site.scripts`."
        )


def _disconnect_thebe(app: Sphinx) -> None:
    """Jupyter Book always adds Thebe, whose scripts name a CDN and raise an error on each page."""
    for event in ("env-before-read-docs", "doctree-resolved"):
        for listener in list(app.events.listeners[event]):
            if listener.handler.__module__ == "sphinx_thebe":
                app.disconnect(listener.id)


def _generate(app: Sphinx) -> None:
    book = Path(app.srcdir)
    cited = book / "citations.yml"
    try:
        catalogue = read_catalogue(book)
        citations = read_model(cited, Citations).root if cited.exists() else {}
        write_pages(book, catalogue)
    except HearsayError as error:
        _fail(app, [str(error)])
    vars(app.env)["hearsay"] = Build(book.parent, catalogue, citations)
    pages = app.project.discover(app.config.exclude_patterns)
    fit_contents(app.config.external_site_map, pages, catalogue)


def _read_every_page(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """A page also depends on results, settings classes and tests, which Sphinx does not watch."""
    return env.found_docs


def _term_without_glossary(
    app: Sphinx, env: BuildEnvironment, link: addnodes.pending_xref, words: nodes.Element
) -> nodes.Element | None:
    """Let the generated pages use terms in a book that does not define them."""
    is_generated = link.get("refdoc", "").startswith(f"{GENERATED}/")
    return words if is_generated and link["reftype"] == "term" else None


def _fail_on_problems(app: Sphinx, env: BuildEnvironment) -> None:
    if problems := build_of(env).problems:
        _fail(app, problems)


def _finish(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        _remove_site(app)


def _fail(app: Sphinx, problems: list[str]) -> NoReturn:
    _remove_site(app)
    # Jupyter Book would bury any other exception under two tracebacks.
    raise SystemExit("\n".join(["", "The site was not built:", *problems]))


def _remove_site(app: Sphinx) -> None:
    """Empty the output folder, so that no old or partial site passes for this build's."""
    output = Path(app.outdir)
    if output.parent.name == "_build":  # Any other folder is not Jupyter Book's, nor ours to empty.
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir(parents=True, exist_ok=True)
