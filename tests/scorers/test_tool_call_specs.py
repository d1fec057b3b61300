"""What an expected or forbidden call can say about arguments, results and errors."""

import re

import pytest
import yaml

from support.scoring import assert_outcomes


def call(result=..., **arguments):
    return {"name": "f", "arguments": arguments} | ({} if result is ... else {"result": result})


def check(project, table, option="expected", **options):
    scorer = {"type": "tool_calls", option: "{{ row.expected }}"} | options
    return assert_outcomes(project, scorer, table, "tool_calls")


def wrappings(json, python):
    block = {"type": "text", "text": json, "annotations": None}
    return [python, block, [block], [block | {"text": python}], {"content": [block], "isError": False}]


def test_a_wrapped_result_is_read(project):
    wanted = [call({"ok": True})]
    done = [[call(each)] for each in wrappings('{"ok": true}', "{'ok': True, 'ids': (1, None)}")]
    refused = [[call(each)] for each in wrappings('{"ok": false}', "{'error': 'no'}")]
    check(project, [(wanted, c, "passed") for c in done] + [(wanted, c, "failed") for c in refused])
    check(
        project, [(wanted, c, "failed") for c in done] + [(wanted, c, "passed") for c in refused], "forbidden"
    )


def test_mcps_flag_is_the_calls_error(project):
    failed, done = ({"content": [{"type": "text", "text": "No."}], "isError": flag} for flag in (True, False))
    ban = [{"name": "f", "error": True}]
    table = [(ban, [call(failed)], "failed"), (ban, [call(done)], "passed")]
    table.append(([call({"isError": False})], [call(done)], "error"))
    assert "Write `error: true`" in check(project, table, "forbidden")[2]


def test_what_cannot_be_compared_never_clears_a_ban(project):
    results = ["Refund(ok=True)", "{'ok': True, 'at': date(2024)}", "{" * 50_000, True, None, [{"ok": True}]]
    results += [*wrappings("Refunded.", "Done."), {"ok": [True]}, {"ok": 1}]
    block = {"type": "text", "text": '{"ok": true}'}
    results += [{"type": "json", "value": {"ok": True}}, {"toolUseId": "1", "content": [block]}]
    results += [{"content": block["text"]}, {"content": [block, {"type": "image", "data": "AA=="}]}]
    table = [([call({"ok": True})], [call(result)], "not produced") for result in results]
    pairs = [
        ("B", ["B"]),
        (["B"], "B"),
        (["B"], ["A", "B"]),
        (["A", "B"], ["B", "A"]),
        ({"x": 1}, '{"x": 1}'),
    ]
    table += [([call(to=banned)], [call(to=given)], "not produced") for banned, given in pairs]
    pairs = [(["B"], ["A", "C"]), ([], ["A"]), (["B"], None)]
    table += [([call(to=banned)], [call(to=given)], "passed") for banned, given in pairs]
    check(project, [*table, ([call({"ok": True}, to="B")], [call("Done.", to="A")], "passed")], "forbidden")


@pytest.mark.parametrize("padding", [0, 101])
def test_an_argument_can_be_optional_or_one_of_several(project, padding):
    wanted = [call(city={"$one_of": ["NYC", "New York"]}, unit={"$optional": {"$one_of": ["C", 1]}})]
    made = [
        (call(city="Paris"), "failed"),
        (call(city="NYC", unit=True), "failed"),
        (call(unit="C"), "failed"),
        (call(city="NYC", days=2), "failed"),
        (call(city="NYC"), "passed"),
        (call(city="New York", unit="C"), "passed"),
        (call(city="NYC", unit=None), "passed"),
    ]
    table = [(wanted, [each] + [{"name": "g"}] * padding, outcome) for each, outcome in made]
    table.append(([call(unit={"$optional": "C"})], [{"name": "f"}], "passed"))
    reasons = check(project, table, match_arguments="exact")
    assert reasons[0].endswith('arguments.city is "Paris", not one of ["NYC","New York"]')


def test_choices_in_a_ban_and_misspelt_ones(project):
    table = [([call(a={"$one_of": [1, 2]})], [call(a=a)], out) for a, out in [("2", "failed"), (3, "passed")]]
    misspelt = [
        {"$oneOf": [1]},
        {"$any_of": [1]},
        {"$one_of": []},
        {"$one_of": "ab"},
        {"$optional": 1, "b": 2},
    ]
    check(project, table + [([call(a=each)], [call(a=1)], "error") for each in misspelt], "forbidden")


def test_choices_in_the_suite(project):
    wanted = [call(a={"$one_of": [1, "{{ row.expected }}"]})]
    scorer = {"type": "tool_calls", "expected": wanted}
    assert_outcomes(project, scorer, [(2, [call(a=2)], "passed"), (2, [call(a=3)], "failed")], "tool_calls")


@pytest.mark.parametrize(
    "action",
    [
        {"action_id": "1_0", "name": "f", "arguments": {"a": 1}},
        {"action_id": "1_0", "name": "f", "arguments": {"a": 1}, "info": {"a": 2}},
        {"action_id": "1_0", "name": "f", "kwargs": {"a": 1}, "info": None},
    ],
)
def test_the_advice_for_an_unknown_key_works(project, action):
    [reason] = check(project, [([action], [call(a=1)], "error")])
    advised = yaml.safe_load("\n".join(re.findall(r"`(\w+: [^`]+)`", reason)))
    check(project, [([action], [call(a=1)], "passed"), ([action], [call(a=2)], "failed")], **advised)


def test_a_call_can_be_expected_to_work_or_to_fail(project):
    works, fails = [{"name": "f", "error": False}], [{"name": "f", "error": True}]
    worked, failed, unknown = [call() | {"error": None}], [call() | {"error": "down"}], [call("?")]
    table = [(works, failed, "failed"), (works, failed + worked, "passed"), (works, unknown, "error")]
    reasons = check(project, [*table, (fails, failed, "passed"), (fails, worked, "failed")])
    assert reasons[0].endswith('error is "down", not false')
    check(
        project,
        [(works, failed, "passed"), (works, worked, "failed"), (works, unknown, "error")],
        "forbidden",
    )


def test_a_spreadsheets_word_for_false_does_not_ask_for_a_failure(project):
    table = []
    for cell, wants_failure in {"FALSE": False, "No": False, "0": False, "TRUE": True, "down": True}.items():
        wanted = [{"name": "f", "error": cell}]
        table.append((wanted, [call() | {"error": "down"}], "passed" if wants_failure else "failed"))
        table.append((wanted, [call() | {"error": None}], "failed" if wants_failure else "passed"))
    check(project, table)


def test_too_many_calls_are_refused(project):
    choices = [call(a={"$one_of": [n, -n]}) for n in range(1000)]
    made = [call(a=0.5)] * 1000
    reasons = check(project, [(["f"], made * 11, "error"), (choices, made, "error")])
    assert "10,000 calls" in reasons[0]
    assert "200,000 comparisons" in reasons[1]
    check(project, [(["g"], made * 11, "passed"), (choices, made, "error")], "forbidden")
