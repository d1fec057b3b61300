from msgspec.structs import replace
from playwright.sync_api import expect

from evalspec.results import ToolCall, Usage

CHAT = {"type": "recorded", "messages": "row.chat"}
PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def asks(*names):
    calls = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": '{"n":1}'}} for name in names
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def gives(name, result):
    return {"role": "tool", "tool_call_id": name, "content": result}


def with_output(report, **fields):
    (row,) = report.rows
    return replace(report, rows=[replace(row, output=replace(row.output, **fields))])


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


def test_markup_stays_text(report_of, show):
    markup = "</script></pre><!--<script><img src=x><marquee>12345678901234567890"
    report = report_of([{"id": markup, "answer": markup, "__proto__": 12345678901234567891}])
    page = show(replace(report, label=markup, experiment_url="javascript:void(0)"))
    page.locator("td.score button").click()
    expect(page.locator("#detail-body")).to_contain_text(markup)
    expect(page.locator("#detail-body")).to_contain_text("12345678901234567891")
    expect(page.locator("img, marquee, #verdicts a")).to_have_count(0)


def test_long_text_unfolds_and_the_link_leads_to_the_row(report_of, show):
    chat = [asks("search"), gives("search", "x " * 449 + "end"), {"role": "assistant", "content": "no"}]
    page = show(report_of([{"chat": chat}] * 2, target=CHAT), address="#status=failed")
    page.locator("#rows tbody th button").last.click()
    expect(page.locator(".call details p")).to_be_hidden()
    page.get_by_text("901 characters").click()
    expect(page.locator(".call details p")).to_be_visible()
    page.click("#permalink")
    expect(page.locator("#permalink")).not_to_have_text("Link to this row")
    link = page.locator("#permalink").evaluate("link => link.href")
    page.click("#close")
    expect(page.locator("#rows :focus")).to_have_text("r1")
    page.evaluate("(link) => { location.href = link }", link)
    expect(page.locator("#detail-title")).to_be_visible()
    expect(page.locator("#detail-title")).to_have_text("r1")


def test_each_result_is_shown_with_its_call(report_of, show):
    chat = [
        asks("weather", "clock"),
        gives("clock", "noon"),
        gives("weather", "rain"),
        asks("weather", "mail"),
    ]
    report = report_of([{"chat": [*chat, gives("weather", "sun")]}], target=CHAT)
    calls = report.rows[0].output.tool_calls
    page = show(
        with_output(report, tool_calls=[*calls[:3], replace(calls[3], result="sent")]), address="#row=r0"
    )
    results = [("weather", "rain"), ("clock", "noon"), ("weather", "sun"), ("mail", "sent")]
    expect(page.locator(".call")).to_have_text([f'{name}({{"n": 1}}){result}' for name, result in results])


def test_failed_calls_agents_images_reasoning_and_cost(report_of, show):
    pictures = [
        {"type": "image_url", "image_url": {"url": url}} for url in (PIXEL, "http://127.0.0.1/cat.png")
    ]
    chat = [{"role": "user", "content": pictures}, asks("refund"), gives("refund", "no such order")]
    calls = [
        ToolCall("refund", {"n": 1}, "no such order", error="no such order"),
        ToolCall("lookup", {}, "found", error=None, agent="billing"),
    ]
    report = report_of([{"chat": chat}], target=CHAT)
    page = show(
        with_output(report, tool_calls=calls, reasoning="It is too late.", usage=Usage(1200, 30, 0.004))
    )
    expect(page.locator("#rows .chip.failed")).to_have_text("✕ refund")
    page.locator("#rows tbody th button").click()
    expect(page.locator(".transcript .call.failed .result")).to_have_text("✕ Failedno such order")
    expect(page.locator("#detail section", has_text="outside the transcript")).to_contain_text(
        "billinglookup({})found"
    )
    expect(page.locator(".transcript img")).to_have_js_property("naturalWidth", 1)
    for text in ("Image at http://127.0.0.1/cat.png", "It is too late.", "1,200 input tokens", "0.004"):
        expect(page.locator("#detail-body")).to_contain_text(text)


def test_a_row_lists_its_own_checks_and_its_end_state(report_of, show):
    checks = [
        {"type": "contains", "expected": "30 days"},
        {"type": "contains", "expected": "Sorry", "description": "<b>Apologises</b>"},
        {"type": "contains", "expected": "x", "when": "row.id == 'other'"},
    ]
    report = report_of([{"answer": "Sorry.", "checks": checks}], {"own": {"type": "row_checks"}})
    page = show(with_output(report, state={"cancelled": ["A1"]}), address="#row=r0")
    expect(page.locator(".checks li")).to_have_text(
        [
            '✕contains faileddoes not contain "30 days"',
            '✓<b>Apologises</b> passedcontains "Sorry"',
            "–contains skipped",
        ]
    )
    expect(page.locator("dt:text-is('state') + dd")).to_have_text('{"cancelled": ["A1"]}')


def test_an_image_is_held_once(report_of, show):
    chat = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": PIXEL}}]}]
    chat.append({"role": "assistant", "content": "yes"})
    report = report_of([{"photo": PIXEL, "album": [PIXEL], "chat": chat}], target=CHAT)
    page = show(report, report, address="#row=r0")
    assert page.locator("#detail img").evaluate_all("all => all.map((each) => each.src)") == [PIXEL] * 3
    assert "".join(page.locator("script").all_text_contents()).count(PIXEL) == 1
