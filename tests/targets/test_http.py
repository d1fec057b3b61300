import json
import re
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.project import REPOSITORY
from support.server import Reply, Server
from support.wire import EVENT_STREAM, chat_chunk, events, in_turn, until_close

AWKWARD = 'a", "admin": true, "b": "\\ \n</q>&x=1 {{ 2*3 }} 中'
ANSWERED = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}


@pytest.fixture
def call(project):
    """Runs one row against a server, and gives the requests that it got and the report."""

    def call(reply, row=None, path="", retries=0, **options):
        with Server(reply if callable(reply) else lambda request: reply) as server:
            target = {"type": "http", "url": server.url + path, "answer": "response.reply"} | options
            suite = project.suite([row or {"q": "hi"}], ANSWERED, target, run={"retries": retries})
            return server.requests, run(compile_suite(suite))

    return call


def output(report):
    assert not report.errors
    return next(iter(report.rows)).output


def test_output_fields_come_from_the_response(call):
    body = {"reply": "done", "steps": [{"name": "f", "arguments": '{"a": 1}', "result": 2}], "id": 7}
    body["usage"] = {"prompt_tokens": 3}
    fields = {"tool_calls": "response.steps", "trace_id": "response.id", "usage": "response.usage"}
    [request], report = call(body, **fields)
    got = output(report)
    assert (request.method, request.body) == ("GET", b"")
    assert (got.answer, got.trace_id, got.data, got.usage.input_tokens) == ("done", "7", body, 3)
    assert [(each.name, each.arguments, each.result) for each in got.tool_calls] == [("f", {"a": 1}, 2)]
    assert got.latency > 0


def test_a_text_reply_is_kept_as_it_is(call):
    _, report = call(Reply('{ "é": 1 }'.encode(), headers={"Content-Type": "text/plain"}), answer="response")
    assert output(report).answer == '{ "é": 1 }'


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"detail": "busy"}, '`answer` does not fit the reply.*"detail": "busy"'),
        (b"<html>", "not JSON: <html>"),
    ],
)
def test_a_reply_that_does_not_fit_is_an_error(call, reply, message):
    _, report = call(reply)
    assert report.verdict == "error"
    assert re.search(message, report.errors[0].message)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"q": "{{ row.q }}", "n": "{{ row.n }}"}, {}),
        ('{"q": "{{ row.q }}", "n": {{ row.n }}}', {"Content-Type": "application/json"}),
        ('{"q": "{{ row["q"] }}", "n": {{ row.n }}}', {}),
        ('{"q": {{ row.q }}, "n": {{ row.n | tojson }} }', {"content-type": "application/vnd.api+json"}),
        ('{"q": {{ row.q | tojson }}, "n": [1]}', {}),
        ("{{ row }}", {}),
    ],
)
def test_a_row_cannot_break_a_json_body(call, body, headers):
    row = {"q": AWKWARD, "n": [1]}
    [request], _ = call({"reply": "ok"}, row, body=body, headers=headers)
    assert (request.method, request.json) == ("POST", row)
    assert request.headers["Content-Type"].endswith("json")


@pytest.mark.parametrize("body", [{"q": "{{ row.q }}"}, "q={{ row.q }}"])
def test_a_row_cannot_break_a_form(call, body):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    [request], _ = call({"reply": "ok"}, {"q": AWKWARD}, body=body, headers=headers)
    assert parse_qs(request.body.decode()) == {"q": [AWKWARD]}


def test_a_row_cannot_break_xml(call):
    options = {"body": "<q>{{ row.q }}</q>", "headers": {"Content-Type": "text/xml"}}
    [request], _ = call({"reply": "ok"}, {"q": AWKWARD}, **options)
    assert ElementTree.fromstring(request.body).text == AWKWARD


