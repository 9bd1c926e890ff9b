"""The site shows recorded results with their sources, or is not built."""

import json
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from made_up_book import BOOK, EER, GAPS, MARKUP, SETTINGS, build, make_book, record, write
from pydantic import Field

from hearsay_core.errors import HearsayError
from hearsay_core.settings import Settings
from hearsay_core.site import scripts
from hearsay_core.site.catalogue import Catalogue
from hearsay_core.site.pages import write_pages
from hearsay_core.site.settings_table import setting_rows

HOME = f"""\
# Home

{{number}}`{EER}` or {{number-interval}}`{EER}`, against {{quoted}}`9.9% <paper, Table 2>`.
{{claim}}`It beats trees <{GAPS}/probe/lab/trees/eer_gap below 0>` and
{{claim}}`ties with its twin <{GAPS}/probe/twin/eer_gap noise>` at {{setting}}`1%`, `--prior 0.5`.
The {{term}}`EER` is $p^2$. See {{test}}`tests/test_it.py::test_it` and {{source}}`params/demo`.

```{{result-table}} demo/04_validate/overall
```
```{{settings}} hearsay_core.site.build.Citation url
```
"""

NARROWED = "```{{result-table}} demo/04_validate/overall\n:columns: {}\n```"

MISTAKES = {
    "{number}`demo/04_validate/overall/probe/err`": "Unknown column 'err'. Did you mean 'eer'?",
    "{number}`demo/04_validate/overall/prob/eer`": "Unknown row 'prob'. Did you mean 'probe'?",
    "{number}`absent/04_validate/overall/probe/eer`": "Run `hearsay run absent`",
    f"{{number}}``demo/04_validate/overall/{MARKUP}/clips``": "has no value",
    "{number-interval}`demo/04_validate/overall/probe/clips`": "has no interval",
    f"{{claim}}`Worse <{GAPS}/probe/lab/trees/eer_gap above 0>`": "−20.0% (−30.0% to −10.0%)",
    f"{{claim}}`Same <{GAPS}/probe/lab/trees/eer_gap noise>`": "do not support",
    f"{{claim}}`Better <{GAPS}/probe/twin/eer_gap below 0>`": "not significant)",
    f"{{claim}}`By 20% <{GAPS}/probe/lab/trees/eer_gap below 0>`": "'20%' is typed",
    "{quoted}`5% <nobody>`": "Unknown key of citations.yml 'nobody'",
    "{source}`params/gone.yaml`": "Unknown file 'gone.yaml'",
    "{test}`tests/test_it.py::test_is`": "Did you mean 'test_it'?",
    f"{{numbr}}`{EER}`": "numbr",
    "The rate is **12** percent.": "'12 percent' is typed",
    "- It costs `0.31`.": "'0.31' is typed",
    "The probe beats the trees.": "'beats' compares",
    "```{result-figure} demo/04_validate/overall```": "Unknown figure 'overall'",
    "```{settings} hearsay_core.Nothing```": "Cannot import",
}


def page(book, name):
    return BeautifulSoup((book / f"_build/html/{name}.html").read_bytes(), "html.parser")


def texts(soup, selector):
    return [element.text for element in soup.select(selector)]


def assert_no_site(book, result, *words):
    assert result.exit_code == 1
    assert not list((book / "_build/html").iterdir())
    for word in words:
        assert word in result.output


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    book = make_book(tmp_path_factory.mktemp("workspace"), HOME)
    shutil.copy(BOOK / "glossary.md", book)
    write(book / "citations.yml", "paper: {text: A paper., url: 'https://example.org/p'}")
    write(book.parent / "tests/test_it.py", "def test_it(): ...")
    for name in ("story/data", "story/index"):
        write(book / f"{name}.md", f"# {name}\n\n{NARROWED.format('clips')}")
    result = build(book)
    assert result.exit_code == 0, result.output
    assert "WARNING" not in result.output
    return book


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built.parent, tmp_path / "copy") / "book"


def test_a_number_shows_and_links_to_its_source(built):
    home = page(built, "index")
    assert texts(home, ".hs-number") == ["12.3%", "12.3% (10.0% to 30.0%)"]
    number = home.select_one(".hs-number")
    for part in ("10.0% to 30.0%", "Overall", "abc1234", "results/demo/04_validate/results.json"):
        assert part in number["title"]
    target, anchor = number["href"].split(".html#")
    assert "12.3%" in page(built, target).find(id=anchor).text


def test_a_source_line_leads_to_the_notebooks_cell(built):
    link = page(built, "index").select(".hs-source a")[1]["href"]
    target, anchor = link.split(".html#")
    assert "Overall" in page(built, target).find(id=anchor).find_next(class_="cell").text


def test_a_table_can_show_some_of_its_columns(built):
    story = page(built, "story/data")
    assert texts(story, ".hs-table thead th")[1:] == ["clips"]
    assert [text.strip() for text in texts(story, ".hs-table td")] == ["1,200", "–"]


def test_claims_quotes_terms_formulas_and_settings_are_shown(built):
    home = page(built, "index")
    assert texts(home, ".hs-claim") == ["It beats trees", "ties with its twin"]
    assert home.select_one(".hs-quoted")["title"].endswith("A paper.\nTable 2")
    assert home.select_one(".hs-term")["title"].startswith("The equal error rate")
    assert home.select("math msup")
    assert texts(home, ".hs-settings td") == ["url", '""', ""]


