import random
from datetime import timedelta

from msgspec.structs import replace
from playwright.sync_api import expect

from evalspec.compare import compare
from support.page import PHONE, choose_status, expect_rows, fits_screen, go_back

LEAK = {
    "leak": {"type": "expr", "assert": "output.data.leak == true"},
    "ok": {"type": "contains", "expected": "yes"},
}
DATA = {"type": "recorded", "answer": "row.answer", "data": "row.data"}


def moved(old, new, scorer):
    change = next(each for each in compare(old, new).scorers if each.scorer == scorer)
    return [[row.id for row in rows] for rows in (change.worse, change.better)]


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


def test_trials_pair_by_their_value(report_of, show):
    rows = [
        {"id": f"t{n}", "trial": k, "answer": f"{'yes' if (n + k) % 2 else 'no'} {k}"}
        for n in range(5)
        for k in range(4)
    ]
    dataset = {"type": "file", "path": "rows.jsonl", "trial": "trial"}
    page = show(
        report_of(rows, dataset=dataset), report_of(random.Random(1).sample(rows, 20), dataset=dataset)
    )
    expect(page.locator("#statuses")).to_contain_text("Turned red 0 rowsTurned green 0 rows")
    answers = page.locator("td.answer .clamp").all_text_contents()
    assert (len(answers), answers[::2]) == (40, answers[1::2])


def test_a_field_that_goes_missing_under_a_max_turns_red(report_of, show):
    old, new = (
        report_of([{"answer": "yes", "data": data}], LEAK, target=DATA, thresholds={"leak": {"max": 0}})
        for data in ({"leak": False}, {"other": 1})
    )
    assert moved(old, new, "leak") == [["r0"], []]
    page = show(old, new, address="#status=red")
    expect(page.locator("#rows .badge.red.failed")).to_have_count(1)
    expect(page.locator("#statuses")).to_contain_text("Turned green 0")


def test_a_max_that_only_the_first_run_has_still_says_which_way_is_worse(report_of, show):
    def run(leaks, thresholds):
        rows = [{"answer": "yes", "data": {"leak": leak}} for leak in leaks]
        return report_of(rows, LEAK, target=DATA, thresholds=thresholds)

    old, new = run([True, False], {"leak": {"max": 0}}), run([False, True], {"ok": 1.0})
    assert moved(old, new, "leak") == [["r1"], ["r0"]]
    page = show(old, new, address="#status=red")
    expect_rows(page, "r1")
    expect(page.locator("[data-scorer=leak] .badge")).to_have_text(["✓ false", "✕ true▼"])


def test_an_edited_row_and_an_edited_scorer_are_named(report_of, show):
    old = report_of([{"question": "Is it raining?", "answer": "no"}])
    new = report_of([{"question": "Is it dry?", "answer": "yes"}], {"ok": LEAK["ok"]})
    page = show(old, new)
    expect(page.locator("#notes p")).to_have_text(compare(old, new).notes)
    expect(page.locator("#notes")).to_contain_text("scorer ok differs")
    expect(page.locator("td.input")).to_have_text("Is it dry?Edited: question")
    page.locator("#rows tbody th button").click()
    expect(page.locator("dt.edited + dd")).to_have_text(["Is it raining?", "Is it dry?"])


def test_each_run_is_held_against_the_one_before(report_of, show):
    page = show(*(report_of(["no", answer]) for answer in ("no", "yes", "no")))
    expect_rows(page, "r1", "r0")
    choose_status(page, "Turned red 1")
    expect(page.locator("#rows .badge")).to_have_text(["✕", "✓▲", "✕▼"])


def test_an_error_turns_nothing(report_of, errored_report, show):
    page = show(report_of(["yes", "no", "yes", "yes", "no"]), errored_report, address="#status=red")
    expect_rows(page, "r2")
    choose_status(page, "Turned green 1")
    expect_rows(page, "r1")


def test_a_history_draws_each_gate_and_compares_a_run_with_the_one_before(report_of, show):
    good, bad = report_of(["yes"] * 4, thresholds={"ok": 0.9}), report_of(["yes", "no", "yes", "yes"])
    edited = report_of(["yes"] * 4, {"ok": LEAK["ok"]})
    runs = [good] * 11 + [bad] + [good] * 8 + [edited] * 10
    runs = [replace(run, started=good.started + timedelta(days=day)) for day, run in enumerate(runs)]
    page = show(*reversed(runs))
    expect(page.locator("#comparison h2")).to_have_text("Run 30 against run 29")
    expect(page.locator(".verdict")).to_have_count(2)
    expect(page.locator(".chart button i")).to_have_count(30)
    expect(page.locator(".edits li")).to_have_text(
        ["12dataset changed", "13dataset changed", "21scorer ok changed"]
    )
    expect(page.locator(".chart button.edited")).to_have_count(3)
    low, high = (page.locator(f".chart [data-run='{run}'] i").bounding_box()["y"] for run in (12, 13))
    assert low > high
    assert all(
        page.locator(f".chart .{part}").get_attribute("d").count("M") == 30 for part in ("band", "threshold")
    )

    page.locator(".chart button.failed").click()
    expect(page.locator(".now")).to_have_text("✕0.75≥ 1.00")
    page.reload()
    page.get_by_role("button", name="1 row turned red").click()
    expect_rows(page, "r1")
    page.get_by_role("button", name="Later").click()
    expect(page.locator("#statuses")).to_contain_text("Turned red 0Turned green 1")
    go_back(page)
    expect(page.locator("#comparison h2")).to_have_text("Run 12 against run 11")
    assert fits_screen(show(*runs, address="#run=1", width=PHONE))
