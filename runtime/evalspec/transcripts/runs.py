"""What a function returned: output fields, or a framework's own result as its worker wrote it."""

from typing import Any

from evalspec.errors import RowError
from evalspec.results import Output
from evalspec.transcripts.endings import finish_reason, why_not_completed
from evalspec.transcripts.outputs import build_output, set_usage
from evalspec.transcripts.reading import to_text
from evalspec.transcripts.usage import reply_usage

_TRACE = "so the result does not show all tool calls. Set `trace: true` on the target."
_LONE_REPLY = (
    "the function returned one reply of a model, which does not show the tool calls before it. "
    "Return all the messages as a list, or set `trace: true` on the target."
)


def read_result(result: Any, function: str) -> Output:
    match result:
        case {"__evalspec_run__": {"problem": problem}}:
            raise RowError(f"{function} returned {problem}.")
        case {"__evalspec_run__": {"state": state}}:
            return read_result(state, function)
        case {"__evalspec_run__": run}:
            return _from_run(run)
        case {"type": "ai", "content": _} | {"type": "message", "role": "assistant", "content": _}:
            return _from_reply([result])
        case {"object": "chat.completion", "choices": [choice, *_]}:
            about = {"finish_reason": finish_reason(choice), "usage": result.get("usage")}
            return _from_reply([choice["message"] | about | {"model": result.get("model")}])
        case {"object": "response", "output": list(items), "status": _}:
            unfinished = why_not_completed(result)
            if unfinished:
                raise RowError(f"the reply that {function} returned {unfinished}.")
            return _from_reply(
                items, result.get("usage") and result["usage"] | {"model": result.get("model")}
            )
        case {"messages": list(), "structured_response": typed} if typed is not None:
            return _without_typed_call(build_output({"answer": to_text(typed)} | result))
        case dict():
            return build_output(result)
        case [dict(), *_]:
            return build_output({"messages": result})
    raise RowError(
        f"{function} returned {result!r:.80}. Return text, a dict of output fields, a list of messages, or "
        "the result of the OpenAI Agents SDK, LangGraph, Pydantic AI or Anthropic's SDK."
    )


def _from_run(run: dict[str, Any]) -> Output:
    final = run.get("output")
    typed = {} if isinstance(final, str) else {"data": final}
    output = build_output({"messages": run["messages"], "answer": final, **typed})
    notes = list(run.get("notes", ()))
    for call in output.tool_calls or ():
        # The provider's own calls have no note.
        note = next((each for each in notes if each["name"] == call.name), None)
        if note is not None:
            notes.remove(note)
            call.agent, call.error = note["agent"], call.error or note.get("error", call.error)
    if run.get("usage"):
        set_usage(output, [part for each in run["usage"] for part in reply_usage(each)])
    if run.get("hidden"):
        output.tool_calls, output.hidden = None, f"{run['hidden']}, {_TRACE}"
    return output


def _from_reply(items: list[Any], usage: Any = None) -> Output:
    """A reply that asks for no tool may be the last of a loop."""
    output = build_output({"messages": items, "usage": usage})
    if not output.tool_calls:
        output.tool_calls, output.hidden = None, _LONE_REPLY
        set_usage(output, [])
    return output


def _without_typed_call(output: Output) -> Output:
    """LangChain may have the model give typed output as a call that is no tool."""
    output.tool_calls = [
        call
        for call in output.tool_calls or ()
        if not str(call.result).startswith("Returning structured response")
    ]
    return output
