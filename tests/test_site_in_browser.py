"""The built site works from disk in Chromium, with no network."""

import shutil

import pytest
from made_up_book import BOOK, EER, MARKUP, build, make_book

from hearsay_core.site.scripts import MERMAID

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

HOME = f"""\
# Home

The {{term}}`EER` is {{number}}`{EER}`.

```{{cost-explorer}} demo/04_validate/scores
```
"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    book = make_book(tmp_path_factory.mktemp("workspace"), HOME)
    shutil.copy(BOOK / "glossary.md", book)
    assert build(book).exit_code == 0
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(
            base_url=f"{(book / '_build/html').as_uri()}/",
            viewport={"width": 375, "height": 700},
            has_touch=True,
            offline=True,
        )
        browser.close()


@pytest.fixture
def page(tab):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error.message))
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield tab
    assert errors == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_tooltips_open_by_mouse_keyboard_and_touch(page):
    page.goto("index.html")
    tooltip = page.locator("#hs-tooltip:visible")
    page.hover(".hs-term")
    expect(tooltip).to_contain_text("equal error rate")
    page.keyboard.press("Escape")
    expect(tooltip).to_have_count(0)
    page.focus(".hs-term")
    page.keyboard.press("Tab")
    expect(tooltip).to_contain_text("commit abc1234")
    page.tap(".hs-term")
    expect(tooltip).to_contain_text("Tap again")
    page.tap(".hs-term")
    page.wait_for_url("**/glossary.html#term-EER")


def test_the_explorer_follows_the_prior_and_costs(page):
    def outputs():
        return page.locator(".hs-fields output").all_inner_texts()

    # Real: -3 -1 0 1. Synthetic: 0 1 2 3 4. A score on the threshold is not flagged.
    page.goto("index.html")
    assert outputs() == ["0.00", "25.0%", "20.0%"]
    page.fill("[name=prior]", "10")  # log(0.9 / 0.1)
    assert outputs() == ["2.20", "0.0%", "60.0%"]
    page.fill("[name=missCost]", "90")  # log(0.9 / 9)
    assert outputs() == ["−2.30", "75.0%", "0.0%"]
    page.fill("[name=prior]", "100")
    assert outputs() == ["–"] * 3
    expect(page.locator("[aria-invalid=true]")).to_have_attribute("name", "prior")
    page.fill("[name=prior]", "10")
    page.goto("glossary.html")
    page.go_back()
    expect(page.locator("[name=prior]")).to_have_value("10")
    expect(page.locator("[name=threshold]")).to_have_text("−2.30")


@pytest.mark.skipif(not MERMAID.exists(), reason="run python -m hearsay_core.site.scripts")
def test_a_diagram_is_drawn_with_its_source_and_a_full_size_view(page):
    page.goto("studies/demo/04_validate.html")
    expect(page.locator(".hs-diagram svg .node")).to_have_text(["a", MARKUP], timeout=60_000)
    page.click(".hs-diagram summary")
    expect(page.locator(".hs-diagram pre")).to_be_visible()
    page.click(".hs-diagram .hs-enlarge")
    expect(page.locator("dialog.hs-full-size svg")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("dialog.hs-full-size")).to_have_count(0)
    page.click(".hs-diagram .hs-enlarge")
    page.mouse.click(1, 1)
    expect(page.locator("dialog.hs-full-size")).to_have_count(0)


def test_the_list_of_sections_closes_when_one_is_chosen(page):
    page.goto("studies/demo/04_validate.html")
    page.locator(".secondary-toggle:visible").tap()
    page.locator("dialog[open] a", has_text="Bars").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_the_menu_opens_at_phone_width(page):
    page.goto("index.html")
    page.locator(".primary-toggle:visible").tap()
    expect(page.locator("dialog[open]")).to_contain_text("absent (not run)")


def test_search_finds_a_page(page):
    page.goto("search.html?q=validation")
    expect(page.locator("#search-results")).to_contain_text("Validation (demo)", timeout=60_000)
