"""The committed site, README and shipped model tell one story, and the site works from disk."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from hearsay_core.report import performance
from hearsay_core.scoring import FAR, storage
from hearsay_core.site.scripts import MERMAID
from hearsay_core.study.config import load_study
from hearsay_core.study.stored_tables import StoredTables
from hearsay_core.study.trials import trials

ROOT = Path(__file__).parents[1]
CHROMIUM = shutil.which("chromium")
expect.set_options(timeout=60_000)


def cell(notebook, name, row, column, study="field"):
    results = json.loads((ROOT / "book/results" / study / notebook / "results.json").read_bytes())
    table = next(item for item in results["items"] if item["name"] == name)
    cells = next(one["cells"] for one in table["rows"] if "/".join(one["key"]) == row)
    return cells[table["columns"].index(column)]


def test_the_readme_has_the_published_verdicts_and_speed():
    readme = " ".join((ROOT / "README.md").read_text().split())
    for speech in ("real", "synthetic"):
        share = cell("11_scoring", "unsealed", f"holdout/{speech}", "share_likely_synthetic")
        assert f"{share['value']:.1%} of {speech} speech" in readme
    inner = cell("11_scoring", "verdicts_by_perturbation", "clean/real", "share_likely_synthetic")
    assert f"{inner['value']:.1%} in the larger" in readme
    speed = cell("10_benchmark", "scoring", "many_clips", "times_faster", study="speed")
    assert f"{speed:.1f} times" in readme


def test_the_readmes_error_rates_follow_from_the_two_tables():
    stored = StoredTables.read(ROOT / "book/results/field")
    rows = trials(stored.clips, stored.scores).query("split == 'holdout'")
    table = performance.measure(load_study("field", ROOT).metric_settings, rows)
    for eer in table.loc[["fused", "release_0_2", "probe", "aasist"], "eer"]:
        row = f"| {eer.value:.1%} ({eer.low:.1%} to {eer.high:.1%}) |"
        assert row in (ROOT / "README.md").read_text()


def test_the_holdout_is_exactly_the_manifests_and_the_shipped_model_read_it_once():
    stored = StoredTables.read(ROOT / "book/results/field")
    listed = pd.read_csv(ROOT / "params/field/additions.csv").query("role == 'holdout'")
    assert set(stored.clips.query("split == 'holdout'")["name"]) == set(listed["id"])
    entries = [json.loads(file.read_bytes()) for file in ROOT.glob("params/field/ledger/*.json")]
    rules = [entry["fingerprint"] for entry in entries if entry["model"] == "fused"]
    assert rules == [storage.load(storage.SHIPPED).model.fingerprint]


def test_speech_through_a_neural_codec_is_in_neither_class():
    clips = StoredTables.read(ROOT / "book/results/field").clips.query("kind == 'codec'")
    assert set(zip(clips["split"], clips["label"], strict=True)) == {("stress", "borderline")}


@pytest.mark.parametrize("condition", ["wideband", "noisy", "narrowband"])
def test_the_shipped_model_has_the_published_thresholds(condition):
    shipped = storage.load(storage.SHIPPED).baselines[condition].thresholds(FAR)
    for name, value in vars(shipped).items():
        assert value == pytest.approx(cell("11_scoring", "thresholds", condition, name), abs=0.01)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Build a copy of the book, since a build writes pages into it. A warning is an error."""
    if not MERMAID.exists():
        pytest.skip("run python -m hearsay_core.site.scripts")
    clone = tmp_path_factory.mktemp("clone")
    for path in ROOT.iterdir():
        if path.name not in ("book", "runs"):
            (clone / path.name).symlink_to(path)
    ignored = shutil.ignore_patterns("_build", "studies", "starter")
    book = shutil.copytree(ROOT / "book", clone / "book", ignore=ignored)
    command = [Path(sys.executable).with_name("jupyter-book"), "build", "-W", "--keep-going", book]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    built = subprocess.run([*command, "-q"], capture_output=True, text=True, env=offline)
    assert built.returncode == 0, built.stdout + built.stderr
    return book / "_build/html"


def pages(site):
    return sorted(set(site.rglob("*.html")) - set(site.glob("_static/**/*.html")))


