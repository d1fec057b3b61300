"""Which forecast each metric takes, and from what scores."""

import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from evalspec.calibrate.evidence import Evidence, Rows
from evalspec.calibrate.forecasts import Average, Forecast, Rank, Scale, Stance
from evalspec.errors import EvalspecError
from evalspec.gates.cell import Side
from evalspec.gates.outcomes import NOT_PRODUCED, SKIPPED, Outcome, is_boolean, score_range
from evalspec.gates.stats.agreement import disagreement_by_chance
from evalspec.gates.stats.exact import as_float, exact_mean
from evalspec.plan import Threshold
from evalspec.plan.metrics import draws, is_percentile


class TooFewRepeatsError(Exception):
    """The metric reads a row's repeats together, and the runs have fewer than one fresh run will."""


def forecasts(
    evidence: Evidence, threshold: Threshold, side: Side, stance: Stance
) -> list[tuple[Forecast, int]]:
    """One for each kind of group, with the number of groups of that kind."""
    rules, sign = evidence.rules, sign_of(side)
    boolean, bounds = is_boolean(rules, threshold.scorer), score_range(rules, threshold.scorer)
    groups = evidence.of(threshold)
    if threshold.metric == "kappa":
        scale = Scale(0 if sign > 0 else 1, 1, counts=True)
    else:
        seen = {each for rows in groups for row in rows for each in row} - {NOT_PRODUCED, SKIPPED}
        seen |= {each for each in (bounds.min, bounds.max) if each is not None}
        end = bounds.min if side == "min" else bounds.max
        widest = max(seen, default=0) - min(seen, default=0)
        scale = Scale(
            math.inf if end is None else sign * end,
            widest,
            boolean,
            float(all(each % 1 == 0 for each in seen)),
        )
    if threshold.metric == "sum" and any(SKIPPED in row for rows in groups for row in rows):
        scale = scale._replace(worst=max(scale.worst, 0))
    alike = Counter(frozenset(rows.items()) for rows in groups)
    return [
        (_forecast(_without_skips(rows, threshold.metric), evidence, threshold, sign, stance, scale), count)
        for rows, count in alike.items()
    ]


def sign_of(side: Side) -> int:
    return -1 if side == "min" else 1


def _without_skips(rows: Iterable[tuple[tuple[Outcome, ...], int]], metric: str) -> Rows:
    """A skipped score adds 0 to a sum, and is left out of any other metric."""
    kept: Rows = Counter()
    for row, count in rows:
        kept[tuple(0 if each == SKIPPED else each for each in row if each != SKIPPED or metric == "sum")] += (
            count
        )
    return kept


def _forecast(
    rows: Rows, evidence: Evidence, threshold: Threshold, sign: int, stance: Stance, scale: Scale
) -> Forecast:
    metric, repeats = threshold.metric, evidence.rules.repeats
    size = rows.total()
    fresh = max(sum(len(row) * count for row, count in rows.items()) / size / evidence.passes * repeats, 1)
    if metric == "kappa":
        return _agreement(rows, fresh, sign, stance, scale)
    # What was not produced is as bad as a boolean can be.
    scored = [
        (tuple(scale.worst if each == NOT_PRODUCED else sign * each for each in row), n)
        for row, n in rows.items()
    ]
    if metric in ("mean", "sum"):
        return Average(scored, fresh, stance, scale, size * fresh / repeats if metric == "sum" else 1)
    if is_percentile(metric):
        share = int(metric[1:]) / 100
        return Rank(scored, fresh, stance, 1 - share if sign > 0 else max(share - 1e-5 / size, 0), scale)
    if metric in ("lowest", "highest"):
        any_score = (metric == "highest") == (sign > 0)
        return Rank(scored, fresh, stance, 0 if any_score else 1 - 0.5 / (size * fresh), scale)
    if evidence.passes < repeats:
        raise TooFewRepeatsError
    runs = evidence.passes // repeats
    blocks = [(_as_runs(row, runs), count) for row, count in scored]
    if metric == "worst_row":
        means = [(tuple(as_float(exact_mean(run)) for run in row), count) for row, count in blocks]
        return Rank(means, 1, stance, 0, scale._replace(step=scale.step / fresh))
    due = draws(metric)
    if any(len(run) < due for row, _ in blocks for run in row):
        raise TooFewRepeatsError
    chances = [(tuple(sign * _passes(run, metric[4], due) for run in row), count) for row, count in blocks]
    return Average(chances, 1, stance, scale._replace(counts=due == fresh))


def _as_runs(row: tuple[float, ...], runs: int) -> list[tuple[float, ...]]:
    """The scores of a row, cut into as many fresh runs as they fill."""
    size = max(len(row) // runs, 1)
    return [row[start : start + size] for start in range(0, len(row) - size + 1, size)]


def _passes(run: tuple[float, ...], kind: str, due: int) -> float:
    failed, ways = run.count(0), math.comb(len(run), due)
    return 1 - math.comb(failed, due) / ways if kind == "@" else math.comb(len(run) - failed, due) / ways


def _agreement(rows: Rows, fresh: float, sign: int, stance: Stance, scale: Scale) -> Forecast:
    """Kappa is 1 - disagreement / (disagreement by chance), and the latter is taken to stay as it is."""

    def verdict(label: float, score: Outcome) -> float:
        return (label if sign > 0 else 1 - label) if score == NOT_PRODUCED else float(score)

    rated = [([(label, verdict(label, score)) for label, score in row], count) for row, count in rows.items()]
    weights = [(label, score, Fraction(count, len(row))) for row, count in rated for label, score in row]
    by_chance = float(disagreement_by_chance(weights))
    if not by_chance:
        raise EvalspecError(
            "kappa is undefined for these runs: labels and scores are all the same. Add rows."
        )
    scored = [(tuple(-sign * (label != score) for label, score in row), count) for row, count in rated]
    return Average(scored, fresh, stance, scale, 1 / by_chance, sign)