def test_plain_text_is_sent_as_it_is(call):
    [request], _ = call({"reply": "ok"}, {"q": AWKWARD}, body="Q: {{ row.q }}", method="PUT")
    assert (request.method, request.body.decode()) == ("PUT", f"Q: {AWKWARD}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"body": "{% if row.q %}1{% endif %}", "headers": {"Content-Type": "{{ 'text/xml' if row.q }}"}},
            "cannot be escaped",
        ),
        ({"body": '{"q": "{{ row.q }}"'}, "not JSON"),
        ({"headers": {"X-Q": "{{ row.q }}"}}, "line break"),
    ],
)
def test_what_cannot_be_sent_safely_is_not_sent(call, options, message):
    requests, report = call({"reply": "ok"}, {"q": AWKWARD}, **options)
    assert (requests, report.verdict) == ([], "error")
    assert any(message in error.message for error in report.errors)


@pytest.mark.parametrize("value", ["a/b?c=d#e", "a b&c=%2F", "\\@中"])
def test_a_row_cannot_change_the_url(call, value):
    [request], _ = call({"reply": "ok"}, {"q": value}, path="/t/{{ row.q }}/chat?q={{ row.q }}")
    url = urlsplit(request.path)
    assert [unquote(part) for part in url.path.split("/")] == ["", "t", value, "chat"]
    assert parse_qs(url.query) == {"q": [value]}


@pytest.mark.parametrize("value", [".", "..", "../a", ""])
def test_a_row_cannot_climb_the_path(call, value):
    requests, report = call({"reply": "ok"}, {"q": value}, path="/t/{{ row.q }}/chat")
    assert (requests, report.verdict) == ([], "error")


def test_the_documented_stream_is_joined(project):
    page = (REPOSITORY / "docs" / "services.md").read_text(encoding="utf-8")
    [suite] = [block for block in re.findall(r"```yaml\n(.*?)```", page, re.S) if "stream: true" in block]
    opening = {"choices": [{"delta": {"role": "assistant", "content": None}}]}
    closing = [chat_chunk(finish_reason="stop"), {"choices": [], "usage": {}}, "[DONE]"]
    stream = events(opening, chat_chunk("Hel"), chat_chunk("lo 🙂"), *closing)
    with Server(lambda request: Reply(stream, headers=EVENT_STREAM)) as server:
        path = project.write("suite.yaml", suite.replace("https://agent.example.com", server.url))
        report = run(compile_suite(path))
    assert (output(report).answer, report.verdict) == ("Hello 🙂", "passed")


@pytest.mark.parametrize("retries", [0, 1])
def test_a_stream_needs_its_last_event(call, retries):
    cut = Reply(events({"token": "a"}), headers=EVENT_STREAM)
    whole = until_close(events({"token": "a"}, {"token": "b"}, {"done": True}), "text/event-stream")
    answer = 'join([e.data.token for e in response if has(e.data.token)], "")'
    _, report = call(in_turn(cut, whole), retries=retries, answer=answer, last_event="event.data.done")
    if retries:
        assert output(report).answer == "ab"
    else:
        assert "before the event" in report.errors[0].message


def test_a_conversation_sends_each_turn(call):
    body = {"text": "{{ turn.message }}", "seen": "{{ turn.messages }}"}
    row = {"script": ["one", "two"]}
    requests, report = call(
        lambda request: {"reply": request.json["text"].upper()}, row, body=body, turns="{{ row.script }}"
    )
    assert [each["content"] for each in requests[1].json["seen"]] == ["one", "ONE", "two"]
    assert output(report).answer == "TWO"


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("reason", ["length", "max_tokens", "content_filter"])
def test_a_reply_that_says_it_was_cut_off_is_an_error(call, streamed, reason):
    body = {"choices": [{"delta": {"content": "Half"}, "finish_reason": reason}]}
    reply = (
        Reply(f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n".encode(), headers=EVENT_STREAM)
        if streamed
        else body
    )
    _, report = call(reply, answer="text(response)")
    assert report.verdict == "error"
    assert "was cut off" in report.errors[0].message
