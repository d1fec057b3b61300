import msgspec
import pytest

from support.openai_server import OpenAIServer, in_turn
from support.orq_server_agent import Agent, function_call, message, tool_run
from support.server import Reply

AGENT = {"type": "orq_agent", "agent": "refund-agent", "input": "{{ row.message }}", "tool_prefix": "shop-"}
DEPLOYMENT = {"type": "orq_deployment", "deployment": "reply", "inputs": {"q": "{{ row.message }}"}}
ROWS = [{"message": f"Hi {number}"} for number in range(40)]
CALL = function_call("shop-track", "c1", {"parcel": 7})
TRACK = {"name": "track", "arguments": {"parcel": 7}}


def ran(**fields):
    return tool_run("shop-track", "c1", **fields)


def output_of(call_id, output):
    return {"type": "function_call_output", "call_id": call_id, "output": output}


@pytest.fixture
def respond(orq, write, run):
    """The result of one row whose response has these fields."""

    def run_row(**fields):
        orq.agents["refund-agent"] = Agent({"1.0.0": lambda text: fields})
        write(target=AGENT)
        return run().rows[0]

    return run_row


@pytest.mark.parametrize(
    ("items", "results"),
    [
        ([CALL, ran(result={"ok": True})], [{"ok": True}]),
        ([ran(output='{"ok": true}'), CALL], [{"ok": True}]),
        ([CALL, ran(result=None, output="plain")], ["plain"]),
        ([CALL, ran(result=False)], [False]),
        ([CALL, output_of("c1", "[1]")], [[1]]),
        ([output_of("c1", "[1]"), CALL], [[1]]),
        ([CALL, ran(result=1), output_of("c1", "1")], [1]),
        ([CALL, ran(result=1), CALL, ran(result=2)], [1, 2]),
        ([CALL, CALL | {"call_id": "c2"}, output_of("c2", "two"), output_of("c1", "one")], ["one", "two"]),
        ([ran(result=1, arguments='{"parcel": 7}')], [1]),
        ([CALL, ran(result=1, arguments='{"parcel": 8}')], [1]),
        ([{"type": "mcp_call", "id": "m1", "name": "track", "arguments": {"parcel": 7}, "output": 1}], [1]),
        ([CALL, ran(status="failed")], [{"error": "failed"}]),
        ([CALL, ran(status="error", output='{"ok": false}')], [{"ok": False, "error": "error"}]),
        ([CALL, ran(error="boom", result={"ok": True})], [{"error": "boom", "output": {"ok": True}}]),
    ],
)
def test_each_tool_call_comes_once_with_its_result(respond, items, results):
    output = respond(output=[*items, message("Done.")]).output
    assert [(call.name, call.arguments, call.result) for call in output.tool_calls] == [
        ("track", {"parcel": 7}, each) for each in results
    ]
    failures = [each.get("error") if type(each) is dict else None for each in results]
    assert [call.error or None for call in output.tool_calls] == failures
    assert output.answer == "Done."


def test_all_that_the_agent_said_is_the_answer(respond):
    output = respond(output=[message("One moment."), CALL, ran(result=1), message("Done.")]).output
    assert output.answer == "One moment.\n\nDone."


def test_a_stop_for_the_callers_function_has_no_answer_and_no_result(respond):
    row = respond(output=[message("One moment."), CALL])
    assert (row.output.answer, msgspec.to_builtins(row.output.tool_calls)) == (None, [TRACK])
    assert row.scores["answered"].status == "failed"


def test_chat_parts_are_sent_as_the_responses_api_spells_them(orq, write, run):
    orq.agents["refund-agent"] = Agent({"1.0.0": lambda text: {"output": [message("A cat.")]}})
    url = "https://example.com/cat.png"
    parts = [{"type": "text", "text": "What is it?"}, {"type": "image_url", "image_url": {"url": url}}]
    write(target=AGENT | {"input": [{"role": "user", "content": parts}]})
    assert run().verdict == "passed"
    assert orq.writes[0].json["input"][0]["content"] == [
        {"type": "input_text", "text": "What is it?"},
        {"type": "input_image", "image_url": url, "detail": "auto"},
    ]


def test_trace_and_cost(orq, respond):
    output = respond(output=[message("Hi")]).output
    assert output.trace_id.startswith("01TR")
    assert msgspec.to_builtins(output.usage) == {"input_tokens": 90, "output_tokens": 12, "cost": 0.0002}
    orq.intercept = lambda request, proceed: Reply(proceed(), headers={"x-orq-trace-id": "from-header"})
    output = respond(output=None, usage=None, telemetry=None).output
    assert (output.trace_id, output.usage, output.answer, output.tool_calls) == (
        "from-header",
        None,
        None,
        [],
    )


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"status": "failed", "error": {"code": "x", "message": "model down"}}, "model down"),
        (
            {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            "max_output_tokens",
        ),
        ({"status": "queued"}, "queued"),
        ({"status": "cancelled"}, "cancelled"),
    ],
)
def test_a_200_that_is_not_completed_is_a_row_error(respond, fields, told):
    row = respond(output=[message("Half")], **fields)
    assert told in row.error
    assert (row.scores["answered"].status, row.output.answer) == ("error", "Half")


@pytest.mark.parametrize(
    ("status", "idempotent", "verdict"),
    [(429, False, "passed"), (502, False, "error"), (502, True, "passed")],
)
def test_a_call_that_may_have_run_tools_is_not_sent_again(orq, write, run, status, idempotent, verdict):
    refusal = Reply({"error": {"code": "rate_limit_exceeded"}}, status, {"Retry-After": "0.01"})
    orq.intercept = lambda request, proceed: refusal if len(orq.writes) == 1 else proceed()
    write(target=AGENT | {"idempotent": idempotent}, run={"retries": 3})
    assert run().verdict == verdict
    assert len(orq.writes) == 1 + (verdict == "passed")


