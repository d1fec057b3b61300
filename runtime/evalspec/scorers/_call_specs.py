"""The calls that a suite expects or forbids, and how an actual call differs from one."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec import UNSET, Struct

from evalspec.errors import RowError
from evalspec.kinds import parse_embedded_json
from evalspec.phrases import clip
from evalspec.results import ToolCall
from evalspec.scorers._json_values import Difference, differences
from evalspec.scorers._text import quote

# `id`, `type` and `index` come with calls that were copied from a transcript.
_KEYS = frozenset({"name", "arguments", "result", "id", "type", "index"})


class Comparison(Struct, frozen=True):
    exact: bool = False
    ignored: Collection[str] = ()
    lenient: bool = False
    """Whether what the agent did not produce is taken to be as wanted."""

    def differences(self, wanted: ToolCall, call: ToolCall) -> Iterator[Difference]:
        unknown = (
            self.lenient and lacks_arguments(call) and type(call.arguments) is not type(wanted.arguments)
        )
        if wanted.arguments is not UNSET and not unknown:
            # A call to a tool without parameters is often reported with none.
            arguments = {} if call.arguments in (UNSET, None, "") and not wanted.arguments else call.arguments
            yield from differences(wanted.arguments, arguments, self.exact, self.ignored, ("arguments",))
        if wanted.result is not UNSET and not (self.lenient and call.result is UNSET):
            yield from differences(wanted.result, call.result, False, self.ignored, ("result",))

    def fits(self, wanted: ToolCall, call: ToolCall) -> bool:
        return next(self.differences(wanted, call), None) is None


def lacks_arguments(call: ToolCall) -> bool:
    """Text is JSON that did not parse, unless the tool takes plain text."""
    return call.arguments is UNSET or call.arguments is None or type(call.arguments) is str


def is_incomplete(call: ToolCall) -> bool:
    return call.result is UNSET or lacks_arguments(call)


def signature(call: ToolCall) -> str:
    if call.arguments is UNSET:
        return call.name
    if type(call.arguments) is not dict:
        return f"{call.name}({quote(call.arguments, 60)})"
    arguments = ", ".join(f"{key}={quote(value, 40)}" for key, value in call.arguments.items())
    return f"{call.name}({clip(arguments, 80)})"


def parse_calls(value: Any, option: str, arguments_key: str = "arguments") -> list[ToolCall]:
    value = parse_embedded_json(value)
    if type(value) is list:
        return [call for item in value for call in parse_calls(item, option, arguments_key)]
    if type(value) is dict:
        return [_call(value, option, arguments_key)]
    if type(value) is str and not any(mark in value for mark in "[{(*"):
        names = [name.strip() for name in value.split(",")]
        if all(names):
            return [ToolCall(name) for name in names]
    raise RowError(
        f"`{option}` holds {quote(value)}. Give whole tool names, calls as valid JSON, or [] for no calls."
    )


def _call(call: dict[str, Any], option: str, arguments_key: str) -> ToolCall:
    if type(function := call.get("function")) is dict:
        call = {key: value for key, value in call.items() if key != "function"} | function
    name = call.get("name")
    if type(name) is not str or not name.strip():
        raise RowError(f"`{option}` holds {quote(call)}. Each call needs a `name`.")
    # Passing over a key would leave the arguments or the result under it unchecked.
    for key in call:
        if key not in _KEYS and key != arguments_key:
            raise RowError(
                f"the call to {name} in `{option}` has the key `{key}`. A call has name, arguments and "
                f"result. If that key holds the arguments, set `arguments_key: {key}`."
            )
    arguments = parse_embedded_json(call.get(arguments_key, call.get("arguments")))
    if type(arguments) is str and arguments[:1] in ("", "{"):
        raise RowError(
            f"the arguments of {name} in `{option}` are {quote(arguments)}. Give a JSON object, or none."
        )
    result = parse_embedded_json(call.get("result", UNSET))
    return ToolCall(name, UNSET if arguments is None else arguments, result)
