"""Compares the agent's tool calls with the expected and the forbidden ones."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Case, Check, Context, Finding, Options, Scope
from evalspec.results import ToolCall
from evalspec.scorers import _call_reasons as reasons
from evalspec.scorers._call_bans import forbidden_call
from evalspec.scorers._call_index import fitting_calls
from evalspec.scorers._call_parsing import CallReader
from evalspec.scorers._call_specs import Comparison, is_incomplete
from evalspec.scorers._matching import pair_in_any_order, pair_in_order
from evalspec.transcripts.history import latest_calls

Extras = bool | frozenset[str]
"""Whether calls may be extra, or the tools whose calls may."""


def build(options: Options, context: Context) -> Check:
    order, partial_credit = options["order"], options["partial_credit"]
    pair = pair_in_any_order if order == "any" else pair_in_order
    strict = Comparison(options["match_arguments"] == "exact", frozenset(options.get("ignore_keys", ())))
    lenient = replace(strict, lenient=True)
    expected_for, forbidden_for = _calls_option(options, "expected"), _calls_option(options, "forbidden")
    extras_for: Callable[[Scope], Extras] = (
        options.parsed("allow_extra", _extras) if "allow_extra" in options else lambda scope: order != "exact"
    )

    def rules(scope: Scope) -> tuple[list[ToolCall], list[ToolCall], Extras]:
        expected, forbidden, extras = expected_for(scope), forbidden_for(scope), extras_for(scope)
        if extras is True and not expected and not forbidden:
            raise RowError(
                "no call is expected or forbidden and extra calls are allowed, so this check cannot fail. "
                "Set `allow_extra: false` to demand no calls, or skip such rows with `when`."
            )
        return expected, forbidden, extras

    if not any(map(options.varies, ("expected", "forbidden", "allow_extra"))):
        rules({})

    def check(case: Case) -> Finding:
        expected, forbidden, extras = rules(case.scope)
        hidden = case.output.hidden
        calls = latest_calls(case.output.messages or []) if hidden else case.tool_calls
        offence = forbidden_call(forbidden, calls) if forbidden else None
        if offence:
            return Finding(0.0 if partial_credit else False, offence)
        pairs = pair(fitting_calls(expected, calls, strict))
        surplus = _surplus(expected, calls, extras)
        if hidden and (forbidden or extras is not True or len(pairs) < len(expected)):
            # The calls that are not shown could change the score.
            raise RowError(hidden)
        if len(pairs) < len(expected):
            reason = reasons.unmatched(expected, calls, pairs, strict)
            known = calls if partial_credit else _without_prose(expected, calls)
            if any(map(is_incomplete, known)):
                possible = len(pair(fitting_calls(expected, known, lenient)))
                if possible > len(pairs) and (partial_credit or (possible == len(expected) and not surplus)):
                    raise NotProducedError(reason)
        elif surplus:
            used = set(pairs.values())
            extra = [n for n, call in enumerate(calls) if call.name in surplus and n not in used]
            reason = reasons.unexpected(calls, extra)
        else:
            reason = reasons.called([calls[n] for n in sorted(pairs.values())] or calls)
        due = len(expected) + sum(surplus.values())
        if partial_credit:
            return Finding(len(pairs) / due if due else 1.0, reason)
        return Finding(len(pairs) == due, reason)

    return check


def _calls_option(options: Options, name: str) -> Callable[[Scope], list[ToolCall]]:
    if name not in options:
        return lambda scope: []
    reader = CallReader(name, options["arguments_key"], options.get("ignore_call_keys", ()))
    # A blank cell forbids nothing. In `expected` it could as well mean "no calls" as "not filled in".
    return options.parsed(
        name, lambda value: [] if name == "forbidden" and value == "" else reader.calls(value)
    )


def _extras(value: Any) -> Extras:
    if type(value) is bool:
        return value
    return value != "" and frozenset(call.name for call in CallReader("allow_extra").calls(value))


def _surplus(expected: list[ToolCall], calls: list[ToolCall], extras: Extras) -> dict[str, int]:
    """How many calls too many each tool got. A call with wrong arguments is a miss, and not also an extra."""
    if extras is True:
        return {}
    counts = Counter(call.name for call in calls if not extras or call.name not in extras)
    for wanted in expected:
        counts[wanted.name] -= 1
    return {name: count for name, count in counts.items() if count > 0}


def _without_prose(expected: list[ToolCall], calls: list[ToolCall]) -> list[ToolCall]:
    """Text where an object is expected may mean anything, so `negate` must not turn the miss into a pass."""
    tools = {each.name for each in expected if type(each.result) in (dict, list)}
    return [
        replace(call, result=UNSET) if call.name in tools and type(call.result) is str else call
        for call in calls
    ]
