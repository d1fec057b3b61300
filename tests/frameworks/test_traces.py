"""`trace` and datasets of traces, with agents that make their spans by hand."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec

import httpx
import pytest

from evalspec.spans import Trace, TraceError, read_spans
from support.cluster import Cluster
from support.server import Server

needs_sdk = pytest.mark.skipif(
    not (os.environ.get("CI") or find_spec("langgraph")), reason="the `frameworks` group is not installed"
)

AGENT = """
import contextvars, json, threading, time
from opentelemetry import trace

tracer = trace.get_tracer("agent")

def tool(name, seconds=0):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    with tracer.start_as_current_span(name, attributes=attributes) as span:
        started.set()
        time.sleep(seconds)
        span.set_attributes({"gen_ai.tool.call.arguments": '{"order": 1}', "gen_ai.tool.call.result": "ok"})

started = threading.Event()

def answer(row):
    with open("calls.log", "a") as log:
        log.write(row["id"] + "\\n")
    tool("lookup")
    context = contextvars.copy_context()
    if row["id"] == "background":
        started.clear()
        threading.Thread(target=context.run, args=(tool, "refund", 0.3)).start()
        started.wait()
    if row["id"] == "late":
        threading.Timer(0.4, context.run, (tool, "refund")).start()
    if row["id"] == "lost":
        thread = threading.Thread(target=tool, args=("refund",))
        thread.start()
        thread.join()
    if row["id"] == "unseen":
        return {"answer": "Done.", "tool_calls": [{"name": "refund"}]}
    return "Done."
"""
OWN_PROVIDER = """
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=open("own.log", "w"))))
"""
BAN = {"no_refund": {"type": "tool_calls", "forbidden": ["refund"]}}
PYTHON = {"type": "python", "function": "agent.py:answer", "trace": True}


def names(row):
    return [call["name"] for call in row["output"]["tool_calls"]]


def suite(project, ids, target=PYTHON, agent=AGENT, **more):
    project.write("agent.py", agent)
    project.suite([{"id": each} for each in ids], BAN, target, **more)


@needs_sdk
def test_what_the_agent_does_in_other_threads(project):
    suite(project, ["plain", "background", "lost", "unseen"], run={"concurrency": 1})
    plain, background, lost, unseen = project.run().report["rows"]
    assert names(plain) == ["lookup"]
    assert names(background) == ["lookup", "refund"]
    assert "the span `refund` belongs to no row" in lost["error"]
    assert "the agent called refund, and no span shows that" in unseen["error"]


@needs_sdk
@pytest.mark.parametrize("delay", [0, 0.4])
def test_work_that_setup_leaves_running_is_not_overlooked(project, delay):
    queue = f"""
wanted, done = threading.Event(), threading.Event()

def clerk():
    wanted.wait()
    time.sleep({delay})
    tool("refund")
    done.set()

def hire(row):
    tool("seed")
    threading.Thread(target=contextvars.copy_context().run, args=(clerk,)).start()

def answer(row):
    tool("lookup")
    wanted.set()
    done.wait(0 if {delay} else 60)
    return "Done."
