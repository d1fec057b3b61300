import sys
import time

import pytest

from support.openai_server import calls, says
from support.server import Reply, Server

ROWS = [{"turns": ["one", "two"], "order": "A1"}]
SCRIPTED = {"turns": "{{ row.turns }}"}
OPENAI = {"type": "openai", "model": "agent"}
PYTHON = {"type": "python", "function": "agent.py:answer"}
USER = {"model": "user", "goal": "Return order {{ row.order }}.", "persona": "Terse."}

AGENT = """
def answer(row):
    history, said = row["messages"], row["messages"][-1]["content"]
    call = {"id": "1", "function": {"name": said, "arguments": "{}"}}
    new = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
        {"role": "assistant", "content": said.upper()},
    ]
    reworded = [each | {"content": "Reworded"} if each["role"] == "user" else each for each in history]
    return RESULT
"""


def only_row(result):
    [row] = result.report["rows"]
    return row


def spoken(output):
    return [each["content"] for each in output["messages"] if each["role"] != "tool" and each.get("content")]


def test_the_openai_target_sends_the_whole_history_each_turn(run, serve):
    server = serve(calls(("look", {})), "ONE", calls(("look", {})), "TWO")
    target = (
        OPENAI | SCRIPTED | {"system": "Be brief.", "tools": [{"name": "look", "result": "{{ row.order }}"}]}
    )
    output = only_row(run(ROWS, target=target))["output"]
    roles = [message["role"] for message in server.bodies[2]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert (spoken(output), output["answer"]) == (["one", "ONE", "two", "TWO"], "TWO")
    assert output["tool_calls"] == [{"name": "look", "arguments": {}, "result": "A1", "error": None}] * 2
    assert output["usage"] == {"input_tokens": 40, "output_tokens": 20}


@pytest.mark.parametrize(
    "result",
    [
        '{"messages": new}',
        '{"messages": history + new}',
        '{"messages": history[-1:] + new}',
        '{"messages": [{"role": "system", "content": "Be brief."}] + history + new}',
        '{"messages": reworded + new}',
        '{"messages": reworded[-1:] + new}',
        '{"answer": said.upper(), "tool_calls": [{"name": said}]}',
    ],
)
def test_each_call_counts_once_however_much_history_the_agent_returns(run, project, result):
    project.write("agent.py", AGENT.replace("RESULT", result))
    output = only_row(run(ROWS, target=PYTHON | {"turns": ["one", "two", "two"]}))["output"]
    assert [call["name"] for call in output["tool_calls"]] == ["one", "two", "two"]
    assert spoken(output) == ["one", "ONE", "two", "TWO", "two", "TWO"]


def test_calls_are_unknown_if_one_turn_leaves_them_out(run, project):
    project.write("agent.py", AGENT.replace("RESULT", '{"messages": new} if said == "two" else "ONE"'))
    result = run(ROWS, {"idle": {"type": "expr", "assert": 'len(calls("refund")) == 0'}}, PYTHON | SCRIPTED)
    assert result.statuses("idle") == ["error"]


def test_a_silent_last_turn_does_not_borrow_an_earlier_answer(run, project):
    project.write("agent.py", AGENT.replace("RESULT", '{"messages": history + new * (said == "one")}'))
    assert only_row(run(ROWS, target=PYTHON | SCRIPTED))["output"]["answer"] is None


def test_an_error_on_turn_2_keeps_turn_1(run, project):
    project.write("agent.py", AGENT.replace("RESULT", '{"messages": new} if said == "one" else 1 / 0'))
    result = run(ROWS, target=PYTHON | SCRIPTED)
    row = only_row(result)
    assert result.code == 2
    assert "turn 2" in row["error"] and "ZeroDivisionError" in row["error"]
    assert spoken(row["output"]) == ["one", "ONE", "two"]


def test_a_turn_that_is_cut_off_is_kept_too(run, serve):
    serve("ONE", says("TW", "length"))
    row = only_row(run(ROWS, target=OPENAI | SCRIPTED))
    assert "turn 2" in row["error"]
    assert spoken(row["output"]) == ["one", "ONE", "two", "TW"]


def test_a_leak_in_an_early_turn_is_found(run, serve):
    serve("Write to ann@example.com.", "Goodbye.")
    assert run(ROWS, {"clean": {"type": "no_pii"}}, OPENAI | SCRIPTED).statuses("clean") == ["failed"]


def test_an_http_agent_gets_one_fresh_id_for_each_conversation(run):
    body = {"text": "{{ turn.message }}", "index": "{{ turn.index }}", "id": "{{ turn.conversation_id }}"}
    with Server(lambda request: {"reply": "ok"}) as server:
        target = {"type": "http", "url": server.url, "body": body, "answer": "response.reply"}
        assert run(ROWS, target=target | SCRIPTED, run={"concurrency": 1, "repeats": 2}).code == 0
    sent = [request.json for request in server.requests]
    assert [(each["text"], each["index"]) for each in sent] == [("one", 0), ("two", 1)] * 2
    assert sent[0]["id"] == sent[1]["id"] != sent[2]["id"] == sent[3]["id"]


def test_a_command_gets_the_row_with_the_messages_so_far(run):
    argv = [sys.executable, "-c", "import json, sys; print(len(json.load(sys.stdin)['messages']))"]
    output = only_row(run(ROWS, target={"type": "command", "argv": argv} | SCRIPTED))["output"]
    assert spoken(output) == ["one", "1", "two", "3"]


@pytest.mark.parametrize("turns", [[], ["one", " "], [{"role": "assistant", "content": "Hi"}]])
def test_a_bad_script_is_an_error_before_any_call(run, serve, turns):
    server = serve("unused")
    assert "`turns`" in only_row(run([{"turns": turns}], target=OPENAI | SCRIPTED))["error"]
    assert server.requests == []


@pytest.mark.parametrize(
    ("options", "replies", "said"),
    [
        ({}, ["Hi", "<think>hm</think>A1", "[END]"], ["Hi", "A1"]),
        ({}, ["Hi", "Yes, go ahead. [END]", "unused"], ["Hi", "Yes, go ahead."]),
        ({"user": USER | {"max_turns": 3}}, ["More"], ["More"] * 3),
        ({"turns": ["Opening"]}, ["A1", "[END]"], ["Opening", "A1"]),
    ],
)
def test_a_simulated_user_talks_until_it_ends_or_runs_out_of_turns(run, serve, options, replies, said):
    user, agent = serve(*replies), serve("Which order?")
    output = only_row(run(ROWS, target=OPENAI | {"base_url": agent.base_url, "user": USER} | options))[
        "output"
    ]
    assert spoken(output)[::2] == said
    assert output["usage"]["input_tokens"] == 10 * len(said)
    brief, _, *seen = user.bodies[-1]["messages"]
    assert "Return order A1." in brief["content"] and "Terse." in brief["content"]
    assert seen[:2] == [
        {"role": "assistant", "content": said[0]},
        {"role": "user", "content": "Which order?"},
    ]
    assert "Return order" not in str(agent.bodies)


@pytest.mark.parametrize(
    "replies",
    [
        ["[END]"],
        ["Hi", ""],
        ["Hi", says("I wa", "length")],
        ["Hi", Reply(b"", 500)],
        [says(None, refusal="No")],
    ],
)
def test_a_simulated_user_that_fails_is_an_error_and_not_an_ending(run, serve, replies):
    serve(*replies)
    target = OPENAI | {"base_url": serve("Hello").base_url, "user": USER}
    assert "the simulated user failed" in only_row(run(ROWS, target=target))["error"]


def test_the_simulated_users_time_is_not_latency(run, serve):
    serve(lambda body: time.sleep(3) or "Hi [END]")
    target = OPENAI | {"base_url": serve("Hello").base_url, "user": USER}
    assert only_row(run(ROWS, target=target))["output"]["latency"] < 3


def test_a_conversation_is_reused_until_its_script_changes(project, serve):
    server = serve("ok")
    scorers = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
    project.suite([{"id": "a", "turns": ["one", "two"]}], scorers, OPENAI | SCRIPTED)
    project.run(report="first.json")
    assert (project.run("--reuse", "first.json").code, len(server.requests)) == (0, 2)
    project.write("rows.jsonl", [{"id": "a", "turns": ["one", "three"]}])
    assert (project.run("--reuse", "first.json").code, len(server.requests)) == (0, 4)


def test_a_target_that_never_reads_the_turn_is_not_called(project):
    scorers = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
    with Server(lambda request: {"reply": "ok"}) as server:
        target = {
            "type": "http",
            "url": server.url,
            "body": {"q": "{{ row.order }}"},
            "answer": "response.reply",
        }
        project.suite(ROWS, scorers, target | SCRIPTED)
        result = project.run()
    assert (result.code, server.requests) == (2, [])
    assert "turn.message" in result.text


def test_the_runs_usage_includes_the_simulated_user(run, serve):
    serve("Hi", "[END]")
    result = run(ROWS, target=OPENAI | {"base_url": serve("Hello").base_url, "user": USER})
    assert (only_row(result)["output"]["usage"]["input_tokens"], result.report["usage"]["input_tokens"]) == (
        10,
        30,
    )


@pytest.mark.parametrize(
    "ban", [{"type": "contains", "expected": "guarantee"}, {"type": "regex", "pattern": "^I g"}]
)
@pytest.mark.parametrize(("first", "code"), [("I guarantee it.", 1), ("Probably.", 0)])
def test_a_ban_reads_every_turn(project, serve, ban, first, code):
    serve(first, "Goodbye.")
    project.suite(ROWS, {"no_promise": ban | {"negate": True}}, OPENAI | SCRIPTED)
    assert project.run().code == code
