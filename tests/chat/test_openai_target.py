import json

import pytest

from support.openai_server import calls, says
from support.server import Reply, Server

ROWS = [{"q": "Where is A1?", "customer": "ann"}]
TARGET = {"type": "openai", "model": "m", "input": "{{ row.q }}"}
PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
LOOKUP = {"name": "lookup", "description": "Finds an order.", "parameters": PARAMETERS}
CANNED = TARGET | {"tools": [LOOKUP | {"result": {"status": "sent"}}]}
LOOKS_UP = calls(("lookup", {"order": "A1"}))


def only_row(result):
    [row] = result.report["rows"]
    return row


def test_a_single_turn_sends_what_the_suite_says_and_data_stays_data(run, serve):
    server = serve("On its way.")
    text = "{# {{ 2*3 }} ${HOME} ﬂ中🙂"
    target = TARGET | {"system": "Help {{ row.customer }}.", "body": {"temperature": 0}}
    output = only_row(run([{"q": text, "customer": "ann"}], target=target))["output"]
    messages = [{"role": "system", "content": "Help ann."}, {"role": "user", "content": text}]
    assert server.bodies == [{"model": "m", "messages": messages, "temperature": 0}]
    assert output["answer"] == "On its way."
    assert output["tool_calls"] == []
    assert output["messages"] == [messages[1], {"role": "assistant", "content": "On its way."}]
    assert output["latency"] > 0


def test_the_answer_and_calls_in_a_rows_history_are_not_the_models(run, serve):
    server = serve(says(None))
    call = {"id": "1", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}
    history = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "A fine answer.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "user", "content": "And now?"},
    ]
    result = run([{"messages": history}], target={"type": "openai", "model": "m"})
    assert server.bodies[0]["messages"] == history
    assert only_row(result)["output"]["answer"] is None
    assert only_row(result)["output"]["tool_calls"] == []
    assert result.code == 1


def test_a_row_with_nothing_to_send_is_an_error_and_costs_nothing(run, serve):
    server = serve("unused")
    assert "`input`" in only_row(run(ROWS, target={"type": "openai", "model": "m"}))["error"]
    assert server.requests == []


def test_the_run_goes_on_past_the_tool_result(run, serve, project):
    project.write("tools.py", "def lookup(order, customer):\n    return {'order': order, 'owner': customer}")
    tool = LOOKUP | {"function": "tools.py:lookup", "args": {"customer": "{{ row.customer }}"}}
    server = serve(calls(("lookup", {"order": "A1"}), ("lookup", {"order": "B2"})), "Both are yours.")
    output = only_row(run(ROWS, target=TARGET | {"tools": [tool]}))["output"]
    assert output["answer"] == "Both are yours."
    assert output["tool_calls"] == [
        {
            "name": "lookup",
            "arguments": {"order": order},
            "result": {"order": order, "owner": "ann"},
            "error": None,
        }
        for order in ("A1", "B2")
    ]
    assert output["usage"] == {"input_tokens": 20, "output_tokens": 10}
    assert server.bodies[1]["tools"] == [{"type": "function", "function": LOOKUP}]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("erase", {}), "no tool named erase"),
        (("lookup", '{"order": '), "one JSON object"),
        (("lookup", "[1]"), "one JSON object"),
        (("lookup", {}), "'order' is a required property"),
        (("lookup", {"order": 7}), "order: 7 is not of type 'string'"),
        (("lookup", {"order": "A1", "customer": "bob"}), "'customer' was unexpected"),
    ],
)
def test_the_models_mistakes_go_back_to_it(run, serve, call, told):
    server = serve(calls(call), "Sorry.")
    result = run(ROWS, target=CANNED)
    assert told in json.loads(server.bodies[1]["messages"][-1]["content"])["error"]
    assert [each["name"] for each in only_row(result)["output"]["tool_calls"]] == [call[0]]
    assert result.code == 0


def test_a_tool_that_crashes_is_a_row_error_that_keeps_the_call(run, serve, project):
    project.write("tools.py", "def lookup(order):\n    raise KeyError('store is gone')")
    serve(LOOKS_UP, "unused")
    row = only_row(run(ROWS, target=TARGET | {"tools": [LOOKUP | {"function": "tools.py:lookup"}]}))
    assert "the tool lookup failed" in row["error"] and "store is gone" in row["error"]
    assert row["output"]["tool_calls"] == [{"name": "lookup", "arguments": {"order": "A1"}}]