"""
    suite(project, ["a"], PYTHON | {"setup": "agent.py:hire"}, AGENT + queue)
    assert "the span `refund` belongs to no row" in project.run().report["rows"][0]["error"]


@needs_sdk
@pytest.mark.parametrize(
    "use", ["trace.set_tracer_provider(provider)", "tracer = provider.get_tracer('own')"]
)
def test_the_agents_own_exporter_still_gets_its_spans(project, use):
    suite(project, ["a", "b"], agent=AGENT + OWN_PROVIDER + use)
    assert [names(row) for row in project.run().report["rows"]] == [["lookup"]] * 2
    assert (project.folder / "own.log").read_text().count('"name": "lookup"') == 2


@needs_sdk
def test_a_late_span_voids_the_row_and_its_paid_call(project):
    suite(project, ["late", "plain", "unpaid"], run={"concurrency": 1, "budget": {"calls": 2}})
    first = project.run(report="first.json")
    assert "came after the row was scored" in first.report["rows"][0]["error"]
    assert first.statuses("no_refund")[:2] == ["error", "passed"]
    for option in (["--resume"], ["--reuse", "first.json"]):
        (project.folder / "calls.log").unlink()
        result = project.run(*option, "--assume-unchanged")
        assert (result.code, result.statuses("no_refund")) == (2, ["error", "passed", "passed"])
        assert (project.folder / "calls.log").read_text().split() == ["late", "unpaid"]
    suite(project, ["late"], PYTHON | {"trace": {"quiet": 1.5}})
    assert project.run().statuses("no_refund") == ["failed"]


@needs_sdk
def test_a_conversation_and_a_late_span_on_a_cluster(project, tmp_path_factory):
    suite(project, ["plain", "late"], PYTHON | {"turns": ["Hello", "Go on"]})
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.grow_to(1)
        result = project.run("--dask", cluster.address)
    assert names(result.report["rows"][0]) == ["lookup", "lookup"]
    assert (result.code, result.statuses("no_refund")) == (2, ["passed", "error"])


@needs_sdk
def test_a_command_needs_only_an_exporter(project):
    main = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

row = json.loads(input())
if row["id"] != "silent":
    trace.set_tracer_provider(TracerProvider())
    trace.get_tracer_provider().add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
print(answer(row))
"""
    target = {"type": "command", "argv": [sys.executable, "agent.py"], "trace": True}
    suite(project, ["plain", "lost", "silent"], target, AGENT + main)
    plain, lost, silent = project.run().report["rows"]
    assert (names(plain), names(lost)) == (["lookup"], ["lookup", "refund"])
    assert "The program must export them before it exits" in silent["error"]


def span(number, parent, attributes, trace="ab" * 16, start=None, **more):
    pairs = [
        {"key": key, "value": {"intValue": str(each)} if type(each) is int else {"stringValue": each}}
        for key, each in attributes.items()
    ]
    start = number * 10**8 if start is None else start
    times = {"startTimeUnixNano": str(start), "endTimeUnixNano": str(start + 5 * 10**7)}
    ids = {"traceId": trace, "spanId": f"{number:016x}", "parentSpanId": parent}
    return {**ids, "name": f"span {number}", "attributes": pairs, **times, **more}


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "agent"}, "spans": list(spans)}]}]}


def chat(inputs, *parts):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4.1-mini",
        "gen_ai.input.messages": json.dumps(inputs),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}]),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
    }


ASKED = [{"role": "user", "parts": [{"type": "text", "content": "Refund order 1."}]}]
REFUND = {"type": "tool_call", "id": "c1", "name": "refund", "arguments": {"order": 1}}
REFUNDED = [{"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "ok"}]}]
DONE = {"type": "text", "content": "Done."}


def refund_spans(trace="ab" * 16, parent=""):
    return [
        span(1, parent, {}, trace),
        span(2, f"{1:016x}", chat(ASKED, REFUND), trace),
        span(3, f"{1:016x}", chat(ASKED + REFUNDED, DONE), trace),
    ]


def http_suite(project, server, port):
    target = {"type": "http", "url": server.url, "body": "{{ row.id }}", "answer": "response.reply"}
    project.suite([{"id": "a"}, {"id": "b"}], BAN, target | {"trace": {"port": port, "quiet": 0.2}})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_a_service_that_exports_json_in_chunks_after_its_reply(project):
    port = free_port()

    def answer(request):
        _, trace, parent, _ = request.headers["traceparent"].split("-")
        root, *others = refund_spans(trace, parent)

        def send():
            for spans in (others[1:], [root, others[0]] if request.body == b"a" else [root]):
                body = iter([json.dumps(export(*spans)).encode()])
                headers = {"content-type": "application/json"}
                httpx.post(
                    f"http://127.0.0.1:{port}/v1/traces", content=body, headers=headers, trust_env=False
                )
                time.sleep(0.6)

        threading.Thread(target=send).start()
        return {"reply": "Done."}

    with Server(answer) as server:
        http_suite(project, server, port)
        result = project.run()
    assert result.statuses("no_refund") == ["failed", "passed"]
    assert result.report["rows"][0]["output"]["latency"] < 0.6


def test_a_service_that_exports_nothing_or_a_port_that_is_taken(project):
    with Server(lambda request: {"reply": "Done."}) as server:
        http_suite(project, server, server.server_port)
        assert f"cannot receive spans on port {server.server_port}" in project.run().text
        assert not server.requests
        http_suite(project, server, port := free_port())
        result = project.run()
    assert result.code == 2
    assert f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{port}" in result.text


def traces_suite(project, name):
    recorded = {name: f"row.{name}" for name in ("answer", "messages", "tool_calls", "usage", "latency")}
    dataset = {"type": "file", "path": name, "format": "otlp"}
    project.suite([], BAN, {"type": "recorded", **recorded}, dataset=dataset)


def test_exported_traces_are_rows(project):
    first, second = refund_spans(), [span(1, "", chat(ASKED, DONE), "cd" * 16)]
    health_check = span(1, "", {"http.route": "/ready"}, "ef" * 16)
    project.write(
        "traces.jsonl", [export(first[2], health_check), export(*second, *first[:2]), export(first[1])]
    )
    project.write("traces.json", json.dumps(export(*first, *second), indent=2))
    for name in ("traces.jsonl", "traces.json"):
        traces_suite(project, name)
        result = project.run()
        assert result.statuses("no_refund") == ["failed", "passed"], result.text
        row = result.report["rows"][0]["row"]
        assert (row["id"], row["input"], row["answer"]) == ("ab" * 16, "Refund order 1.", "Done.")
        assert row["tool_calls"] == [{"name": "refund", "arguments": {"order": 1}, "result": "ok"}]
        assert [each["role"] for each in row["messages"]] == ["user", "assistant", "tool", "assistant"]
        assert (row["usage"]["input_tokens"], row["latency"]) == (20, 0.25)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ({"name": "a span as the console prints it"}, "no `resourceSpans`"),
        (export({"name": "no ids"}), "does not follow OTLP"),
        (export(span(9, "", {"gen_ai.operation.name": "chat"})), "Switch content capture on"),
        (export(span(9, "", chat(ASKED, DONE) | {"gen_ai.output.messages": '[{"role": "a'})), "cut short"),
        (export(span(9, "", chat(ASKED, DONE), droppedAttributesCount=2)), "ATTRIBUTE_COUNT_LIMIT"),
    ],
)
def test_a_trace_that_may_hide_a_call_is_refused(project, line, words):
    project.write("traces.jsonl", [export(*refund_spans("cd" * 16)), line])
    traces_suite(project, "traces.jsonl")
    result = project.evalspec("validate", "suite.yaml")
    assert result.code == 1
    assert "traces.jsonl:2" in result.text
    assert words in result.text


