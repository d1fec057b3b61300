import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from evalspec.compare.variants import variant_tables
from evalspec.reports.formats import render, write_text

# Each `expect` waits for its condition, by default for only 5 s.
expect.set_options(timeout=30_000)

PROGRAMS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}
QUIET_CHROMIUM = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture(
    scope="package", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in PROGRAMS]
)
def tab(request):
    """One tab for all tests: a new one costs more than most of them."""
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program and os.environ.get("CI") != "true":
        pytest.skip(f"there is no {request.param}")
    assert program, f"install {request.param}"
    with sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM.split())
        else:
            # This channel drives an unpatched Firefox, over WebDriver BiDi.
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=QUIET_FIREFOX
            )
        yield browser.new_page()
        browser.close()


@pytest.fixture
def report_of(report_of):
    """Playwright keeps an event loop running in this thread, so suites run in another."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda *args, **options: thread.submit(report_of, *args, **options).result()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page of reports. Any script error, policy violation or further request fails the test."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda sent: sent.url.startswith((tmp_path.as_uri(), "data:")) or trouble.append(sent.url),
    }

    def open_page(*reports, address="", width=1280):
        path = tmp_path / f"page-{len(list(tmp_path.glob('*.html')))}.html"
        write_text(render(reports, "html", variant_tables(reports)), path)
        if tab.viewport_size["width"] != width:
            tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(path.as_uri() + address)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not trouble
