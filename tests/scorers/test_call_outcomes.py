"""What expressions make of a call's result and error."""

import pytest
import yaml

from support.project import REPOSITORY
from support.scoring import assert_outcomes


def refund(**fields):
    return {"name": "issue_refund", "arguments": {"order_id": "A1"}, **fields}


def assert_calls(project, scorer, table):
    return assert_outcomes(project, {"type": "expr"} | scorer, table, "tool_calls")


@pytest.mark.parametrize(
    "source",
    [
        'all("error" not in c.result for c in calls())',
        'not any("error" in c["result"] for c in output.tool_calls)',
        'len([r for r in results if "error" in r]) == 0',
        '"error" not in results[0]',
        '"ValueError" in results[:1][0] or "ok" in results[0]',
        'all("error" not in get(c, "result", {}) for c in calls())',
        "all(not has(c.result.error) for c in calls())",
        'all(get(r, "error", "none") == "none" for r in results)',
    ],
)
def test_a_result_that_is_text_never_passes_for_one_without_an_error(project, source):
    table = [
        (None, [refund(result={"ok": True})], "passed"),
        (None, [refund(result={"error": "down"})], "failed"),
        (None, [refund(result="Error: ValueError('down')")], "not produced"),
    ]
    scorer = {"assert": source, "let": {"results": "[c.result for c in calls()]"}}
    assert "To search the text, write `text(" in assert_calls(project, scorer, table)[2]


@pytest.mark.parametrize(
    "test", ['"error" not in c.result', "not has(c.result.error)", 'get(c.result, "error", "") == ""']
)
def test_an_error_inside_a_list_never_passes_for_none(project, test):
    failures = [["Error: x"], ["Started.", "IOError('down')"], ["ERROR"], [{"error": "down"}], [["error: x"]]]
    table = [(None, [refund(result=result)], "not produced") for result in failures]
    table += [(None, [refund(result=result)], "passed") for result in ([], ["A1"], ["terror", "error-log"])]
    reasons = assert_calls(project, {"assert": f"all({test} for c in calls())"}, table)
    assert "only inside an item" in reasons[0]


def test_a_list_of_ids_can_still_be_asked_for_one(project):
    outcomes = [(["A1", "A1 is late"], "passed"), (["A10", "BA1", "A1-2"], "failed")]
    table = [(None, [refund(result=result)], outcome) for result, outcome in outcomes]
    assert_calls(project, {"assert": '"A1" in calls()[0].result'}, table)


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ('"late" not in text(calls()[0].result)', "Done"),
        ('"late" not in calls()[0].result.result', {"result": "Done"}),
        ('all("late" not in line for line in calls()[0].result)', ["Done"]),
    ],
)
def test_text_can_still_be_searched(project, source, result):
    assert_calls(project, {"assert": source}, [(None, [refund(result=result)], "passed")])


def test_the_refund_example_passes_a_retry_and_no_result_that_it_cannot_read(project):
    scorer = yaml.safe_load((REPOSITORY / "specs/refund/suite.yaml").read_text())["scorers"]["refund_outcome"]
    scorer["assert"] = 'refunded == ["A1"]'
    done = refund(result={"ok": True, "error": None})
    table = [
        (None, [refund(result={"error": "timeout"}), done], "passed"),
        (None, [refund(result="Error: ValueError('down')"), done], "passed"),
        (None, [done, done], "failed"),
        (None, [refund(result="Refunded."), done], "not produced"),
        (None, [refund(result={"status": "paid"}), done], "not produced"),
        (None, [refund(), done], "not produced"),
    ]
    assert_calls(project, scorer, table)


@pytest.mark.parametrize("test", ["c.error is None", "not has(c.error)", 'get(c, "error", "") == ""'])
def test_a_call_that_may_have_failed_does_not_pass_for_one_that_did_not(project, test):
    table = [
        (None, [refund(error=None)], "passed"),
        (None, [refund(error="down")], "failed"),
        (None, [refund(result="?")], "error"),
    ]
    assert_calls(project, {"assert": f"all({test} for c in calls())"}, table)


def envelope(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


WRAPPED = [
    (envelope('{"ok": true}', isError=False), "passed"),
    ("{'ok': True}", "passed"),
    ({"content": ["a page"]}, "passed"),
    (envelope('{"error": "down"}'), "failed"),
    (envelope("Down.", isError=True), "failed"),
    (envelope('{"code": 7}', is_error=True, structured_content=None), "failed"),
    ({"content": "Down.", "isError": True}, "failed"),
    (str(envelope("", isError=True)), "failed"),
    (envelope("See the data.", structuredContent={"error": "down"}), "failed"),
    (envelope('{"error": 1}', structuredContent={"result": {"error": 1}}), "failed"),
    (envelope("Error: down", structuredContent={"result": "Error: down"}), "not produced"),
    ([{"type": "text", "text": "{'error': 'down'}"}], "failed"),
]


def test_an_expression_sees_the_value_inside_a_wrapper(project):
    scorer = {"type": "expr", "assert": 'all("error" not in c.result for c in calls())'}
    assert_calls(project, scorer, [(None, [refund(result=result)], outcome) for result, outcome in WRAPPED])
    asked = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]}
    table = [
        (None, [asked, {"role": "tool", "tool_call_id": "1", "content": result}], outcome)
        for result, outcome in WRAPPED
    ]
    assert_outcomes(project, scorer, table, "messages")
