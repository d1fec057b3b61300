"""Says how the agent's calls differ from the expected ones."""

from collections.abc import Sequence

from evalspec.results import ToolCall
from evalspec.scorers._call_specs import Comparison, signature
from evalspec.scorers._json_values import describe

_MOST_NAMED = 5
_MOST_DIFFERENCES = 3


def called(calls: Sequence[ToolCall]) -> str:
    return f"called {_some([call.name for call in calls], _MOST_NAMED, ', ') or 'no tool'}"


def unmatched(
    expected: Sequence[ToolCall], calls: Sequence[ToolCall], pairs: dict[int, int], comparison: Comparison
) -> str:
    """The first expected call without a partner, and the unused call that comes closest to it."""
    wanted = next(call for index, call in enumerate(expected) if index not in pairs)
    used = set(pairs.values())
    namesakes = [index for index, call in enumerate(calls) if call.name == wanted.name]
    gaps = [(list(comparison.differences(wanted, calls[n])), n) for n in namesakes if n not in used]
    if gaps:
        found, index = min(gaps, key=lambda gap: len(gap[0]))
        if found:
            differing = _some([describe(each) for each in found], _MOST_DIFFERENCES, "; ")
            reason = f"no call matches {signature(wanted)}; in the closest, call {index + 1}, {differing}"
        else:
            reason = f"call {index + 1}, {signature(wanted)}, is out of order; {called(calls)}"
    elif namesakes:
        due = sum(call.name == wanted.name for call in expected)
        reason = f"no call is left for {signature(wanted)}: that tool got {len(namesakes)} of {due}"
    else:
        reason = f"did not call {signature(wanted)}; {called(calls)}"
    return reason if len(expected) == 1 else f"{len(pairs)} of {len(expected)} expected calls match: {reason}"


def unexpected(calls: Sequence[ToolCall], indices: Sequence[int]) -> str:
    more = f" (and {len(indices) - 1} more)" if len(indices) > 1 else ""
    return f"call {indices[0] + 1}, {signature(calls[indices[0]])}, is not expected{more}"


def _some(items: list[str], most: int, separator: str) -> str:
    return separator.join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
