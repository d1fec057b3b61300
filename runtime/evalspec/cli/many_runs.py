"""`evalspec run`, when it makes several runs: what it prints, and the documents that cover them all."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from evalspec.cli import console, process
from evalspec.cli.progress import Progress
from evalspec.compare import compare
from evalspec.compare.variants import standings
from evalspec.errors import EvalspecError
from evalspec.phrases import counted
from evalspec.plan.planned_run import PlannedRun
from evalspec.reports import standings_views, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.formats import check_path, render, write_text
from evalspec.reports.standings import Standings
from evalspec.reports.terminal import summary
from evalspec.results import Report
from evalspec.runtime import RunOptions
from evalspec.runtime.batch import Batch, Member

_VERDICTS = ("passed", "failed", "error")


def run_many(runs: Sequence[PlannedRun], options: RunOptions, folder: Path | None, progress: Progress) -> int:
    batch = Batch(_with_distinct_names(runs), options, folder)
    told = set()

    def tell_at_once(member: Member) -> None:
        message = str(member.planned.problem or member.report.errors[0].message)
        if message not in told:
            console.tell(f"error: {Pen(False)(wording.title(member.report))} cannot start: {message}")
        told.add(message)

    process.on_interrupt(batch.interrupt)
    try:
        batch.execute(tell_at_once)
    finally:
        progress.close()
    suites: dict[Path, list[Member]] = {}
    for member in batch.members:
        suites.setdefault(member.planned.file, []).append(member)
    reports = [_named_report(member) for member in batch.members]
    tables = {
        file: standings([_named_report(member) for member in members])
        for file, members in suites.items()
        if len(members) > 1
    }
    code = max(report.exit_code for report in reports)
    for path in batch.documents:
        try:
            write_text(render(reports, check_path(path), list(tables.values())), path)
        except EvalspecError as error:
            console.tell(f"error: {error}")
            code = process.ERROR_EXIT
    console.show("\n".join(_summary(suites, tables, folder, code)))
    return code


def _with_distinct_names(runs: Sequence[PlannedRun]) -> list[PlannedRun]:
    """Suites that share a name go by their paths too."""
    names = Counter(name for name, _ in {(run.suite, run.file) for run in runs})
    return [
        replace(run, suite=f"{run.suite} ({_shown(run.file)})") if names[run.suite] > 1 else run
        for run in runs
    ]


def _named_report(member: Member) -> Report:
    return replace(member.report, suite=member.planned.suite)


def _summary(
    suites: dict[Path, list[Member]], tables: dict[Path, Standings], folder: Path | None, code: int
) -> Iterator[str]:
    colour, width = console.colour(), console.width()
    pen = Pen(colour, width)
    for file, members in suites.items():
        if file in tables:
            yield from standings_views.terminal(tables[file], pen, width)
        else:
            path = _shown(members[0].path) if members[0].path and members[0].has_started else None
            report = _named_report(members[0])
            yield summary(report, report_path=path, colour=colour, width=width, has_exit_code=False)
        for member in members:
            yield from _against_baseline(member, pen)
        if file in tables:
            yield from _where_to_look(members, pen)
        yield ""
    members = [member for each in suites.values() for member in each]
    if len(suites) > 1:
        yield pen.heading(counted(len(suites), "suite"))
        for member in members:
            report = _named_report(member)
            label = wording.GATE_LABELS[report.verdict or "error"]
            yield pen.line(label, wording.title(report), report.verdict)
    if folder:
        yield pen.line("reports", str(folder))
    verdict = _VERDICTS[code]
    reports = [member.report for member in members]
    cut = " (partial)" if any(report.partial for report in reports) else ""
    text = f"{verdict}{cut}, {standings_views.runs_text(reports)} (exit {code})"
    yield f"{pen('verdict ', 'bold')}: {pen(text, verdict)}"


def _against_baseline(member: Member, pen: Pen) -> Iterator[str]:
    if member.run and member.run.baseline:
        with suppress(EvalspecError):
            changes = compare(member.run.baseline, member.report).scorers
            for each in changes:
                if each.status != "not significant":
                    name = f"{member.report.variant}: " if member.report.variant else ""
                    text = f"{name}{each.scorer} {each.status}, {each.old:.2f} → {each.new:.2f}"
                    yield pen.line("baseline", text, "failed" if each.status == "regressed" else None)


def _where_to_look(members: list[Member], pen: Pen) -> Iterator[str]:
    import shlex

    for member in members:
        if member.path and member.has_started and member.report.verdict != "passed":
            yield pen.line("details", f"evalspec report {shlex.quote(_shown(member.path))}")


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.absolute().anchor == Path.cwd().anchor else str(path)
