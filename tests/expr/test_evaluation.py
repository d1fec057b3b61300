import copy

import pytest

from evalspec.errors import NotProducedError, RowError
from evalspec.language.expr import (
    check,
    compile_assertions,
    compile_condition,
    compile_expression,
    compile_number,
)
from support.scopes import NAMES, scope


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1 + 2 * 3 - -2 ** 2", 11),
        ("0.1 + 0.2", 0.1 + 0.2),
        ("[7 // 2, 7 % 2, 7 / 2, 1_000, 1e-3]", [3, 1, 3.5, 1000, 0.001]),
        ("0 < row.limit <= 100 < 101", True),
        ('row["order id"] not in ("B1", "B2",)', True),
        ("row.items[0].keys", 2),
        ("[row.message[:6], row.allowed[-1], row.allowed[1:]]", ["Refund", "A2", ["A2"]]),
        (r'"\d\b\\n\n\t\""', '\\d\\b\\\\n\n\t"'),
        (r'r"\n"', "\\n"),
        ("[true, True, null, None]", [True, True, None, None]),
        ('{"n": len(calls()), "m": row.none}', {"n": 3, "m": None}),
        ('[c.arguments.id for c in calls("refund") if c.arguments.amount > 3]', ["A1"]),
        ("[[a for a in row.allowed]]", [["A1", "A2"]]),
        ("[a + b for a in ['x', 'y'] for b in [a, '!']]", ["xx", "x!", "yy", "y!"]),
        ("[[a for a in a] for a in [[1], [2]]]", [[1], [2]]),
        ('sum(c.name == "refund" for c in output.tool_calls)', 2),
        ("[max(1, 5), min([3, 2]), abs(-2), round(2.567, 1), round(2.6)]", [5, 2, 2, 2.6, 3]),
        (
            "[unique([1, 1.0, 2]), unique([[1], [true], [1]]), sorted(['b', 'a'])]",
            [[1, 2], [[1], [True]], ["a", "b"]],
        ),
        ('join(split(upper(trim(" a b "))), "-") + replace(lower("XY"), "x", "z")', "A-Bzy"),
        ('[starts_with(row.message, "Ref"), ends_with(row.message, "x")]', [True, False]),
        (r'number(extract(output.answer, "(\d+) EUR"))', 40),
        ('[number("1,250.5"), number(" -7 "), number(3)]', [1250.5, -7, 3]),
        ("text([1.5, true, 'é'])", '[1.5, true, "é"]'),
        ("""json('```json\\n{"a": 1}\\n```').a""", 1),
        ("[keys(row.prices), values(row.prices), 'A1' in row.prices]", [["A1"], [40], True]),
        ("[has(c.result.ok) for c in calls()]", [True, True, False]),
        ('[get(c.result, "ok", false) for c in calls()]', [True, True, False]),
        ('[has(calls("none")[0].result), has(row.none), has(output.latency)]', [False] * 3),
        ("calls()[0].result.error == null and row.none == null and row.limit != null", True),
        ("[row.none is None, row.blank is None, calls()[0].result.error is not None]", [True, False, False]),
        ("[row.vip is True, row.vip is not False, not row.limit is null]", [True] * 3),
        (r'[matches("—", "\u2014"), r"\u2014" in "—", "a" in "C:\reports"]', [True, False, False]),
        (r'[matches("\boxed{1}", "\\boxed"), matches("\d", "[\\]d"), matches("/a/b", "/a/")]', [True] * 3),
        ('calls()[0].arguments == {"id": "A1"}', True),
        ('calls()[1].arguments.amount in ["all", 40.0, null]', True),
        ("false and 1 / (row.limit - 100) > 0", False),
        ("'a' if row.vip else 'b'", "a"),
    ],
)
def test_values(source, expected):
    assert check(source, NAMES).problems == ()
    assert repr(compile_expression(source)(scope())) == repr(expected)


