"""Takes the result objects of agent frameworks apart, without importing any of them.

Each becomes `{RUN: fields}`, which `transcripts/runs.py` reads.
"""

import json
from collections.abc import Callable
from typing import Any

RUN = "__evalspec_run__"
Fields = dict[str, Any]
ToJson = Callable[[Any], Any]

_UNFINISHED = {"problem": "a streamed run that has not ended. Read its stream to the end first"}


def taken_apart(value: Any, to_json: ToJson) -> Any:
    """None for a value that is no result of a framework."""
    for kind in type(value).__mro__:
        take = _TAKERS.get((kind.__module__.partition(".")[0], kind.__name__))
        if take is not None:
            try:
                return {RUN: take(value, to_json)}
            except AttributeError as error:
                return {
                    RUN: {"problem": f"a {type(value).__name__} of a version that is not known ({error})"}
                }
    return None


def _openai_agents(result: Any, to_json: ToJson) -> Fields:
    if not getattr(result, "is_complete", True):
        return _UNFINISHED
    given = [{"role": "user", "content": result.input}] if isinstance(result.input, str) else result.input
    items = [item for item in result.new_items if item.type != "tool_approval_item"]
    messages = [each for each in given[-1:] if each.get("role") == "user"]
    calls: dict[Any, Fields] = {}
    notes = []
    hidden = None
    for item in items:
        message = dict(item.to_input_item())
        messages.append(message)
        if "name" in message and "call_id" in message:
            notes.append({"name": message["name"], "agent": item.agent.name})
            calls[message["call_id"]] = notes[-1]
        elif message.get("type") == "function_call_output" and message["call_id"] in calls:
            note = calls[message["call_id"]]
            note.update(_outcome(item, note["name"]))
            if _origin(item) == "agent_as_tool":
                hidden = f"the tool {note['name']} is an agent"
            elif isinstance(message["output"], str) and not isinstance(getattr(item, "output", ""), str):
                # The model was given its `repr`.
                message["output"] = _as_json(item.output, message["output"], to_json)
    usage = result.context_wrapper.usage
    is_nested = bool(notes) and usage.requests > len(result.raw_responses)
    models = {_model_name(each.model) for each in (result.last_agent, *(item.agent for item in items))}
    model = models.pop() if len(models) == 1 and not is_nested else None
    parts = [usage] if is_nested else [each.usage for each in result.raw_responses]
    return {
        "messages": messages,
        "output": result.final_output,
        "notes": notes,
        "usage": [{**to_json(each), "model": model} for each in parts],
        "hidden": hidden or ("a tool ran another agent" if is_nested else None),
    }


def _origin(item: Any) -> Any:
    origin = getattr(item, "tool_origin", None)
    return origin and origin.type


def _outcome(item: Any, name: str) -> Fields:
    """The SDK keeps a failure only as the words that it told the model. Nothing if that cannot be told."""
    output = getattr(item, "output", None)
    if isinstance(output, str):
        if output.startswith(("An error occurred while running the tool", f"Tool '{name}' timed out after")):
            return {"error": output}
        tool = next((each for each in item.agent.tools if getattr(each, "name", None) == name), None)
        if getattr(tool, "_failure_error_function", item) is not None:
            return {}
    return {} if _origin(item) == "mcp" else {"error": None}


def _as_json(value: Any, otherwise: str, to_json: ToJson) -> str:
    try:
        return json.dumps(to_json(value), ensure_ascii=False)
    except TypeError:
        return otherwise


def _model_name(model: Any) -> str | None:
    name = getattr(model, "model", model)
    return name if isinstance(name, str) else None


def _pydantic_ai(result: Any, to_json: ToJson) -> Fields:
    if not getattr(result, "is_complete", True):
        return _UNFINISHED
    messages = json.loads(result.new_messages_json())
    usage = result.usage if hasattr(result.usage, "requests") else result.usage()
    fields = {"messages": messages, "output": getattr(result, "output", None)}
    has_called = any(part["part_kind"] == "tool-call" for each in messages for part in each["parts"])
    if has_called and usage.requests > sum(each["kind"] == "response" for each in messages):
        fields["hidden"] = "a tool ran another agent"
        fields["usage"] = [{"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}]
    return fields


def _anthropic_runner(runner: Any, to_json: ToJson) -> Fields:
    """A runner keeps its conversation, but the tokens of its last reply only."""
    last = runner._last_message
    if last is None:
        return {"problem": "a tool runner that has not run. Call its `until_done()` first"}
    messages = list(runner._params["messages"])
    # Older versions leave the last reply out.
    if messages[-1]["role"] != "assistant" and getattr(last, "stop_reason", "tool_use") != "tool_use":
        messages.append({"role": "assistant", "content": last.content})
    if messages[-1]["role"] != "assistant":
        return {"problem": "a tool runner that stopped before the model had answered"}
    messages[-1] = {**messages[-1], "stop_reason": getattr(last, "stop_reason", None)}
    return {"messages": messages}


def _langgraph(output: Any, to_json: ToJson) -> Fields:
    return {"state": output.value}


_TAKERS: dict[tuple[str, str], Callable[[Any, ToJson], Fields]] = {
    ("agents", "RunResultBase"): _openai_agents,
    ("pydantic_ai", "AgentRunResult"): _pydantic_ai,
    ("pydantic_ai", "StreamedRunResult"): _pydantic_ai,
    ("anthropic", "BaseToolRunner"): _anthropic_runner,
    ("langgraph", "GraphOutput"): _langgraph,
}
