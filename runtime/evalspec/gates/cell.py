"""One series over one group, and the metrics that it gives."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product
from typing import Literal

from evalspec.errors import EvalspecError
from evalspec.gates.outcomes import ERROR, NOT_PRODUCED, SKIPPED, Outcome, Series, is_boolean, score_range
from evalspec.gates.stats.agreement import kappa
from evalspec.gates.stats.exact import as_float, exact
from evalspec.gates.stats.intervals import Interval, clustered_wilson, ranged_interval, t_interval
from evalspec.gates.stats.sample import Sample
from evalspec.plan.metrics import draws, is_percentile
from evalspec.results import Rules

Side = Literal["min", "max"]


class UndefinedError(EvalspecError):
    """The rows do not give this metric. The message says why, and what to do."""


class Cell:
    def __init__(self, rules: Rules, series: Series, *, keeps: bool = True) -> None:
        self.boolean = is_boolean(rules, series.scorer)
        self.range = score_range(rules, series.scorer)
        self.repeats = rules.repeats
        self.labelled = series.labels is not None
        self.rows = self.results = self.skipped = self.errors = self.not_produced = 0
        """`rows` counts those that were judged, and the others count results."""
        self.ratings: Counter[tuple[float, Outcome, int]] = Counter()
        """For `kappa`: how often each label met each score, in rows of each size."""
        self._sample = Sample(keeps=keeps or self.boolean)
        # What was not produced is false to a `min` and true to a `max`, so then the two differ.
        self._sample_for_max: Sample | None = None

    def add(self, row: tuple[Outcome, ...], count: int = 1) -> None:
        """Adds `count` rows whose repeats had these outcomes."""
        self.results += count * len(row)
        if SKIPPED in row or ERROR in row:
            self.skipped += count * row.count(SKIPPED)
            self.errors += count * row.count(ERROR)
            row = tuple(each for each in row if each not in (SKIPPED, ERROR))
            if not row:
                return
        self.rows += count
        if self.labelled:
            for label, score in row:
                self.ratings[label, score, len(row)] += count
                self.not_produced += count * (score == NOT_PRODUCED)
        elif NOT_PRODUCED in row:
            self._add_incomplete(row, count)
        else:
            self._sample.add(row, count)
            if self._sample_for_max:
                self._sample_for_max.add(row, count)

    def _add_incomplete(self, row: tuple[Outcome, ...], count: int) -> None:
        self.not_produced += count * row.count(NOT_PRODUCED)
        if self.boolean:
            self._sample_for_max = self._sample_for_max or self._sample.copy()
            self._sample_for_max.add(tuple(each is not False for each in row), count)
            self._sample.add(tuple(each is True for each in row), count)

    @property
    def given(self) -> int:
        """How many results have a score."""
        return self.results - self.skipped - self.errors

    @property
    def trues(self) -> int:
        return sum(count * row.count(True) for row, count in self._sample.kept.items())

    @property
    def lacks_numbers(self) -> bool:
        """A number was due and the agent gave none, so there is no metric and every gate is missed."""
        return bool(self.not_produced) and not self.boolean

    def sample(self, side: Side) -> Sample:
        return (side == "max" and self._sample_for_max) or self._sample

    def measure(self, metric: str, side: Side) -> Fraction:
        """The value to hold against a `min` or a `max`."""
        if self.labelled:
            return self._kappa(side)
        return measure(self.sample(side), metric, side, self.repeats)

    def interval(self, side: Side) -> Interval | None:
        sample = self.sample(side)
        mean = as_float(sample.mean())
        if self.boolean:
            return clustered_wilson(mean, sample.variance(), sample.rows, sample.scores)
        interval = t_interval(mean, sample.variance(), sample.rows)
        if interval is None:
            return None
        (low, high), least, most = interval, self.range.min, self.range.max
        if least is not None and most is not None and math.isfinite(most - least):
            seen = as_float(sample.lowest_row()), as_float(sample.highest_row())
            return ranged_interval(mean, sample.variance(), sample.rows, seen, (least, most))
        return low if least is None else max(low, least), high if most is None else min(high, most)

    def confusion(self) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = {}
        for (label, score, _), count in sorted(self.ratings.items(), key=_rating_order):
            scores = counts.setdefault(self._name(label), {})
            scores[self._name(score)] = scores.get(self._name(score), 0) + count
        return counts

    def _name(self, category: Outcome) -> str:
        if category == NOT_PRODUCED:
            return NOT_PRODUCED
        return str(bool(category)).lower() if self.boolean else repr(float(category)).removesuffix(".0")

    def _kappa(self, side: Side) -> Fraction:
        # With the labels fixed, kappa is a ratio of linear functions of the counts. So of all the verdicts
        # that could stand for those not produced, the worst gives the same one to every row of a label.
        values = [
            kappa(
                [
                    (label, stand_ins[int(label)] if score == NOT_PRODUCED else score, Fraction(count, size))
                    for (label, score, size), count in self.ratings.items()
                ]
            )
            for stand_ins in (product((0, 1), repeat=2) if self.not_produced else [()])
        ]
        defined = [value for value in values if value is not None]
        if not defined:
            raise UndefinedError("every label and every score is the same", "Add rows with another label")
        return min(defined) if side == "min" else max(defined)


def _rating_order(item: tuple[tuple[float, Outcome, int], int]) -> tuple[float, float]:
    label, score, _ = item[0]
    return label, float("inf") if score == NOT_PRODUCED else score


def measure(sample: Sample, metric: str, side: Side, repeats: int) -> Fraction:
    match metric:
        case "mean":
            return sample.mean()
        case "sum":
            # The total of one pass through the dataset: more repeats must not make a `min` easier.
            return sample.total() / repeats
        case "lowest":
            return exact(sample.lowest)
        case "highest":
            return exact(sample.highest)
        case "worst_row":
            return sample.lowest_row() if side == "min" else sample.highest_row()
    if is_percentile(metric):
        return sample.percentile(int(metric[1:]))
    due = draws(metric)
    fewest = sample.fewest_scores()
    if fewest < due:
        raise UndefinedError(f"a row has {fewest} of the {due} repeats that it needs", "Run more repeats")
    if metric.startswith("pass^"):
        return sample.chance_of_only(True, due)
    return 1 - sample.chance_of_only(False, due)