@pytest.mark.parametrize("wrap", ["{}", "not ({})"])
@pytest.mark.parametrize(
    ("source", "output"),
    [
        ('all(c.result.ok for c in calls("refund"))', {}),
        ("calls()[0].arguments.amount > 0", {}),
        ('calls("none")[0].name == "x"', {}),
        ("calls()[1].arguments.quoted == 40", {}),
        ("calls()[1].arguments.quoted <= row.limit", {}),
        ("calls()[1].arguments.amount in row.allowed", {}),
        ('"40" in [c.arguments.amount for c in calls("refund")]', {}),
        ("calls()[0].result.ok == 1", {}),
        ('calls()[0].result == {"ok": 1, "error": null}', {}),
        ('calls()[0].result.error == "denied"', {}),
        ("calls()[0].result.error in row.allowed", {}),
        ("calls()[0].result.other == null", {}),
        ("calls()[0].result.other is None", {}),
        ("calls()[2].result is not None", {}),
        ("calls()[0].result.error is not True", {}),
        ("calls()[0].arguments.id", {}),
        ("row.prices[calls()[2].arguments.id] > 0", {}),
        ("json(output.answer).ok", {}),
        ("has(json(output.answer).error)", {}),
        ('"sorry" in output.answer', {"answer": None}),
        ('output.answer != "x"', {"answer": None}),
        ("output.answer in row.message", {"answer": ""}),
        ("number(output.answer) == 15", {"answer": "1,5"}),
        ("number(output.answer) > 0", {"answer": "nan"}),
        ("number(output.answer) > 0", {"answer": "1e999"}),
        ("number(output.answer) * 1e300 > 0", {"answer": "1e300"}),
        ('extract(output.answer, literal(row.message)) == "x"', {}),
        ("row.limit / len(calls()) > 0", {"tool_calls": []}),
        ("max(c.arguments.amount for c in calls(row.message)) < 5", {}),
        ("output.data.score > 0", {}),
    ],
)
def test_what_the_agent_did_not_produce_fails_the_row(source, output, wrap):
    assert check(source, NAMES).problems == ()
    with pytest.raises(NotProducedError):
        compile_condition(wrap.format(source))(scope(**output))


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("row.absent == 1", {}, "the row has no value for `row.absent`"),
        ("output.answer == row.none", {}, "`row.none` has null"),
        ("calls()[1].arguments.amount <= row.none", {}, "`row.none` is null"),
        ("row.blank in output.answer", {}, "`row.blank` is blank"),
        ("starts_with(output.answer, row.blank)", {}, "`row.blank` is blank"),
        ("matches(output.answer, row.blank)", {}, "`row.blank` is blank"),
        ("len(calls(row.blank)) == 0", {}, "`row.blank` is blank"),
        ("calls()[1].arguments.amount == row.amount_text", {}, "dataset.columns"),
        ("calls()[1].arguments.amount <= row.limit_text", {}, "dataset.columns"),
        ("calls()[1].arguments.amount in row.codes", {}, "dataset.columns"),
        ("output.data in row.message", {"data": "A"}, "only part of a word"),
        ("output.data in row.message", {"data": 1}, "dataset.columns"),
        ("row.amount_text < row.limit_text", {}, "numbers as text"),
        ('max(row.codes) == "50"', {}, "numbers as text"),
        ("output.answer == row.limit", {}, "Convert one side"),
        ("len(calls()) == row.message", {}, "Convert one side"),
        ("len(calls()) / (row.limit - 100) > 0", {}, "is 0"),
        ("number(row.message) > 0", {}, "not a number"),
        ("max(a for a in row.allowed if a == 'z') == 'z'", {}, "is empty"),
        ("len(calls()) == 0", {"tool_calls": None}, "did not report `output.tool_calls`"),
        ("not has(output.tool_calls)", {"tool_calls": None}, "did not report"),
        ("not has(calls()[0].result)", {"tool_calls": None}, "did not report"),
        ('get((output), "tool_calls", []) == []', {"tool_calls": None}, "did not report"),
        ("not has(output.messages[0].content)", {}, "did not report"),
        ("output.latency < 1", {}, "did not report `output.latency`"),
        ("output.usage.cost < 1", {"usage": {"input_tokens": 1}}, "did not report `output.usage.cost`"),
        ('matches(output.answer, "(a|aa)+$")', {"answer": "a" * 80 + "!"}, "took more than"),
        ('matches(output.answer, row.message + "(")', {}, "not a regular expression"),
        ("row.limit", {}, "not a boolean"),
        ('row.none != "a"', {}, "`is not None`"),
        ('all(key != "a" for key in calls()[0].arguments)', {}, "keys(calls()[0].arguments)"),
    ],
)
def test_our_own_faults_are_errors(source, output, words):
    with pytest.raises(RowError) as raised:
        compile_condition(source)(scope(**output))
    assert words in str(raised.value)


