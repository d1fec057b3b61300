"""What holds for Chat Completions, Responses and Anthropic alike, and where they differ."""

import json
import os

import anthropic
import openai
import pytest

from support.openai_server import calls, model_target, says, verdict
from support.server import Reply, Server

ROWS = [{"q": "Where is A1?", "answer": "Sent."}]
PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}}
TOOLS = [{"name": "lookup", "description": "Finds it.", "parameters": PARAMETERS, "result": {"sent": True}}]
LOOKS_UP = calls(("lookup", {"order": "A1"}), ("erase", {}), reasoning_content="Look first")
JUDGE = {"type": "judge", "model": "j", "rubric": "Polite."}
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}
CLEAN = {"clean": {"type": "no_pii"}}


def only_row(result):
    [row] = result.report["rows"]
    return row


def test_the_tool_loop_gives_one_output_through_any_api(run, serve, target, api):
    server = serve(LOOKS_UP, says("Sent.", reasoning_content="It left"))
    output = only_row(run(ROWS, target=target | {"system": "Help.", "tools": TOOLS}))["output"]
    looked, erased = output["tool_calls"]
    assert looked == {"name": "lookup", "arguments": {"order": "A1"}, "result": {"sent": True}, "error": None}
    assert "no tool named erase" in erased["error"]
    assert (output["answer"], output["reasoning"]) == ("Sent.", "Look first\n\nIt left")
    assert [each["role"] for each in output["messages"]] == ["user", "assistant", "tool", "tool", "assistant"]
    assert output["usage"] == {"input_tokens": 20, "output_tokens": 10}
    assert {request.path for request in server.requests} == {PATHS[api]}
    follow_up = server.bodies[1]
    assert "Look first" in json.dumps(follow_up)
    if api == "anthropic":
        assert follow_up["system"] == "Help."
        assert [block["is_error"] for block in follow_up["messages"][-1]["content"]] == [False, True]
    if api == "responses":
        assert (follow_up["instructions"], follow_up["store"]) == ("Help.", False)


def test_a_history_in_any_shape_is_sent_in_that_of_the_api(run, serve, target):
    server = serve("Yes.")
    history = [
        {"type": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "input_text", "text": "Find A1"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "lookup", "input": {}}]},
        {"type": "function_call_output", "call_id": "t1", "output": "in Lyon"},
        {"role": "assistant", "content": "Write to jo@example.com"},
        {"role": "user", "content": "Sure?"},
    ]
    result = run([{"q": history}], CLEAN, target)
    assert (result.code, only_row(result)["output"]["tool_calls"]) == (0, [])
    assert all(text in json.dumps(server.bodies) for text in ("Be brief.", "Find A1", "lookup", "in Lyon"))


def test_reasoning_goes_back_in_later_turns_too(run, serve, api):
    server = serve(LOOKS_UP, says("Sent.", reasoning_content="It left"), "Bye.")
    target = model_target(api) | {"tools": TOOLS, "turns": ["Where is A1?", "Thanks"]}
    output = only_row(run(ROWS, target=target))["output"]
    assert (output["answer"], len(output["tool_calls"])) == ("Bye.", 2)
    last = json.dumps(server.bodies[2])
    assert [last.count(text) for text in ("Where is A1?", "Look first", "It left", "Thanks")] == [1] * 4


@pytest.mark.parametrize(
    ("reason", "told"), [("length", "token limit"), ("content_filter", "content filter")]
)
def test_a_cut_reply_is_an_error_and_its_calls_are_not_run(run, serve, target, reason, told):
    server = serve(says("Her", reason, tool_calls=LOOKS_UP["choices"][0]["message"]["tool_calls"]))
    row = only_row(run(ROWS, CLEAN, target | {"tools": TOOLS}))
    assert told in row["error"]
    assert (len(server.requests), "result" in row["output"]["tool_calls"][0]) == (1, False)


def test_a_loop_resumes_at_the_step_where_the_run_stopped(project, serve, target):
    server = serve(LOOKS_UP, Reply({"error": {"message": "down"}}, 401), "Sent.")
    project.suite(ROWS, CLEAN, target | {"tools": TOOLS}, run={"retries": 0})
    assert project.run().code == 2
    assert project.run("--resume").code == 0
    assert len(server.requests) == 3
    assert server.bodies[2] == server.bodies[1]


def test_a_judge_asks_for_json_in_its_apis_way_and_may_ask_twice(run, serve, api):
    server = serve("Looks fine to me", says('{"Reason": "rude", "Verdict": false}', reasoning_content="hm"))
    result = run(ROWS, {"polite": JUDGE | {"api": api}})
    assert (result.statuses("polite"), result.scores("polite")[0]["reason"]) == (["failed"], "rude")
    field = {"chat": "response_format", "responses": "text", "anthropic": "output_config"}[api]
    assert all("json_schema" in json.dumps(body[field]) for body in server.bodies)


def test_two_spellings_of_verdict_are_two_verdicts(run, serve):
    serve('{"reason": "x", "Verdict": false, "verdict": true}')
    assert run(ROWS, {"polite": JUDGE}).statuses("polite") == ["error"]