class Page(HTMLParser):
    """A page's anchors, and every address that it links to or loads."""

    def __init__(self, path):
        super().__init__()
        self.anchors, self.addresses = {""}, set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.anchors |= {value for name, value in attributes if name == "id"}
        self.addresses |= {value for name, value in attributes if name in ("href", "src")}


def test_the_site_builds_without_a_warning(site):
    assert (site / "studies/field/04_validate.html").is_file()


def test_no_link_or_anchor_is_dead(site):
    read = cache(Page)

    def is_dead(address):
        file, anchor = map(unquote, urldefrag(address))
        path = Path(file.removeprefix("file://").partition("?")[0])
        if not (path.is_file() and path.is_relative_to(site)):
            return True
        return path.suffix == ".html" and anchor not in read(path).anchors

    links = {
        urljoin(page.as_uri(), address): page.name
        for page in pages(site)
        for address in read(page).addresses
    }
    local = {address: page for address, page in links.items() if address.startswith("file:")}
    assert local and {address: page for address, page in local.items() if is_dead(address)} == {}


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def phone(site, browser):
    """A phone with no network, on which any error or failed request fails the test."""
    size, faults = {"width": 375, "height": 700}, []
    tab = browser.new_page(
        base_url=f"{site.as_uri()}/", viewport=size, has_touch=True, offline=True
    )
    tab.on("pageerror", lambda error: faults.append((tab.url, error.message)))
    tab.on("console", lambda line: line.type == "error" and faults.append((tab.url, line.text)))
    yield tab
    tab.close()
    assert faults == []


def test_every_page_fits_a_phone_and_draws_its_diagrams(site, phone):
    too_wide, drawn = [], 0
    for page in pages(site):
        phone.goto(page.as_uri())
        if diagrams := page.read_text(encoding="utf-8").count('class="hs-diagram"'):
            expect(phone.locator(".hs-diagram svg:has(.node)"), page.name).to_have_count(diagrams)
            drawn += diagrams
        if phone.evaluate("document.documentElement.scrollWidth > innerWidth"):
            too_wide.append(str(page.relative_to(site)))
    assert drawn and not too_wide, too_wide


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_number_leads_to_its_table_in_the_readers_colours(phone, scheme):
    phone.emulate_media(color_scheme=scheme)
    phone.goto("index.html")
    expect(phone.locator("html")).to_have_attribute("data-theme", scheme)
    number, tooltip = phone.locator(".hs-number").first, phone.locator("#hs-tooltip:visible")
    value = number.inner_text().split()[0]
    number.focus()
    expect(tooltip).to_contain_text("results.json")
    behind, ink = tooltip.evaluate(
        """tip => ["backgroundColor", "color"].map(
            name => parseInt(getComputedStyle(tip)[name].slice("rgb(".length)))"""
    )
    assert (ink - behind if scheme == "dark" else behind - ink) > 128
    number.blur()
    number.tap()
    number.tap()
    expect(phone.locator("td:target")).to_contain_text(value)
    expect(phone.locator("td:target")).to_be_in_viewport(ratio=0.9)


def test_the_explorer_trades_false_alarms_for_misses_on_our_scores(phone):
    def errors():
        shown = phone.locator("output:is([name=falseAlarms], [name=misses])").all_inner_texts()
        return [float(text.removesuffix("%")) for text in shown]

    phone.goto("story/explorer.html")
    false_alarms, misses = errors()
    phone.locator("[name=odds]").press("PageDown")
    assert errors()[0] < false_alarms and errors()[1] > misses


@pytest.mark.parametrize("words", ["shortcut", "deepfake", "false positive", "holdout"])
def test_search_finds_the_story_first(phone, words):
    phone.goto(f"search.html?q={words}")
    first = phone.locator("#search-results li a").first
    expect(first).to_have_attribute("href", re.compile(r"^(story/|index)"))


def test_the_story_plays_starter_audio_and_no_study_page_holds_any(site, phone):
    phone.goto("story/deciding.html")
    phone.wait_for_function(
        "[...document.querySelectorAll('audio')].every(one => one.duration > 1)"
    )
    assert phone.locator("audio").count() == 4
    assert not [page for page in site.glob("studies/**/*.html") if b"<audio" in page.read_bytes()]
