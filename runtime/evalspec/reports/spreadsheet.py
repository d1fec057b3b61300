"""A run's results as CSV, to read and label in a spreadsheet, and to read back as a dataset."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from msgspec import to_builtins

from evalspec.datasets.formula_guard import GUARD
from evalspec.datasets.names import fold
from evalspec.reports import wording
from evalspec.results import Report, RowResult

# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into cells of their own.
_LONGEST_CELL = 32_000
_CUT = " [cut to fit a cell]"
# A spreadsheet that splits on semicolons or tabs loses track of the quotes, so it starts cells there and at
# line breaks too. The sign is optional so that a long gap is passed only once.
_CELL_START = re.compile(r'([;\t\r\n][\s\x00-\x1f"]*+)([-+=@－＋＝＠]?)')
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

Field = tuple[str, str]
"""A column that evalspec adds: its name, and the scorer that it belongs to, if any."""


def spreadsheet(report: Report) -> Iterator[str]:
    given, added = _columns(report)
    first = [field for field in added if field in (("id", ""), ("repeat", ""))]
    last = [field for field in added if field not in first]
    # Without the byte order mark, Excel takes the text for its locale's code page.
    yield "\ufeff" + _line([*(added[field] for field in first), *given, *(added[field] for field in last)])
    for row in report.rows:
        cells = _cells(row, report)
        own = ["" if row.row.get(name) is None else wording.plain(row.row[name]) for name in given]
        yield _line([*(cells.get(each, "") for each in first), *own, *(cells.get(each, "") for each in last)])


def _columns(report: Report) -> tuple[list[str], dict[Field, str]]:
    """The dataset's columns, which keep their names, and a free name for each column that adds something."""
    given: dict[str, None] = {}
    adding: set[Field] = set()
    for row in report.rows:
        given.update(dict.fromkeys(row.row))
        for field, text in _cells(row, report).items():
            if field[0] not in row.row or wording.plain(row.row[field[0]]) != text:
                adding.add(field)
    names = ("id", "repeat", "answer", "tool_calls", "messages", "data", "state", "error")
    fields = [(name, "") for name in names]
    fields += [(name + suffix, name) for name in report.rules.scorers for suffix in ("", "_reason")]
    fields.append(("run", ""))
    taken = set(map(fold, given))
    added = {}
    for field in [*filter(adding.__contains__, fields), ("label", "")]:
        name, copy = field[0], 1
        while fold(name) in taken:
            copy += 1
            name = f"{field[0]}_{copy}"
        taken.add(fold(name))
        added[field] = name
    return list(given), added


def _cells(row: RowResult, report: Report) -> dict[Field, str]:
    values: dict[str, object] = {"id": row.id, "error": row.error}
    if report.stopped:
        # A sheet has no heading in which to say that its rows are not the whole run's.
        values["run"] = f"stopped {report.stoppage.extent}" if report.stoppage else report.stopped
    if wording.has_repeats(report):
        values["repeat"] = row.repeat
    if row.output:
        values["answer"] = row.output.answer or ""
        values["tool_calls"] = to_builtins(row.output.tool_calls)
        is_recorded = row.output.messages in row.row.values()
        values["messages"] = None if is_recorded else row.output.messages
        values["data"] = row.output.data
        values["state"] = row.output.state
    cells = {(name, ""): wording.plain(value) for name, value in values.items() if value is not None}
    for name, score in row.scores.items():
        is_given = score.value is not None and not score.not_produced
        cells[name, name] = wording.plain(score.value) if is_given else ""
        cells[f"{name}_reason", name] = score.reason if is_given else wording.score_text(score.status, score)
    return cells


def _line(cells: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(map(_as_text, cells))
    return text.getvalue()


def _as_text(cell: str) -> str:
    if not _NUMBER.fullmatch(cell):
        # The semicolon stands for the cell's start, since a pattern with an anchor is far slower to find.
        cell = _CELL_START.sub(_guarded, f";{cell}")[1:]
    if 2 * len(cell) <= _LONGEST_CELL:
        return cell
    units = cell.encode("utf-16-le", errors="replace")
    if len(units) > 2 * _LONGEST_CELL:
        cell = units[: 2 * _LONGEST_CELL].decode("utf-16-le", errors="ignore") + _CUT
    return cell


def _guarded(match: re.Match[str]) -> str:
    return match[1] + GUARD + match[2] if match[2] else match[0]