def test_a_simulated_user_speaks_any_api(run, serve, api):
    agent, user = serve("Hello"), serve(says("Hi", reasoning_content="Greet"), "<think>Done?</think>[END]")
    playing = {"model": "u", "goal": "Greet", "api": api, "base_url": user.base_url}
    output = only_row(run(ROWS, target=model_target("chat") | {"user": playing}))["output"]
    assert [each["content"] for each in output["messages"]] == ["Hi", "Hello"]
    assert (len(agent.requests), [request.path for request in user.requests]) == (1, [PATHS[api]] * 2)


def credentials(server):
    return [(each.headers["authorization"], each.headers["x-api-key"]) for each in server.requests]


def test_each_vendors_key_goes_only_to_its_own_host(run, serve):
    openai_host, anthropic_host, other = (serve(verdict(True)) for _ in range(3))
    os.environ["ANTHROPIC_BASE_URL"] = anthropic_host.url
    os.environ |= {"OPENAI_API_KEY": "sk-openai-key", "ANTHROPIC_API_KEY": "sk-anthropic-key"}
    jury = [
        {"model": "a", "api": "responses"},
        {"model": "b", "api": "anthropic"},
        {"model": "c", "api": "anthropic", "base_url": other.url},
    ]
    judge = JUDGE | {"jury": jury, "headers": {"x-team": "7"}, "body": {"seed": 1}}
    assert run(ROWS, {"polite": judge}).code == 0
    assert credentials(openai_host) == [("Bearer sk-openai-key", None)]
    assert credentials(anthropic_host) == [(None, "sk-anthropic-key")]
    assert credentials(other) == [(None, None)]
    assert [each.requests[0].headers["x-team"] for each in (openai_host, anthropic_host)] == ["7", None]


def test_a_judges_own_key_does_not_follow_a_juror_to_another_vendor(run, serve):
    openai_host, anthropic_host = serve(verdict(True)), serve(verdict(True))
    os.environ["ANTHROPIC_BASE_URL"] = anthropic_host.url
    judge = JUDGE | {"jury": ["a", {"model": "b", "api": "anthropic"}], "api_key": "the-judges-key"}
    assert run(ROWS, {"polite": judge}).code == 0
    assert credentials(openai_host) + credentials(anthropic_host) == [
        ("Bearer the-judges-key", None),
        (None, None),
    ]


def test_anthropics_token_and_version_can_be_replaced(run, serve):
    server = serve("Hi")
    os.environ["ANTHROPIC_AUTH_TOKEN"] = "the-auth-token"
    target = model_target("anthropic") | {"input": "Hi", "base_url": server.base_url}
    run(ROWS, target=target | {"headers": {"anthropic-version": "2026-10-21"}, "body": {"max_tokens": 9}})
    assert credentials(server) == [("Bearer the-auth-token", None)]
    assert (server.requests[0].headers["anthropic-version"], server.bodies[0]["max_tokens"]) == (
        "2026-10-21",
        9,
    )


def test_a_key_is_masked_in_reasoning_and_in_a_calls_error(project, serve, target):
    key = "sk-a-key-that-the-model-knows"
    serve(calls((key, {})), says("Fine.", reasoning_content=f"I know {key}"))
    project.suite(ROWS, CLEAN, target | {"api_key": key})
    result = project.run()
    assert only_row(result)["output"]["reasoning"].startswith("I know [")
    assert key not in result.text + json.dumps(result.report)


def served(run, api, *bodies, **options):
    waiting = list(bodies)
    with Server(lambda request: waiting.pop(0)) as server:
        result = run(ROWS, CLEAN, model_target(api) | {"input": "Hi", "base_url": server.url} | options)
    return only_row(result), [request.json for request in server.requests]


def chat(reason, **choice):
    return {"choices": [{"finish_reason": reason, **choice}]}


def response(*items, status="completed", **fields):
    return {"status": status, "output": list(items), **fields}


def claude(*blocks, reason="end_turn", **fields):
    return {"content": list(blocks), "stop_reason": reason, **fields}


HALF = {"role": "assistant", "content": "Her address is"}
TEXT = {"type": "text", "text": "Done"}
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
BAD_CALL = {"code": "tool_use_failed", "message": "no fit", "failed_generation": "<f>x"}


