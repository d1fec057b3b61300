"""The best value that a gate can still reach, whatever the remaining rows score and whichever are skipped."""

from fractions import Fraction

from evalspec.gates.cell import Cell, Side, UndefinedError, is_percentile, measure
from evalspec.gates.outcomes import NOT_PRODUCED
from evalspec.gates.stats.exact import exact


def best_case(cell: Cell, metric: str, side: Side, remaining: int) -> Fraction | None:
    """None where nothing limits it. `remaining` counts the results of the rows that are not in the cell."""
    if not cell.rows:
        return None
    if cell.labelled:
        return _best_kappa(cell, remaining) if side == "min" else None
    sample = cell.sample(side)
    better = max if side == "min" else min
    best = cell.range.max if side == "min" else cell.range.min
    if metric == "sum":
        # Skipping a row adds nothing, which beats adding a score of the wrong sign.
        return None if best is None else (sample.total() + remaining * exact(better(best, 0))) / cell.repeats
    if metric in ("worst_row", "lowest" if side == "min" else "highest"):
        return cell.measure(metric, side)
    if best is None and not is_percentile(metric):
        return None
    # For the other metrics, a perfect row is at least as good as a skipped one.
    extreme = sample.highest if side == "min" else sample.lowest
    perfect = extreme if best is None else better(best, extreme)
    hoped = sample.copy()
    hoped.add((perfect,) * cell.repeats, -(-remaining // cell.repeats))
    try:
        value = measure(hoped, metric, side, cell.repeats)
    except UndefinedError:
        return None
    # Without a range, the best score so far only stands in for better ones.
    return None if best is None and value == exact(perfect) else value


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
