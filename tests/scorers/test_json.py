import socket

import pytest

from evalspec.errors import EvalspecError
from support.scoring import assert_outcomes, outcome, score_rows

SCHEMA = {
    "type": "object",
    "required": ["price"],
    "properties": {
        "price": {"type": "number", "multipleOf": 0.01},
        "day": {"format": "date"},
        "ids": {"items": {"$ref": "#/$defs/id"}},
    },
    "$defs": {"id": {"pattern": "^A[0-9]+$"}},
}


def check(project, options, outcomes):
    scores = score_rows(project, {"type": "json"} | options, [{"answer": answer} for answer in outcomes])
    assert dict(zip(outcomes, map(outcome, scores), strict=True)) == outcomes
    return [score.reason for score in scores]


def test_parsing(project):
    good = ['{"a": 1}', " null ", "```json\n[1]\n```", '```\n{"a": "```"}\n```']
    bad = ["", "{'a': 1}", '{"a": 1', "NaN", "Sure: {}", "{} {}", "```", "```json\n{}", "[" * 100_000]
    check(project, {}, dict.fromkeys(good, "passed") | dict.fromkeys(bad, "failed") | {None: "not produced"})


def test_fences_can_be_refused(project):
    reasons = check(project, {"allow_fence": False}, {"```json\n{}\n```": "failed", "{}": "passed"})
    assert reasons[0] == "the answer is a code block, not bare JSON"


def test_schema(project):
    outcomes = {
        '{"price": 1, "ids": ["A1", "B2"]}': "failed",
        '{"price": "1"}': "failed",
        '{"price": 19.99, "day": "2024-02-29"}': "passed",
        '{"price": 19.999}': "failed",
        '{"price": 1, "day": "2023-02-29"}': "failed",
        "{}": "failed",
        "prose": "not produced",
    }
    assert check(project, {"schema": SCHEMA}, outcomes)[:2] == [
        'answer.ids[1]: "B2" does not match /^A[0-9]+$/',
        "answer.price: \"1\" is not of type 'number'",
    ]


def test_schema_from_a_file(project):
    project.write("reply.json", SCHEMA)
    check(project, {"schema": {"file": "reply.json"}}, {'{"price": 1}': "passed", "[]": "failed"})


def test_a_remote_ref_is_refused_and_never_fetched(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        schema = {"properties": {"a": {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/a.json"}}}
        with pytest.raises(EvalspecError, match=r"\$ref"):
            score_rows(project, {"type": "json", "schema": schema}, [{"answer": '{"a": 1}'}])
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_date_time_is_checked(project):
    good, bad = ['"2024-05-20T10:30:00Z"', '"2024-05-20T10:30:00"'], ['"tomorrow 10:30"', '"2024-05-20"']
    table = [(None, each, "passed") for each in good] + [(None, each, "failed") for each in bad]
    assert_outcomes(project, {"type": "json", "schema": {"format": "date-time"}}, table)
