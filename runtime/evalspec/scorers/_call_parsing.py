"""Reads the calls that a suite or a row expects or forbids."""

from collections.abc import Collection
from typing import Any

from msgspec import UNSET, Struct

from evalspec.datasets.cells import BOOLEAN_WORDS
from evalspec.errors import RowError
from evalspec.kinds import parse_embedded_json
from evalspec.results import ToolCall
from evalspec.scorers._json_values import Choice
from evalspec.scorers._text import quote
from evalspec.transcripts.tool_results import WRAPPER_KEYS, unwrapped

# `id`, `type`, `index` and `agent` come with calls that were copied from a transcript.
_KEYS = frozenset({"name", "result", "error", "id", "type", "index", "agent"})
_MEANT_AS_CHOICE = ("oneof", "anyof", "optional")


class CallReader(Struct, frozen=True):
    option: str
    arguments_key: str = "arguments"
    ignored_keys: Collection[str] = ()

    def calls(self, value: Any) -> list[ToolCall]:
        value = parse_embedded_json(value)
        if type(value) is list:
            return [call for item in value for call in self.calls(item)]
        if type(value) is dict:
            return [self._call(value)]
        if type(value) is str and not any(mark in value for mark in "[{(*"):
            names = [name.strip() for name in value.split(",")]
            if all(names):
                return [ToolCall(name) for name in names]
        raise RowError(
            f"`{self.option}` holds {quote(value)}. "
            "Give whole tool names, calls as valid JSON, or [] for no calls."
        )

    def _call(self, call: dict[str, Any]) -> ToolCall:
        if type(call.get("function")) is dict:
            call = {key: value for key, value in call.items() if key != "function"} | call["function"]
        if self.ignored_keys:
            call = {key: value for key, value in call.items() if key not in self.ignored_keys}
        name = call.get("name")
        if type(name) is not str or not name.strip():
            raise RowError(f"`{self.option}` holds {quote(call)}. Each call needs a `name`.")
        key = self.arguments_key if self.arguments_key in call else "arguments"
        # Passing over a key would leave the arguments or the result under it unchecked.
        unknown = [each for each in call if each not in _KEYS and each != key]
        if unknown:
            raise RowError(
                f"the call to {name} in `{self.option}` has {', '.join(f'`{each}`' for each in unknown)}. "
                f"A call has name, arguments, result and error. {self._advice(call, key, unknown)}"
            )
        arguments = parse_embedded_json(call.get(key))
        if type(arguments) is str and arguments[:1] in ("", "{"):
            raise RowError(
                f"the arguments of {name} in `{self.option}` are {quote(arguments)}. "
                "Give a JSON object, or none."
            )
        wanted = ToolCall(name, UNSET if arguments is None else _with_choices(arguments))
        if "result" in call:
            result = unwrapped(call["result"])
            if type(result) is dict and not WRAPPER_KEYS.isdisjoint(result):
                raise RowError(
                    f"the result of {name} in `{self.option}` names MCP's wrapper, which is taken off. "
                    "Write `error: true` or `false` for `isError`, and the tool's own value as `result`."
                )
            wanted.result = _with_choices(result)
        if "error" in call:
            wanted.error = "failed" if _means_failure(call["error"]) else None
        return wanted

    def _advice(self, call: dict[str, Any], key: str, unknown: list[str]) -> str:
        objects = [each for each in unknown if type(parse_embedded_json(call[each])) is dict]
        holder = objects[0] if objects and type(parse_embedded_json(call.get(key))) is not dict else None
        others = [*self.ignored_keys, *(each for each in unknown if each != holder)]
        ignore = f"`ignore_call_keys: [{', '.join(others)}]`"
        if holder is None:
            return f"To pass over the rest, set {ignore}."
        also = f" and {ignore}" if len(unknown) > 1 else ""
        return f"If `{holder}` holds the arguments, set `arguments_key: {holder}`{also}."


def _means_failure(error: Any) -> bool:
    """A spreadsheet writes false as text. Any other text is the message of a failure."""
    return bool(error) and BOOLEAN_WORDS.get(str(error).strip().lower(), True)


def _with_choices(value: Any) -> Any:
    if type(value) is list:
        return [_with_choices(each) for each in value]
    if type(value) is not dict:
        return value
    for key in value:
        if key[:1] == "$" and key[1:].replace("_", "").lower() in _MEANT_AS_CHOICE:
            return _choice(value)
    return {key: _with_choices(each) for key, each in value.items()}


def _choice(value: dict[str, Any]) -> Choice:
    match list(value.items()):
        case [("$one_of", [_, *_] as values)]:
            return Choice(_with_choices(values))
        case [("$optional", inner)]:
            return Choice([_with_choices(inner)], optional=True)
    # As a plain key it would never match, which lifts a ban.
    raise RowError(
        f"{quote(value)} is no choice of values. Write `{{$one_of: [a, b]}}`, `{{$optional: a}}` "
        "or `{$optional: {$one_of: [a, b]}}`."
    )
