"""Which of the providers' errors are tried again, which end a row, and which stop the run."""

import time
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from evalspec.errors import FatalError
from evalspec.services import http
from evalspec.services.http.waits import stated_wait
from support.openai_server import says
from support.server import Reply, Server
from support.wire import fetch, in_turn, stall

SOON = {"retry-after-ms": "1"}
TO_MODEL = {"model": "m"}


def error(status, headers=SOON, **fields):
    return Reply({"error": fields}, status, headers)


def anthropic(status, kind, message="No."):
    return Reply(
        {"type": "error", "error": {"type": kind, "message": message}, "request_id": "r"}, status, SOON
    )


def failed(code):
    body = {"object": "response", "status": "failed", "error": {"code": code, "message": "No."}, "output": []}
    return Reply(body, headers=SOON)


def interrupted(reason):
    return Reply({"choices": [{"message": {"content": "Half"}, "finish_reason": reason}]}, headers=SOON)


@pytest.mark.parametrize(
    "reply",
    [
        error(200, code=502, message="Provider returned error"),
        error(200, code="429"),
        Reply({"error": {"code": 503}, "choices": [], "user_id": "u"}, headers=SOON),
        error(402, message="Wait."),
        error(402, {}, metadata={"reason": "in_flight_budget_exhausted"}),
        error(429, code="insufficient_quota", message="Allocated quota exceeded, please increase it."),
        error(409),
        error(400, SOON | {"x-should-retry": "true"}),
        anthropic(429, "rate_limit_error"),
        anthropic(529, "overloaded_error"),
        anthropic(200, "overloaded_error"),
        anthropic(500, "api_error"),
        anthropic(504, "timeout_error"),
        failed("server_error"),
        failed("rate_limit_exceeded"),
        *map(interrupted, ("error", "network_error", "insufficient_system_resource")),
    ],
)
def test_tried_again(reply):
    with Server(in_turn(reply, {"ok": True})) as server:
        assert fetch(server.url, json=TO_MODEL, retries=1).json() == {"ok": True}


@pytest.mark.parametrize(
    "reply",
    [
        error(400, code="content_filter"),
        error(200, code=400, message="Too long."),
        error(429, code="rate_limit_exceeded", message="Request too large for m: Limit 10, Requested 20."),
        error(500, {"x-should-retry": "false"}),
        anthropic(400, "invalid_request_error"),
        anthropic(404, "not_found_error"),
    ],
)
def test_an_error_for_the_row_alone(reply):
    with Server(lambda request: reply) as server, pytest.raises(http.HttpError):
        fetch(server.url, json=TO_MODEL, retries=3)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply([{"error": {"message": "API key not valid."}}], 400), "API key not valid.*Check the key"),
        (anthropic(400, "invalid_request_error", "Your credit balance is too low."), "too low.*is spent"),
        (anthropic(401, "authentication_error"), "Check the key"),
        (anthropic(403, "permission_error"), "permissions"),
        (anthropic(402, "billing_error"), "is spent"),
        *((error(status, type="budget_exceeded"), "is spent") for status in (400, 422, 429)),
        (error(200, {}, code=402), "is spent"),
        (error(200, code=401), "Check the key"),
        (error(429, {}, details=[{"retryDelay": "7200s"}]), "7,200 s"),
        (error(429, {}, message="Please try again in 1h12m3.5s."), "4,324 s"),
    ],
)
def test_the_end_of_the_run(reply, words):
    with Server(lambda request: reply) as server, pytest.raises(FatalError, match=words):
        fetch(server.url, json=TO_MODEL, retries=3)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 404, "message": "No such order."}},
        {"reply": "The tool failed.", "error": {"code": 502}},
        {"steps": [{"error": {"code": 503}}]},
        {"reply": 'It says "insufficient_quota".'},
    ],
)
def test_an_agents_own_error_is_its_answer(body):
    with Server(lambda request: body) as server:
        assert fetch(server.url).json() == body


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({}, '[{"error": {"details": [{"retryDelay": "20s"}]}}]', 20),
        ({}, "Please try again in 350ms. Visit", 0.35),
        ({}, "Please retry after 12 seconds.", 12),
        ({}, "Try again in 2 minutes", 120),
        ({}, '{"retry_after": 7}', 7),
        ({}, "Try again in 5 more ways", 0),
        ({"retry-after": "3"}, "try again in 9s", 3),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "41s"}, "", 41),
        ({"ratelimit-remaining": "0", "ratelimit-reset": "9"}, "", 9),
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "1m30s"}, "", 90),
        ({"x-ratelimit-remaining-requests": "5", "x-ratelimit-reset-requests": "1m30s"}, "", 0),
        ({"x-ratelimit-remaining": "-1", "x-ratelimit-reset": "9"}, "", 0),
    ],
)
def test_the_wait_that_a_refusal_names(headers, body, seconds):
    assert stated_wait(http.Reply(429, headers, body.encode())) == pytest.approx(seconds)


