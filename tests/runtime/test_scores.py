"""What every scorer shares, and how faults become scores."""

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES, rows

ONE_ROW = [{"id": "a", "answer": "hello"}]


def python_score(project, body, **options):
    project.write("checks.py", f"def check(row, output):\n    {body}\n")
    scorer = {"type": "python", "function": "checks.py:check", **options}
    report = run(compile_suite(project.suite(ONE_ROW, {"s": scorer})))
    return report.rows[0].scores["s"], report.verdict


@pytest.mark.parametrize("returns", ["boolean", "number"])
@pytest.mark.parametrize(
    "value", ["float('nan')", "float('inf')", "None", "'yes'", "{'reason': 'x'}", "1 / 0"]
)
def test_a_score_that_is_no_verdict_is_an_error(project, returns, value):
    score, verdict = python_score(project, f"return {value}", returns=returns)
    assert (score.status, score.value, verdict) == ("error", None, "error")


@pytest.mark.parametrize(
    ("body", "options", "status", "value"),
    [
        ("return output['answer'] == row['answer']", {}, "passed", True),
        ("return {'value': False, 'reason': 'rude'}", {}, "failed", False),
        ("return True", {"negate": True}, "failed", False),
        ("return 1", {}, "error", None),
        ("return True", {"returns": "number"}, "error", None),
        ("return 2.5", {"returns": "number"}, "scored", 2.5),
        ("return 0.5", {"returns": "number", "cutoff": {"min": 0.5}}, "passed", True),
        ("return 0.49", {"returns": "number", "cutoff": {"min": 0.5}}, "failed", False),
        ("return 3", {"returns": "number", "cutoff": {"max": 2}}, "failed", False),
        ("raise SystemExit(0)", {"negate": True}, "error", None),
    ],
)
def test_python_scores(project, body, options, status, value):
    score, _ = python_score(project, body, **options)
    assert (score.status, score.value) == (status, value)


def test_a_scorer_cannot_change_what_others_see(project):
    project.write("checks.py", "def check(row, output):\n    row.clear(); output.clear(); return True")
    scorer = {"type": "python", "function": "checks.py:check"}
    result = run(compile_suite(project.suite(ONE_ROW, {"a": scorer, "b": scorer}))).rows[0]
    assert (result.row, result.output.answer) == (ONE_ROW[0], "hello")


@pytest.mark.parametrize(
    "scorer",
    [
        {"assert": "json(output.answer).ok", "negate": True},
        {"assert": "not json(output.answer).ok"},
        {"assert": "len(output.answer) > 0", "when": "json(output.answer).ok"},
    ],
)
def test_what_the_agent_did_not_produce_fails_closed(project, scorer):
    report = run(compile_suite(project.suite(ONE_ROW, {"s": {"type": "expr", **scorer}})))
    assert (report.rows[0].scores["s"].not_produced, report.verdict) == (True, "failed")


def test_a_row_that_every_scorer_skips_is_an_error(project, counting):
    suite = counting.suite(rows(2, failing=[1]), {"yes": SAYS_YES | {"when": 'output.answer != "no"'}})
    report = run(compile_suite(suite))
    assert report.verdict == "error"
    assert [(error.row, "every scorer skips" in error.message) for error in report.errors] == [("r1", True)]


def test_errors_stay_in_the_denominator(project, counting):
    counting.suite(rows(10, failing=[8]), thresholds={"yes": 0.85})
    project.write("break-r9", "")
    result = project.run()
    assert (result.code, result.report["gates"][0]["value"]) == (2, None)
    assert "r9" in result.stdout and "ValueError: the backend is down (at agent.py:" in result.stdout
    assert all(count in result.stdout for count in ("8 passed", "1 failed", "1 error"))


def test_each_repeat_is_a_call_of_its_own(project, counting):
    report = run(compile_suite(counting.suite(rows(1))), repeats=5)
    assert (counting.calls, [row.repeat for row in report.rows]) == (["r0"] * 5, [0, 1, 2, 3, 4])


def test_rows_are_reported_in_dataset_order(project, counting):
    data = [row | {"seconds": 0.05 * (5 - index)} for index, row in enumerate(rows(5))]
    assert [row.id for row in run(compile_suite(counting.suite(data))).rows] == [row["id"] for row in data]