@pytest.mark.parametrize(
    ("target", "told"),
    [
        (AGENT | {"version": "9.0.0"}, "no agent `refund-agent` at version `9.0.0`"),
        (AGENT | {"agent": "nobody"}, "no agent `nobody`"),
        (AGENT | {"version": "staging"}, "at version `staging`"),
        (DEPLOYMENT, "no deployment `reply`"),
    ],
)
def test_what_only_a_call_can_find_missing_stops_the_run_at_once(orq, write, run, target, told):
    write(ROWS, target=target)
    (error,) = run().errors
    assert told in error.message
    assert len(orq.writes) == 1


def test_a_spent_budget_stops_the_run(orq, write, run):
    spent = Reply({"error": {"code": "cost_budget_exceeded"}}, 429)
    orq.intercept = lambda request, proceed: spent if request.method == "POST" else proceed()
    write(ROWS, target=AGENT, run={"concurrency": 1})
    assert "budget is spent" in run().stopped
    assert len(orq.writes) == 1


def test_outputs_are_reused_only_from_the_version_that_would_run(orq, write, run):
    def calls_again(target, change=lambda: None):
        write(target=target)
        run(reports=["first.json"])
        change()
        return run(reuse="first.json").target_calls

    def publish():
        orq.agents["refund-agent"].update({"versionIncrement": "minor"})

    orq.deployments["reply"] = lambda body: "Hello"
    assert calls_again(AGENT | {"version": "2.0.0"}, publish) == 0
    assert calls_again(AGENT) == 0
    assert calls_again(AGENT, publish) == 1
    assert calls_again(AGENT | {"version": "production"}) == 1
    assert calls_again(DEPLOYMENT) == 1
    orq.intercept = lambda request, proceed: Reply({}, 403) if request.method == "GET" else proceed()
    assert calls_again(AGENT) == 1


def test_rows_share_no_memory_and_metadata_is_text(orq, write, run):
    orq.agents["refund-agent"].memory_stores = ["notes"]
    write([{"message": "{{ 1 }}", "n": 7}] * 2, target=AGENT | {"metadata": {"n": "{{ row.n }}"}})
    assert run().verdict == "passed"
    first, second = (each.json for each in orq.writes)
    assert first.pop("memory") != second.pop("memory")
    assert first == {"model": "agent/refund-agent@latest", "input": "{{ 1 }}", "metadata": {"n": "7"}}


def test_orq_is_not_let_to_fill_a_variable_into_a_row(orq, write, run):
    rows = [{"message": "Hi {{tones}}"}, {"message": "Hi {{ tone }}"}]
    write(rows, target=AGENT | {"variables": {"tone": "warm"}})
    assert ["would replace" in (row.error or "") for row in run().rows] == [False, True]
    assert [each.json["variables"] for each in orq.writes] == [{"tone": "warm"}]


def test_a_conversation_resends_its_history_and_counts_each_call_once(orq, write, run):
    target = {name: value for name, value in AGENT.items() if name != "input"}
    with OpenAIServer(in_turn("And order A1002?", "[END]")) as model:
        user = {"model": "m", "base_url": model.base_url, "goal": "Track two orders."}
        write(target=target | {"turns": ["Where is A1001?"], "user": user})
        output = run().rows[0].output
    assert [(call.name, call.result["item"]) for call in output.tool_calls] == [
        ("lookup_order", "kettle"),
        ("lookup_order", "headphones"),
    ]
    assert (output.usage.cost, "headphones" in output.answer) == (0.0004, True)
    first, second = (each.json for each in orq.writes)
    kinds = [item.get("role") or item["type"] for item in second["input"]]
    assert kinds == ["user", "function_call", "function_call_output", "assistant", "user"]
    assert second["input"][1]["name"] == "shop-lookup_order"
    assert first["thread"] == second["thread"]


def test_a_deployment_gets_its_inputs_and_reports_its_tool_calls(orq, write, run):
    call = {"type": "function", "id": "c1", "function": {"name": "shop-track", "arguments": '{"parcel": 7}'}}
    replies = {
        "text": "Hello",
        "tools": {"message": {"type": "tool_calls", "role": "assistant", "tool_calls": [call]}},
        "cut": {
            "message": {"type": "content", "role": "assistant", "content": "He"},
            "finish_reason": "length",
        },
        "empty": None,
    }
    orq.deployments["reply"] = lambda body: replies[body["inputs"]["q"]]
    write([{"message": name} for name in replies], target=DEPLOYMENT | {"tool_prefix": "shop-"})
    text, tools, cut, empty = run().rows
    assert orq.writes[0].json == {
        "key": "reply",
        "inputs": {"q": "text"},
        "invoke_options": {"include_usage": True},
    }
    assert (text.output.answer, text.output.usage.input_tokens, text.output.trace_id[:4]) == (
        "Hello",
        20,
        "01TR",
    )
    assert (tools.error, msgspec.to_builtins(tools.output.tool_calls)) == (None, [TRACK])
    assert "cut off" in cut.error
    assert "gave no reply" in empty.error


def test_a_deployment_holds_a_conversation(orq, write, run):
    orq.deployments["reply"] = lambda body: " ".join(each["content"] for each in body["messages"])
    write(target=DEPLOYMENT | {"turns": ["a", "b"]})
    assert run().rows[0].output.answer == "a a b"
