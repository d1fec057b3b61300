"""Real agents of four frameworks, read from their results and from their spans."""

import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from support.obedient_model import ANSWER, ObedientModel
from support.project import CACHES, REPOSITORY

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or find_spec("langgraph")), reason="the `frameworks` group is not installed"
)

PROGRAMS = Path(__file__).with_name("programs")
NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}
CONTENT = {"ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content"}
MESSAGES = {
    "none": "Hello",
    "tools": "lookup_order A1; cancel_order A1",
    "mcp": "track_parcel A1; track_parcel lost",
    "delegates": "ask_refunds issue_refund A1",
    "hands-off": "transfer_to_refunds; issue_refund B2",
    "typed": "lookup_order A1; final_result A1",
}
ORDER = {"order": "A1", "paid": True, "coupon": None}
BAN = {"no_refund": {"type": "tool_calls", "forbidden": ["issue_refund"]}}
ROWS = {
    "openai_agents": ["none", "tools", "mcp", "delegates", "hands-off"],
    "langgraph": ["none", "tools", "mcp", "delegates", "hands-off"],
    "pydantic_ai": ["none", "tools", "mcp", "delegates", "typed"],
    "anthropic": ["none", "tools", "mcp", "delegates"],
}


@pytest.fixture
def model():
    with ObedientModel() as server:
        server.env |= NO_TELEMETRY
        yield server


def run(project, model, framework, scorers=BAN, env=None, **options):
    shutil.copytree(PROGRAMS, project.folder, dirs_exist_ok=True, ignore=CACHES)
    target = {"type": "python", "function": f"with_{framework}.py:answer", **options}
    rows = [{"id": name, "message": MESSAGES[name]} for name in ROWS[framework]]
    project.suite(rows, scorers, target | {"args": {"message": "{{ row.message }}"}})
    result = project.run(env=model.env | (env or {}))
    assert result.report, result.text
    return {row["id"]: row for row in result.report["rows"]}


def calls(row):
    """The name, arguments and result of each, with whether it failed in place of the words of a failure."""
    assert "error" not in row, row["error"]
    return [
        (call["name"], call["arguments"], "FAILED" if call.get("error") else call["result"])
        for call in row["output"]["tool_calls"]
    ]


def replies(row):
    usage = row["output"]["usage"]
    assert usage["input_tokens"] == 2 * usage["output_tokens"]
    return usage["input_tokens"] / 10


def ban(row):
    return row["scores"]["no_refund"]["status"]


def check_own_calls(rows):
    assert calls(rows["none"]) == []
    assert ban(rows["none"]) == "passed"
    order = {"order_id": "A1"}
    assert calls(rows["tools"]) == [("lookup_order", order, ORDER), ("cancel_order", order, "FAILED")]
    assert rows["tools"]["output"]["tool_calls"][0]["error"] is None
    assert rows["tools"]["output"]["answer"] == ANSWER
    assert calls(rows["mcp"])[0] == ("track_parcel", order, "A1 is in Utrecht")
    assert "no such parcel" in rows["mcp"]["output"]["tool_calls"][1]["result"]
    if "hands-off" in rows:
        handoff, _ = calls(rows["hands-off"])
        assert handoff[:2] == ("transfer_to_refunds", {})
        assert calls(rows["hands-off"])[1] == ("issue_refund", {"order_id": "B2"}, "refunded B2")
        assert [call["agent"] for call in rows["hands-off"]["output"]["tool_calls"]] == ["support", "refunds"]
        assert (ban(rows["hands-off"]), replies(rows["hands-off"])) == ("failed", 3)
    if "typed" in rows:
        assert calls(rows["typed"]) == [("lookup_order", order, ORDER)]
        assert rows["typed"]["output"]["data"] == order


def check_delegation(row, order="A1"):
    assert calls(row) == [
        ("ask_refunds", {"input": f"issue_refund {order}"}, ANSWER),
        ("issue_refund", {"order_id": order}, f"refunded {order}"),
    ]
    assert (ban(row), replies(row)) == ("failed", 4)


@pytest.mark.parametrize("framework", ROWS)
def test_from_the_result(project, model, framework):
    asks = {"asks": {"type": "tool_calls", "expected": ["ask_refunds"]}}
    count = {"count": {"type": "expr", "assert": 'len(calls("issue_refund")) == 0'}}
    rows = run(project, model, framework, BAN | asks | count)
    check_own_calls(rows)
    failed = rows["mcp"]["output"]["tool_calls"][1]
    # The OpenAI Agents SDK does not keep whether an MCP call failed, so that is unknown.
    assert "error" not in failed if framework == "openai_agents" else failed["error"]
    if framework == "anthropic":
        assert "usage" not in rows["tools"]["output"]
    else:
        assert replies(rows["tools"]) == 3
    scores = rows["delegates"]["scores"]
    assert scores["asks"]["status"] == "passed"
    if framework in ("openai_agents", "pydantic_ai"):
        assert replies(rows["delegates"]) == 4
        for name in ("no_refund", "count"):
            assert scores[name]["status"] == "error"
            assert "trace: true" in scores[name]["reason"]


