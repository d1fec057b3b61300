"""Why a run did not pass, as the message of a failed test."""

from collections.abc import Iterator

from evalspec.phrases import clip, counted
from evalspec.reports import overview, wording
from evalspec.reports.content import name_with_input
from evalspec.reports.escape import terminal_text
from evalspec.reports.failures import Blame
from evalspec.results import Gate, Report

_MOST_ROWS = 10
_MOST_ERRORS = 10
_LONGEST_LINE = 400


def why_not_passed(report: Report) -> str:
    lines = [f"{wording.title(report)}: {wording.outcome(report)}, {wording.grounds(report)}"]
    lines += [*_errors(report), *_missed_gates(report)]
    return "\n".join(terminal_text(clip(line, _LONGEST_LINE)) for line in lines)


def _errors(report: Report) -> Iterator[str]:
    errors = overview.fold_errors(report)
    for place, message in errors[:_MOST_ERRORS]:
        first, *rest = message.splitlines() or [""]
        yield f"ERROR {place}: {first}"
        yield from (f"  {line}" for line in rest[:20])
    if len(errors) > _MOST_ERRORS:
        yield f"and {counted(len(errors) - _MOST_ERRORS, 'other error')}"


def _missed_gates(report: Report) -> Iterator[str]:
    gates, folded = overview.fold_gates(report)
    missed = [gate for gate in gates if gate.status == "failed"]
    for gate, rows in zip(missed, _rows_behind(report, missed), strict=True):
        yield "; ".join([f"FAIL {wording.gate_text(gate)}", *wording.gate_remarks(gate)])
        yield from (f"  {row}" for row in rows[:_MOST_ROWS])
        if len(rows) > _MOST_ROWS:
            yield f"  and {len(rows) - _MOST_ROWS} more"
    yield from (f"FAIL {text}" for status, text in folded if status == "failed")


def _rows_behind(report: Report, gates: list[Gate]) -> list[list[str]]:
    """One entry for each score behind a gate. Those that will not be shown are blank."""
    found: dict[int, list[str]] = {id(gate): [] for gate in gates}
    blame = Blame(report)
    for row in report.rows if gates else ():
        for scorer, mark in blame.marks(row).items():
            for lines in (found[id(gate)] for gate in mark.gates if id(gate) in found):
                said = f"{scorer} {wording.score_text(mark.word, row.scores[scorer])}"
                lines.append(f"{name_with_input(row, report)}: {said}" if len(lines) < _MOST_ROWS else "")
    return list(found.values())
