"""Turns the fields that a target reports into an `Output`."""

from collections.abc import Mapping
from typing import Any

from evalspec.errors import RowError
from evalspec.results import Metered, Output, ToolCall
from evalspec.transcripts.chat import objects, read_call
from evalspec.transcripts.messages import read_messages
from evalspec.transcripts.reading import Message, Reading, to_text
from evalspec.transcripts.thinking import split_thinking
from evalspec.transcripts.usage import measure, needs_price, read_usage, reported_usage

FIELDS = ("answer", "tool_calls", "trace_id", "messages", "data", "latency", "usage")
"""Those that a target can give."""
_FIELDS = frozenset(FIELDS)


def build_output(fields: Mapping[str, Any]) -> Output:
    """`fields` are JSON values. Those that are no output field go into `data`."""
    get = fields.get
    answer, calls, messages = get("answer"), get("tool_calls"), get("messages")
    output = Output(None, None, None) if messages is None else _from_messages(messages, calls is None)
    if calls is not None:
        output.tool_calls = [read_call(call) for call in objects(calls, "tool_calls")]
    if answer is not None:
        thought, text = split_thinking(answer) if type(answer) is str else ("", to_text(answer))
        output.answer = text if text or text == answer else None
        output.reasoning = thought or output.reasoning
    output.data = data = get("data")
    if not _FIELDS.issuperset(fields):
        others = {name: value for name, value in fields.items() if name not in _FIELDS}
        output.data = others if data is None else others | (data if type(data) is dict else {"data": data})
        if type(others.get("reasoning")) is str:
            output.reasoning = others["reasoning"]
    if get("trace_id") is not None:
        output.trace_id = str(fields["trace_id"])
    if get("latency") is not None:
        output.latency = measure(fields["latency"], "latency")
    if get("usage") is not None:
        named = {part.models for part in output.metered or ()}
        set_usage(output, read_usage(fields["usage"], *(named.pop() if len(named) == 1 else ())))
    return output


def output_of(reading: Reading) -> Output:
    reasoning = "\n\n".join(reading.thoughts) or None
    return Output(reading.answer, reading.calls, None, reading.messages, reasoning=reasoning)


def set_usage(output: Output, parts: list[Metered]) -> None:
    output.usage = reported_usage(parts)
    output.metered = parts if needs_price(parts) else None


def credit_only(output: Output, own: list[Message]) -> Output:
    """Narrows what was read from all its messages to the last, its `own`, and returns what those give."""
    messages = output.messages or []
    whole, latest = read_messages(messages), output_of(read_messages(own))
    if output.tool_calls is not None and _asked(output.tool_calls) == _asked(whole.calls):
        output.tool_calls = output.tool_calls[len(whole.calls) - len(latest.tool_calls or ()) :]
    if output.answer == whole.answer:
        output.answer = latest.answer
    if output.metered and output.metered[0].message is not None:
        start = next((at for at, each in enumerate(messages) if own and each is own[0]), len(messages))
        set_usage(output, [part for part in output.metered if (part.message or 0) >= start])
    return latest


def _from_messages(messages: Any, gives_calls: bool) -> Output:
    reading = read_messages(objects(messages, "messages"))
    if reading.strays and gives_calls:
        raise RowError(
            f"the message {reading.strays[0]!r:.120} is the result of a call that `messages` does not show. "
            "Give the whole transcript, or give `answer` and `tool_calls` in its place."
        )
    if reading.unfinished:
        raise RowError(f"the last reply in `messages` {reading.unfinished}.")
    output = output_of(reading)
    if any(part.input_tokens for part in reading.metered):
        set_usage(output, reading.metered)
        # Some of them may yet prove to be history.
        output.metered = reading.metered
    return output


def _asked(calls: list[ToolCall]) -> list[tuple[str, Any]]:
    return [(call.name, call.arguments or {}) for call in calls]
