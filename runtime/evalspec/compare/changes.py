"""How each scorer changed on the rows that both runs judged."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from evalspec.compare.model import LEVEL, Direction, RowChange, ScorerChange, Status
from evalspec.gates.baseline import RowOutcomes
from evalspec.gates.outcomes import NOT_PRODUCED, SKIPPED, Outcome, is_boolean, score_range
from evalspec.gates.stats.distributions import t_critical
from evalspec.gates.stats.exact import as_float, exact_mean
from evalspec.gates.stats.intervals import Interval, paired_shares, t_interval
from evalspec.gates.stats.paired import fewest_significant_losses, holm, mcnemar, sign_flip, whole_multiples
from evalspec.gates.stats.sample import Sample
from evalspec.plan import Bounds
from evalspec.results import Rules

Scores = tuple[float, ...]


class Paired(NamedTuple):
    scorer: str
    measure: Literal["boolean", "number", "produced"]
    direction: Direction | None
    rows: dict[str, tuple[Scores, Scores]]


def direction_of(scorer: str, rules: Rules) -> Direction | None:
    """From its thresholds. Without any, passing is better, and so is more on a bounded scale."""
    own = [each for each in rules.thresholds if each.scorer == scorer]
    if not own:
        return None if score_range(rules, scorer) == Bounds() else "higher"
    has_min = any(each.min is not None for each in own if each.metric != "kappa")
    has_max = any(each.max is not None for each in own if each.metric != "kappa")
    return None if has_min == has_max else "higher" if has_min else "lower"


def pair(scorer: str, old: RowOutcomes, new: RowOutcomes, rules: Rules) -> Iterator[Paired]:
    direction = direction_of(scorer, rules)
    rows = {
        row_id: (before, after)
        for row_id, outcomes in new.items()
        if (after := _given(outcomes)) and (before := _given(old.get(row_id, ())))
    }
    incomplete = {row_id for row_id, (before, after) in rows.items() if NOT_PRODUCED in before + after}
    if is_boolean(rules, scorer):
        for row_id in incomplete:
            before, after = rows[row_id]
            rows[row_id] = _filled(before, direction == "lower"), _filled(after, direction == "lower")
        yield Paired(scorer, "boolean", direction, rows)
        return
    yield Paired(
        scorer, "number", direction, {key: row for key, row in rows.items() if key not in incomplete}
    )
    if incomplete:
        produced = {row_id: (_produced(before), _produced(after)) for row_id, (before, after) in rows.items()}
        yield Paired(scorer, "produced", "higher", produced)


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
    moved: dict[tuple[Scores, Scores], tuple[float, float, bool]] = {}
    tested: list[Fraction] = []
    for (before, after), alike in Counter(paired.rows.values()).items():
        old.add(before, alike)
        new.add(after, alike)
        first, second = exact_mean(before), exact_mean(after)
        difference = second - first
        spread.add((as_float(difference),), alike)
        if difference:
            moved[before, after] = as_float(first), as_float(second), (difference.numerator > 0) == (sign > 0)
        # Signs can be flipped only if both sides are equally noisy, so the test takes equally many repeats.
        if len(before) != len(after):
            difference = exact_mean(after[: len(before)]) - exact_mean(before[: len(after)])
        tested += [difference] * alike
    worse: list[RowChange] = []
    better: list[RowChange] = []
    for row_id, row in paired.rows.items():
        if move := moved.get(row):
            (better if move[2] else worse).append(RowChange(row_id, move[0], move[1]))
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


def _given(outcomes: tuple[Outcome, ...]) -> tuple[Outcome, ...]:
    return outcomes if SKIPPED not in outcomes else tuple(each for each in outcomes if each != SKIPPED)


def _filled(outcomes: tuple[Outcome, ...], worst: bool) -> Scores:
    return tuple(worst if each == NOT_PRODUCED else each for each in outcomes)


def _produced(outcomes: tuple[Outcome, ...]) -> Scores:
    return tuple(each != NOT_PRODUCED for each in outcomes)
