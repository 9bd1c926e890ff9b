"""The page that ``--html`` writes, as its reader uses it in a browser."""

import base64
import io
import re
import shutil

import numpy as np
import pypdf
import pytest
import soundfile
from recordings import SPEECH, marked, marker_scorer, talk

import hearsay_core
from hearsay_core.audio import RATE
from hearsay_core.scoring import journal, page, storage
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.scan import Channel

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM, GECKODRIVER = shutil.which("chromium"), shutil.which("geckodriver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
MARKUP = '<img src=x onerror="alert(1)">.wav'
CALL = talk(40)
PLAYER = "() => { const p = document.getElementById('player'); return [p.paused, p.duration] }"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "in").mkdir()
    short = SPEECH[: 3 * RATE]
    files = {
        "call.wav": np.column_stack([CALL, marked(talk(40, first=50), 20, 26)]),
        "a  real.wav": short,
        "a real.wav": short,
        MARKUP: marked(short),
        "שלום 2.wav": SPEECH,
        "silent.wav": np.zeros(RATE),
    }
    for name, samples in files.items():
        soundfile.write(folder / "in" / name, samples, RATE)
    with soundfile.SoundFile(folder / "in/tagged.wav", "w", RATE, 1) as file:
        file.software = "ElevenLabs"
        file.write(short)
    for name in ("empty 1.wav", "empty 2.wav"):
        (folder / "in" / name).touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "folder", lambda: folder / ".cache")
        patch.setattr(storage, "load", lambda _: marker_scorer())
        hearsay_core.score(folder / "in", html=folder / "batch.html")
        hearsay_core.score(folder / "in/call.wav", html=folder / "call.html", prior=0.01)
        patch.setattr(page, "PAGE_SECONDS", 20)
        hearsay_core.score(folder / "in/call.wav", html=folder / "excerpt.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, pages):
    tab, problems = browser.new_page(viewport={"width": 1000, "height": 900}, offline=True), []
    tab.on("console", problems.append)
    tab.on("pageerror", problems.append)

    def go(name):
        tab.goto((pages / name).as_uri())
        return tab

    yield go
    tab.close()
    assert problems == []


def count_sheets(pdf):
    return len(pypdf.PdfReader(io.BytesIO(pdf)).pages)


def names(tab):
    return tab.locator("#list li:visible a").all_inner_texts()


def position(channel):
    return float(channel.locator(".plot").get_attribute("aria-valuenow"))


def click_at(channel, share):
    plot = channel.locator(".plot")
    plot.click(position={"x": share * plot.bounding_box()["width"], "y": 40})


def test_the_list_counts_orders_and_groups(show):
    tab = show("batch.html")
    counts = [" ".join(text.split()) for text in tab.locator(".counts button").all_inner_texts()]
    assert counts == ["9 All", "2 Likely synthetic", "4 Likely real", "1 No speech", "2 Unreadable"]
    assert names(tab)[:2] == [MARKUP, "call.wav"]
    assert {"a␣␣real.wav", "a real.wav"} <= set(names(tab))
    empty = tab.locator(".failures", has_text="The file is empty")
    assert empty.locator("a").all_inner_texts() == ["empty 1.wav", "empty 2.wav"]
    expect(tab.locator("#rows li", has_text="tagged.wav")).to_contain_text("tagged “elevenlabs”")
    tab.locator("#order").select_option("seconds")
    assert names(tab)[:2] == ["call.wav", "שלום 2.wav"]
    tab.locator("#search").fill("EMPTY")
    assert names(tab) == ["empty 1.wav", "empty 2.wav"]


def test_next_and_back_keep_to_the_filter(show):
    tab = show("batch.html")
    tab.locator(".counts [data-verdict=likely_synthetic]").click()
    tab.locator("#list li:visible a").first.click()
    expect(tab.locator("h1:visible")).to_have_text(MARKUP)
    tab.locator(".next:visible").click()
    expect(tab.locator("h1:visible")).to_have_text("call.wav")
    expect(tab.locator(".next:visible")).to_have_count(0)
    tab.locator(".back:visible").click()
    expect(tab.locator("#list a:focus")).to_have_text("call.wav")
    assert names(tab) == [MARKUP, "call.wav"]


def test_the_answer_comes_first_and_each_channel_has_its_own(show):
    tab = show("call.html")
    sentence = tab.locator(".sentence").inner_text()
    assert re.fullmatch(
        r"The speech from 0:\S+ to 0:\S+ on channel 2 is likely synthetic.", sentence
    )
    headings = tab.locator(".channel h2").all_inner_texts()
    assert headings == ["Channel 1 Likely real", "Channel 2 Likely synthetic"]
    assert "in 100 real clips wrongly" in tab.locator(".advice").inner_text()
    assert tab.evaluate("document.images[0].naturalWidth") == 1000
    assert "%" not in tab.locator(".answer").inner_text()
    assert "not found" not in tab.locator("body").inner_text()


def test_a_click_or_a_key_plays_that_place_on_that_channel(show):
    tab = show("call.html")
    first, second = tab.locator(".channel").all()
    click_at(second, 0.75)
    expect(second.locator(".clock")).to_have_text(re.compile(r"0:3[1-3]"))
    sound = tab.locator("#player").get_attribute("src")
    assert sound == second.get_attribute("data-sound") != first.get_attribute("data-sound")
    assert tab.evaluate(PLAYER) == [False, pytest.approx(40, abs=0.3)]
    first.locator(".plot").press("ArrowRight")
    expect(first.locator(".clock")).to_have_text(re.compile(r"0:0[6-8]"))
    expect(second.locator(".play")).to_have_text("Play")
    first.locator(".plot").press("Space")
    assert tab.evaluate(PLAYER)[0]


def test_an_excerpt_keeps_the_recordings_clock_and_says_what_it_lacks(show):
    tab = show("excerpt.html")
    second = tab.locator(".channel").last
    button = second.locator(".passages button")
    start, end = (float(button.get_attribute(f"data-{edge}")) for edge in ("start", "end"))
    button.click()
    assert start - 0.1 <= position(second) < start + 2
    expect(second.locator(".play")).to_have_text("Pause")
    expect(second.locator(".play")).to_have_text("Play", timeout=20_000)
    assert position(second) == pytest.approx(end, abs=0.8)
    assert tab.evaluate(PLAYER)[1] == pytest.approx(10, abs=0.3)
    click_at(second, 0.1)
    expect(second.locator(".notice")).to_contain_text("is not in this page")


def test_nothing_is_wider_than_a_phone(show):
    tab = show("batch.html")
    tab.set_viewport_size({"width": 360, "height": 700})
    for _ in range(2):
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert tab.locator(".name:visible").first.bounding_box()["height"] < 70
        tab.evaluate("location.hash = 'file-2'")


def test_it_prints_one_recording_a_sheet(show):
    tab = show("batch.html")

    def sheets():
        return count_sheets(tab.pdf(format="A4"))

    assert sheets() == 1 + 9
    tab.locator(".counts [data-verdict=likely_synthetic]").click()
    assert sheets() == 1 + 2
    tab.get_by_role("link", name="call.wav").click()
    assert sheets() == 1
    record = tab.locator("dl:visible").inner_text()
    assert re.search(r"2,560,044 bytes.*[0-9a-f]{64}.*\d{4}-\d\d-\d\d.*model marker", record, re.S)


def test_it_has_a_dark_theme_that_is_not_printed(show):
    tab, colour = show("call.html"), "getComputedStyle(document.body).backgroundColor"
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(colour) == "rgb(22, 25, 29)"
    tab.emulate_media(media="print")
    assert tab.evaluate(colour) == "rgb(255, 255, 255)"


@pytest.mark.skipif(not (FIREFOX and GECKODRIVER), reason="firefox or geckodriver is missing")
def test_firefox_triages_plays_and_prints(pages):
    webdriver = pytest.importorskip("selenium.webdriver")
    from selenium.webdriver.common.print_page_options import PrintOptions
    from selenium.webdriver.support.wait import WebDriverWait

    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as firefox:

        def find(selector):
            return firefox.find_element("css selector", selector)

        def sheets():
            a4 = PrintOptions()
            a4.set_page_size(PrintOptions.A4)
            return count_sheets(base64.b64decode(firefox.print_page(a4)))

        firefox.get((pages / "batch.html").as_uri())
        find(".counts [data-verdict=likely_synthetic]").click()
        assert sheets() == 1 + 2
        find("#rows a").click()
        find(":target .next").click()
        assert find(":target h1").text == "call.wav" and sheets() == 1
        find(":target [data-channel='2'] .plot").click()  # In its middle, at 20 s.
        clock = find(":target [data-channel='2'] .clock")
        WebDriverWait(firefox, 20, 0.1).until(lambda _: re.match(r"0:2[1-5]", clock.text))


def test_long_files_get_the_room_that_short_ones_leave():
    def room(*lengths):
        channels = {Channel(0, np.ones(1)): None}
        return page.Room.among(Judgement("", one, channels=channels) for one in lengths).seconds

    assert room(*[60] * 60) >= 60
    assert room(*[6] * 100, 9000, 9000) == (page.PAGE_SECONDS - 600) / 2
