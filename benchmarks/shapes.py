"""A row as a conversation with one tool call, in each shape that evalspec reads."""

import json

from workload import Json

TOOL, CALL_ID, RESULT = "lookup_order", "call_1", '{"ok": true}'


def arguments(row: Json) -> Json:
    return {"order_id": row["order_id"]}


def chat(row: Json) -> list[Json]:
    function = {"name": TOOL, "arguments": json.dumps(arguments(row))}
    return [
        {"role": "user", "content": row["message"]},
        {"role": "assistant", "tool_calls": [{"id": CALL_ID, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": CALL_ID, "content": RESULT},
        {"role": "assistant", "content": row["answer"]},
    ]


def responses(row: Json) -> list[Json]:
    return [
        {"role": "user", "content": row["message"]},
        {"type": "function_call", "call_id": CALL_ID, "name": TOOL, "arguments": json.dumps(arguments(row))},
        {"type": "function_call_output", "call_id": CALL_ID, "output": RESULT},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": row["answer"]}]},
    ]


def anthropic(row: Json) -> list[Json]:
    call = {"type": "tool_use", "id": CALL_ID, "name": TOOL, "input": arguments(row)}
    return [
        {"role": "user", "content": row["message"]},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": CALL_ID, "content": RESULT}]},
        {"role": "assistant", "content": [{"type": "text", "text": row["answer"]}]},
    ]


def langchain(row: Json) -> list[Json]:
    return [
        {"type": "human", "content": row["message"]},
        {"type": "ai", "content": "", "tool_calls": [{"id": CALL_ID, "name": TOOL, "args": arguments(row)}]},
        {"type": "tool", "tool_call_id": CALL_ID, "content": RESULT, "status": "success"},
        {"type": "ai", "content": row["answer"]},
    ]


def pydantic_ai(row: Json) -> list[Json]:
    tool = {"tool_name": TOOL, "tool_call_id": CALL_ID}
    return [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": row["message"]}]},
        {"kind": "response", "parts": [{"part_kind": "tool-call", "args": arguments(row), **tool}]},
        {"kind": "request", "parts": [{"part_kind": "tool-return", "content": RESULT, **tool}]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": row["answer"]}]},
    ]


SHAPES = {shape.__name__: shape for shape in (chat, responses, anthropic, langchain, pydantic_ai)}


def otlp_export(number: int, row: Json) -> Json:
    """One trace, in the GenAI conventions: a model asks for the tool, the tool runs, the model answers."""
    call = {"type": "tool_call", "id": CALL_ID, "name": TOOL, "arguments": arguments(row)}
    turns = [
        {"role": "user", "parts": [{"type": "text", "content": row["message"]}]},
        {"role": "assistant", "parts": [call]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": CALL_ID, "response": RESULT}]},
        {"role": "assistant", "parts": [{"type": "text", "content": row["answer"]}]},
    ]
    asks, answers = (
        {
            "operation.name": "chat",
            "input.messages": json.dumps(turns[:reply]),
            "output.messages": json.dumps([turns[reply]]),
        }
        for reply in (1, 3)
    )
    runs = {
        "operation.name": "execute_tool",
        "tool.name": TOOL,
        "tool.call.id": CALL_ID,
        "tool.call.arguments": json.dumps(arguments(row)),
        "tool.call.result": RESULT,
    }
    steps = [{"operation.name": "invoke_agent"}, asks, runs, answers]
    spans = [_span(number, place, attributes) for place, attributes in enumerate(steps, 1)]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def _span(trace: int, place: int, attributes: dict[str, str]) -> Json:
    """The first is the parent of the others."""
    return {
        "traceId": f"{trace + 1:032x}",
        "spanId": f"{place:016x}",
        "parentSpanId": "" if place == 1 else f"{1:016x}",
        "name": attributes["operation.name"],
        "startTimeUnixNano": str(place * 10**9),
        "endTimeUnixNano": str((5 if place == 1 else place + 1) * 10**9),
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in attributes.items()
        ],
    }
