import json
import os
import shutil

import pytest

from osa_bridge.report import write_page
from osa_bridge.report.blocks import Figure, Hover, Section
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


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not os.environ.get("CI"):
        pytest.importorskip("selenium")
        if not (binary and driver):
            pytest.skip("Chromium and chromedriver are not on PATH.")
    assert binary, "CI needs chromium on PATH."
    assert driver, "CI needs chromedriver on PATH."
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
def page(stored_run):
    def draw(canvas):
        return [Hover(canvas.subplots(), 0.5, 0.5, "12 subjects\n<b>snores</b>")]

    run = stored_run("replicate", protocol="paper", subsets=("survey", "craniofacial"))
    hover = Section("Hover", [Figure("hover", "Hover", "", draw)])
    return write_page(run.folder, "Study", [*sections(run), hover], synthetic=True).as_uri()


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


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_opens_offline_without_errors_and_fits_the_screen(browser, page, width):
    assert visit(browser, page, width) == ([], {page})
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert min(widths) > 0
    assert "<script>" in browser.find_element("id", "table_strongest_predictors").text


def test_a_page_that_needs_another_file_is_caught(browser, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="missing.png">')
    messages, requests = visit(browser, (tmp_path / "bad.html").as_uri())
    assert messages
    assert (tmp_path / "missing.png").as_uri() in requests


def test_pointing_at_a_node_shows_its_text(browser, page):
    from selenium.webdriver import ActionChains

    visit(browser, page)
    spot, tip = (browser.find_element("class name", name) for name in ("spot", "tip"))
    assert not tip.is_displayed()
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", spot)
    ActionChains(browser).move_to_element(spot).perform()
    assert tip.text == "12 subjects\n<b>snores</b>"
