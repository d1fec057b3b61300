"""The summary that ends a run."""

import shlex
from collections.abc import Iterator

from evalspec.phrases import clip, counted
from evalspec.reports import content, overview, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.direction import direction_of
from evalspec.reports.failures import first_failures
from evalspec.reports.figures import interval_text
from evalspec.results import Report

MOST_ERRORS = 10
MOST_ROWS = 5
_LONGEST_TEXT = 400
_LONGEST_INPUT = 70
_LONGEST_ERROR = 2000
_FACT_STYLES = dict.fromkeys(overview.CAUTIONS, "warned")


def summary(
    report: Report,
    *,
    report_path: str | None,
    colour: bool,
    width: int | None = None,
    rows: int = MOST_ROWS,
    has_exit_code: bool = True,
) -> str:
    pen = Pen(colour, width)

    def facts(items: Iterator[overview.Fact]) -> list[str]:
        return [pen.line(label, text, _FACT_STYLES.get(label)) for label, text in items]

    verdict = wording.verdict_text(report, has_exit_code=has_exit_code)
    lines = [
        pen.heading(wording.title(report)),
        *facts(overview.scope_facts(report)),
        *_gates(report, pen),
        *_scorers(report, pen),
        *facts(overview.scorer_facts(report)),
        *_errors(report, pen),
        *(_failing_rows(report, report_path, rows, pen) if rows else ()),
        *facts(overview.cost_facts(report)),
        *([pen.line("report", report_path)] if report_path else ()),
        f"{pen('verdict ', 'bold')}: {pen(verdict, report.verdict)}",
    ]
    return "\n".join(lines)


def _gates(report: Report, pen: Pen) -> Iterator[str]:
    gates, folded = overview.fold_gates(report)
    for gate in gates:
        interval, remarks = wording.gate_interval(gate), wording.gate_remarks(gate)
        aside = interval and f"95% interval {interval}"
        if gate.status in ("error", "skipped"):
            aside, remarks = "; ".join(remarks), []
        yield pen.line(wording.GATE_LABELS[gate.status], wording.gate_text(gate), gate.status, aside=aside)
        yield from map(pen.more, remarks)
    for status, text in folded:
        yield pen.line(wording.GATE_LABELS[status], text, status)


def _scorers(report: Report, pen: Pen) -> Iterator[str]:
    gated = {gate.scorer for gate in report.gates}
    for each in overview.ungated(report):
        if not each.errors:
            remark = "this shard" if report.shard else "all rows" if each.scorer in gated else "no threshold"
            aside = f"95% interval {interval_text(each.interval)}" if each.interval else ""
            yield pen.line("score", f"{each.scorer} {wording.mean_text(each)} ({remark})", aside=aside)
    for each in overview.totals(report):
        if each.errors:
            counts = wording.counts_text(each, direction_of(each.scorer, report.rules))
            yield pen.line("score", f"{each.scorer} has no mean: {counts}", "error")


def _errors(report: Report, pen: Pen) -> Iterator[str]:
    errors = overview.fold_errors(report)
    for place, message in errors[:MOST_ERRORS]:
        yield pen.block("error", f"{place}: {clip(message, _LONGEST_ERROR)}".splitlines()[:21], "error")
    if len(errors) > MOST_ERRORS:
        yield pen.line("error", f"and {counted(len(errors) - MOST_ERRORS, 'other error')}", "error")


def _failing_rows(report: Report, report_path: str | None, count: int, pen: Pen) -> Iterator[str]:
    failures = first_failures(report, count)
    for row, said in failures:
        start = content.input_beside_id(row, _LONGEST_INPUT)
        yield pen.line("row", clip(wording.row_name(row, report), _LONGEST_TEXT), aside=start)
        for name, text in said.items():
            yield pen.more(f"{name} {' '.join(clip(text, _LONGEST_TEXT).split())}")
    if (failures or report.errors) and report.rows and report_path and report_path.endswith(".json"):
        yield pen.line("details", f"evalspec report {shlex.quote(report_path)}")
