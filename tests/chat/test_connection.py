import os

import pytest

from evalspec.compiler import compile_suite
from evalspec.errors import FatalError
from evalspec.kinds import Context
from evalspec.providers.connection import Connection
from support.openai_server import verdict
from support.server import Reply

ROWS = [{"q": "Hi", "answer": "Hello"}]
TARGET = {"type": "openai", "model": "m", "input": "{{ row.q }}"}
ANSWERED = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
KEY = "sk-the-users-own-key"


def keys(server):
    return [request.headers["Authorization"] for request in server.requests]


def test_the_openai_key_goes_only_to_openai_base_url(run, serve):
    os.environ |= {"OPENAI_API_KEY": KEY, "OTHER_KEY": "the-other-key"}
    own, other = serve("ok"), serve("ok")
    for options in (
        {},
        {"base_url": own.base_url + "/"},
        {"base_url": own.base_url + "?tenant=other"},
        {"base_url": other.base_url},
        {"base_url": other.base_url, "api_key": "{{ env.OTHER_KEY }}"},
    ):
        assert run(ROWS, target=TARGET | options).code == 0
    assert keys(own) == [f"Bearer {KEY}", f"Bearer {KEY}", None]
    assert own.requests[2].path == "/v1/chat/completions?tenant=other"
    assert keys(other) == [None, "Bearer the-other-key"]


def test_a_juror_on_another_server_does_not_get_the_judges_key(run, serve):
    os.environ["OPENAI_API_KEY"] = KEY
    own, shared, other = (serve(verdict(True)) for _ in range(3))
    jury = [
        "a",
        {"model": "b", "body": {"seed": 2}},
        {"model": "c", "base_url": other.base_url},
        {"model": "d", "base_url": own.base_url},
    ]
    settings = {"base_url": shared.base_url, "api_key": "the-judges-key", "body": {"temperature": 0}}
    result = run(
        ROWS, {"good": {"type": "judge", "rubric": "Polite.", "jury": jury}}, defaults={"judge": settings}
    )
    assert result.code == 0
    assert (keys(shared), keys(other), keys(own)) == (
        ["Bearer the-judges-key"] * 2,
        [None],
        [f"Bearer {KEY}"],
    )
    sent = {body["model"]: (body["temperature"], body.get("seed")) for body in shared.bodies}
    assert sent == {"a": (0, None), "b": (0, 2)}


@pytest.mark.parametrize(
    ("base_url", "message"), [(None, "Set OPENAI_API_KEY"), ("localhost:8000", "is no HTTP address")]
)
def test_a_connection_that_cannot_work_fails_as_it_is_built(project, base_url, message):
    if base_url:
        os.environ["OPENAI_BASE_URL"] = base_url
    plan = compile_suite(project.suite(ROWS, ANSWERED, TARGET))
    context = Context(plan)
    with pytest.raises(FatalError, match=message):
        Connection(context.options(plan.target), context)


def test_a_literal_key_that_the_server_echoes_is_masked(project, serve):
    serve(Reply({"error": {"message": f"Incorrect key {KEY}"}}, 401))
    project.suite(ROWS, ANSWERED, TARGET | {"api_key": KEY})
    result = project.run()
    assert result.code == 2
    assert "Incorrect key" in result.text
    assert KEY not in result.text + str(result.report)


def test_a_dummy_key_does_not_garble_answers(run, serve):
    serve("There are none left.")
    result = run(ROWS, target=TARGET | {"api_key": "none"})
    assert result.report["rows"][0]["output"]["answer"] == "There are none left."


def test_reuse_ends_when_openai_base_url_changes(project, serve):
    first, second = serve(verdict(True)), serve(verdict(True))
    project.suite(ROWS, {"good": {"type": "judge", "model": "j", "rubric": "Polite."}}, TARGET)
    project.run(report="first.json")
    assert project.run("--reuse", "first.json").code == 0
    assert len(first.requests) == 2
    assert project.run("--reuse", "first.json", env={"OPENAI_BASE_URL": second.base_url}).code == 0
    assert len(second.requests) == 2