@pytest.mark.parametrize("skew", [-3600, 3600])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("x-ratelimit-{}", str),
        ("x-ratelimit-{}", lambda moment: str(moment * 1000)),
        ("anthropic-ratelimit-requests-{}", lambda moment: datetime.fromtimestamp(moment, UTC).isoformat()),
    ],
)
def test_a_moment_counts_by_the_servers_clock(name, write, skew):
    now = int(time.time()) + skew
    headers = {"date": formatdate(now, usegmt=True), name.format("remaining"): "0"}
    assert 29 <= stated_wait(http.Reply(429, headers | {name.format("reset"): write(now + 30)}, b"")) <= 30


def write_suite(project, url, count, judge=None, **run):
    target = {"type": "openai", "base_url": url, "model": "agent", "input": "{{ row.n }}"}
    scorer = {"type": "judge", "base_url": url, "model": "judge", "rubric": "It is polite."}
    scorers = {"polite": scorer if judge else {"type": "expr", "assert": 'output.answer == "Hello"'}}
    project.suite([{"n": f"row {n}"} for n in range(count)], scorers, target, run=run)


@pytest.mark.parametrize("words", ["API key not valid.", "Your credit balance is too low.", "Unknown field."])
def test_a_judge_that_is_always_refused_stops_the_targets_calls(project, words):
    def answer(request):
        return error(400, message=words) if request.json["model"] == "judge" else says("Hello")

    with Server(answer) as server:
        write_suite(project, server.url, 400, judge=True)
        result = project.run()
    assert result.code == 2
    assert words in result.text
    assert sum(request.json["model"] == "agent" for request in server.requests) < 100


def test_a_crowd_of_refused_schemas_does_not_stop_a_judge_that_can_fall_back(project):
    def answer(request):
        if request.json["model"] == "agent":
            return says("Hello")
        if request.json.get("response_format", {}).get("type") == "json_schema":
            time.sleep(0.3)
            return error(400, message="This response_format type is unavailable now")
        return says('{"reason": "Yes.", "verdict": true}')

    with Server(answer) as server:
        write_suite(project, server.url, 60, judge=True, concurrency=30)
        result = project.run()
    assert result.code == 0, result.text


def test_a_host_that_always_gives_500_stops_the_run(project):
    with Server(lambda request: error(500, message="The upstream is gone.")) as server:
        write_suite(project, server.url, 200)
        result = project.run()
    assert result.code == 2
    assert "Check the service" in " ".join(result.text.split())
    assert len(server.requests) < 150


@pytest.mark.parametrize("reply", [lambda: stall(2), lambda: error(502), lambda: error(200, code=502)])
def test_attempts_that_may_be_billed_count_against_the_budget(project, reply):
    with Server(lambda request: reply()) as server:
        write_suite(project, server.url, 8, timeout=0.5, concurrency=2, budget={"calls": 8})
        result = project.run()
    assert result.code == 2
    assert len(server.requests) == result.report["target_calls"] == 8


def test_refusals_for_a_limit_do_not(project):
    with Server(in_turn(error(429), error(529), error(503), says("Hello"))) as server:
        write_suite(project, server.url, 2, budget={"calls": 2})
        result = project.run()
    assert (result.code, len(server.requests), result.report["target_calls"]) == (0, 5, 2)