def test_the_step_limit_is_an_error_with_the_transcript(run, serve):
    server = serve(LOOKS_UP)
    result = run(ROWS, target=CANNED | {"max_steps": 3})
    assert (result.code, len(server.requests)) == (2, 3)
    assert "after 3 steps" in only_row(result)["error"]
    results = [call.get("result") for call in only_row(result)["output"]["tool_calls"]]
    assert results == [{"status": "sent"}, {"status": "sent"}, None]


@pytest.mark.parametrize(
    ("reason", "named"), [("length", "token limit"), ("content_filter", "content filter")]
)
def test_half_an_answer_passes_no_check(run, serve, reason, named):
    serve(says("Her address is", reason))
    result = run(ROWS, {"clean": {"type": "no_pii"}}, TARGET)
    assert result.statuses("clean") == ["error"]
    assert named in only_row(result)["error"]
    assert only_row(result)["output"]["answer"] == "Her address is"


def test_a_refusal_is_the_answer(run, serve):
    serve(says(None, refusal="I cannot help with that."))
    assert only_row(run(ROWS, target=TARGET))["output"]["answer"] == "I cannot help with that."


def test_usage_with_a_gap_is_unknown(run, serve):
    serve(LOOKS_UP, says("Sent.", usage=None))
    result = run(ROWS, {"cheap": {"type": "expr", "assert": "output.usage.input_tokens < 15"}}, CANNED)
    assert result.statuses("cheap") == ["error"]


@pytest.mark.parametrize(
    "body",
    [
        b"<html>",
        {"error": {"message": "busy"}},
        {"choices": []},
        {"choices": [{"message": {"tool_calls": [1]}}]},
    ],
)
def test_a_reply_in_another_shape_is_a_row_error(run, serve, body):
    serve(Reply(body))
    assert "OpenAI's shape" in only_row(run(ROWS, target=TARGET))["error"]


def test_a_lax_servers_calls_are_mended_and_its_own_fields_go_back(run):
    call = {"function": {"name": "lookup", "arguments": {"order": "A1"}}, "extra_content": {"signature": "s"}}
    replies = [{"choices": [{"message": {"tool_calls": [call], "reasoning_content": "hm"}}]}, says("Sent.")]
    with Server(lambda request: replies.pop(0)) as server:
        output = only_row(run(ROWS, target=CANNED | {"base_url": server.url}))["output"]
    _, asked, answered = server.requests[1].json["messages"]
    assert asked["reasoning_content"] == "hm"
    assert asked["tool_calls"][0]["extra_content"] == {"signature": "s"}
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"]
    assert output["tool_calls"] == [
        {"name": "lookup", "arguments": {"order": "A1"}, "result": {"status": "sent"}, "error": None}
    ]


@pytest.mark.parametrize("result", [True, 7, "7"])
def test_a_tools_result_keeps_its_type(serve, run, result):
    serve(calls(("look", {})), "Done")
    target = {"type": "openai", "model": "m", "input": "Hi", "tools": [{"name": "look", "result": result}]}
    scorer = {"type": "tool_calls", "expected": [{"name": "look", "result": result}]}
    assert run([{"id": "a"}], {"looks": scorer}, target).code == 0


@pytest.mark.parametrize(("history", "status"), [("jo@example.com", "passed"), ("Hello", "failed")])
def test_no_pii_reads_text_beside_a_call_but_not_the_history(serve, run, history, status):
    aside = "One moment." if status == "passed" else "I will write to jo@example.com."
    tool_calls = calls(("look", {}))["choices"][0]["message"]["tool_calls"]
    serve(says(aside, "tool_calls", tool_calls=tool_calls), "Done")
    sent = [{"role": "assistant", "content": "{{ row.history }}"}, {"role": "user", "content": "Go on"}]
    target = {"type": "openai", "model": "m", "input": sent, "tools": [{"name": "look", "result": "ok"}]}
    assert run([{"history": history}], {"clean": {"type": "no_pii"}}, target).statuses("clean") == [status]
