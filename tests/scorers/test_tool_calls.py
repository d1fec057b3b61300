import csv
import json
import random
from itertools import combinations, permutations

import pytest

from evalspec.compiler import InvalidSuiteError, compile_suite
from evalspec.errors import EvalspecError
from evalspec.runtime import run
from support.scoring import assert_outcomes, outcome, score_rows


def call(name, result=..., **arguments):
    return {"name": name, "arguments": arguments} | ({} if result is ... else {"result": result})


def calls(names):
    return [call(name) for name in names]


def check(project, table, option="expected", **options):
    scorer = {"type": "tool_calls", option: "{{ row.expected }}"} | options
    return assert_outcomes(project, scorer, table, "tool_calls")


def test_two_equal_calls_count_as_two(project):
    check(
        project, [(["get", "get"], calls(["get"] * 2), "passed"), (["get", "get"], calls(["get"]), "failed")]
    )


def test_pairing_is_not_greedy(project):
    check(project, [([{"name": "f"}, call("f", a=1)], [call("f", a=1), call("f", a=2)], "passed")])


def test_values_keep_their_types(project):
    pairs = [(7, 7.0, "passed"), ("7", 7, "failed"), (True, 1, "failed"), ([0], [False], "failed")]
    pairs += [([1, 2], [2, 1], "failed"), ([1], [1, 2], "failed"), ([{"x": 1}], [{"x": 1, "y": 2}], "passed")]
    table = [([call("f", a=wanted)], [call("f", a=given)], result) for wanted, given, result in pairs]
    check(project, [*table, ([call("f", a=None)], [call("f")], "failed")])


def test_exact_arguments_with_ignored_keys(project):
    wanted = [call("f", a={"x": 1, "at": 1})]
    table = [
        (wanted, [call("f", a={"x": 1, "y": 2})], "failed"),
        (wanted, [call("f", a={"x": 1, "at": 2}, at=3)], "passed"),
        ([call("f")], [{"name": "f"}], "passed"),
        (["f"], [call("f", a=1)], "passed"),
    ]
    reasons = check(project, table, match_arguments="exact", ignore_keys=["at"])
    assert reasons[0].endswith("arguments.a.y is not expected")


def test_shapes_of_expected(project):
    made = [call("f", a=1), call("g")]
    openai = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    good = ["f", "g, f", '["f"]', json.dumps(made), made[0], [openai], [{"name": "f", "kwargs": {"a": 1}}]]
    unusable = ["", None, [], 3, "['f']", "f(a=1)", [{"arguments": {}}], [{"name": "f", "args": {"a": 2}}]]
    table = [(each, made, "passed") for each in good] + [(each, made, "error") for each in unusable]
    reasons = check(
        project, [([{"name": "f", "kwargs": {"a": 2}}], made, "failed"), *table], arguments_key="kwargs"
    )
    assert "set `arguments_key: args`" in reasons[-1]


def test_order_and_extra_calls(project):
    made = ["ab", "ba", "axb", "abb"]
    for options, passing in [
        ({}, made),
        ({"allow_extra": False}, ["ab", "ba"]),
        ({"allow_extra": ["x"]}, ["ab", "ba", "axb"]),
        ({"order": "in_order"}, ["ab", "axb", "abb"]),
        ({"order": "exact"}, ["ab"]),
        ({"order": "exact", "allow_extra": ["x"]}, ["ab", "axb"]),
    ]:
        check(project, [("a,b", calls(m), "passed" if m in passing else "failed") for m in made], **options)


def test_expecting_no_calls(project):
    table = [([], [], "passed"), ("[]", calls("a"), "failed"), ([], None, "error"), ("", [], "error")]
    check(project, table, allow_extra=False)


def test_a_literal_that_cannot_fail_stops_the_run(project):
    with pytest.raises(EvalspecError, match=r"error\[cannot-fail\]"):
        check(project, [("a", [], "error")], expected=[])


def test_a_misspelt_key_in_the_suite_is_rejected(project):
    with pytest.raises(InvalidSuiteError, match="argument"):
        check(project, [("a", [], "error")], expected=[{"name": "f", "argument": {"a": "{{ row.id }}"}}])


def test_an_argument_called_file_is_data(project):
    wanted = [call("read", file="rows.jsonl")]
    check(project, [("", wanted, "passed"), ("", [call("read", file="b")], "failed")], expected=wanted)


def test_what_the_agent_did_not_produce_fails_even_when_negated(project):
    wanted = [call("f", {"ok": True}, a=1)]
    table = [
        (wanted, [call("f", '{"ok": true, "id": 3}', a=1)], "failed"),
        (wanted, [call("f", {"error": "no"}, a=1)], "passed"),
        (wanted, [call("f", "ok: True", a=1)], "not produced"),
        (wanted, [call("f", a=1)], "not produced"),
        (wanted, [call("f", a=2)], "passed"),
        (wanted, [{"name": "f", "arguments": '{"a": 1', "result": {"ok": True}}], "not produced"),
    ]
    check(project, table, negate=True)


def test_forbidden(project):
    banned = [call("refund", {"ok": True}, order="B")]
    table = [
        ("delete", calls(["get", "delete"]), "failed"),
        ("delete", [], "passed"),
        (banned, [call("refund", {"ok": True}, order="B", amount=1)], "failed"),
        (banned, [call("refund", {"ok": False}, order="B"), call("refund", order="A")], "passed"),
        (banned, [call("refund", order="B")], "not produced"),
        ("", calls("a"), "error"),
    ]
    assert check(project, table, "forbidden", match_arguments="exact")[0] == "call 2, delete(), is forbidden"


