"""Whether a call is a forbidden one: true, false, or None where it cannot be compared with the ban."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET

from evalspec.errors import NotProducedError
from evalspec.results import ToolCall
from evalspec.scorers._call_specs import Budget, arguments_of, failed_as_wanted, signature
from evalspec.scorers._json_values import Choice, differences, is_quoting
from evalspec.transcripts.tool_results import unwrapped


def forbidden_call(forbidden: list[ToolCall], calls: list[ToolCall]) -> str | None:
    """The reason, if a call breaks a ban. A call that may break one fails the row too."""
    bans: dict[str, list[ToolCall]] = {}
    for ban in forbidden:
        bans.setdefault(ban.name, []).append(ban)
    budget, doubt = Budget(), None
    for number, call in enumerate(calls, 1):
        for ban in bans.get(call.name, ()):
            budget.spend(1)
            breaks = _breaks(ban, call)
            if breaks:
                return f"call {number}, {signature(call)}, is forbidden"
            if breaks is None and doubt is None:
                doubt = (
                    f"call {number}, {signature(call)}, may be forbidden: its arguments or result are "
                    "missing, or are not shaped as in `forbidden`"
                )
    if doubt:
        raise NotProducedError(doubt)
    return None


def _breaks(ban: ToolCall, call: ToolCall) -> bool | None:
    parts: list[bool | None] = []
    if ban.arguments is not UNSET:
        parts.append(_matches_part(ban.arguments, arguments_of(call, ban)))
    if False not in parts and ban.error is not UNSET:
        parts.append(failed_as_wanted(ban, call))
    if False not in parts and ban.result is not UNSET:
        parts.append(_matches_result(ban.result, call.result))
    return _every(parts)


def _matches_result(banned: Any, result: Any) -> bool | None:
    """A result that has none of the ban's keys, but holds a match further in, may be a wrapper."""
    matches = _matches_part(banned, result)
    if matches is False and type(banned) is type(result) is dict and banned.keys().isdisjoint(result):
        inner = list(result.values())
        while inner:
            value = unwrapped(inner.pop())
            if type(value) is dict and _matches(banned, value) is not False:
                return None
            if type(value) in (dict, list):
                inner += value.values() if type(value) is dict else value
    return matches


def _matches_part(banned: Any, actual: Any) -> bool | None:
    if actual is UNSET or (actual is None and banned is not None):
        return None
    return _matches(banned, actual)


def _matches(banned: Any, actual: Any) -> bool | None:
    if type(banned) is Choice:
        return banned.is_left_out(actual) or _some(_matches(each, actual) for each in banned.values)
    if type(banned) is dict and type(actual) is dict:
        return _every(_matches(value, actual.get(key, UNSET)) for key, value in banned.items())
    if type(banned) is list and type(actual) is list:
        return _matches_list(banned, actual)
    if type(banned) in (dict, list) or type(actual) in (dict, list):
        return False if actual is UNSET or actual is None or banned is None else None
    if banned == actual and (type(banned) is bool) != (type(actual) is bool):
        return None  # A database gives 1 for true.
    # A ban on 7 holds for "7" too. Otherwise a CSV's cell, or an agent's quotes, would lift it.
    return all(map(is_quoting, differences(banned, actual, False)))


def _matches_list(banned: list[Any], actual: list[Any]) -> bool | None:
    if len(banned) == len(actual) and _every(map(_matches, banned, actual)):
        return True
    # Another order or a further item must not lift the ban.
    Budget().spend(len(banned) * len(actual))
    is_held = (_some(_matches(item, each) for each in actual) for item in banned)
    return None if banned and _every(is_held) is not False else False


def _every(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return False if False in seen else None if None in seen else True


def _some(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return True if True in seen else None if None in seen else False