@pytest.mark.parametrize(
    ("api", "body", "told"),
    [
        ("chat", chat("content_filter: RECITATION", message=HALF), "RECITATION"),
        ("chat", chat("function_call_filter: MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
        ("chat", chat("sensitive", message=HALF), "content filter"),
        (
            "chat",
            {"choices": [{"message": HALF, "finish_reason": "stop", "native_finish_reason": "MAX_TOKENS"}]},
            "token limit",
        ),
        ("chat", chat("insufficient_system_resource", message=HALF), "insufficient_system_resource"),
        ("chat", chat("a_new_reason", message=HALF), "a_new_reason"),
        ("chat", chat("tool_calls", message={}), "holds no call"),
        ("chat", chat("stop", message={"content": [{"type": "song", "lyrics": "la"}]}), "no shape"),
        ("chat", Reply({"error": BAD_CALL}, 400), "bad tool call: no fit. It wrote: <f>x"),
        ("chat", Reply({"error": {"code": "content_filter"}}, 400), "content filter refused this row"),
        ("responses", response(MESSAGE, status="failed", error={"code": "x", "message": "oops"}), "oops"),
        ("responses", response(MESSAGE, status="cancelled"), "cancelled"),
        ("responses", response(MESSAGE, status="incomplete"), "incomplete"),
        ("responses", response({"type": "shell_call", "call_id": "1", "action": {}}), "runs only functions"),
        ("responses", response(MESSAGE, {"type": "whisper", "text": "psst"}), "no shape"),
        ("responses", says("Wrong API"), "Responses API's shape"),
        ("anthropic", claude(TEXT, reason="refusal", stop_details={"category": "cyber"}), "cyber"),
        ("anthropic", claude(TEXT, reason="schema_enforcement_failed"), "schema_enforcement_failed"),
        ("anthropic", claude(TEXT, reason="model_context_window_exceeded"), "context"),
        ("anthropic", says("Wrong API"), "Anthropic's shape"),
    ],
)
def test_only_a_whole_reply_is_scored(run, api, body, told):
    row, _ = served(run, api, body)
    assert told in row["error"]


def test_a_paused_turn_goes_on_and_the_providers_call_gets_its_result(run):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "A1"}}
    failure = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    found = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": failure}
    offered = {"type": "web_search_20250305", "name": "web_search"}
    replies = claude(search, reason="pause_turn"), claude(found, TEXT)
    row, sent = served(run, "anthropic", *replies, tools=TOOLS, body={"tools": [offered]})
    assert sent[1]["messages"][-1] == {"role": "assistant", "content": [search]}
    assert [tool["name"] for tool in sent[0]["tools"]] == ["lookup", "web_search"]
    [call] = row["output"]["tool_calls"]
    assert (call["name"], call["error"], row["output"]["answer"]) == ("web_search", "unavailable", "Done")


def test_new_items_go_back_and_commentary_is_no_answer_but_is_read_for_leaks(run):
    remark = MESSAGE | {"phase": "commentary", "content": [{"type": "output_text", "text": "jo@example.com"}]}
    new = [{"type": "checkpoint", "id": "k"}, {"type": "teleport_call", "id": "t", "status": "completed"}]
    call = {"type": "function_call", "call_id": "1", "name": "lookup", "arguments": "{}"}
    row, sent = served(run, "responses", response(remark, *new, call), response(remark, MESSAGE), tools=TOOLS)
    assert sent[1]["input"][1:5] == [remark, *new, call]
    assert [each["name"] for each in row["output"]["tool_calls"]] == ["teleport", "lookup"]
    assert (row["output"]["answer"], row["scores"]["clean"]["status"]) == ("Done", "failed")


def test_empty_reasoning_goes_back_and_a_cost_object_is_read(run):
    asked = calls(("lookup", {}), reasoning_content="")
    done = says("Done")
    for reply in (asked, done):
        reply["usage"]["cost"] = {"request_cost": 0.25, "total_cost": 0.5}
    row, sent = served(run, "chat", asked, done, tools=TOOLS)
    assert (sent[1]["messages"][1]["reasoning_content"], row["output"]["usage"]["cost"]) == ("", 1)


def test_a_judge_falls_back_to_plain_json_where_schemas_are_refused(run, serve):
    refusal = Reply({"error": {"message": "This response_format type is unavailable now"}}, 400)
    server = serve(
        lambda body: refusal if body["response_format"]["type"] == "json_schema" else verdict(True)
    )
    assert run([{"answer": "One"}, {"answer": "Two"}], {"polite": JUDGE}).code == 0
    assert [body["response_format"]["type"] for body in server.bodies] == [
        "json_schema",
        *["json_object"] * 2,
    ]


def test_a_model_without_reasoning_is_not_asked_for_it_again(run, serve):
    refusal = Reply({"error": {"message": "Encrypted content is not supported with this model."}}, 400)
    server = serve(lambda body: refusal if "include" in body else "Hi")
    assert (
        run([{"q": "One"}, {"q": "Two"}], target=model_target("responses") | {"input": "{{ row.q }}"}).code
        == 0
    )
    assert len(server.requests) == 3


def test_the_vendors_own_clients_accept_the_test_server(serve):
    server = serve(LOOKS_UP)
    asked = [{"role": "user", "content": "Hi"}]
    strictly = {"api_key": "none", "max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=server.base_url, **strictly) as client:
        message = client.chat.completions.create(model="m", messages=asked).choices[0].message
        items = client.responses.create(model="m", input="Hi").output
    with anthropic.Anthropic(base_url=server.url, **strictly) as client:
        blocks = client.messages.create(model="m", max_tokens=9, messages=asked).content
    assert [call.function.name for call in message.tool_calls] == ["lookup", "erase"]
    assert [item.type for item in items] == ["reasoning", "function_call", "function_call"]
    assert [block.type for block in blocks] == ["thinking", "tool_use", "tool_use"]