def test_a_notebooks_page_has_every_item_in_order_with_its_source(built):
    validation = page(built, "studies/demo/04_validate")
    assert [section["id"] for section in validation.select("section section")] == [
        f"result-{name}" for name in ("overall", "gaps", "bars", "folds", "sealed")
    ]
    assert ["abc1234" in line for line in texts(validation, ".hs-source")] == [True] * 5


def test_a_studys_caveat_is_on_each_of_its_pages(copy):
    file = copy / "results/demo/provenance.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"settings": {"caveat": "A demo."}}))
    assert build(copy).exit_code == 0
    for name in ("index", "03_train", "04_validate", "notebooks/04_validate"):
        assert "A demo." in page(copy, f"studies/demo/{name}").article.text


def test_the_contents_hold_the_pages_that_exist(built):
    home = page(built, "index")
    assert texts(home, ".bd-links .caption-text") == ["The story", "Studies", "Reference"]
    listed = texts(home, ".bd-links .toctree-l1 > a")
    assert listed[-5:] == ["story/index", "story/data", "demo", "absent (not run)", "Glossary"]
    assert "hearsay run absent" in page(built, "studies/absent/index").text


def test_users_text_stays_text_and_nothing_is_missing_or_remote(built):
    site = built / "_build/html"
    for name in ("index", "studies/demo/index", "studies/demo/notebooks/04_validate"):
        assert MARKUP in page(built, name).article.text
    for path in [site / "index.html", *site.glob("studies/**/*.html")]:
        soup = BeautifulSoup(path.read_bytes(), "html.parser")
        assert soup.find(id="typed") is None, path
        for element in soup.select("[src], link[href], a[href]:not(.hs-quoted)"):
            address = (element.get("src") or element["href"]).split("#")[0].split("?")[0]
            assert address.startswith("data:") or (path.parent / address).exists(), address


def test_a_rebuild_notices_changes_even_in_a_book_of_only_an_index(copy):
    record(copy, eer=0.25)
    write(copy / "index.md", f"# Mine\n\n{{number}}`{EER}`")
    write(copy / "_toc.yml", "format: jb-book\nroot: index\n")
    shutil.rmtree(copy / "story")
    shutil.rmtree(copy.parent / "params/absent")
    (copy / "glossary.md").unlink()
    result = build(copy)
    assert (result.exit_code, "WARNING" in result.output) == (0, False), result.output
    assert "25.0%" in page(copy, "studies/demo/04_validate").text
    assert not (copy / "_build/html/studies/absent").exists()


def test_an_unchanged_page_fails_when_its_result_is_gone(copy):
    file = copy / "results/demo/04_validate/results.json"
    file.write_text(file.read_text().replace('"gaps"', '"renamed"'))
    assert_no_site(copy, build(copy), "Unknown table 'gaps'")


def test_every_mistake_is_named_with_its_line(copy):
    blocks = [text.replace("```", "\n```").strip() for text in MISTAKES]
    write(copy / "story/data.md", "\n\n".join(["# Mistakes", *blocks]))
    result = build(copy)
    assert_no_site(copy, result)
    problems = result.output.partition("The site was not built:")[2].splitlines()
    line = 3
    for block, message in zip(blocks, MISTAKES.values(), strict=True):
        assert any(f"data.md:{line}:" in text and message in text for text in problems), block
        line += block.count("\n") + 2


def test_results_older_than_their_settings_are_refused(copy):
    write(copy.parent / "params/demo/study.yaml", SETTINGS.format("changed"))
    assert_no_site(copy, build(copy), "changed since it ran: settings", "hearsay run demo")


def test_a_result_file_of_another_format_is_refused(copy):
    write(copy / "results/demo/04_validate/results.json", json.dumps({"format": 2, "items": []}))
    assert_no_site(copy, build(copy), "results.json: format", "hearsay run demo")


def test_a_users_own_studies_folder_is_not_overwritten(tmp_path):
    write(tmp_path / "studies/mine.md", "# Mine")
    with pytest.raises(HearsayError, match="Move your files"):
        write_pages(tmp_path, Catalogue({}))
    assert (tmp_path / "studies/mine.md").exists()


def test_nested_settings_show_the_defaults_that_apply():
    class Window(Settings):
        seconds: float = Field(4.0, description="Length.")

    class Outer(Settings):
        name: str
        window: Window = Window(seconds=2)
        others: dict[str, Window | None] = Field(default_factory=dict)

    assert list(setting_rows(Outer, [])) == [
        ("name", "required", ""),
        ("window", "", ""),
        ("window.seconds", "2.0", "Length."),
        ("others", "{}", ""),
        ("others.NAME.seconds", "4.0", "Length."),
    ]


def test_a_script_with_the_wrong_digest_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "_fetch", lambda: b"something else")
    with pytest.raises(HearsayError, match="SHA-256"):
        scripts.install(tmp_path / "mermaid.min.js")
    assert not list(tmp_path.iterdir())


def test_the_extension_does_not_import_torch():
    check = "import sys, hearsay_core.site.extension; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
