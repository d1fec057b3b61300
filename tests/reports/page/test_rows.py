import re

import pytest
from playwright.sync_api import expect

from support.page import PHONE, choose_status, expect_rows, fits_screen, go_back

TRIALS = {"type": "file", "path": "rows.jsonl", "trial": "trial"}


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
    page.locator(".gate th button").click()
    expect_rows(page, "r1", "r2")
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits_screen(page)


def test_a_large_run_is_paged_and_keeps_its_failures(report_of, show):
    page = show(report_of(["yes"] * 25_050 + ["no"]))
    expect(page.locator("#omitted")).to_contain_text("25,000 of 25,051")
    expect(page.locator("#rows tbody th").first).to_have_text("r25050")
    page.click("#next")
    expect(page.locator("#count")).to_have_text("Rows 101–200 of 25,000")


def test_a_key_pressed_before_the_page_is_drawn_keeps_its_focus(report_of, show):
    page = show(report_of(["yes", "no"]))
    # The tab is shared, so the script must leave other pages alone.
    page.add_init_script(
        f"if (location.href.startsWith({page.url!r})) addEventListener('DOMContentLoaded', () =>"
        " document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '/', bubbles: true})))"
    )
    # Whether the first drawing comes before the key is up to the browser, so try several times.
    for _ in range(5):
        page.reload()
        page.evaluate("new Promise((drawn) => requestAnimationFrame(drawn))")
        expect(page.locator("#search")).to_be_focused()


def test_repeats_stand_together_and_those_that_flip_can_be_listed(report_of, show):
    answers = {"steady": ["yes", "yes"], "13": ["yes", "no"], "broken": ["no", "no"]}
    rows = [
        {"id": name, "trial": trial, "answer": answers[name][trial == 2]}
        for trial in (10, 2)
        for name in answers
    ]
    page = show(report_of(rows, dataset=TRIALS))
    expect_rows(page, *(f"{name} trial {trial}" for name in ("broken", "13", "steady") for trial in (2, 10)))
    choose_status(page, "Flips 1 row")
    expect_rows(page, "13 trial 2", "13 trial 10")
    page.locator("#rows tbody th button").first.click()
    page.locator(".repeats").get_by_role("button", name="trial 10").click()
    page.reload()
    expect(page.locator("#detail-title")).to_have_text("13 trial 10")


def test_back_closes_a_row_and_keeps_the_filter(report_of, show):
    page = show(report_of(["yes", "no", "never"]))
    choose_status(page, "Failed 2")
    for leave in (lambda: page.click("#close"), lambda: go_back(page)):
        page.locator("#rows tbody th button").first.click()
        page.keyboard.press("j")
        expect(page.locator("#detail-title")).to_have_text("r2")
        leave()
        expect(page.locator("#detail")).to_be_hidden()
        expect(page.locator("#rows :focus")).to_have_text("r2")
        assert page.evaluate("location.hash") == "#status=failed"
        expect_rows(page, "r1", "r2")


@pytest.mark.parametrize("part", ["row", "scorer", "group", "gate"])
def test_a_link_to_nothing_says_so(report_of, show, part):
    page = show(report_of(["yes", "no"]), address=f"#{part}=nope")
    expect(page.locator("#notice")).to_have_text(f'This page has no {part} "nope".')
    expect(page.locator("#notice")).to_be_in_viewport()
    expect_rows(page, "r1", "r0")


def test_a_shared_filter_is_in_sight_on_a_phone(report_of, show):
    rows = [{"answer": "no", "team": f"t{n}"} for n in range(20)]
    report = report_of(rows, groups={"team": {"by": "row.team", "thresholds": {"ok": 1.0}}})
    page = show(report, address="#status=failed&group=team%3Dt7", width=PHONE)
    expect(page.locator("#chosen")).to_be_in_viewport()
    page.locator("#chosen").get_by_role("button", name="Group team=t7").click()
    expect(page.locator("#count")).to_have_text("Rows 1–20 of 20")


def test_search_reads_values_and_not_their_names(report_of, show):
    rows = [{"answer": answer, "latency": 0.5, "kind": "a"} for answer in ("yes", "yes, low latency")]
    target = {"type": "recorded", "answer": "row.answer", "latency": "row.latency"}
    page = show(report_of(rows, target=target, groups={"latency": {"by": "row.kind"}}))
    page.fill("#search", "latency")
    expect_rows(page, "r1")


def test_many_scorers_and_long_ids_stay_readable(report_of, show):
    name = "the_answer_follows_the_refund_policy_in_every_respect" + "x" * 30
    scorers = {f"{name}{n}": {"type": "contains", "expected": "yes"} for n in range(12)}
    start = "customer-support/regressions/2026/refunds/international/very-late-orders/case-"
    report = report_of([{"id": f"{start}{n}", "answer": "no"} for n in (101, 102)], scorers)
    page = show(report)
    expect_rows(page, "…101", "…102")
    page.locator("#rows td.score button").last.scroll_into_view_if_needed()
    assert page.locator("#table-frame").evaluate("frame => frame.scrollLeft") > 0
    expect(page.locator("#rows tbody th").last).to_be_in_viewport()
    page = show(report, width=PHONE)
    assert fits_screen(page)
    page.locator("#rows tbody th button").first.click()
    frames = page.locator("#table-frame, #detail-body, #gates .scroll")
    assert frames.evaluate_all("all => all.map(each => each.scrollWidth - each.clientWidth)") == [0, 0, 0]


LEFT_EDGES = """(element, words) => words.map((word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const range = new Range();
  range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
  range.setEnd(texts.currentNode, range.startOffset + word.length);
  return range.getBoundingClientRect().left;
})"""


def test_arabic_phrases_keep_their_order(report_of, show):
    words = ["نعم", "شكرا"]
    page = show(report_of([{"answer": "نعم شكرا!", "options": words}]), address="#row=r0")
    first, second = page.locator("#detail dd").evaluate(LEFT_EDGES, words)
    assert first < second
    answer = page.locator("#detail section", has_text="Answer").locator(".text")
    first, second, end = answer.evaluate(LEFT_EDGES, [*words, "!"])
    assert first > second > end


def test_a_hashed_id_stands_beside_its_input(report_of, show):
    page = show(report_of([{"id": None, "question": "Where is my order?", "answer": "no"}]))
    page.locator("#rows tbody th button").click()
    expect(page.locator("#detail-title")).to_have_text(re.compile(r"^[0-9a-f]{16}Where is my order\?$"))