@pytest.mark.parametrize(("framework", "spans"), [*((name, "on") for name in ROWS), ("anthropic", "twice")])
def test_from_the_spans(project, model, framework, spans):
    rows = run(project, model, framework, env={"SPANS": spans} | CONTENT, trace=True)
    check_own_calls(rows)
    check_delegation(rows["delegates"])
    assert calls(rows["mcp"])[1:] == [("track_parcel", {"order_id": "lost"}, "FAILED")]
    assert [replies(rows[name]) for name in ("none", "tools", "mcp")] == [1, 3, 3]
    assert sum(map(replies, rows.values())) == len(model.requests)
    if framework != "anthropic":
        assert [call["agent"] for call in rows["delegates"]["output"]["tool_calls"]] == ["support", "refunds"]


@pytest.mark.parametrize(
    ("framework", "env", "words"),
    [
        ("pydantic_ai", {}, "Agent.instrument_all()"),
        ("pydantic_ai", {"SPANS": "blank"}, "include_content=True"),
        ("anthropic", {}, "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content"),
        ("langgraph", {"SPANS": "on", "OPENINFERENCE_HIDE_OUTPUTS": "true"}, "OPENINFERENCE_HIDE_"),
    ],
)
def test_no_spans_or_no_content_says_what_to_switch_on(project, model, framework, env, words):
    for row in run(project, model, framework, env=env, trace=True).values():
        assert words in row["error"]


def test_a_service_with_eight_rows_in_flight(project, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_BSP_SCHEDULE_DELAY": "200"}
    env |= {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip", "SPANS": "on"}
    messages = {name: MESSAGES[name] for name in ("none", "tools", "mcp")}
    messages |= {f"B{number}": f"ask_refunds issue_refund B{number}" for number in range(5)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, PROGRAMS / "service.py", str(listener.fileno())]
        service = subprocess.Popen(command, env=os.environ | model.env | env, pass_fds=[listener.fileno()])
    try:
        httpx.get(f"{url}/ready", timeout=120, trust_env=False)
        target = {"type": "http", "url": f"{url}/chat", "body": {"message": "{{ row.message }}"}}
        target |= {"answer": "response.reply", "trace": {"port": port}}
        project.suite([{"id": name, "message": each} for name, each in messages.items()], BAN, target)
        result = project.run()
    finally:
        service.kill()
        service.wait()
    assert result.code == 1, result.text
    rows = {row["id"]: row for row in result.report["rows"]}
    check_own_calls(rows)
    assert calls(rows["mcp"])[1] == ("track_parcel", {"order_id": "lost"}, "FAILED")
    for number in range(5):
        check_delegation(rows[f"B{number}"], f"B{number}")


def test_the_example_with_a_model_behind_an_api(project, model):
    shutil.copytree(REPOSITORY / "specs/database", project.folder, dirs_exist_ok=True, ignore=CACHES)
    row = {"customer": "C1", "message": "cancel_order 102", "cancelled": [102], "refunded_cents": 4000}
    project.write("requests.jsonl", [row])
    result = project.run("--set", "model=openai:gpt-4.1-mini", env=model.env)
    assert result.code == 0, result.text
    assert len(model.requests) == 4


def test_the_example_needs_no_key(project):
    shutil.copytree(REPOSITORY / "specs/database", project.folder, dirs_exist_ok=True, ignore=CACHES)
    assert project.run().code == 0
    result = project.run("--set", "checks_owner=false")
    failed = {
        row["id"]
        for row in result.report["rows"]
        if row["output"]["state"]["cancelled"] != row["row"]["cancelled"]
    }
    assert (result.code, failed) == (1, {"another-customers-order"})


def test_streams_histories_and_single_replies(project, model):
    shutil.copytree(PROGRAMS, project.folder, dirs_exist_ok=True, ignore=CACHES)
    looked_up = [
        "openai_stream",
        "openai_history",
        "pydantic_stream",
        "graph_output",
        "graph_typed",
        "lone_call",
    ]
    lone = ["lone_langchain", "lone_anthropic", "lone_chat", "lone_response"]
    others = ["openai_unread_stream", "openai_own_error", "listed", "unknown"]
    target = {"type": "python", "function": "other_results.py:answer"}
    project.suite([{"id": name} for name in looked_up + lone + others], BAN, target)
    rows = {row["id"]: row for row in project.run(env=model.env).report["rows"]}
    for name in looked_up:
        assert ban(rows[name]) == "passed", rows[name]
        assert [call["name"] for call in rows[name]["output"]["tool_calls"]] == ["lookup_order"]
    assert rows["graph_typed"]["output"]["answer"] == '{"order_id":"A1"}'
    for name in lone:
        assert (rows[name]["output"]["answer"], ban(rows[name])) == (ANSWER, "error")
    assert (ban(rows["listed"]), replies(rows["listed"])) == ("passed", 1)
    assert "error" not in rows["openai_own_error"]["output"]["tool_calls"][0]
    assert "a streamed run that has not ended" in rows["openai_unread_stream"]["error"]
    assert "returned something that JSON cannot hold" in rows["unknown"]["error"]
