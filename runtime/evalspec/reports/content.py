"""What a row holds: its inputs and its expected values."""

import re
from collections.abc import Iterable
from typing import Any

from evalspec.phrases import clip
from evalspec.reports.escape import masked_value
from evalspec.reports.transcript import turn_of
from evalspec.reports.wording import plain, row_name
from evalspec.results import Output, Report, RowResult

_RECORDED_ANSWERS = ("answer", "output", "response", "completion")
_EXPECTED = ("expected", "reference", "ideal", "ground_truth")
_HASHED_ID = re.compile(r"[0-9a-f]{16}(-\d+)?")
_LONGEST_INPUT = 400
_LONGEST_IN_A_NAME = 32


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
            is_expected = name.lower().startswith(_EXPECTED) or _holds_checks(name, value)
            side = expected if is_expected else inputs
            side[name] = value
    return inputs, expected


def _holds_checks(name: str, value: Any) -> bool:
    return name in ("checks", "assert") and isinstance(value, list | dict)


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


def has_hashed_id(result: RowResult) -> bool:
    return bool(_HASHED_ID.fullmatch(result.id)) and result.id not in result.row.values()


def main_input(result: RowResult) -> tuple[str, str]:
    """The name and the text, on one line, of what best tells this row from others."""
    inputs = {name: value for name, value in columns(result)[0].items() if not _is_media(value)}
    name = lead(inputs)
    request = first_request(result.output)
    text = plain(inputs[name]) if name and (_is_prose(inputs[name]) or not request) else request
    text = text or ", ".join(f"{column}: {plain(value)}" for column, value in inputs.items())
    text = text or (result.output and result.output.answer) or ""
    return name or "", " ".join(text[:_LONGEST_INPUT].split())


def _is_media(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("data:") and ";base64," in value[:100]


def input_beside_id(result: RowResult, limit: int) -> str:
    """Empty for a row with an id of its own. Masked, since a CI log's filter cannot find half an address."""
    return clip(masked_value(*main_input(result)), limit) if has_hashed_id(result) else ""


def name_with_input(result: RowResult, report: Report) -> str:
    return _with_input(row_name(result, report), result)


def names_with_inputs(report: Report, ids: Iterable[str]) -> dict[str, str]:
    """By id. Rows are read only until the last hashed id is found."""
    names = {row_id: row_id for row_id in ids}
    due = set(filter(_HASHED_ID.fullmatch, names))
    for result in report.rows if due else ():
        if result.id in due:
            names[result.id] = _with_input(result.id, result)
            due.remove(result.id)
            if not due:
                break
    return names


def _with_input(name: str, result: RowResult) -> str:
    start = input_beside_id(result, _LONGEST_IN_A_NAME)
    return f'{name} "{start}"' if start else name
