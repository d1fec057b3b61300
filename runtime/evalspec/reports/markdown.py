"""Markdown for a pull-request comment or a job summary. Many people read those, so PII is masked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from evalspec.phrases import clip
from evalspec.reports import content, overview, standings_views, wording
from evalspec.reports.direction import direction_of
from evalspec.reports.escape import markdown_text, masked, masked_value
from evalspec.reports.failures import first_failures
from evalspec.reports.figures import interval_text
from evalspec.reports.standings import Standings
from evalspec.results import Gate, Report, RowResult

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and leaves room for a marker.
MOST_BYTES = 64_000
MOST_ROWS = 20
_MARKS = {"passed": "✅", "failed": "❌", "warned": "⚠️", "skipped": "➖", "error": "🛑", None: "➖"}
_URGENCY = ("failed", "error", "warned", "passed", "skipped")


def markdown(*reports: Report, tables: Sequence[Standings] = ()) -> str:
    are_many = bool(tables) or len({report.suite for report in reports}) > 1
    heading = f"## evalspec: {standings_views.runs_text(reports)}\n"
    opening = "\n".join([heading, *map(standings_views.markdown, tables), ""]) if are_many else ""
    share = (MOST_BYTES - _size(opening)) // len(reports)
    text = opening + "\n".join(_document(report, share, has_exit_code=not are_many) for report in reports)
    # Only the headings of hundreds of reports can outgrow their shares.
    return text.encode(errors="replace")[:MOST_BYTES].decode(errors="ignore")


def _document(report: Report, room: int, *, has_exit_code: bool) -> str:
    verdict = wording.verdict_text(report, has_exit_code=has_exit_code)
    title = _text(wording.title(report))
    text = f"### {_MARKS[report.verdict]} {title}\n\n**{_text(verdict)}**\n"
    # Each section may take a share of what is left, so that a long one cannot push out the next.
    for section, share in ((_gates, 0.5), (_facts, 0.3), (_scorers, 0.3), (_errors, 0.5), (_failing_rows, 1)):
        text += section(report, int((room - _size(text)) * share))
    return text


def _gates(report: Report, room: int) -> str:
    def cells(gate: Gate) -> list[str]:
        return [
            f"{_MARKS[gate.status]} {gate.status}",
            _text(wording.gate_name(gate)),
            f"**{wording.gate_value(gate)}**" if gate.status == "failed" else wording.gate_value(gate),
            wording.gate_threshold(gate),
            wording.gate_interval(gate),
            "<br>".join(map(_text, wording.gate_remarks(gate))),
        ]

    gates, folded = overview.fold_gates(report)
    gates.sort(key=lambda gate: _URGENCY.index(gate.status))
    crowds = ([f"{_MARKS[status]} {status}", _text(text), "", "", "", ""] for status, text in folded)
    header = ["Result", "Gate", "Value", "Threshold", "95% interval", "Notes"]
    return _table(header, chain(map(cells, gates), crowds), len(gates) + len(folded), room)


def _scorers(report: Report, room: int) -> str:
    totals = overview.totals(report)
    rows = (
        [
            _text(each.scorer),
            wording.mean_text(each),
            interval_text(each.interval) if each.interval else "",
            wording.counts_text(each, direction_of(each.scorer, report.rules)),
        ]
        for each in totals
    )
    return _table(["Scorer", "Mean", "95% interval", "Rows"], rows, len(totals), room)


def _facts(report: Report, room: int) -> str:
    def line(label: str, text: str) -> str:
        is_link = label == "orq" and re.fullmatch(r"https?://[\w.:/?&=%~-]+", text)
        return f"- **{label}**: {f'<{text}>' if is_link else _text(text)}\n"

    facts = overview.facts(report)
    return _fit("\n", (line(*fact) for fact in facts), len(facts), room)


def _errors(report: Report, room: int) -> str:
    errors = overview.fold_errors(report)
    rows = ([_text(place), _text(message)] for place, message in errors[:MOST_ROWS])
    return _table(["Error in", "Cause"], rows, len(errors), room)


def _failing_rows(report: Report, room: int) -> str:
    def cells(row: RowResult, said: dict[str, str]) -> list[str]:
        columns = list(content.columns(row)[0].items())[:4]
        inputs = [(name, masked_value(name, wording.plain(value))) for name, value in columns]
        return [
            _text(wording.row_name(row, report), 80),
            "<br>".join(f"*{_text(name, 40)}*: {_text(text, 160)}" for name, text in inputs),
            _text((row.output and row.output.answer) or ""),
            "<br>".join(f"**{_text(name)}** {_text(text)}" for name, text in said.items()),
        ]

    opening = "\n<details><summary>The first failing rows</summary>\n"
    closing = "\n`evalspec report REPORT.json` shows them all.\n\n</details>\n"
    failures = first_failures(report, MOST_ROWS)
    rows = (cells(*failure) for failure in failures)
    table = _table(["Row", "Input", "Answer", "Why"], rows, len(failures), room - len(opening + closing))
    return table and opening + table + closing


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], count: int, room: int) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    return _fit(f"\n{line(header)}{line(['---'] * len(header))}", map(line, rows), count, room)


def _fit(head: str, lines: Iterator[str], count: int, room: int) -> str:
    """As many of the `count` lines as fit, and how many did not."""
    rest = "\n… and {} more in the JSON report.\n"
    room -= _size(head + rest.format(count))
    if not count or room < 0:
        return ""
    kept = []
    for line in lines:
        room -= _size(line)
        if room < 0:
            break
        kept.append(line)
    return head + "".join(kept) + (rest.format(count - len(kept)) if len(kept) < count else "")


def _text(text: str, limit: int = 300) -> str:
    return markdown_text(clip(masked(text), limit))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
