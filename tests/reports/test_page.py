import os
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from evalspec.reports.formats import render, write_text

CHROMIUM = shutil.which("chromium")
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
# Each `expect` waits for its condition, by default for only 5 s.
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.skipif(
    not CHROMIUM and os.environ.get("CI") != "true", reason="there is no chromium"
)


@pytest.fixture
def show(project):
    """Opens a page of reports. Any script error, policy violation or further request fails the test."""
    assert CHROMIUM, "install chromium"
    trouble = []
    path = project.folder / "page.html"
    # Playwright's event loop starts late, so that the suites run before it.
    manager, browsers = sync_playwright(), []

    def open_page(*reports, address=""):
        write_text(render(reports, "html"), path)
        browsers.append(manager.start().chromium.launch(executable_path=CHROMIUM, args=QUIET.split()))
        page = browsers[0].new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or trouble.append(sent.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for browser in browsers:
        browser.close()
        manager.__exit__()
    assert not trouble


def expect_rows(page, *ids):
    expect(page.locator("#rows tbody th")).to_have_text(list(ids))


def test_filters_and_search(report_of, show):
    rows = [{"answer": answer, "team": team} for answer, team in [("yes", "a"), ("no", "a"), ("never", "b")]]
    page = show(report_of(rows, groups={"team": {"by": "row.team"}}))
    expect_rows(page, "r1", "r2", "r0")
    page.get_by_role("button", name="Failed 2").click()
    expect_rows(page, "r1", "r2")
    page.select_option("#group", "team=a")
    page.reload()
    expect_rows(page, "r1")
    page.click("#clear")
    page.fill("#search", "NEVER")
    expect_rows(page, "r2")
    page.locator(".gate button").click()
    expect_rows(page, "r1", "r2")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_cell_opens_by_keyboard_and_by_link(report_of, show):
    chat = [{"role": "user", "content": "May I?"}, {"role": "assistant", "content": "no"}]
    page = show(report_of([{"chat": chat}] * 3, target={"type": "recorded", "messages": "row.chat"}))
    for key in ("/", "Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail-title")).to_have_text("r1")
    expect(page.locator(".chosen")).to_contain_text("starts_with")
    expect(page.locator(".transcript .user")).to_contain_text("May I?")
    page.keyboard.press("j")
    page.reload()
    expect(page.locator("#detail-title")).to_have_text("r2")
    page.keyboard.press("Escape")
    expect(page.locator("#rows :focus")).to_have_text("r2")


def test_runs_pair_by_id(report_of, show):
    old = report_of(["yes", "no", "yes"])
    new = report_of(
        [{"id": "r1", "answer": "yes"}, {"id": "r0", "answer": "no"}, {"id": "r7", "answer": "no"}]
    )
    page = show(old, new)
    expect(page.get_by_text("Not in this run")).to_have_count(2)
    page.get_by_role("button", name="Turned red 1").click()
    expect_rows(page, "r0")
    page.get_by_role("button", name="Turned green 1").click()
    expect_rows(page, "r1")


def test_an_errored_run_shows_no_mean(errored_report, show):
    page = show(errored_report, address="#status=error")
    expect_rows(page, "r3", "r4")
    expect(page.locator("#rows .mean")).to_have_text("no mean")


def test_markup_stays_text(report_of, show):
    markup = "</script></pre><!--<script><img src=x><marquee>12345678901234567890"
    report = report_of([{"id": markup, "answer": markup, "__proto__": 12345678901234567891}])
    page = show(replace(report, label=markup, experiment_url="javascript:void(0)"))
    page.locator("td.score button").click()
    expect(page.locator("#detail-body")).to_contain_text(markup)
    expect(page.locator("#detail-body")).to_contain_text("12345678901234567891")
    expect(page.locator("img, marquee, #verdicts a")).to_have_count(0)


def test_a_large_run_is_paged_and_keeps_its_failures(report_of, show):
    page = show(report_of(["yes"] * 25_050 + ["no"]))
    expect(page.locator("#omitted")).to_contain_text("25,000 of 25,051")
    expect(page.locator("#rows tbody th").first).to_have_text("r25050")
    page.click("#next")
    expect(page.locator("#count")).to_have_text("Rows 101–200 of 25,000")


def test_three_runs_and_long_group_names_fit_the_heat_map(report_of, show):
    scorers = {f"s{n}": {"type": "contains", "expected": "yes"} for n in range(4)}
    report = report_of([{"answer": "no", "team": "word " * 60}], scorers, groups={"team": {"by": "row.team"}})
    page = show(report, report, report)
    assert page.locator("#heat .scroll").evaluate("each => each.scrollWidth == each.clientWidth")
    expect(page.locator("#heat tbody th").last).to_contain_text("…")


def test_a_key_pressed_before_the_page_is_drawn_keeps_its_focus(report_of, show):
    page = show(report_of(["yes", "no"]))
    page.add_init_script(
        "addEventListener('DOMContentLoaded', () =>"
        " document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '/', bubbles: true})))"
    )
    # Whether the first drawing comes before the key is up to the browser, so try several times.
    for _ in range(5):
        page.reload()
        page.evaluate("new Promise((drawn) => requestAnimationFrame(drawn))")
        expect(page.locator("#search")).to_be_focused()
