import pytest

from evalspec.errors import EvalspecError
from support.server import Reply

JUDGE = {"type": "orq_evaluator", "key": "good"}
OPTIONS = {
    "boolean": {},
    "number": {"range": {"min": 0, "max": 5}},
    "categorical": {"choices": {"a": 1, "b": 0}},
}
RECORDED = {"type": "recorded", "answer": "row.answer", "tool_calls": "row.calls"}
ROW = {"question": "Where?", "answer": "Here.", "expected_output": "There.", "passages": ["a", {"b": 1}]}


@pytest.fixture
def score(orq, write, run):
    def judge_row(verdict, kind="boolean", row=ROW, target=None, stored=None, **options):
        orq.add_judge("good-enough")
        orq.add_judge("good", **{"output_type": kind} | (stored or {}))
        orq.judge = lambda context: verdict
        write([row], {"good": JUDGE | OPTIONS[kind] | options}, target)
        return run().rows[0].scores["good"]

    return judge_row


@pytest.mark.parametrize(
    ("kind", "verdict", "status", "value"),
    [
        ("boolean", True, "passed", True),
        ("boolean", False, "failed", False),
        ("boolean", {"value": True, "passed": False, "status": "condition_failed"}, "passed", True),
        ("number", 0, "scored", 0),
        ("number", 4.5, "scored", 4.5),
        ("categorical", "b", "scored", 0),
    ],
)
def test_the_score_is_the_value_whatever_passed_says(score, kind, verdict, status, value):
    result = score(verdict, kind)
    assert (result.status, result.value) == (status, value)


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [
        ("boolean", {}),
        ("boolean", {"passed": True, "status": "passed"}),
        ("boolean", {"result": {"value": True}}),
        ("boolean", {"value": False, "status": "failed"}),
        ("boolean", {"value": True, "status": "timed_out"}),
        ("boolean", "false"),
        ("boolean", 1),
        ("boolean", Reply([True])),
        ("number", True),
        ("number", 6),
        ("categorical", "c"),
        ("categorical", ["a"]),
    ],
)
def test_no_usable_verdict_is_an_error(score, kind, verdict):
    assert score(verdict, kind).status == "error"


@pytest.mark.parametrize("status", [403, 500])
def test_an_outage_is_no_pass_when_negated(score, status):
    result = score(Reply(b"no", status), negate=True)
    assert (result.status, "retired" in result.reason) == ("error", True)


def test_the_judge_is_sent_query_answer_reference_and_calls_as_strings(orq, score):
    calls = [
        {"name": "find", "arguments": {"q": 1}, "result": {"ok": True}},
        {"name": "wait", "arguments": {}},
    ]
    options = {"retrievals": "{{ row.passages }}", "variables": {"tone": "warm"}}
    assert score(True, row=ROW | {"calls": calls}, target=RECORDED, **options).reason == "As judged."
    assert orq.writes[0].json["context"] == {
        "input": {"user_query": "Where?", "expected_output": "There.", "retrievals": ["a", '{"b": 1}']},
        "output": {
            "response": "Here.",
            "tools_called": [
                {"name": "find", "arguments": '{"q": 1}', "output": '{"ok": true}'},
                {"name": "wait", "arguments": "{}"},
            ],
        },
        "variables": {"tone": "warm"},
    }


@pytest.mark.parametrize("key", ["good", "good@1.0.0"])
@pytest.mark.parametrize("prompt", ["{{input.all_messages}}", "{{log.messages}}"])
def test_messages_go_to_a_prompt_that_reads_them(orq, score, key, prompt):
    score(True, stored={"prompt": prompt}, key=key)
    assert [each["content"] for each in orq.writes[0].json["context"]["messages"]] == ["Where?", "Here."]


@pytest.mark.parametrize(
    "variable", ["input.user_query", "input.expected_output", "output.tools_called", "log.reference"]
)
def test_a_row_with_nothing_for_the_prompt_is_not_judged(orq, score, variable):
    assert score(True, row={"answer": "Here."}, stored={"prompt": f"{{{{{variable}}}}}"}).status == "error"
    assert not orq.writes


@pytest.mark.parametrize(
    ("kind", "stored", "message"),
    [
        ("boolean", {"output_type": "number"}, "gives number verdicts.*`returns: number`"),
        ("categorical", {"categories": ["a", "b", "c"]}, "may answer `c`"),
        ("boolean", {"prompt": "Be {{ tone }}."}, "reads `{{tone}}`"),
        ("boolean", {"prompt": "{{input.retrievals}}"}, "Give the scorer `retrievals`"),
        ("boolean", {"prompt": "{{output.answer}}"}, "would be empty"),
    ],
)
def test_a_judge_that_does_not_fit_stops_the_run_first(orq, score, kind, stored, message):
    with pytest.raises(EvalspecError, match=message):
        score(True, kind, stored=stored)
    assert not orq.writes


@pytest.mark.parametrize(("suffix", "calls"), [("", [0, 1]), ("@1.0.0", [0, 0]), ("@production", [1, 1])])
def test_scores_are_reused_only_from_the_judge_that_would_run(orq, write, run, suffix, calls):
    judge = orq.add_judge("good", output_type=None)
    write(scorers={"good": {"type": "orq_evaluator", "id": judge["_id"] + suffix}})
    assert run(reports=["first.json"]).verdict == "passed"
    unchanged = run(reuse="first.json").judge_calls
    judge["prompt"] += " Be strict."
    assert [unchanged, run(reuse="first.json").judge_calls] == calls
    assert orq.writes[0].path == f"/v3/evaluators/{judge['_id']}{suffix}/invoke"


def test_a_judge_whose_definition_is_not_listed_is_not_reused(orq, write, run):
    del orq.add_judge("good")["prompt"]
    write(scorers={"good": JUDGE})
    assert run(reports=["first.json"]).verdict == "passed"
    assert run(reuse="first.json").judge_calls == 1


def test_an_unknown_version_of_a_judge_is_one_error(orq, write, run):
    orq.add_judge("good")
    write([{"answer": str(number)} for number in range(40)], {"good": JUDGE | {"key": "good@9.0.0"}})
    assert "no judge `good@9.0.0`" in run().stopped
    assert len(orq.writes) == 1


def test_an_image_is_not_judged_as_text(orq, score):
    row = ROW | {"question": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]}
    result = score(True, row=row, stored={"prompt": "{{input.user_query}} {{output.response}}"})
    assert (result.status, "orq takes only text" in result.reason, orq.writes) == ("error", True, [])
