"""A workspace with made-up results, and a build of its book."""

import gc
import json
import shutil
import weakref
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner
from jupyter_book.cli.main import build as build_command

from hearsay_core.metrics import Estimate
from hearsay_core.report import plots
from hearsay_core.report.results import Results, mermaid_text
from hearsay_core.site import scripts
from hearsay_core.store import key
from hearsay_core.study.config import read_study

BOOK = Path(__file__).parents[1] / "book"
MARKUP = "<b id=typed>*a*</b> $x$ {number}`y` | --z"
EER = "demo/04_validate/overall/probe/eer"
GAPS = "demo/04_validate/gaps"
SETTINGS = """title: The {} study
sets:
  pool:
    role: pool
    corpus:
      kind: folders
      path: audio
detectors:
  trees:
    kind: handcrafted
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def make_book(workspace, index):
    """Return a book with our configuration, one study that has run and one that has not."""
    book = workspace / "book"
    write(book / "index.md", index)
    shutil.copy(BOOK / "_config.yml", book)
    contents = (BOOK / "_toc.yml").read_text().splitlines(keepends=True)
    write(book / "_toc.yml", "".join(line for line in contents if "- file:" not in line))
    for study in ("demo", "absent"):
        write(workspace / "params" / study / "study.yaml", SETTINGS.format(study))
    demo = read_study(workspace / "params/demo/study.yaml", workspace)
    provenance = {
        "format": 1,
        "study": "demo",
        "title": MARKUP,
        "description": MARKUP,
        "study_file": "params/demo/study.yaml",
        "commit": "abc1234",
        "versions": {"numpy": "2.0"},
        "seed": 0,
        "seconds": 12.5,
        "sealed": True,
        "inputs": {
            "settings": key(demo.model_dump(exclude_defaults=True, exclude={"preparation"})),
            "fold file": "absent",
        },
    }
    write(book / "results/demo/provenance.json", json.dumps(provenance))
    record(book)
    return book


def record(book, eer=0.123):
    results = Results(book / "results/demo/04_validate")
    overall = pd.DataFrame(
        {"eer": [Estimate(eer, 0.1, 0.3), Estimate(0.4, 0.3, 0.5, MARKUP)], "clips": [1200, None]},
        index=["probe", MARKUP],
        dtype=object,
    )
    gaps = pd.DataFrame(
        {"eer_gap": [Estimate(-0.2, -0.3, -0.1), Estimate(-0.01, -0.02, -0.005, "noise")]},
        index=pd.MultiIndex.from_tuples([("probe", "lab/trees"), ("probe", "twin")]),
    )
    shown = [
        results.table("overall", overall, "Overall", caption=MARKUP),
        results.table("gaps", gaps, MARKUP),
        results.figure("bars", plots.bars(overall[["eer"]], "EER"), "Bars", alt=MARKUP),
        results.diagram(
            "folds", f'flowchart LR\n a --> b["{mermaid_text(MARKUP)}"]', "Folds", alt=MARKUP
        ),
        results.note("sealed", MARKUP),
    ]
    results.data("scores", {"real": [-3, -1, 0, 1], "fake": [0, 1, 2, 3, 4]})
    cells = [nbformat.v4.new_markdown_cell("# Validation")]
    for item in shown:
        output = nbformat.v4.new_output("display_data", item._repr_mimebundle_()[0])
        cells.append(nbformat.v4.new_code_cell("show()", outputs=[output]))
    notebook = nbformat.v4.new_notebook(cells=cells)
    notebook.metadata.language_info = {"name": "python"}
    for name in ("03_train", "04_validate"):
        write(book / f"results/demo/notebooks/{name}.ipynb", nbformat.writes(notebook))


def _no_proxies():
    return [thing for thing in gc.get_objects() if type(thing) not in weakref.ProxyTypes]


def build(book):
    """Run `jupyter-book build`."""
    with pytest.MonkeyPatch.context() as patch:
        # The table of contents' extension inspects every object, and trips on a dead proxy that an
        # earlier test's libraries left in this process.
        patch.setattr("sphinx_external_toc.collectors.gc", SimpleNamespace(get_objects=_no_proxies))
        if not scripts.MERMAID.exists():
            write(book.parent / "mermaid.min.js", "")
            patch.setattr(scripts, "MERMAID", book.parent / "mermaid.min.js")
        return CliRunner().invoke(build_command, [str(book), "-q"])
