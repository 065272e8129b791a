import json
import os
import shutil

import pandas as pd
import pytest

from osa_bridge.report import style, write_page
from osa_bridge.report.blocks import Figure, Hover, Section, Table
from osa_bridge.study.reporting import sections

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def programs(*names):
    """Their paths. Only CI insists that they are installed."""
    paths = list(map(shutil.which, names))
    if not os.environ.get("CI"):
        pytest.importorskip("selenium")
        if not all(paths):
            pytest.skip(f"{' and '.join(names)} are not on PATH.")
    assert all(paths), f"CI needs {' and '.join(names)} on PATH."
    return paths


@pytest.fixture(scope="module")
def chromium():
    binary, driver = programs("chromium", "chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS, "--no-sandbox"] if as_root else FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def firefox():
    binary, driver = programs("firefox-esr", "geckodriver")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        yield opened


@pytest.fixture(scope="module")
def page(stored_run):
    def draw(canvas):
        canvas.set_layout_engine(None)
        axes = canvas.add_axes((0, 0, 1, 1))
        return [Hover(axes, x, x, f"{x}\n<b>snores</b>\n{'loudly ' * 20}") for x in (0.03, 0.97)]

    run = stored_run("replicate", protocol="paper", subsets=("survey", "craniofacial"))
    hover = Section("Hover", [Figure("hover", "Hover", "", draw)])
    return write_page(run.folder, "Study", [*sections(run), hover], synthetic=True).as_uri()


@pytest.fixture(params=["chromium", "firefox"])
def phone(request, page):
    """A browser that shows the page by file://, in as narrow a window as it allows."""
    browser = request.getfixturevalue(request.param)
    if request.param == "chromium":
        visit(browser, page, 375)
    else:
        browser.set_window_size(375, 800)
        browser.get(page)
    return browser


def visit(browser, url, width=1280):
    """The console messages and the requests that opening the page causes."""
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get("about:blank")
    browser.get_log("browser"), browser.get_log("performance")
    browser.get(url)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]
    return browser.get_log("browser"), {each for each in sent if not each.startswith("data:")}


def is_on_screen(browser, element):
    return browser.execute_script(
        "const box = arguments[0].getBoundingClientRect();"
        "return box.width > 0 && Math.min(box.left, box.top) >= -1"
        " && box.right <= innerWidth + 1 && box.bottom <= innerHeight + 1",
        element,
    )


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_opens_offline_without_errors(chromium, page, width):
    assert visit(chromium, page, width) == ([], {page})
    assert chromium.execute_script("return document.documentElement.scrollWidth") <= width
    assert "<script>" in chromium.find_element("id", "table_strongest_predictors").text


def test_a_page_that_needs_another_file_is_caught(chromium, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="missing.png">')
    messages, requests = visit(chromium, (tmp_path / "bad.html").as_uri())
    assert messages
    assert (tmp_path / "missing.png").as_uri() in requests


def test_a_phone_fits_the_page_and_can_read_the_figures(phone):
    assert phone.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    scales = phone.execute_script("return [...document.images].map(i => i.width / i.naturalWidth)")
    # The pixels that a label of 9 points gets.
    assert min(scales) * style.RC["figure.dpi"] * 9 / 72 > 9.5


def test_a_swiped_table_keeps_its_row_names(phone):
    table = phone.find_element("css selector", "#table_03_performance_survey .scroll")
    phone.execute_script("arguments[0].scrollIntoView(); arguments[0].scrollLeft = 999", table)
    assert table.get_property("scrollLeft") > 50
    assert is_on_screen(phone, table.find_element("tag name", "td"))


def test_the_list_leads_to_an_exhibit_and_a_link_leads_back(phone):
    phone.find_element("css selector", "nav summary").click()
    phone.find_element("partial link text", "Table 5. ").click()
    title = phone.find_element("css selector", "#table_05_performance_craniofacial b")
    assert is_on_screen(phone, title)
    phone.find_element("class name", "back").click()
    assert is_on_screen(phone, phone.find_element("css selector", "nav h2"))


def test_tooltips_are_named_open_one_at_a_time_on_screen_and_close_with_escape(phone):
    from selenium.webdriver import ActionChains, Keys

    spots, tips = (phone.find_elements("class name", name) for name in ("spot", "tip"))
    assert spots[0].accessible_name == "0.03, <b>snores</b>"
    for spot, tip in zip(spots, tips, strict=True):
        phone.execute_script("arguments[0].scrollIntoView({block: 'center'})", spot)
        spot.click()
        assert [each for each in tips if each.is_displayed()] == [tip]
        assert is_on_screen(phone, tip)
        assert "\n<b>snores</b>\n" in tip.text
    ActionChains(phone).send_keys(Keys.ESCAPE).perform()
    assert not any(tip.is_displayed() for tip in tips)


def test_printing_opens_what_is_folded(chromium, tmp_path):
    table = Table("t", "Folded", "", pd.DataFrame({"Word": ["tonsils"]}), folded=True)
    visit(chromium, write_page(tmp_path, "t", [Section("s", [table], folded=True)]).as_uri())
    shown = []
    for media in ("print", ""):
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        shown.append(chromium.execute_script("return document.body.innerText.includes('tonsils')"))
    assert shown == [True, False]
