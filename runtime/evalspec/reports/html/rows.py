"""The page's data about each row, kept to a size that a browser can hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from evalspec.reports import content
from evalspec.reports.failures import Blame
from evalspec.reports.wording import plain, score_number, usage_text
from evalspec.results import Output, Report, RowResult, Score

MOST_ROWS = 25_000
MOST_BYTES = 150_000_000
_SHORTEST_TEXT = 100
_IDENTITY = ("id", "groups")

Key = tuple[str, int]


def chosen_keys(reports: Sequence[Report]) -> set[Key] | None:
    """Which rows to show, those that fail in any run first. None when all of them fit."""
    if all(len(report.rows) <= MOST_ROWS for report in reports):
        return None
    failing: dict[Key, None] = {}
    others: dict[Key, None] = {}
    for report in reversed(reports):
        blame = Blame(report)
        for row in report.rows:
            if len(failing) == MOST_ROWS:
                break
            if len(keys := failing if blame.against(row) else others) < MOST_ROWS:
                keys[row.id, row.repeat] = None
    return set(list(failing | others)[:MOST_ROWS])


def encoded_rows(report: Report, keys: set[Key] | None, runs: int) -> Iterator[bytes]:
    blame = Blame(report)
    room, left = MOST_BYTES // runs, min(len(report.rows), MOST_ROWS)
    for row in report.rows:
        if keys is None or (row.id, row.repeat) in keys:
            encoded = _within(_row(row, blame), room // max(left, 1))
            room, left = room - len(encoded), left - 1
            yield encoded


def _within(view: dict[str, Any], size: int) -> bytes:
    limit = size
    while len(encoded := msgspec.json.encode(view)) > size and (limit := limit // 2) >= _SHORTEST_TEXT:
        shortened = _shortened(msgspec.to_builtins(view), limit)
        view = shortened | {key: view[key] for key in _IDENTITY} | {"shortened": True}
    return encoded


def _shortened(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, limit) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(item, limit) for item in value]
    if isinstance(value, str) and len(value) > limit:
        return f"{value[: limit // 2]} […] {value[-limit // 2 :]}"
    return value


def _row(row: RowResult, blame: Blame) -> dict[str, Any]:
    """Values go as text, because a browser would round an integer of more than 15 digits."""
    inputs, expected = (
        [(name, plain(value)) for name, value in values.items()] for values in content.columns(row)
    )
    behind = [name for name, mark in blame.marks(row).items() if mark.gates]
    return {
        "id": row.id,
        "repeat": row.repeat,
        "groups": row.groups,
        "inputs": inputs,
        "expected": expected,
        "error": row.error,
        "scores": [_score(name, score, name in behind) for name, score in row.scores.items()],
        **(_output(row.output) if row.output else {}),
    }


def _score(name: str, score: Score, behind_gate: bool) -> dict[str, Any]:
    view: dict[str, Any] = {"name": name, "status": score.status, "reason": score.reason}
    if number := score_number(score):
        view["number"] = number
    if behind_gate:
        view["behindGate"] = True
    if score.votes:
        view["votes"] = [(vote.model, f"{plain(vote.value)}: {vote.reason}") for vote in score.votes]
    return view


def _output(output: Output) -> dict[str, Any]:
    facts = {
        "latency": None if output.latency is None else f"{output.latency:.3g} s",
        "usage": output.usage and usage_text(output.usage),
        "trace": output.trace_id,
        "data": None if output.data is None else plain(output.data),
    }
    return {
        "answer": output.answer,
        "calls": [content.call_of(call) for call in output.tool_calls or ()],
        "turns": [content.turn_of(message) for message in output.messages or ()],
        "facts": [(label, text) for label, text in facts.items() if text],
    }