def test_a_null_is_a_value_from_a_reply_but_a_fault_from_the_agent():
    assert compile_expression("response.text")({"response": {"text": None}}) is None
    with pytest.raises(RowError):
        compile_expression("response.txt")({"response": {"text": None}})
    with pytest.raises(NotProducedError):
        compile_expression("calls()[0].result.error")(scope())


def test_a_number_of_the_wrong_type_is_the_fault_of_its_giver():
    assert compile_number("calls()[1].arguments.amount")(scope()) == 40
    with pytest.raises(NotProducedError):
        compile_number("calls()[1].arguments.quoted")(scope())
    with pytest.raises(RowError):
        compile_number("row.amount_text")(scope())


def test_lets_are_lazy_keep_their_owner_and_leave_the_scope_alone():
    lets = {"ok": "last.result.ok", "last": "calls()[-1]", "first": 'calls("none")[0]'}
    given = scope()
    before = copy.deepcopy(given)
    assert compile_condition("not has(first) and (len(last.name) > 0 or ok)", lets)(given)
    assert given == before
    with pytest.raises(NotProducedError):
        compile_condition("not ok", lets)(given)


def test_a_let_is_computed_once_for_each_evaluation():
    lets = {"n0": "row.limit"} | {f"n{i + 1}": f"n{i} + n{i} + n{i}" for i in range(18)}
    evaluate = compile_expression("n18", lets)
    assert [evaluate(scope({"limit": limit})) for limit in (1, 2)] == [3**18, 2 * 3**18]


@pytest.mark.parametrize(
    ("sources", "explanation"),
    [
        (["row.vip", "row.limit == 100"], None),
        (["row.vip", "row.limit < 5", "false"], "`row.limit < 5` is false: row.limit = 100"),
        (["row.vip and len(ids) == 1"], '`len(ids) == 1` is false: len(ids) = 2, ids = ["A1", "B9"]'),
        (
            ["all(i in row.allowed for i in ids)"],
            '`all(i in row.allowed for i in ids)` is false: i = "B9", row.allowed = ["A1", "A2"]',
        ),
        (['not any(i == "B9" for i in ids)'], '`not any(i == "B9" for i in ids)` is false: i = "B9"'),
        (['any(i == "C" for i in ids)'], '`any(i == "C" for i in ids)` is false: ids = ["A1", "B9"]'),
        (
            ["not row.vip or\n  row.limit > 200"],
            "`not row.vip or row.limit > 200` is false: row.vip = true, row.limit = 100",
        ),
        (
            ['matches(output.answer, "^No")'],
            '`matches(output.answer, "^No")` is false: output.answer = "Refunded 40 EUR"',
        ),
        (["row.limit < 1 < row.absent"], "`row.limit < 1 < row.absent` is false: row.limit = 100"),
    ],
)
def test_a_failed_assertion_explains_itself(sources, explanation):
    lets = {"ids": '[c.arguments.id for c in calls("refund")]'}
    assert compile_assertions(sources, lets)(scope()) == explanation


def test_an_explanation_clips_long_values_and_escapes_control_characters():
    explanation = compile_assertions(['"x" in output.answer'])(scope(answer="\x1b[2J\n" + "a" * 100_000))
    assert len(explanation) < 160
    assert explanation.isprintable()


def test_a_sum_is_the_same_on_every_python():
    assert compile_condition("sum(row.tenths) == 1")(scope({"tenths": [0.1] * 10}))


@pytest.mark.parametrize("usage", ["output.usage", 'output["usage"]', "(output.usage)", "usage"])
def test_an_unreported_cost_is_an_error_however_it_is_spelt(usage):
    with pytest.raises(RowError, match="did not report"):
        compile_condition(f"{usage}.cost < 1", {"usage": "output.usage"})(scope(usage={"input_tokens": 1}))


@pytest.mark.parametrize("answer", ["output.answer", 'output["answer"]', "(output.answer)", "answer"])
def test_no_answer_is_null_however_it_is_spelt(answer):
    assert compile_condition(f"{answer} == null", {"answer": "output.answer"})(scope(answer=None))
