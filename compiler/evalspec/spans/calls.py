"""Joins what a model asked for with the span of the tool that ran. Either may be missing."""

from typing import Any

from msgspec import UNSET, Struct

from evalspec.spans.model import ModelStep, ToolRun, as_text, parsed, tool_result
from evalspec.spans.tree import Tree


class Call(Struct, eq=False):
    name: str
    id: str = ""
    arguments: Any = UNSET
    step: ModelStep | None = None
    run: ToolRun | None = None
    shown: Any = UNSET
    """The result as a model was shown it."""

    @property
    def result(self) -> Any:
        return self.shown if self.run is None or self.run.result is UNSET else self.run.result

    @property
    def is_typed_output(self) -> bool:
        """Pydantic AI's answer comes as a call that is no tool."""
        return self.run is None and (self.name == "final_result" or self.name.startswith("final_result_"))

    def as_fields(self, tree: Tree) -> dict[str, Any]:
        fields = {"name": self.name, "arguments": self.arguments, "result": self.result}
        source = self.run or self.step
        assert source is not None
        if self.run is not None:
            failure = self.run.failure
            if failure == "":
                failure = as_text(self.result) if self.result not in (UNSET, None, "") else "failed"
            fields["error"] = failure
        fields["agent"] = tree.agent(source.span) or UNSET
        return {name: value for name, value in fields.items() if value is not UNSET}


def join_calls(steps: list[ModelStep], runs: list[ToolRun]) -> list[Call]:
    """In the order in which they were asked for."""
    calls = _requests(steps)
    for run in runs:
        call = _request_of(run, calls)
        if call is None:
            calls.append(Call(run.name, str(run.call_id or ""), run.arguments, run=run))
            continue
        call.run = run
        # The framework may have changed the arguments since the model gave them.
        if type(run.arguments) is dict and run.arguments and not _has_same_arguments(call, run):
            call.arguments = run.arguments
    return sorted(calls, key=_time)


def _time(call: Call) -> int:
    if call.step is not None:
        return call.step.span.end
    assert call.run is not None
    return call.run.span.start


def _requests(steps: list[ModelStep]) -> list[Call]:
    calls: list[Call] = []
    waiting: dict[str, Call] = {}
    for step in steps:
        # Models reuse ids, so the latest result with an id belongs to the latest call with it.
        _take_results(step.inputs[::-1], waiting)
        for message in step.outputs:
            for each in message.get("tool_calls", ()):
                name, arguments = each["function"]["name"], parsed(each["function"]["arguments"] or "{}")
                calls.append(Call(name, each["id"], arguments, step))
                waiting[each["id"]] = calls[-1]
        _take_results(step.outputs, waiting)
    return calls


def _take_results(messages: list[dict[str, Any]], waiting: dict[str, Call]) -> None:
    for message in messages:
        if message.get("tool_call_id") and message["tool_call_id"] in waiting:
            waiting.pop(message["tool_call_id"]).shown = tool_result(message["content"])


def _request_of(run: ToolRun, calls: list[Call]) -> Call | None:
    def likelihood(call: Call) -> tuple[bool, bool, int]:
        return call.id == run.call_id, _has_same_arguments(call, run), _time(call)

    open_calls = [
        call
        for call in calls
        if call.name == run.name and call.run is None and call.step and call.step.span.start <= run.span.start
        if not (run.call_id and call.id) or call.id == run.call_id
    ]
    return max(open_calls, key=likelihood, default=None)


def _has_same_arguments(call: Call, run: ToolRun) -> bool:
    """LangChain's span has a lone argument without its name."""
    values = list(call.arguments.values()) if type(call.arguments) is dict else []
    return bool(call.arguments == run.arguments or values == [run.arguments])
