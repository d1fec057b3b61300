"""JUnit XML. Gates are the tests: a failing row under a gate that holds must not turn a build red."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from evalspec.phrases import clip, counted
from evalspec.reports import overview, wording
from evalspec.reports.content import name_with_input
from evalspec.reports.escape import masked, xml_text
from evalspec.reports.failures import Blame
from evalspec.reports.overview import MOST_ERRORS
from evalspec.results import Gate, Report

MOST_ROWS = 20
_LONGEST_TEXT = 1000

Outcome = Literal["failure", "error", "skipped"]
_OUTCOMES: dict[str, Outcome] = {"failed": "failure", "error": "error", "skipped": "skipped"}


class _Case(Struct):
    name: str
    outcome: Outcome | None
    lines: list[str]


def junit(*reports: Report) -> Iterator[str]:
    suites = [(report, _cases(report)) for report in reports]
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<testsuites name="evalspec" {_counts([case for _, cases in suites for case in cases])}>\n'
    for report, cases in suites:
        name = xml_text(wording.title(report))
        skipped = sum(case.outcome == "skipped" for case in cases)
        seconds = (report.ended - report.started).total_seconds()
        times = f'time="{seconds:.3f}" timestamp="{report.started:%Y-%m-%dT%H:%M:%S}"'
        yield f'  <testsuite name="{name}" {_counts(cases)} skipped="{skipped}" {times}>\n    <properties>\n'
        for label, text in [("verdict", wording.verdict_text(report)), *overview.facts(report)]:
            yield f'      <property name="{label}" value="{xml_text(_public(text))}"/>\n'
        yield "    </properties>\n"
        # Readers merge the cases whose class and name are equal.
        classname = f"{report.suite} [{report.variant}]" if report.variant else report.suite
        yield from (_element(case, classname) for case in cases)
        yield "  </testsuite>\n"
    yield "</testsuites>\n"


def _cases(report: Report) -> list[_Case]:
    rows = _rows_behind_gates(report)
    cases = [_gate_case(gate, rows.get(id(gate), [])) for gate in report.gates]
    errors = overview.fold_errors(report)
    cases += [_Case(_public(place), "error", [_public(message)]) for place, message in errors[:MOST_ERRORS]]
    rest = errors[MOST_ERRORS:]
    if rest:
        cases.append(_Case("run", "error", [f"{counted(len(rest), 'other error')} in the JSON report"]))
    if report.verdict is None:
        cases.append(_Case("verdict", "skipped", [wording.verdict_text(report)]))
    elif report.verdict == "error" and not any(case.outcome == "error" for case in cases):
        cases.append(_Case("verdict", "error", [wording.verdict_text(report)]))
    return cases


def _gate_case(gate: Gate, rows: list[str]) -> _Case:
    # The threshold is in the name because one scorer can have several, and readers merge equal names.
    name = f"{wording.gate_name(gate)} ({wording.gate_threshold(gate)}{', warn' * (gate.level == 'warn')})"
    headline = "warning: " * (gate.status == "warned") + wording.gate_text(gate)
    lines = [_public(headline), *wording.gate_remarks(gate), *rows]
    return _Case(_public(name), _OUTCOMES.get(gate.status), lines)


def _rows_behind_gates(report: Report) -> dict[int, list[str]]:
    blame = Blame(report)
    found: dict[int, list[str]] = {id(gate): [] for gate in blame.missed}
    due = MOST_ROWS * len(found)
    for row in report.rows if due else ():
        for name, mark in blame.marks(row).items():
            for lines in (found[id(gate)] for gate in mark.gates):
                if len(lines) < MOST_ROWS:
                    row_name = name_with_input(row, report)
                    said = wording.score_lines(name, mark.word, row.scores[name])
                    lines.append("\n".join(_public(f"{row_name}: {part} {text}") for part, text in said))
                    due -= 1
        if not due:
            break
    return found


def _element(case: _Case, suite: str) -> str:
    body = xml_text("\n".join(case.lines))
    inner = f"<system-out>{body}</system-out>"
    if case.outcome:
        inner = f'<{case.outcome} message="{xml_text(case.lines[0])}">{body}</{case.outcome}>'
    return f'    <testcase classname="{xml_text(suite)}" name="{xml_text(case.name)}">{inner}</testcase>\n'


def _counts(cases: list[_Case]) -> str:
    """Jenkins's schema allows `skipped` on a suite but not on the root, so it is not among these."""
    count = Counter(case.outcome for case in cases)
    return f'tests="{len(cases)}" failures="{count["failure"]}" errors="{count["error"]}"'


def _public(text: str) -> str:
    """CI services copy these texts into pull requests."""
    return clip(masked(text), _LONGEST_TEXT)
