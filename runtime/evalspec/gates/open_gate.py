"""One gate during a run that may stop early."""

import math
from fractions import Fraction

from evalspec.gates.bounds import worst_case
from evalspec.gates.cell import Cell, Side, UndefinedError
from evalspec.gates.gate import judged, limits, misses, out_of_reach
from evalspec.gates.outcomes import Outcome, Series, is_boolean, score_range
from evalspec.gates.stats.betting import Bet
from evalspec.gates.stats.exact import exact
from evalspec.plan import Threshold
from evalspec.plan.metrics import draws, is_percentile
from evalspec.results import Rules

# Most rows look alike.
_VALUES_KEPT = 64


class OpenGate:
    def __init__(self, rules: Rules, threshold: Threshold, group: str | None) -> None:
        self.threshold, self.group, self.series = threshold, group, Series.of(threshold)
        self.unmet = dict(limits(threshold))
        """The limits that are not yet taken to be met."""
        self._rules = rules
        self._bets: dict[Side, Bet] = {}
        self._values: dict[tuple[tuple[Outcome, ...], Side], Fraction | None] = {}
        self._next_look = 0

    def start_betting(self, rows: int, *, may_skip: bool, pass_risk: float, fail_risk: float) -> None:
        """Does nothing unless the metric is a mean, over rows, of a value with a range."""
        rules, metric = self._rules, self.threshold.metric
        bounds = score_range(rules, self.series.scorer)
        if bounds.min is None or bounds.max is None or not 0 < bounds.max - bounds.min < math.inf:
            return
        if metric != "mean" and not metric.startswith("pass"):
            return
        self._lowest, self._span = exact(bounds.min), exact(bounds.max) - exact(bounds.min)
        takes_all_repeats = rules.repeats == (1 if metric == "mean" else draws(metric)) and not rules.trials
        is_binary = is_boolean(rules, self.series.scorer) and takes_all_repeats and not may_skip
        for side, limit in self.unmet.items():
            scaled = self._scaled(exact(limit), side)
            self._bets[side] = Bet(
                scaled, rows, is_binary=is_binary, pass_risk=pass_risk, fail_risk=fail_risk
            )

    def bet_on(self, row: tuple[Outcome, ...]) -> Side | None:
        """Takes the next row of the shuffled order. Returns the limit that is now taken to be missed."""
        for side, bet in list(self._bets.items()):
            is_met = bet.add(self._value(row, side))
            if is_met is None:
                continue
            del self._bets[side]
            if not is_met:
                return side
            del self.unmet[side]
        return None

    def is_lost(self, cell: Cell, remaining: int) -> bool:
        """Whether it is missed whatever the `remaining` results are. Also notes the limits sure to be met."""
        # Beside an errored repeat, the row's other repeats are in the cell with too much weight.
        if not cell.rows or (cell.errors and (self._rules.repeats > 1 or self._rules.trials)):
            return False
        remaining += cell.errors  # `--resume` may yet turn each into a pass.
        if cell.lacks_numbers:
            return True
        if not remaining:
            try:
                return judged(self.threshold, self.group, cell).status == "failed"
            except UndefinedError:
                return False
        if cell.results < self._next_look:
            return False
        metric = self.threshold.metric
        if is_percentile(metric):
            # Ranking takes time in proportion to the distinct scores, so it is done ever more rarely.
            self._next_look = cell.results + len(cell.sample("min").kept) // 16
        for side, limit in list(self.unmet.items()):
            worst = worst_case(cell, metric, side, remaining)
            if worst is not None and not misses(side, limit, worst):
                del self.unmet[side]
                self._bets.pop(side, None)
        return out_of_reach(self.threshold, self.group, cell, remaining) is not None

    def _value(self, row: tuple[Outcome, ...], side: Side) -> Fraction | None:
        if (row, side) not in self._values:
            if len(self._values) == _VALUES_KEPT:
                self._values.clear()
            self._values[row, side] = self._measured(row, side)
        return self._values[row, side]

    def _measured(self, row: tuple[Outcome, ...], side: Side) -> Fraction | None:
        """None for a skipped row, and for one whose fault decides the verdict without a bet."""
        cell = Cell(self._rules, self.series)
        cell.add(row)
        if not cell.rows or cell.lacks_numbers:
            return None
        try:
            return self._scaled(cell.measure(self.threshold.metric, side), side)
        except UndefinedError:
            return None

    def _scaled(self, value: Fraction, side: Side) -> Fraction:
        share = (value - self._lowest) / self._span
        return share if side == "min" else 1 - share
