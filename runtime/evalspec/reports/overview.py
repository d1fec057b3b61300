"""What a summary says of a run, folded to a length that people read."""

from collections.abc import Iterator
from itertools import islice

from evalspec.phrases import counted
from evalspec.plan import ALL_SCORERS
from evalspec.reports.content import names_with_inputs
from evalspec.reports.figures import duration_text
from evalspec.reports.wording import cost_text, listed, usage_text
from evalspec.results import Gate, Report, ScorerSummary

MOST_GROUPS = 12
MOST_ERRORS = 200
"""No format lists more."""
_MOST_IN_ERROR, _MOST_FLIPS = 3, 5
CAUTIONS = ("partial", "stopped", "flips", "uncalled", "upload")
"""The labels of the facts that call for attention."""

Fact = tuple[str, str]
"""A label and its text."""


def fold_gates(report: Report) -> tuple[list[Gate], list[tuple[str, str]]]:
    """The gates to list, and a status and a text for each crowd of `by` groups. Its worst misses stay."""
    crowds: dict[tuple[str, str, str, str], list[Gate]] = {}
    for gate in report.gates:
        key = gate.status, gate.scorer, (gate.group or "").partition("=")[0], gate.metric
        crowds.setdefault(key, []).append(gate)
    folded = []
    hidden: set[int] = set()
    for (status, scorer, group, metric), gates in crowds.items():
        if len(gates) > MOST_GROUPS:
            missed = status in ("failed", "warned")
            rest = sorted(gates, key=_shortfall, reverse=True)[MOST_GROUPS:] if missed else gates
            hidden.update(map(id, rest))
            name = f"{scorer} [{group}=…]{'' if metric == 'mean' else f' {metric}'}"
            folded.append((status, f"{name} in {counted(len(rest), 'more group' if missed else 'group')}"))
    return [gate for gate in report.gates if id(gate) not in hidden], folded


def _shortfall(gate: Gate) -> float:
    if gate.value is None:
        return 0
    under = 0 if gate.min is None else gate.min - gate.value
    return max(under, 0 if gate.max is None else gate.value - gate.max)


def totals(report: Report) -> list[ScorerSummary]:
    """Each scorer of the suite over all rows."""
    return [each for each in report.summaries if each.group is None and each.scorer != ALL_SCORERS]


def ungated(report: Report) -> list[ScorerSummary]:
    """The scorers whose overall mean no gate shows."""
    gated = {gate.scorer for gate in report.gates if gate.group is None}
    return [summary for summary in totals(report) if summary.scorer not in gated]


def fold_errors(report: Report) -> list[tuple[str, str]]:
    """The place and the message of each distinct error, those of the whole run first."""
    rows: dict[tuple[str | None, str], dict[str, None]] = {}
    for error in report.errors:
        ids = rows.setdefault((error.scorer, error.message), {})
        if error.row is not None:
            ids[error.row] = None
    errors = sorted(rows.items(), key=lambda item: bool(item[1]))
    shown = (row_id for _, ids in errors[:MOST_ERRORS] for row_id in islice(ids, _MOST_IN_ERROR))
    names = names_with_inputs(report, shown)
    folded = []
    for (scorer, message), ids in errors:
        named = listed([names.get(row_id, row_id) for row_id in ids], _MOST_IN_ERROR)
        place = [f"row{'s' if len(ids) > 1 else ''} {named}"] if ids else []
        place += [f"scorer {scorer}"] if scorer else []
        folded.append((", ".join(place) or "run", message))
    return folded


def facts(report: Report) -> list[Fact]:
    return [*scope_facts(report), *scorer_facts(report), *cost_facts(report)]


def scope_facts(report: Report) -> Iterator[Fact]:
    """Which rows ran."""
    results, dataset, repeats = len(report.rows), report.dataset, report.rules.repeats
    count = str(dataset.rows)
    if results != dataset.rows * repeats:
        count = f"{results if repeats == 1 else counted(results, 'result')} of {count}"
    yield "rows", f"{count} from {dataset.source}" + (f", {repeats} repeats each" if repeats > 1 else "")
    if report.partial:
        yield "partial", f"cut down by {report.selection or '--where or --limit'}, so it is no baseline"
    if report.shard:
        yield "shard", f"{report.shard.index} of {report.shard.count}"
    # A stop that is an error is listed among the errors.
    if report.stopped and all(error.message != report.stopped for error in report.errors[:1]):
        parts = report.stoppage
        yield "stopped", f"{parts.extent}: {parts.cause}" if parts else report.stopped


def scorer_facts(report: Report) -> Iterator[Fact]:
    """What the means hide."""
    names = names_with_inputs(report, (row for each in totals(report) for row in each.flipped[:_MOST_FLIPS]))
    for summary in totals(report):
        if summary.skipped:
            unit = "row" if report.rules.repeats == 1 else "result"
            yield "skipped", f"{summary.scorer} on {counted(summary.skipped, unit)}"
        flipped = summary.flipped
        if flipped:
            named = listed([names.get(row_id, row_id) for row_id in flipped], _MOST_FLIPS)
            rows = f"{counted(len(flipped), 'row')} between repeats: {named}"
            yield "flips", f"{summary.scorer} on {rows}"
    if report.uncalled_tools:
        yield "uncalled", f"no row called {listed(report.uncalled_tools, 20)}, which a scorer asks about"


def cost_facts(report: Report) -> Iterator[Fact]:
    """What the run spent, and where it went."""
    calls = {"the target": report.target_calls, "judges": report.judge_calls}
    if any(calls.values()):
        made = ", ".join(f"{count} to {kind}" for kind, count in calls.items() if count)
        yield "calls", f"{made}, in {duration_text(report.ended - report.started)}"
    usage = report.usage and usage_text(report.usage)
    if usage:
        yield "usage", usage
    if report.usage and report.usage.cost is not None and len(report.usage_by) > 1:
        spenders = sorted(report.usage_by, key=lambda spender: (spender != "target", spender))
        yield "cost", ", ".join(f"{each} {cost_text(report.usage_by[each])}" for each in spenders)
    reused = report.reused
    if reused:
        age = duration_text(report.ended - reused.oldest)
        whole = f"{counted(reused.outputs, 'output')} and {counted(reused.scores, 'score')}"
        yield "reused", f"{whole if reused.outputs or reused.scores else 'single replies'}, up to {age} old"
    for reason, count in report.not_reused.items():
        yield "redone", f"{counted(count, 'call')} {reason}"
    for note in report.notes:
        yield "note", note
    if report.experiment_url:
        yield "orq", report.experiment_url
    if report.upload_error:
        yield "upload", f"failed: {report.upload_error}"
