"""Exact summaries of rows that each hold one or more scores. Every row weighs the same."""

import math
from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from fractions import Fraction

from evalspec.gates.stats.exact import UNROUNDED, as_decimal, exact, exact_total


class _Stratum:
    """The rows that have one number of scores, whose totals can be added without dividing."""

    __slots__ = ("greatest", "least", "total")

    def __init__(self, total: Decimal) -> None:
        self.total = Decimal()
        self.least = self.greatest = total


class Sample:
    """Its size is constant unless it `keeps` the distinct rows, which percentiles and pass@K need."""

    def __init__(self, *, keeps: bool) -> None:
        self.rows = self.scores = 0
        self.lowest, self.highest = math.inf, -math.inf
        self.kept: dict[tuple[float, ...], int] = {}
        self._keeps = keeps
        self._strata: dict[int, _Stratum] = {}
        self._centre = self._squares = 0.0

    def add(self, row: tuple[float, ...], count: int = 1) -> None:
        """Adds `count` rows with these scores."""
        size = len(row)
        if size == 1:
            low = high = row[0]
            total = as_decimal(low)
        else:
            low, high = min(row), max(row)
            total = exact_total(row)
        stratum = self._strata.get(size) or self._strata.setdefault(size, _Stratum(total))
        stratum.total = UNROUNDED.fma(total, count, stratum.total)
        if total < stratum.least:
            stratum.least = total
        elif total > stratum.greatest:
            stratum.greatest = total
        if low < self.lowest:
            self.lowest = low
        if high > self.highest:
            self.highest = high
        self.rows += count
        self.scores += count * size
        step = (low if size == 1 else float(total) / size) - self._centre
        self._centre += step * count / self.rows
        self._squares += step * step * count * (1 - count / self.rows)
        if self._keeps:
            self.kept[row] = self.kept.get(row, 0) + count

    def copy(self) -> "Sample":
        twin = copy(self)
        twin.kept = dict(self.kept)
        twin._strata = {size: copy(stratum) for size, stratum in self._strata.items()}
        return twin

    def total(self) -> Fraction:
        return sum((Fraction(stratum.total) for stratum in self._strata.values()), Fraction())

    def mean(self) -> Fraction:
        return (
            sum((Fraction(each.total) / size for size, each in self._strata.items()), Fraction()) / self.rows
        )

    def variance(self) -> float:
        """Of the rows' means."""
        return self._squares / (self.rows - 1) if self.rows > 1 else 0.0

    def lowest_row(self) -> Fraction:
        return min(Fraction(stratum.least) / size for size, stratum in self._strata.items())

    def highest_row(self) -> Fraction:
        return max(Fraction(stratum.greatest) / size for size, stratum in self._strata.items())

    def fewest_scores(self) -> int:
        return min(self._strata)

    def percentile(self, percent: int) -> Fraction:
        """The lowest score that `percent` of the scores do not exceed: the nearest rank."""
        unit = math.lcm(*self._strata)
        weights = sorted((score, n * unit // len(row)) for row, n in self.kept.items() for score in row)
        wanted = percent * unit * self.rows
        for score, weight in weights:
            wanted -= 100 * weight
            if wanted <= 0:
                return exact(score)
        return exact(self.highest)

    def chance_of_only(self, score: float, draws: int) -> Fraction:
        """The chance that `draws` of a row's scores, drawn without replacement, all equal `score`."""
        chances = (count * _only(row, score, draws) for row, count in self.kept.items())
        return sum(chances, Fraction()) / self.rows


def _only(row: Sequence[float], score: float, draws: int) -> Fraction:
    return Fraction(math.comb(row.count(score), draws), math.comb(len(row), draws))