def test_partial_credit(project):
    scorer = {"type": "tool_calls", "expected": ["a", call("b", x=1)], "forbidden": "z", "allow_extra": False}
    made = [
        [call("a"), call("b", x=1)],
        calls("ab"),
        [call("a"), call("b", x=1), *calls("cc")],
        calls("az"),
        [],
    ]
    scores = score_rows(
        project, scorer | {"partial_credit": True}, [{"tool_calls": m} for m in made], "tool_calls"
    )
    assert [score.value for score in scores] == [1, 0.5, 0.5, 0, 0]


def test_reasons(project):
    table = [
        ([call("f", a=1, b=2)], [call("f", a=0, b=0), call("f", a=1, b="2")], "failed"),
        ("a,b", calls("ba"), "failed"),
        ("a,a", calls("a"), "failed"),
        ("a", calls("bc"), "failed"),
        ("a", [call("a"), call("b", x=1)], "failed"),
        ("a,b", calls("ab"), "passed"),
    ]
    assert check(project, table, order="exact") == [
        'no call matches f(a=1, b=2); in the closest, call 2, arguments.b is "2", not 2',
        "1 of 2 expected calls match: call 1, b, is out of order; called b, a",
        "1 of 2 expected calls match: no call is left for a: that tool got 1 of 2",
        "did not call a; called b, c",
        "call 2, b(x=1), is not expected",
        "called a, b",
    ]


def test_json_in_a_csv_cell(project):
    with open("rows.csv", "w", newline="") as file:
        made = json.dumps([call("f", a=1)])
        csv.writer(file).writerows([("want", "made"), (made, made), ("f, g", made)])
    scorers = {"it": {"type": "tool_calls", "expected": "{{ row.want }}"}}
    target = {"type": "recorded", "tool_calls": "row.made"}
    suite = project.suite([], scorers, target, dataset={"type": "file", "path": "rows.csv"})
    assert [outcome(row.scores["it"]) for row in run(compile_suite(suite)).rows] == ["passed", "failed"]


def most_pairs(expected, made, arrangements):
    for size in range(min(len(expected), len(made)), 0, -1):
        for wanted in combinations(expected, size):
            for given in arrangements(made, size):
                if all(
                    w["arguments"].items() <= g["arguments"].items()
                    for w, g in zip(wanted, given, strict=True)
                ):
                    return size
    return 0


@pytest.mark.parametrize(("order", "arrangements"), [("any", permutations), ("in_order", combinations)])
def test_matching_agrees_with_brute_force(project, order, arrangements):
    rng = random.Random(3)

    def some(keys, least):
        return [
            call("f", **dict.fromkeys(rng.sample("abcde", keys), 1)) for _ in range(rng.randint(least, 5))
        ]

    rows = [
        {"expected": some(rng.randint(1, 2), 1), "tool_calls": some(rng.randint(2, 3), 0)} for _ in range(500)
    ]
    scorer = {"type": "tool_calls", "expected": "{{ row.expected }}", "order": order, "partial_credit": True}
    values = [score.value for score in score_rows(project, scorer, rows, "tool_calls")]
    assert values == [most_pairs(*row.values(), arrangements) / len(row["expected"]) for row in rows]


@pytest.mark.parametrize("order", ["any", "in_order"])
def test_thousands_of_calls(project, order):
    table = [(["a"] * 3000, calls("a" * 3000), "passed"), (["a"] * 3000, calls("a" * 1500), "failed")]
    distinct = [call("a", kind="refund", order={"id": number}) for number in range(3000)]
    table += [(distinct, distinct, "passed"), (distinct, distinct[1:], "failed")]
    check(project, table, order=order)


@pytest.mark.parametrize("options", [{}, {"match_arguments": "exact"}, {"ignore_keys": ["a"]}])
def test_a_long_list_of_other_calls_changes_no_score(project, options):
    rng = random.Random(5)
    values = [1, 1.0, True, 0, "1", None, [1], [], {}, {"a": 1}, {"b": [0, "x"]}]

    def some(most, odd_arguments):
        def one():
            named = {key: rng.choice(values) for key in rng.sample("ab", rng.randint(0, 2))}
            parts = {"arguments": rng.choice([named] * 6 + odd_arguments), "result": rng.choice(values)}
            return {"name": "f"} | {part: each for part, each in parts.items() if rng.random() < 0.7}

        return [one() for _ in range(rng.randint(1, most))]

    rows = [{"expected": some(2, ["x", 0, []]), "tool_calls": some(6, ["x", "", None])} for _ in range(400)]
    padded = [row | {"tool_calls": row["tool_calls"] + calls("g" * 101)} for row in rows]
    scorer = {"type": "tool_calls", "expected": "{{ row.expected }}", "order": "any"} | options
    short, long = (
        list(map(outcome, score_rows(project, scorer, each, "tool_calls"))) for each in (rows, padded)
    )
    assert short == long
    assert set(short) == {"passed", "failed", "not produced"}


def test_quotes_do_not_lift_a_ban(project):
    pairs = [("7", 7, "failed"), (7.5, "7.50", "failed"), ("TRUE", True, "failed"), ("8", 7, "passed")]
    pairs += [("007", "7", "passed"), ("1", True, "passed")]
    check(project, [([call("f", a=a)], [call("f", a=b)], result) for a, b, result in pairs], "forbidden")


def test_a_number_expected_as_text_names_the_remedy(project):
    [reason] = check(project, [([call("f", a="7")], [call("f", a=7)], "failed")])
    assert "`dataset.columns`" in reason


def test_arguments_are_read_as_agent_libraries_name_them(project):
    made = [{"name": "f", key: {"a": 1}} for key in ("args", "input", "parameters")]
    check(project, [([call("f", a=1)], [each], "passed") for each in made])


def test_a_wildcard_is_not_taken_for_a_name(project):
    check(project, [(["delete_*"], [call("delete_user")], "error")], "forbidden")
