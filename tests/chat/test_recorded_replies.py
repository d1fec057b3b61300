"""Replies that real providers gave, served again."""

import json
import re

import pytest

from support.openai_server import model_target, says
from support.project import SHARED_DATA, needs_shared_data
from support.server import Reply, Server

pytestmark = needs_shared_data

FOLDER = SHARED_DATA / "model-replies"
ANY_RUN = {"ran": {"type": "expr", "assert": "output.latency >= 0"}}


def lines(name):
    path = FOLDER / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def functions(body):
    """The calls that are the caller's to run."""
    if "choices" in body:
        return [call["function"]["name"] for call in body["choices"][0]["message"].get("tool_calls") or ()]
    items = body.get("output") or body.get("content") or ()
    return [item["name"] for item in items if item["type"] in ("function_call", "tool_use")]


def observed(row, body):
    output, asked = row["output"], len(functions(body))
    calls = output["tool_calls"]
    ours, providers = calls[len(calls) - asked :], calls[: len(calls) - asked]
    return {
        "text": (output["answer"] or "").strip(),
        "tool_calls": [{"name": call["name"], "arguments": call["arguments"]} for call in ours],
        "server_tools": [call["name"] for call in providers],
        "whole": "error" not in row or "still calling tools" in row["error"],
        **output.get("usage", {}),
    }


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_every_reply_gives_what_it_should(run, api):
    replies = {line["id"]: line for line in lines(api) if line["status"] == 200}

    def answer(request):
        return replies[(request.json.get("messages") or request.json["input"])[0]["content"]]["body"]

    with Server(answer) as server:
        target = model_target(api) | {"base_url": server.url, "input": "{{ row.id }}", "max_steps": 1}
        rows = run([{"id": each} for each in replies], ANY_RUN, target).report["rows"]
    assert len(rows) == len(replies) > 50
    for row in rows:
        line = replies[row["id"]]
        assert row["output"], row
        seen = observed(row, line["body"])
        assert {key: seen.get(key) for key in line["expect"]} == line["expect"], (row["id"], row.get("error"))


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_every_error_is_told_in_the_providers_words(run, api):
    for line in (each for each in lines(api) if each["status"] != 200):
        with Server(lambda request, line=line: Reply(line["body"], line["status"])) as server:
            target = model_target(api) | {"base_url": server.url, "input": "Hi"}
            result = run([{"id": "a"}], ANY_RUN, target)
        assert result.code == 2
        assert line["expect"]["error"][:60] in " ".join(each["message"] for each in result.report["errors"])


def outline(items):
    """What the provider checks in a follow-up: the order, the ids, and the reasoning byte for byte."""
    keys = ("type", "call_id", "tool_use_id", "name", "encrypted_content", "signature", "thinking", "input")
    entries = []
    for item in items:
        parts = item["content"] if "role" in item else [item]
        for part in parts if isinstance(parts, list) else ():
            if part["type"] not in ("text", "input_file"):
                entries.append((item.get("role"), {key: part[key] for key in keys if part.get(key)}))
    # The recording's client put the response's id before each call's.
    return re.sub(r"resp_\w+:", "", json.dumps(entries, sort_keys=True))


@pytest.mark.parametrize("loop", lines("loops"), ids=lambda loop: loop["id"])
def test_follow_up_requests_have_the_recorded_shape(run, loop):
    steps, api = loop["steps"], loop["protocol"]
    waiting = [step["body"] for step in steps]
    tools = [
        {"name": each["name"], "parameters": each.get("parameters") or each["input_schema"], "result": "ok"}
        for each in steps[0]["request"]["tools"]
    ]
    with Server(lambda request: waiting.pop(0)) as server:
        target = model_target(api) | {"base_url": server.url, "input": "Hi", "tools": tools}
        [row] = run([{"id": "a"}], ANY_RUN, target).report["rows"]
    field = "input" if api == "responses" else "messages"
    for request, step in zip(server.requests, steps, strict=True):
        assert outline(request.json[field]) == outline(step["request"][field])
        for sent, recorded in zip(request.json["tools"], step["request"]["tools"], strict=True):
            assert sent.keys() <= recorded.keys()
    output, expected = row["output"], [step["expect"] for step in steps]
    assert output["answer"].strip() == expected[-1]["text"]
    assert [{key: call[key] for key in ("name", "arguments")} for call in output["tool_calls"]] == [
        call for each in expected for call in each["tool_calls"]
    ]
    for measure in ("input_tokens", "output_tokens"):
        counts = [each.get(measure) for each in expected]
        assert output.get("usage", {}).get(measure) == (None if None in counts else sum(counts))


@pytest.mark.parametrize("reply_id", ["c-bde5f2", "c-5605ad", "c-bc4675"])
def test_the_habits_of_compatible_servers(run, reply_id):
    [body] = [line["body"] for line in lines("chat") if line["id"] == reply_id]
    waiting = [body, says("Done")]
    waiting[1]["usage"]["cost"] = 0
    with Server(lambda request: waiting.pop(0)) as server:
        target = model_target("chat") | {"base_url": server.url, "input": "Hi"}
        [row] = run([{"id": "a"}], ANY_RUN, target).report["rows"]
    if reply_id == "c-bde5f2":
        _, asked, answered = server.requests[1].json["messages"]
        assert asked["extra_content"] == body["choices"][0]["message"]["extra_content"]
        assert asked["tool_calls"][0]["id"] == answered["tool_call_id"] != ""
    elif reply_id == "c-5605ad":
        assert not {"audio", "function_call"} & row["output"]["messages"][1].keys()
    else:
        assert row["output"]["usage"]["cost"] == body["usage"]["cost_details"]["upstream_inference_cost"] > 0
