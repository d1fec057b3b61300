"""Keeps the page to a size that a browser can hold."""

from collections.abc import Sequence
from typing import Any

import msgspec

from evalspec.reports.html.gates import View
from evalspec.reports.html.runs import Run

MOST_RESULTS = 25_000
MOST_RESULTS_IN_ALL = 150_000
MOST_BYTES = 150_000_000
_SHORTEST_TEXT = 100
_TEXTS = frozenset(
    (
        "inputs",
        "expected",
        "answer",
        "reasoning",
        "error",
        "errors",
        "reason",
        "votes",
        "calls",
        "turns",
        "facts",
    )
)


def chosen_ids(runs: Sequence[Run], runs_on_page: int) -> set[str] | None:
    """Which rows to show: first those that turned red, then those that fail. None when all of them fit."""
    room = min(MOST_RESULTS, MOST_RESULTS_IN_ALL // runs_on_page)
    if all(len(run.report.rows) <= room for run in runs):
        return None
    sizes: dict[str, int] = {}
    turned: dict[str, None] = {}
    failing: dict[str, None] = {}
    for run in reversed(runs):
        turned |= {row_id: None for row_id, turns in run.turns.items() if any(t.kind == "red" for t in turns)}
        own: dict[str, int] = {}
        for row in run.report.rows:
            own[row.id] = own.get(row.id, 0) + 1
            if len(failing) < room and run.blame.against(row):
                failing[row.id] = None
        sizes |= {row_id: max(size, sizes.get(row_id, 0)) for row_id, size in own.items()}
    chosen = set()
    for row_id in dict.fromkeys([*turned, *failing, *sizes]):
        if room <= 0:
            break
        chosen.add(row_id)
        room -= sizes[row_id]
    return chosen


def within(view: View, size: int) -> bytes:
    """The view as JSON, with its texts cut until it fits or they are short."""
    encoded, limit = msgspec.json.encode(view), size // 2
    while len(encoded) > size and limit >= _SHORTEST_TEXT:
        encoded = msgspec.json.encode(_shortened(msgspec.to_builtins(view), limit) | {"shortened": True})
        limit //= 2
    return encoded


def _shortened(value: Any, limit: int, is_text: bool = False) -> Any:
    """Ids and names stay whole, because the page joins by them."""
    if isinstance(value, dict):
        return {key: _shortened(item, limit, is_text or key in _TEXTS) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(item, limit, is_text) for item in value]
    if is_text and isinstance(value, str) and len(value) > limit:
        return f"{value[: limit // 2]} […] {value[-limit // 2 :]}"
    return value
