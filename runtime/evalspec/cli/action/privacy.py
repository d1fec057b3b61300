"""Copies of a report for places that more people can read."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from evalspec.reports.escape import MEDIA_LEFT_OUT, masked, masked_value
from evalspec.results import Report, RowResult, Score, StoredRows


def scores_only(report: Report) -> Report:
    """What a baseline needs. A group's name may be a row's value, so groups are left out too."""
    trial = report.rules.trial_column

    def read(index: int) -> bytes:
        result = report.rows[index]
        scores = {
            name: Score(score.status, score.value, "", score.not_produced)
            for name, score in result.scores.items()
        }
        row = {name: value for name, value in result.row.items() if name == trial}
        kept = RowResult(result.id, result.repeat, result.position, row, None, scores, labels=result.labels)
        return msgspec.json.encode(kept)

    totals = [each for each in report.summaries if each.group is None]
    rows = StoredRows(len(report.rows), read, "the baseline")
    return replace(report, gates=[], summaries=totals, upload_error=None, rows=rows)


def without_pii(report: Report) -> Report:
    """With every text masked as in Markdown."""
    head = msgspec.to_builtins(replace(report, rows=[]), builtin_types=(datetime,))
    rows = [msgspec.json.encode(_masked(msgspec.to_builtins(row))) for row in report.rows]
    stored = StoredRows(len(rows), rows.__getitem__, "the masked report")
    return replace(msgspec.convert(_masked(head), Report), rows=stored)


def _masked(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        # Media as Anthropic and LangChain hold it.
        media = "data" if value.get("type") == "base64" else "base64"
        value = value | {media: MEDIA_LEFT_OUT} if type(value.get(media)) is str else value
        return {masked(name): _masked(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, key) for item in value]
    if type(value) is str or (type(value) is int and value >= 1_000_000):
        text = masked_value(key, str(value))
        return value if text == str(value) else text
    return value
