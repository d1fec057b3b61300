"""Pages of several variants, and of several suites."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from evalspec.plan import Fingerprints
from evalspec.results import ErrorEntry, Rules
from support.page import PHONE, choose_status, expect_rows, fits_screen, go_back

PRICED = {"type": "recorded", "answer": "row.answer", "usage": "row.usage"}


@pytest.fixture
def variant(report_of):
    def run(name, wrong, cost):
        answers = ["no" if number in wrong else "yes" for number in range(30)]
        rows = [{"answer": answer, "usage": {"input_tokens": 1, "cost": cost}} for answer in answers]
        return replace(report_of(rows, target=PRICED, thresholds={"ok": 0.9}), variant=name)

    return run


def never_started(report, **fields):
    return replace(
        report,
        verdict="error",
        errors=[ErrorEntry(None, None, "unknown key `modle`")],
        rules=Rules(scorers={}, groups={}, thresholds=(), repeats=1),
        fingerprints=Fingerprints(plan="", dataset=None, target="", scorers={}),
        **{"gates": [], "summaries": [], "rows": []} | fields,
    )


def point(page, name):
    return page.locator(".point", has_text=name)


def test_variants_stand_in_a_table_and_a_plot_and_each_is_held_against_the_first(variant, show):
    runs = [
        variant("large", [0], 0.01),
        variant("small", range(1, 16), 0.0001),
        variant("medium", [0, 1], 0.001),
        variant("unpriced", [], None),
    ]
    page = show(*runs)
    lines = page.locator(".standings tbody tr")
    expect(lines.locator(".badge")).to_have_text(["0.97", "✕ 0.50", "0.93", "1.00"])
    expect(lines.filter(has=page.locator(".cheapest"))).to_contain_text("medium")
    expect(lines.filter(has=page.locator(".gap"))).to_contain_text("small")
    expect(page.locator(".standings dl")).to_contain_text("worse than unpriced: small (-0.50)")
    expect(page.locator(".plotted .remark")).to_contain_text("unpriced")
    small, medium, large = (point(page, name).bounding_box() for name in ("small", "medium", "large"))
    assert medium["x"] - small["x"] == pytest.approx(large["x"] - medium["x"], abs=1)
    assert small["x"] < large["x"]
    assert small["y"] > page.locator(".plot-limit").bounding_box()["y"] > medium["y"] > large["y"]

    expect(page.locator("#comparison h2")).to_have_text("medium against large")
    choose_status(page, "Turned red 1")
    expect_rows(page, "r1")
    point(page, "small").click()
    page.reload()
    expect(page.locator("#comparison p")).to_have_text("15 rows turned red1 row turned green")
    lines.first.click()
    expect(page.locator(".verdict")).to_have_count(1)
    go_back(page)
    expect(page.locator("#comparison h2")).to_have_text("small against large")
    assert fits_screen(show(*runs, width=PHONE))


def test_no_run_is_held_against_one_that_never_started(variant, show):
    good, bad = variant("good", [], 0.01), variant("bad", [3], 0.01)
    page = show(never_started(good, variant="odd"), good, never_started(good, variant="odder"), bad)
    expect(page.locator("#comparison h2")).to_have_text("bad against good")
    page.locator(".standings .cause", has_text="modle").last.click()
    expect(page.locator(".verdict")).to_have_count(1)
    expect(page.locator("#notes")).to_be_hidden()

    page = show(good, never_started(good), good, replace(bad, variant="good"), address="#status=red")
    expect_rows(page, "r3")
    expect(page.locator("#notes li")).to_have_text(["C→ Dthe dataset differs between the runs"])


def test_suites_are_shown_one_at_a_time_and_never_compared(report_of, variant, show):
    fine, other = replace(report_of(["yes"]), suite="fine"), replace(report_of(["no", "yes"]), suite="other")
    runs = [fine, other, variant("a", [], 0.01), variant("b", [], 0.02)]
    page = show(*runs)
    expect(page.locator("#suites h2")).to_have_text(["3 of 4 runs passed, 1 failed", "other"])
    expect_rows(page, "r0", "r1")
    expect(page.locator(".verdict")).not_to_contain_text("exit")
    page.get_by_role("button", name="2 of 2 runs passed").click()
    expect(page.locator(".point")).to_have_count(2)
    page.locator("#suites").get_by_role("button", name="fine").click()
    expect(page.locator("#variants")).to_be_hidden()
    page.locator("#rows tbody th button").click()
    page.goto(page.locator("#permalink").evaluate("link => link.href"))
    page.reload()
    expect(page.locator("#detail-body")).to_contain_text("ok passed")
    assert fits_screen(show(*runs, width=PHONE))
