"""The standings of a suite's variants: their gates, cost and latency, and which gaps are more than noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import comb, fsum, lcm
from statistics import median

from msgspec.structs import replace

from evalspec.compare.model import LEVEL
from evalspec.gates.baseline import outcomes_by_row, shared_scorers
from evalspec.gates.outcomes import Series
from evalspec.gates.stats.exact import as_float
from evalspec.gates.stats.paired import holm, sign_flip, tested_change
from evalspec.plan import ALL_SCORERS
from evalspec.reports import wording
from evalspec.reports.direction import Direction, direction_of
from evalspec.reports.pairing import Paired, edited_scorers, pair
from evalspec.reports.standings import Cell, Column, Gap, Standing, Standings
from evalspec.results import Gate, Report

_URGENCY = ("failed", "error", "warned", "passed", "skipped")


def variant_tables(reports: Sequence[Report]) -> list[Standings]:
    """The standings of each suite whose reports are whole runs, each of another variant."""
    suites: dict[str, list[Report]] = {}
    for report in reports:
        suites.setdefault(report.suite, []).append(report)
    return [
        standings(own)
        for own in suites.values()
        if 1 < len(own) == len({report.variant for report in own if report.variant and not report.shard})
    ]


def standings(reports: Sequence[Report]) -> Standings:
    variants = [_standing(report) for report in reports]
    passing = [each for each in variants if each.report.verdict == "passed"]
    costs = {each.name: each.cost for each in passing if each.cost is not None}
    latencies = {each.name: each.latency for each in passing if each.latency is not None}
    complete = [each for each in variants if _is_complete(each.report)]
    unlike = (name for each in complete for name in edited_scorers(complete[0].report, each.report))
    return Standings(
        suite=reports[0].suite,
        columns=list(dict.fromkeys(column for each in variants for column in each.cells)),
        variants=variants,
        cheapest=min(costs, key=costs.__getitem__, default=None),
        fastest=min(latencies, key=latencies.__getitem__, default=None),
        gaps=_gaps(complete) if len(complete) > 1 else [],
        compared=[each.name for each in complete],
        unlike_scorers=list(dict.fromkeys(unlike)),
        has_unlike_rows=len({each.report.fingerprints.dataset for each in complete}) > 1,
    )


def _is_complete(report: Report) -> bool:
    return report.verdict in ("passed", "failed") and not report.stopped


def _standing(report: Report) -> Standing:
    costs: list[float | None] = []
    latencies = []
    is_estimate = False
    for row in report.rows:
        usage = row.output.usage if row.output else None
        costs.append(usage.cost if usage else None)
        is_estimate = is_estimate or bool(usage and usage.estimated)
        if row.output and row.output.latency is not None:
            latencies.append(row.output.latency)
    return Standing(
        name=report.variant or report.suite,
        report=report,
        cells=_cells(report.gates),
        cost=fsum(filter(None, costs)) / len(costs) if costs and None not in costs else None,
        is_estimate=is_estimate,
        latency=median(latencies) if latencies else None,
    )


def _cells(gates: list[Gate]) -> dict[Column, Cell]:
    columns: dict[tuple[Column, str], list[Gate]] = {}
    for gate in gates:
        group, is_split, _ = (gate.group or "").partition("=")
        name = wording.gate_name(replace(gate, group=f"{group}=…") if is_split else gate)
        threshold = wording.gate_threshold(gate)
        threshold = threshold if gate.max is not None else f"min {threshold}"
        threshold += ", warn" * (gate.level == "warn")
        columns.setdefault((Column(name, threshold), is_split), []).append(gate)
    cells = {}
    for (column, is_split), each in columns.items():
        worst = min(each, key=lambda gate: _URGENCY.index(gate.status))
        judged = [gate for gate in each if gate.status != "skipped"]
        passed = f"{sum(gate.status == 'passed' for gate in judged)}/{len(judged)}"
        cells[column] = Cell(passed if is_split and judged else _value(worst), worst.status)
    return cells


def _value(gate: Gate) -> str:
    """A run that stopped early may have decided a gate without its value."""
    words = {"passed": "held", "failed": "missed", "warned": "missed"}
    return words[gate.status] if gate.value is None and gate.status in words else wording.gate_value(gate)


def _gaps(variants: list[Standing]) -> list[Gap]:
    """Each variant against the best on each scorer.

    The best is picked by the same scores, so the correction counts every pair that could have been tested.
    """
    outcomes = {each.name: outcomes_by_row(each.report) for each in variants}
    tests: list[tuple[Gap, Direction | None]] = []
    for scorer in _scorers(variants):
        best = _best(variants, scorer)
        for other in variants:
            if best and other is not best:
                before, after = (outcomes[each.name][Series(scorer)] for each in (best, other))
                measures = pair(scorer, before, after, best.report.rules, other.report.rules)
                tests += [
                    (_gap(each, other.name, best.name), each.direction) for each in measures if each.rows
                ]
    possible = len({(gap.scorer, gap.is_of_produced) for gap, _ in tests}) * comb(len(variants), 2)
    adjusted = holm([gap.p for gap, _ in tests] + [1.0] * (possible - len(tests)))
    return [
        replace(gap, p=p)
        for (gap, direction), p in zip(tests, adjusted, strict=False)
        if p <= LEVEL and (gap.change > 0) == (direction == "lower")
    ]


def _gap(paired: Paired, variant: str, best: str) -> Gap:
    """Only the test of `compare`: its intervals and lists of rows would take much longer."""
    changes = [(tested_change(*row), alike) for row, alike in Counter(paired.rows.values()).items()]
    # In a common unit the changes are integers, which are exact and far quicker than fractions.
    unit = lcm(*{denominator for (_, denominator), _ in changes})
    differences: list[int] = []
    for (numerator, denominator), alike in changes:
        if numerator:
            differences += [numerator * (unit // denominator)] * alike
    return Gap(
        scorer=paired.scorer,
        is_of_produced=paired.measure == "produced",
        variant=variant,
        best=best,
        change=as_float(Fraction(sum(differences), unit * len(paired.rows))),
        p=sign_flip(differences),
        has_direction=paired.direction is not None,
    )


def _scorers(variants: list[Standing]) -> Iterator[str]:
    rules = variants[0].report.rules
    for name in rules.scorers:
        if all(name in shared_scorers(rules, each.report.rules) for each in variants):
            yield name
    # Harm that is spread over several checks shows only in whole rows.
    checks = [name for name, rule in rules.scorers.items() if rule.returns == "boolean"]
    if len(checks) > 1 and all(direction_of(name, rules) == "higher" for name in checks):
        yield ALL_SCORERS


def _best(variants: list[Standing], scorer: str) -> Standing | None:
    sign = -1 if direction_of(scorer, variants[0].report.rules) == "lower" else 1
    means = {
        index: sign * total.mean
        for index, each in enumerate(variants)
        for total in each.report.summaries
        if (total.scorer, total.group) == (scorer, None) and total.mean is not None
    }
    return variants[max(means, key=means.__getitem__)] if means else None
