"""One threshold applied to one group."""

import math
from fractions import Fraction

from evalspec.gates.bounds import best_case
from evalspec.gates.cell import Cell, Side
from evalspec.gates.stats.exact import as_float, exact
from evalspec.plan import Threshold
from evalspec.results import Gate, GateStatus


def unjudged(
    threshold: Threshold, group: str | None, cell: Cell, status: GateStatus, note: str | None
) -> Gate:
    return Gate(
        scorer=threshold.scorer,
        group=group,
        metric=threshold.metric,
        value=None,
        status=status,
        interval=None,
        rows=cell.rows,
        min=threshold.min,
        max=threshold.max,
        level=threshold.level,
        reason=threshold.reason,
        max_drop=threshold.max_drop,
        note=note,
    )


def judged(threshold: Threshold, group: str | None, cell: Cell) -> Gate:
    """Raises UndefinedError if the rows do not give the metric."""
    if cell.lacks_numbers:
        note = f"the agent did not produce {cell.not_produced} of the numbers that were due"
        return unjudged(threshold, group, cell, _missed(threshold), note)
    readings = [(side, limit, cell.measure(threshold.metric, side)) for side, limit in limits(threshold)]
    missed = [reading for reading in readings if misses(*reading)]
    side, limit, value = (missed or readings)[0]
    gate = unjudged(threshold, group, cell, _missed(threshold) if missed else "passed", None)
    gate.value = _reported(side, limit, value)
    if threshold.metric == "mean":
        gate.interval = cell.interval(side)
    if cell.labelled:
        gate.confusion = cell.confusion()
    if cell.not_produced and (side == "max" or cell.labelled):
        gate.note = f"{cell.not_produced} that the agent did not produce counted against it"
    return gate


def out_of_reach(threshold: Threshold, group: str | None, cell: Cell, remaining: int) -> Gate | None:
    """The missed gate, if no outcome of the `remaining` results could meet it."""
    if cell.lacks_numbers:
        return judged(threshold, group, cell)
    for side, limit in limits(threshold):
        bound = best_case(cell, threshold.metric, side, remaining)
        if bound is not None and misses(side, limit, bound):
            gate = unjudged(threshold, group, cell, _missed(threshold), "it can no longer be met")
            gate.bound = _reported(side, limit, bound)
            return gate
    return None


def apply_drop(gate: Gate, threshold: Threshold, limit: float, drop: Fraction) -> None:
    gate.drop = _reported("max", limit, drop)
    if misses("max", limit, drop):
        gate.status = _missed(threshold)


def limits(threshold: Threshold) -> list[tuple[Side, float]]:
    sides: tuple[tuple[Side, float | None], ...] = (("min", threshold.min), ("max", threshold.max))
    return [(side, limit) for side, limit in sides if limit is not None]


def _missed(threshold: Threshold) -> GateStatus:
    return "warned" if threshold.level == "warn" else "failed"


def misses(side: Side, limit: float, value: Fraction) -> bool:
    return value < exact(limit) if side == "min" else value > exact(limit)


def _reported(side: Side, limit: float, value: Fraction) -> float:
    """A miss stays a miss as a float, however narrow it is."""
    number = as_float(value)
    if number == limit and misses(side, limit, value):
        return math.nextafter(number, -math.inf if side == "min" else math.inf)
    return number