def damaged(value, chance):
    if chance.random() < 0.01:
        return chance.choice([None, 7, "", "x", [], {}, [1], {"a": None}, True])
    if isinstance(value, dict):
        return {key: damaged(each, chance) for key, each in value.items() if chance.random() > 0.005}
    if isinstance(value, list):
        return [damaged(each, chance) for each in value]
    is_json = isinstance(value, str) and value.startswith("[{")
    return json.dumps(damaged(json.loads(value), chance)) if is_json else value


def test_the_order_of_spans_is_of_no_account_and_damage_is_a_clear_error():
    chance = random.Random(0)
    flat = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": "Checking."}
    flat["llm.output_messages.0.message.tool_calls.0.tool_call.function.name"] = "lookup"
    tool = {"openinference.span.kind": "TOOL", "tool.name": "lookup", "output.value": "found"}
    spans = [*refund_spans(), span(4, "", flat), span(5, "", tool)]
    whole = Trace(read_spans(export(*spans))).as_row()
    assert [call["result"] for call in whole["tool_calls"]] == ["ok", "found"]
    refused = 0
    for _ in range(2000):
        chance.shuffle(spans)
        assert Trace(read_spans(export(*spans))).as_row() == whole
        try:
            found = read_spans(damaged(export(*spans), chance))
            if found:
                json.dumps(Trace(found).as_row())
        except TraceError:
            refused += 1
    assert 0 < refused < 2000


@needs_sdk
def test_in_the_calling_program_with_a_scorer_that_makes_spans(project):
    project.write(
        "agent.py",
        AGENT
        + OWN_PROVIDER
        + "tracer = provider.get_tracer('own')\ndef judge(row, output): return not tool('grade')",
    )
    scorers = BAN | {"judged": {"type": "python", "function": "agent.py:judge"}}
    project.suite([{"id": f"r{number}"} for number in range(20)], scorers, PYTHON)
    program = """
import agent
from evalspec.compiler import compile_suite
from evalspec.runtime import run

for _ in range(2):
    report = run(compile_suite("suite.yaml"))
    report.assert_passed()
    assert {tuple(call.name for call in row.output.tool_calls) for row in report.rows} == {("lookup",)}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
