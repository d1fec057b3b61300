"""The page's data about gates, and about each scorer's mean in each group."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalspec.gates.outcomes import is_boolean, score_range
from evalspec.plan import ALL_SCORERS, Bounds
from evalspec.reports import wording
from evalspec.reports.direction import Direction
from evalspec.reports.failures import Blame
from evalspec.reports.gate_rows import GateKey, gates_by_key
from evalspec.results import Gate, Report, Rules, ScorerSummary

View = dict[str, Any]
GateNumbers = dict[GateKey, int]
"""A gate has one number, from 1, in all the runs of a page."""


def number_gates(reports: Sequence[Report]) -> GateNumbers:
    keys = dict.fromkeys(key for report in reversed(reports) for key in gates_by_key(report))
    return {key: number for number, key in enumerate(keys, 1)}


def gate_views(report: Report, numbers: GateNumbers) -> list[View]:
    return [_gate(report, key, gate) | {"number": numbers[key]} for key, gate in gates_by_key(report).items()]


def _gate(report: Report, key: GateKey, gate: Gate) -> View:
    scale = {"sum": Bounds(), "kappa": Bounds(0, 1)}.get(gate.metric, score_range(report.rules, gate.scorer))
    return {
        **{
            name: getattr(gate, name)
            for name in ("scorer", "group", "metric", "status", "value", "min", "max")
        },
        "labels": key.labels,
        "interval": gate.interval if gate.value is not None else None,
        "scale": (scale.min, scale.max),
        "text": wording.gate_value(gate),
        "threshold": wording.gate_threshold(gate),
        "intervalText": wording.gate_interval(gate),
        "remarks": wording.gate_remarks(gate),
    }


def has_pass_rate(rules: Rules, directions: Mapping[str, Direction | None]) -> bool:
    """`all_scorers` asks that every boolean be true, which says nothing where true is not always wanted."""
    return {each for name, each in directions.items() if is_boolean(rules, name)} == {"higher"}


def summary_views(report: Report, blame: Blame, numbers: GateNumbers) -> list[View]:
    gates: dict[tuple[str, str | None], dict[int, Gate]] = {}
    for key, gate in gates_by_key(report).items():
        gates.setdefault((gate.scorer, gate.group), {})[numbers[key]] = gate
    is_gated = any(gate.scorer == ALL_SCORERS for gate in report.gates)
    shows_all = is_gated or has_pass_rate(report.rules, blame.directions)
    return [
        _summary(report, blame, each, gates.get((each.scorer, each.group), {}))
        for each in report.summaries
        if shows_all or each.scorer != ALL_SCORERS
    ]


def _summary(report: Report, blame: Blame, summary: ScorerSummary, gates: dict[int, Gate]) -> View:
    direction = blame.directions[summary.scorer]
    mean, text = summary.mean, wording.mean_text(summary)
    # A gate on the mean has the decimals that show a miss, and counts what was not produced against itself.
    on_mean = [gate for gate in gates.values() if gate.metric == "mean" and gate.value is not None]
    if on_mean:
        gate = max(on_mean, key=lambda gate: gate.status != "passed")
        mean, text = gate.value, wording.gate_value(gate)
    scale, heat = score_range(report.rules, summary.scorer), None
    if direction and mean is not None and scale.min is not None and scale.max not in (None, scale.min):
        level = (mean - scale.min) / ((scale.max or 0) - scale.min)
        heat = min(max(level if direction == "lower" else 1 - level, 0), 1)
    return {
        "scorer": summary.scorer,
        "group": summary.group,
        "text": text,
        "counts": wording.counts_text(summary, direction),
        "heat": heat,
        "missed": next((number for number, gate in gates.items() if gate.status == "failed"), None),
        "errors": summary.errors,
        "rows": summary.passed + summary.failed + summary.scored + summary.skipped + summary.errors,
    }
