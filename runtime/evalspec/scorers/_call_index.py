"""Finds the actual calls that can stand for each expected one, without comparing every pair."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import UNSET

from evalspec.errors import RowError
from evalspec.results import ToolCall
from evalspec.scorers._call_specs import Budget, Comparison, lacks_arguments
from evalspec.scorers._json_values import Choice, Path
from evalspec.scorers._matching import bits

# Up to this many pairs, comparing them all is quicker than an index.
_FEW_PAIRS = 100
MOST_CALLS = 10_000

_Leaf = tuple[Path, Any]


def fitting_calls(expected: list[ToolCall], calls: list[ToolCall], comparison: Comparison) -> list[int]:
    """For each expected call, a bit for every actual call that can stand for it."""
    if len(expected) * len(calls) <= _FEW_PAIRS:
        return [
            sum(
                1 << n
                for n, call in enumerate(calls)
                if call.name == wanted.name and comparison.fits(wanted, call)
            )
            for wanted in expected
        ]
    if max(len(expected), len(calls)) > MOST_CALLS:
        raise RowError(f"more than {MOST_CALLS:,} calls cannot be paired. Cap the agent's steps.")
    index, budget = _Index(calls, comparison), Budget()
    keys = list(map(msgspec.json.encode, expected))
    fits = {}
    for key, wanted in dict(zip(keys, expected, strict=True)).items():
        candidates = index.candidates(wanted)
        budget.spend(candidates.bit_count())
        fits[key] = sum(1 << n for n in bits(candidates) if comparison.fits(wanted, calls[n]))
    return [fits[key] for key in keys]


class _Index:
    """Which calls have each value at each place, as bits."""

    def __init__(self, calls: list[ToolCall], comparison: Comparison) -> None:
        self._ignored = comparison.ignored
        self._having: defaultdict[_Leaf, int] = defaultdict(int)
        self._unknown = {"name": 0, "arguments": 0, "result": 0}
        for n, call in enumerate(calls):
            for part in self._unknown:
                for leaf in _leaves(getattr(call, part), (part,), self._ignored):
                    self._having[leaf] |= 1 << n
            if comparison.lenient:
                self._unknown["arguments"] |= lacks_arguments(call) << n
                self._unknown["result"] |= (call.result is UNSET) << n

    def candidates(self, wanted: ToolCall) -> int:
        """The calls that have every value that `wanted` names. All that fit are among them."""
        found = -1
        for part, unknown in self._unknown.items():
            for leaf in _leaves(getattr(wanted, part), (part,), self._ignored):
                found &= self._having.get(leaf, 0) | unknown
        return found


def _leaves(value: Any, path: Path, ignored: Collection[str]) -> Iterator[_Leaf]:
    if type(value) is dict:
        for key, each in value.items():
            if key not in ignored:
                yield from _leaves(each, (*path, key), ignored)
    elif type(value) is list:
        for position, each in enumerate(value):
            yield from _leaves(each, (*path, position), ignored)
    elif value is not UNSET and type(value) is not Choice:
        yield path, value
