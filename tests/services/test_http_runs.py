"""Whole runs of the installed command against services that misbehave."""

import os
import random
from collections import Counter

import pytest

from support.server import Reply, Server
from support.wire import CUT_BODY, RESET, in_turn, refusing_url, stall

CORRECT = {"correct": {"type": "expr", "assert": "output.answer == text(row.n)"}}
TOKEN = "tok-9f8e7d6c5b4a39281706"


def write_suite(project, url, count, *, rows=None, headers=None, **settings):
    target = {"type": "http", "url": url, "body": {"n": "{{ row.n }}"}, "answer": "response.reply"}
    target |= {"headers": headers} if headers else {}
    rows = rows or [{"id": f"r{n}", "n": n} for n in range(count)]
    project.suite(rows, CORRECT, target, run=settings, thresholds={"correct": 0.8})


def agent(request):
    n = request.json["n"]
    return {"reply": "wrong" if n % 7 == 3 else str(n)}


def flaky(stall_seconds):
    """Fails 30% of requests, by a draw that depends on the row and the attempt, not on timing."""
    attempts = Counter()

    def answer(request):
        n = request.json["n"]
        attempts[n] += 1
        chance = random.Random(f"{n}/{attempts[n]}")
        if chance.random() >= 0.3:
            return agent(request)
        soon = {"retry-after-ms": "5"}
        return chance.choice(
            [Reply(b"", 429, soon), Reply(b"", 500, soon), RESET, CUT_BODY, stall(stall_seconds)]
        )

    return answer


def test_random_failures_change_no_score(project):
    with Server(flaky(2)) as server:
        write_suite(project, server.url, 2000, concurrency=200, retries=15, timeout=1)
        result = project.run()
    assert result.code == 0, result.text
    assert result.statuses("correct") == ["failed" if n % 7 == 3 else "passed" for n in range(2000)]
    assert len(server.requests) > 2600


def test_with_too_few_retries_there_is_no_verdict(project):
    with Server(flaky(2)) as server:
        write_suite(project, server.url, 2000, concurrency=200, retries=1, timeout=1)
        result = project.run()
    assert (result.code, result.report["verdict"]) == (2, "error")
    assert len(result.report["rows"]) == 2000
    assert [gate.get("value") for gate in result.report["gates"]] == [None]


def test_a_rate_limit_is_waited_out_and_is_not_latency(project):
    with Server(in_turn(Reply(status=429, headers={"Retry-After": "2"}), {"reply": "0"})) as server:
        write_suite(project, server.url, 1)
        result = project.run()
    [row] = result.report["rows"]
    assert (result.code, row["attempts"]) == (0, 2)
    assert row["output"]["latency"] < 2


def test_a_spent_quota_stops_the_run(project):
    with Server(lambda request: Reply({"error": {"code": "insufficient_quota"}}, 429)) as server:
        write_suite(project, server.url, 500)
        result = project.run()
    assert result.code == 2
    assert "quota or budget is spent" in result.text
    assert len(server.requests) <= 8


def test_a_dead_host_stops_the_run(project):
    with refusing_url() as url:
        write_suite(project, url, 500, retries=1)
        result = project.run()
    assert result.code == 2
    assert f"{url.removeprefix('http://')} could not be reached" in result.text
    assert len(result.report["errors"]) <= 9


@pytest.mark.parametrize("status", [401, 400, 200])
def test_no_part_of_an_echoed_token_is_written(project, status):
    def echo(request):
        return Reply({"detail": "a " * request.json["n"] + request.headers["Authorization"]}, status)

    with Server(echo) as server:
        write_suite(project, server.url, 160, headers={"Authorization": "Bearer {{ env.AGENT_TOKEN }}"})
        result = project.run(env={"AGENT_TOKEN": TOKEN})
    assert result.code == 2
    assert "[env.AGENT_TOKEN]" in result.text
    written = [path.read_text(errors="replace") for path in project.folder.rglob("*") if path.is_file()]
    assert TOKEN[:6] not in "".join([result.text, *written])


def test_reuse_heeds_headers_and_mappings_but_not_the_token(project):
    rows = [{"id": tenant, "n": 0, "tenant": tenant} for tenant in "ab"]
    headers = {"X-Tenant": "{{ row.tenant }}", "Authorization": "{{ env.AGENT_TOKEN }}"}
    with Server(lambda request: {"reply": "0", "draft": "1"}) as server:
        write_suite(project, server.url, 2, rows=rows, headers=headers)
        project.run(report="first.json", env={"AGENT_TOKEN": TOKEN})
        assert sorted(request.headers["X-Tenant"] for request in server.requests) == ["a", "b"]

        rows[1]["tenant"] = "c"
        write_suite(project, server.url, 2, rows=rows, headers=headers)
        assert project.run("--reuse", "first.json", env={"AGENT_TOKEN": TOKEN[::-1]}).code == 0
        assert [request.headers["X-Tenant"] for request in server.requests[2:]] == ["c"]

        suite = project.folder / "suite.yaml"
        suite.write_text(suite.read_text().replace("response.reply", "response.draft"))
        assert project.run("--reuse", "first.json", env={"AGENT_TOKEN": TOKEN}).code == 1


def test_a_proxy_may_be_named_in_a_dotenv_file(project):
    with Server(agent) as proxy, refusing_url() as url:
        write_suite(project, url, 2)
        project.write(".env", f"http_proxy={proxy.url}\nno_proxy=\n")
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[name]
        assert project.run().code == 0
    assert len(proxy.requests) == 2
