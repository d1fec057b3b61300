"""The page's data about a suite's variants: their table, and the points of their plot."""

from evalspec.gates.outcomes import is_boolean
from evalspec.plan import ALL_SCORERS
from evalspec.reports import standings_views, wording
from evalspec.reports.direction import direction_of
from evalspec.reports.figures import figure, interval_text
from evalspec.reports.history import has_started
from evalspec.reports.html.gates import View, has_pass_rate
from evalspec.reports.standings import Column, Standing, Standings
from evalspec.results import Report


def variants_view(table: Standings) -> View:
    return {
        "columns": table.columns,
        "lines": [_line(each, table) for each in table.variants],
        "findings": list(standings_views.findings(table)),
        "measures": _measures([each.report for each in table.variants]),
    }


def _line(variant: Standing, table: Standings) -> View:
    return {
        "cells": [_cell(variant, column, table) for column in table.columns],
        "cost": None if variant.cost is None else standings_views.PRICED_ROWS * variant.cost,
        "costText": standings_views.cost_text(variant),
        "latency": variant.latency,
        "latencyText": standings_views.latency_text(variant),
        "isCheapest": variant.name == table.cheapest,
    }


def _cell(variant: Standing, column: Column, table: Standings) -> View | None:
    cell = variant.cells.get(column)
    if cell is None:
        return None
    gaps = (
        f"{figure(abs(gap.change))} behind {gap.best}, by more than noise"
        for gap in table.gaps
        if (gap.variant, gap.scorer) == (variant.name, column.name)
        and gap.has_direction
        and not gap.is_of_produced
    )
    return {"text": cell.text, "status": cell.status, "gap": next(gaps, None)}


def _measures(reports: list[Report]) -> list[View]:
    """What can be plotted against cost: the share of rows that pass every check, then each scorer's mean."""
    rules = next(filter(has_started, reports), reports[0]).rules
    checks = {name: direction_of(name, rules) for name in rules.scorers if is_boolean(rules, name)}
    names = [ALL_SCORERS] if len(checks) > 1 and has_pass_rate(rules, checks) else []
    names += [*checks, *(name for report in reports for name in report.rules.scorers)]
    return [_measure(name, reports) for name in dict.fromkeys(names)]


def _label(scorer: str, reports: list[Report]) -> str:
    if scorer == ALL_SCORERS:
        return "Pass rate on all checks"
    rules = next(each.rules for each in reports if scorer in each.rules.scorers)
    is_check = is_boolean(rules, scorer) and direction_of(scorer, rules) == "higher"
    return f"Pass rate of {scorer}" if is_check else f"Mean of {scorer}"


def _measure(scorer: str, reports: list[Report]) -> View:
    limits = {
        limit
        for report in reports
        for gate in report.gates
        if (gate.scorer, gate.group, gate.metric) == (scorer, None, "mean")
        for limit in (gate.min, gate.max)
        if limit is not None
    }
    points = [_point(scorer, each) for each in reports]
    return {"name": _label(scorer, reports), "limits": sorted(limits), "points": points}


def _point(scorer: str, report: Report) -> View | None:
    """A gate on the mean counts what was not produced against itself, so the table's value is the gate's."""
    for gate in report.gates:
        if (gate.scorer, gate.group, gate.metric) == (scorer, None, "mean") and gate.value is not None:
            return _point_at(gate.value, wording.gate_value(gate), gate.interval)
    for total in report.summaries:
        if (total.scorer, total.group) == (scorer, None) and total.mean is not None:
            return _point_at(total.mean, wording.mean_text(total), total.interval)
    return None


def _point_at(value: float, text: str, interval: tuple[float, float] | None) -> View:
    text += f", 95% interval {interval_text(interval)}" if interval else ""
    return {"value": value, "interval": interval, "text": text}
