"""Many runs of one suite, oldest first."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from evalspec.phrases import clip, counted, padded, screen_width
from evalspec.reports import wording
from evalspec.reports.ansi import Pen
from evalspec.reports.gate_rows import GateKey, gates_by_key
from evalspec.reports.pairing import edited_scorers
from evalspec.results import Gate, Report

MOST_SIDE_BY_SIDE = 6
_MOST_COLUMNS = 4
_SIGNS = {"passed": " ", "failed": "✕", "warned": "△", "error": "!", "skipped": " "}


def is_history(reports: Sequence[Report]) -> bool:
    return len(reports) > MOST_SIDE_BY_SIDE and len({(each.suite, each.variant) for each in reports}) == 1


def oldest_first(reports: Sequence[Report]) -> list[Report]:
    """A shell puts run-10.json before run-2.json."""
    return sorted(reports, key=lambda report: report.started)


def has_started(report: Report) -> bool:
    """The report of a run that could not start holds only its error."""
    return bool(report.rules.scorers)


def predecessors(reports: Sequence[Report]) -> list[int | None]:
    """The index of the run before each, among those that started."""
    started = [index for index, report in enumerate(reports) if has_started(report)]
    before = {new: old for old, new in pairwise(started)}
    return [before.get(index) for index in range(len(reports))]


def run_name(report: Report, reports: Sequence[Report]) -> str:
    """The label, else the params that differ from the other runs."""
    parts = [report.suite] if any(other.suite != report.suite for other in reports) else []
    variants = [wording.variant(other) for other in reports]
    own = [
        part for part in wording.variant(report) if len(reports) == 1 or any(part not in v for v in variants)
    ]
    parts += [report.label] if report.label and report.label in own else own
    return clip(" · ".join(parts), 80)


def edits(old: Report, new: Report) -> dict[str | None, str]:
    """What makes values of the two runs unlike, by the scorer that it concerns. None stands for them all."""
    found: dict[str | None, str] = {}
    if old.fingerprints.dataset != new.fingerprints.dataset:
        found[None] = "dataset changed"
    found |= {name: f"scorer {name} changed" for name in edited_scorers(old, new)}
    found |= {name: f"scorer {name} added" for name in new.rules.scorers if name not in old.rules.scorers}
    found |= {name: f"scorer {name} removed" for name in old.rules.scorers if name not in new.rules.scorers}
    return found


def history_lines(reports: Sequence[Report], pen: Pen) -> Iterator[str]:
    """A line for each run, with a column for each of the gates that were missed most often."""
    reports = oldest_first(reports)
    runs = list(map(gates_by_key, reports))
    gates = {key: gate for run in runs for key, gate in run.items()}
    misses = {key: sum(key in run and run[key].status == "failed" for run in runs) for key in gates}
    overall = [key for key in gates if key.group is None] or list(gates)
    keys = sorted(overall, key=lambda key: -misses[key])[:_MOST_COLUMNS]
    table = [["", *(clip(wording.gate_name(gates[key]), 40) for key in keys), ""]]
    for report, run, before in zip(reports, runs, predecessors(reports), strict=True):
        name = run_name(report, reports) or (report.git_commit or "")[:7]
        remarks = list(_remarks(report, run, keys))
        if before is not None:
            remarks += edits(reports[before], report).values()
        cells = [_cell(run.get(key)) for key in keys]
        table.append(
            [f"{report.started:%Y-%m-%d %H:%M} {clip(name, 30)}".rstrip(), *cells, "; ".join(remarks)]
        )
    widths = [max(map(screen_width, column)) for column in zip(*table, strict=True)]
    head, *lines = ("  ".join(map(padded, cells, widths)).rstrip() for cells in table)
    yield pen.heading(f"{reports[0].suite} · {counted(len(reports), 'run')}")
    yield pen.line("gates", head, "dim")
    for report, line in zip(reports, lines, strict=True):
        yield pen.line(report.verdict or "shard", line, report.verdict)


def _cell(gate: Gate | None) -> str:
    return "–" if gate is None else f"{wording.gate_value(gate)} {_SIGNS[gate.status]}"


def _remarks(report: Report, run: dict[GateKey, Gate], shown: list[GateKey]) -> Iterator[str]:
    missed = [
        wording.gate_name(gate) for key, gate in run.items() if gate.status == "failed" and key not in shown
    ]
    if missed:
        yield f"✕ {wording.listed(missed, 1)}"
    if report.errors:
        yield counted(len(report.errors), "error")
    if report.partial:
        yield "partial"
