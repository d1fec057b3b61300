"""A scripted chat reply as the Responses API or Anthropic gives it, and what those two ask of a request."""

import json
from functools import cache

from pydantic import TypeAdapter

# Both vendors' types take a while to import, and most tests need neither.


@cache
def request_type(path):
    if path == "/v1/responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

        return TypeAdapter(ResponseCreateParamsNonStreaming)
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    return TypeAdapter(MessageCreateParamsNonStreaming)


def sealed(reasoning):
    """What stands for the provider's signature or encryption."""
    return f"sealed:{reasoning[::-1]}"


def as_response(reply, number):
    from openai.types.responses import Response

    [choice] = reply["choices"]
    message, output = choice["message"], []
    if message.get("reasoning_content"):
        thought = message["reasoning_content"]
        summary = [{"type": "summary_text", "text": thought}]
        output.append({"type": "reasoning", "summary": summary, "encrypted_content": sealed(thought)})
    if message.get("content") or message.get("refusal"):
        part = {"type": "output_text", "text": message["content"], "annotations": []}
        part = {"type": "refusal", "refusal": message["refusal"]} if message.get("refusal") else part
        output.append({"type": "message", "role": "assistant", "status": "completed", "content": [part]})
    for call in message.get("tool_calls", ()):
        output.append({"type": "function_call", "call_id": f"{call['id']}-{number}", **call["function"]})
    cut = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(choice["finish_reason"])
    inputs, cached, outputs = _tokens(reply)
    usage = {"input_tokens": inputs, "output_tokens": outputs, "total_tokens": inputs + outputs}
    usage["input_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    response = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": reply["model"],
        "status": "incomplete" if cut else "completed",
        "incomplete_details": cut and {"reason": cut},
        "output": [item | {"id": f"item_{number}_{index}"} for index, item in enumerate(output)],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": reply.get("usage") and usage,
    }
    return Response.model_validate(response).to_dict()


def as_anthropic_message(reply, number):
    from anthropic.types import Message

    [choice] = reply["choices"]
    message, blocks = choice["message"], []
    if message.get("reasoning_content"):
        thought = message["reasoning_content"]
        blocks.append({"type": "thinking", "thinking": thought, "signature": sealed(thought)})
    if message.get("content") or message.get("refusal"):
        blocks.append({"type": "text", "text": message["content"] or message["refusal"]})
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": f"{call['id']}-{number}", "name": name, "input": arguments})
    reasons = {
        "stop": "end_turn",
        "tool_calls": "tool_use",
        "length": "max_tokens",
        "content_filter": "refusal",
    }
    inputs, cached, outputs = _tokens(reply)
    whole = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": reply["model"],
        "content": blocks,
        "stop_reason": reasons[choice["finish_reason"]],
        "usage": {
            "input_tokens": inputs - cached,
            "cache_read_input_tokens": cached,
            "output_tokens": outputs,
        },
    }
    return Message.model_validate(whole).to_dict()


def responses_problem(body):
    items = [] if isinstance(body["input"], str) else body["input"]
    kinds = ("function_call", "function_call_output")
    asked, answered = (
        sorted(item["call_id"] for item in items if item.get("type") == kind) for kind in kinds
    )
    if asked != answered:
        return f"the calls {asked} have the outputs {answered}"
    for item in items:
        is_lost = item.get("type") == "reasoning" and body.get("store") is False
        if is_lost and item.get("encrypted_content") != sealed(item["summary"][0]["text"]):
            return f"the reasoning {item['id']} was not found"
    return None


def anthropic_problem(body):
    waiting = []
    for message in body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if message["role"] not in ("user", "assistant") or not blocks:
            return f"{message} is no turn"
        if waiting != [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]:
            return f"the results of {waiting} must be in the next message"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            if block["type"] == "text" and not block["text"].strip():
                return "text must not be blank"
            if block["type"] == "thinking" and block["signature"] != sealed(block["thinking"]):
                return "a thinking block was changed"
    return f"{waiting} have no results" if waiting else None


def _tokens(reply):
    usage = reply.get("usage") or {}
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens", 0)
    return usage.get("prompt_tokens", 0), cached, usage.get("completion_tokens", 0)
