"""The values that a gate can still reach, whatever the remaining rows score and whichever are skipped."""

from fractions import Fraction

from evalspec.gates.cell import Cell, Side, UndefinedError, measure
from evalspec.gates.outcomes import NOT_PRODUCED
from evalspec.gates.stats.exact import exact
from evalspec.plan.metrics import is_percentile


def best_case(cell: Cell, metric: str, side: Side, remaining: int) -> Fraction | None:
    """None where nothing limits it. `remaining` counts the results of the rows that are not in the cell."""
    if not cell.rows:
        return None
    if cell.labelled:
        return _best_kappa(cell, remaining) if side == "min" else None
    if metric == "worst_row":
        return cell.measure(metric, side)
    return _furthest(cell, metric, side, remaining, upward=side == "min")


def worst_case(cell: Cell, metric: str, side: Side, remaining: int) -> Fraction | None:
    if not cell.rows or cell.labelled:
        return None
    return _furthest(cell, metric, side, remaining, upward=side == "max")


def _furthest(cell: Cell, metric: str, side: Side, remaining: int, *, upward: bool) -> Fraction | None:
    sample = cell.sample(side)
    further = max if upward else min
    end = cell.range.max if upward else cell.range.min
    if metric == "sum":
        # Skipping a row adds nothing, which goes further than adding a score of the wrong sign.
        return None if end is None else (sample.total() + remaining * exact(further(end, 0))) / cell.repeats
    if metric == ("lowest" if upward else "highest"):
        return cell.measure(metric, side)
    if end is None and not is_percentile(metric):
        return None
    # For the other metrics, a row at the end of the range goes at least as far as a skipped one.
    seen = sample.highest if upward else sample.lowest
    extreme = seen if end is None else further(end, seen)
    imagined = sample.copy()
    imagined.add((extreme,) * cell.repeats, -(-remaining // cell.repeats))
    try:
        value = measure(imagined, metric, side, cell.repeats)
    except UndefinedError:
        return None
    # Without a range, the furthest score so far only stands in for those beyond it.
    return None if end is None and value == exact(extreme) else value


def _best_kappa(cell: Cell, remaining: int) -> Fraction:
    wrong = sum(
        (
            Fraction(count, size)
            for (label, score, size), count in cell.ratings.items()
            if score == NOT_PRODUCED or score != label
        ),
        Fraction(),
    )
    share = wrong / (cell.rows + Fraction(remaining, cell.repeats))
    # Kappa is 1 - share / (disagreement by chance). That is at most 1, or (1 + share²) / 2 for booleans.
    return 1 - (2 * share / (1 + share * share) if cell.boolean else share)
