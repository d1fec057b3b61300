"""Reading fields, items and tool calls, and what it means when they are not there."""

from typing import Any

from evalspec.errors import EvalspecError, NotProducedError, RowError
from evalspec.language.expr.terms import AGENT, Frame, Run, Term, blame
from evalspec.language.expr.values import NUMBERS, describe, show


def output_fault(field: str) -> EvalspecError:
    """The fault of reading an output field that has no value."""
    if field in ("answer", "data"):
        return NotProducedError(f"the agent gave no {field}")
    return RowError(
        f"the target did not report `output.{field}`. Have it do so, or drop the check that reads it."
    )


def row_fault(label: str) -> RowError:
    return RowError(f"the row has no value for `{label}`. Fill it in, or guard the read.")


def call_error_fault(tool: str | None) -> RowError:
    return RowError(
        f"the target does not say whether its call to {tool} failed. "
        "Have it give each call's `error`, or check the `result`."
    )


def output_field(field: str) -> Run:
    def run(frame: Frame) -> Any:
        value = frame["output"].get(field)
        if value is None:
            hidden = field == "tool_calls" and frame["output"].get("hidden")
            raise RowError(hidden) if hidden else output_fault(field)
        return value

    return run


def fixed_field(container: Term, key: Term, label: str, slot: Any = None) -> Run:
    """`x.name`. With a `slot`, `x` is a variable, which saves a call."""
    inner, name = container.run, key.node.value

    def of_variable(frame: Frame) -> Any:
        try:
            return frame[slot][name]
        except (KeyError, TypeError):
            raise _missing(container, inner(frame), key, name, label) from None

    def of_value(frame: Frame) -> Any:
        value = inner(frame)
        try:
            return value[name]
        except (KeyError, TypeError):
            raise _missing(container, value, key, name, label) from None

    return of_value if slot is None else of_variable


def computed_index(container: Term, key: Term, label: str) -> Run:
    def run(frame: Frame) -> Any:
        value, at = container.run(frame), _key(key, frame)
        try:
            return value[at]
        except (LookupError, TypeError):
            raise _missing(container, value, key, at, label) from None

    return run


def lenient_index(container: Term, inner: Run, key: Term) -> Run:
    """Null where a strict read would be a fault."""

    def run(frame: Frame) -> Any:
        value, at = inner(frame), _key(key, frame)
        try:
            return value[at]
        except (LookupError, TypeError):
            if container.results == 1 and type(at) is str:
                container.check_can_lack(value, at)
            if container.is_tool_call and at == "error" and type(value) is dict:
                raise call_error_fault(value.get("name")) from None
            return None

    return run


def sliced(container: Term, *bounds: Term) -> Run:
    def bound(term: Term, frame: Frame) -> int | None:
        if term.node.is_null:
            return None
        at = _key(term, frame)
        if type(at) is not int:
            raise term.unfit(at, "number")
        return at

    def run(frame: Frame) -> Any:
        value = container.run(frame)
        if type(value) not in (list, str):
            raise container.unfit(value, "list text")
        return value[bound(bounds[0], frame) : bound(bounds[1], frame)]

    return run


def tool_calls(tool: Term | None = None) -> Run:
    every = output_field("tool_calls")
    if tool is None:
        return every

    def run(frame: Frame) -> Any:
        name = tool.run(frame)
        if type(name) is not str:
            raise tool.unfit(name, "text")
        if not name:
            raise tool.fault("is blank, not the name of a tool")
        return [call for call in every(frame) if call["name"] == name]

    return run


def _key(key: Term, frame: Frame) -> str | int:
    at = key.run(frame)
    if type(at) is str or type(at) is int:
        return at
    if type(at) not in NUMBERS:
        raise key.unfit(at, "text number")
    if at % 1:
        raise key.fault(f"is {at}, not a whole number")
    return int(at)


def _missing(container: Term, value: Any, key: Term, at: str | int, label: str) -> EvalspecError:
    if container.path == ("row",):
        return row_fault(label)
    if container.path == ("output", "usage"):
        return output_fault(f"usage.{at}")
    if container.is_tool_call and at == "error" and type(value) is dict:
        return call_error_fault(value.get("name"))
    what = f"field `{at:.80}`" if type(at) is str else f"item {at}"
    if type(value) not in ((dict,) if type(at) is str else (list, str)):
        # With a container of the wrong kind for its key, either may be the wrong one.
        origin = container.origin | (key.origin if type(value) in (dict, list) else 0)
        return blame(origin, f"`{container.label}` is {describe(value)}, so it has no {what}")
    # The agent chose what to look up, or left out what was asked for.
    origin = AGENT if container.is_agents or (key.is_agents and value) else container.origin
    return blame(origin if at != "" else key.origin, f"`{container.label}` has no {what}: {show(value)}")
