import json

import pytest

from support.openai_server import embeds, verdict
from support.server import Reply

KEY = "gw-0123456789abcdef"
GATEWAY = {"headers": {"X-Gateway-Key": "{{ env.GATEWAY }}"}}
JUDGE = {"type": "judge", "rubric": "The answer is right."}
TARGET = {"type": "openai", "model": "m", "input": "{{ row.answer }}"}
ROWS = [{"answer": "Lima"}]


@pytest.fixture(autouse=True)
def gateway_key(monkeypatch):
    monkeypatch.setenv("GATEWAY", KEY)


def sent(server):
    return [request.headers.get("X-Gateway-Key") for request in server.requests]


def test_every_kind_of_model_call_sends_its_headers(serve, run):
    def model(body):
        replies = {"u": "Hi [END]", "m": "Lima", "j": verdict(True), "e": embeds([1.0], [1.0])}
        return replies[body["model"]]

    server = serve(model)
    scorers = {
        "good": JUDGE | {"model": "j"} | GATEWAY,
        "near": {"type": "similar", "model": "e", "expected": "Lima"} | GATEWAY,
    }
    target = {"type": "openai", "model": "m", "user": {"model": "u", "goal": "Ask."} | GATEWAY} | GATEWAY
    assert run(ROWS, scorers, target).code == 0
    assert sent(server) == [KEY] * 4


def test_a_juror_on_another_server_gets_none_of_the_judges_headers(serve, run):
    home, away = serve(verdict(True)), serve(verdict(True))
    jury = ["a", {"model": "b"}, {"model": "c", "base_url": away.base_url}]
    assert run(ROWS, {"good": JUDGE | {"jury": jury} | GATEWAY}).code == 0
    assert (sent(home), sent(away)) == ([KEY, KEY], [None])


@pytest.mark.parametrize("kind", ["openai", "http"])
def test_a_key_spelt_out_in_a_header_is_masked_when_echoed(serve, run, kind):
    key = "spelt-out-0123456789"
    server = serve(Reply({"error": f"bad key {key}"}, 401))
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    http = {"type": "http", "url": f"{server.base_url}/chat/completions", "body": body, "answer": "response"}
    target = (TARGET if kind == "openai" else http) | {"headers": {"Authorization": f"Bearer {key}"}}
    result = run(ROWS, None, target)
    assert server.requests[0].headers["Authorization"] == f"Bearer {key}"
    assert "bad key [" in result.report["stopped"]
    assert key not in json.dumps(result.report)


def test_a_changed_header_is_a_changed_request(serve, project):
    server = serve(verdict(True))
    project.suite(ROWS, {"good": JUDGE | {"model": "j", "headers": {"X-Route": "{{ env.ROUTE }}"}}})
    project.run(env={"ROUTE": "blue"})
    for route, calls in (("blue", 1), ("green", 2)):
        assert project.run("--reuse", "report.json", env={"ROUTE": route}).code == 0
        assert len(server.requests) == calls
