"""What a row holds: its inputs and its expected values."""

import re
from typing import Any

from evalspec.reports.transcript import turn_of
from evalspec.reports.wording import plain
from evalspec.results import Output, RowResult

_RECORDED_ANSWERS = ("answer", "output", "response", "completion")
_EXPECTED = ("expected", "reference", "ideal", "ground_truth")
_HASHED_ID = re.compile(r"[0-9a-f]{16}(-\d+)?")


def columns(result: RowResult) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the expected values, without columns that repeat the id or a recorded output."""
    inputs: dict[str, Any] = {}
    expected: dict[str, Any] = {}
    output = result.output
    for name, value in result.row.items():
        is_id = name == "id" and plain(value) == result.id
        is_answer = output and name.lower() in _RECORDED_ANSWERS and value == output.answer
        is_transcript = output and output.messages and value == output.messages
        if not (is_id or is_answer or is_transcript):
            (expected if name.lower().startswith(_EXPECTED) else inputs)[name] = value
    return inputs, expected


def lead(values: dict[str, Any]) -> str | None:
    """Which of these columns says most to a reader: the only one, else the longest that holds prose."""
    if len(values) == 1:
        return next(iter(values))
    prose = [name for name, value in values.items() if _is_prose(value)]
    return max(prose, key=lambda name: len(values[name]), default=None)


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and " " in value and not value.startswith(("[", "{"))


def first_request(output: Output | None) -> str:
    """What the user said first."""
    turns = (turn_of(each) for each in (output and output.messages) or () if each.get("role") == "user")
    return next((turn.text for turn in turns), "")


def input_beside_id(result: RowResult) -> str:
    """The input on one line, for a row whose id is only a hash. Empty for a row with an id of its own."""
    if not _HASHED_ID.fullmatch(result.id) or result.id in result.row.values():
        return ""
    inputs = columns(result)[0]
    name = lead(inputs)
    text = first_request(result.output) if name is None else plain(inputs[name])
    text = text or ", ".join(f"{name} {plain(value)}" for name, value in inputs.items())
    return " ".join((text or (result.output and result.output.answer) or "").split())
