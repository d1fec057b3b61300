"""How each scorer changed on the rows that both runs judged."""

import math
from collections import Counter
from fractions import Fraction

from evalspec.compare.model import LEVEL, RowChange, ScorerChange, Status
from evalspec.gates.stats.distributions import t_critical
from evalspec.gates.stats.exact import as_float, exact_mean
from evalspec.gates.stats.intervals import Interval, paired_shares, t_interval
from evalspec.gates.stats.paired import (
    fewest_significant_losses,
    holm,
    mcnemar,
    sign_flip,
    tested_change,
    whole_multiples,
)
from evalspec.gates.stats.sample import Sample
from evalspec.reports.pairing import Paired, moves


def changes(measures: list[Paired]) -> list[ScorerChange]:
    found, leanings = zip(*(_change(each, LEVEL / len(measures)) for each in measures), strict=True)
    for change, leaning, adjusted in zip(found, leanings, holm([each.p for each in found]), strict=True):
        change.adjusted_p = adjusted
        if adjusted <= LEVEL:
            change.status = leaning
    return list(found)


def _change(paired: Paired, level: float) -> tuple[ScorerChange, Status]:
    """The change, and the status that it has if it is significant."""
    sign, count = -1 if paired.direction == "lower" else 1, len(paired.rows)
    old, new, spread = Sample(keeps=False), Sample(keeps=False), Sample(keeps=False)
    tested: list[Fraction] = []
    for (before, after), alike in Counter(paired.rows.values()).items():
        old.add(before, alike)
        new.add(after, alike)
        difference = exact_mean(after) - exact_mean(before)
        spread.add((as_float(difference),), alike)
        if len(before) != len(after):
            difference = Fraction(*tested_change(before, after))
        tested += [difference] * alike
    worse: list[RowChange] = []
    better: list[RowChange] = []
    for move in moves(paired):
        (better if move.is_better else worse).append(RowChange(move.id, move.old, move.new))
    worse.sort(key=lambda row: -abs(row.new - row.old))
    better.sort(key=lambda row: -abs(row.new - row.old))
    change = as_float(new.mean() - old.mean())
    single = paired.measure != "number" and old.scores == new.scores == count
    fewest = fewest_significant_losses(0, level)
    interval: Interval | None
    if single:
        gained, lost = (len(better), len(worse))[::sign]
        interval, p = paired_shares(gained, lost, count), mcnemar(lost, gained)
        needed = fewest_significant_losses(min(gained, lost), level)
        detectable = needed / count if needed + 2 * min(gained, lost) <= count else None
    else:
        interval, p = t_interval(change, spread.variance(), count), sign_flip(tested)
        step = 0 if paired.measure == "number" else count / min(old.scores, new.scores)
        detectable = _detectable(spread, level, fewest, step)
    improved = sum(whole_multiples(tested)) * sign > 0
    leaning: Status = "changed" if paired.direction is None else "improved" if improved else "regressed"
    return ScorerChange(
        scorer=paired.scorer,
        measure=paired.measure,
        direction=paired.direction,
        rows=count,
        old=as_float(old.mean()),
        new=as_float(new.mean()),
        change=change,
        interval=interval,
        test="mcnemar" if single else "sign-flip",
        p=p,
        adjusted_p=p,
        status="not significant",
        detectable=detectable,
        fewest_rows=fewest,
        worse=worse,
        better=better,
    ), leaning


def _detectable(differences: Sample, level: float, fewest: int, step: float) -> float | None:
    """`step` is the least that one row can move."""
    rows = differences.rows
    if rows < fewest:
        return None
    noise = t_critical(rows - 1, level / 2) * math.sqrt(differences.variance() / rows)
    return max(noise, fewest * step / rows) if math.isfinite(noise) else None
