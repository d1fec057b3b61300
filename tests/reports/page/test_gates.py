import pytest
from playwright.sync_api import expect

from support.page import choose_status, expect_rows, go_back

HAS = {name: {"type": "contains", "expected": name} for name in ("a", "b")}
LENGTH = {"length": {"type": "expr", "value": "len(output.answer)"}}


def test_an_errored_run_shows_no_mean(errored_report, show):
    page = show(errored_report, address="#status=error")
    expect_rows(page, "r3", "r4")
    expect(page.locator("#rows .mean")).to_have_text("no mean")


def test_three_runs_and_long_group_names_fit_the_heat_map(report_of, show):
    scorers = {f"s{n}": {"type": "contains", "expected": "yes"} for n in range(4)}
    report = report_of([{"answer": "no", "team": "word " * 60}], scorers, groups={"team": {"by": "row.team"}})
    page = show(report, report, report)
    assert page.locator("#heat .scroll").evaluate("each => each.scrollWidth == each.clientWidth")
    expect(page.locator("#heat tbody th").last).to_contain_text("…")


def test_an_errored_gate_and_an_error_lead_to_the_errored_rows(errored_report, show):
    page = show(errored_report)
    for way in (".gate th button", ".errors button"):
        page.locator(way).click()
        expect_rows(page, "r3", "r4")
        go_back(page)
        expect(page.locator("#count")).to_have_text("Rows 1–5 of 5")


def test_a_label_that_is_no_score_is_an_error_of_its_row(report_of, show):
    rows = [{"answer": "no", "gold": "no"}, {"answer": "yes", "gold": "maybe"}]
    page = show(report_of(rows, thresholds={"ok": {"metric": "kappa", "labels": "row.gold", "min": 0.5}}))
    page.locator(".gate th button").click()
    expect_rows(page, "r1")
    choose_status(page, "Error 1")
    expect(page.locator("td.answer")).to_contain_text("'maybe', which no score can equal")


def test_words_marks_and_counts_agree_under_a_max(report_of, show):
    page = show(report_of(["a", "a", "ab", ""], HAS, thresholds={"a": 0.5, "b": {"max": 0.3}}))
    expect(page.locator("#heat thead th")).to_have_text(["a", "b"])
    expect(page.locator("button.heat").last).to_have_attribute("title", "1 true, 3 false")
    choose_status(page, "Passed 2")
    expect(page.locator("[data-scorer=b] .badge.passed")).to_have_text(["✓ false"] * 2)
    choose_status(page, "Failed 2")
    expect_rows(page, "r2", "r3")
    page.get_by_role("button", name="b, true").click()
    expect(page.locator(".chosen .badge.failed")).to_have_text("✕ true")
    expect(page.locator(".chosen")).not_to_contain_text("passed")


@pytest.mark.parametrize(
    ("thresholds", "behind"),
    [
        ({"a": {"metric": "kappa", "labels": "row.gold", "min": 0.9}}, ["r0", "r3"]),
        ({"all_scorers": 0.9}, ["r1", "r2", "r3"]),
        ({"length": {"max": 2.5}}, ["r3", "r1"]),
        ({"length": {"min": 3.5}}, ["r2", "r0", "r1"]),
    ],
    ids=["kappa", "all_scorers", "max", "min"],
)
def test_a_missed_gate_leads_to_the_rows_behind_it(report_of, show, thresholds, behind):
    pairs = [("ab", "no"), ("bbb", "FALSE"), ("a", "yes"), ("xxxxxx", "yes")]
    page = show(report_of([{"answer": a, "gold": g} for a, g in pairs], HAS | LENGTH, thresholds=thresholds))
    for way in (".gate th button", ".gate .bar", "button.heat.missed"):
        page.locator(way).click()
        expect_rows(page, *behind)
        page.click("#clear")


def test_a_heat_map_cell_puts_its_own_worst_rows_first(report_of, show):
    rows = [{"answer": answer, "team": "x"} for answer in ("b", "bb", "aaa")] + [{"answer": "", "team": "y"}]
    thresholds = {"a": 0.1, "length": {"max": 9}}
    page = show(report_of(rows, HAS | LENGTH, thresholds=thresholds, groups={"team": {"by": "row.team"}}))
    cells = page.locator("#heat tr", has_text="team=x").locator("button")
    cells.nth(1).click()
    expect_rows(page, "r2", "r0", "r1")
    cells.nth(2).click()
    expect_rows(page, "r2", "r1", "r0")


def test_missed_groups_come_first_with_the_terminals_decimals(report_of, show):
    rows = [{"answer": "a", "team": f"t{n}"} for n in range(48)]
    rows += [{"answer": "ab" if n < 23 else "b", "team": f"z{team}"} for team in range(12) for n in range(34)]
    groups = {"team": {"by": "row.team", "thresholds": {"a": 0.68}}}
    page = show(report_of(rows, HAS, thresholds={"a": 0.1}, groups=groups))
    expect(page.locator("button.heat.missed")).to_have_text(["✕ 0.676"] * 12)
    expect(page.locator(".measure.failed b")).to_have_text(["0.676"] * 12)
