"""Which gates are still open while a run goes on, and so whether its verdict is settled."""

from collections import Counter, deque
from collections.abc import Collection, Sequence

from evalspec.gates.gate import limits
from evalspec.gates.judging import Expected, Settled
from evalspec.gates.open_gate import OpenGate
from evalspec.gates.table import Repeat, definition, split_by_group
from evalspec.gates.tally import Tally
from evalspec.plan import ALL_SCORERS
from evalspec.results import RowResult


class Settling:
    """Watches a tally. Exact bounds take results as they come, and bets in the order in which rows began.

    Bets on the finishing order would pass an agent whose failures are slow.
    """

    def __init__(self, tally: Tally, expected: Expected) -> None:
        self._tally, self._expected = tally, expected
        rules = tally.rules
        decisive = [each for each in rules.thresholds if each.level == "error"]
        self._gates = {
            group: [OpenGate(rules, each, group) for each in decisive if each.group == definition(group)]
            for group in expected
        }
        self._open = {gate for gates in self._gates.values() for gate in gates}
        self._places = {series: index for index, series in enumerate(tally.reader.series)}
        self._not_begun: Counter[str | None] = Counter()
        self._waiting: deque[tuple[int, list[Repeat]]] = deque()
        """For each row that the bets have yet to take: how many results it is due, and those that it has."""
        self._in_flight: dict[str, tuple[int, list[Repeat]]] = {}
        self._results = self._next_look = 0
        self._may_pass = False
        self.has_failed = False
        self.settled: Settled = {}

    def allow_risk(self, risk: float, rows: Expected, may_skip: Collection[str]) -> None:
        """Lets gates pass early too. `rows` counts each group's rows, whatever their repeats."""
        self._may_pass = True
        self._not_begun.update(rows)
        # A wrong pass needs every gate to pass, but any one limit can bring a wrong failure.
        fail_risk = risk / max(sum(len(limits(gate.threshold)) for gate in self._open), 1)
        for gate in self._open:
            skips = all(name in may_skip for name in self._feeding(gate))
            gate.start_betting(rows[gate.group], may_skip=skips, pass_risk=risk, fail_risk=fail_risk)

    @property
    def is_settled(self) -> bool:
        return self.has_failed or (self._may_pass and not self._open)

    def wanted(self, row: Sequence[RowResult]) -> set[str]:
        """The scorers that have to score this row, given as the blank results of its repeats."""
        if not self._may_pass:
            return set(self._tally.rules.scorers)
        gates = (gate for group in groups_of(row) for gate in self._gates[group] if gate in self._open)
        return {name for gate in gates for name in self._feeding(gate)}

    def begin(self, row: Sequence[RowResult]) -> None:
        self._not_begun.subtract(groups_of(row))
        self._in_flight[row[0].id] = len(row), []
        if self._may_pass:
            self._waiting.append(self._in_flight[row[0].id])

    def add(self, result: RowResult) -> None:
        """For a result that the tally has taken."""
        self._results += 1
        due, repeats = self._in_flight[result.id]
        repeats.append((result.groups, self._tally.reader.read(result)))
        if len(repeats) == due:
            del self._in_flight[result.id]
            self._tally.table.close_row(result.id)
        while self._waiting and len(self._waiting[0][1]) == self._waiting[0][0] and not self.is_settled:
            self._bet_on(tuple(self._waiting.popleft()[1]))
        if self._results >= self._next_look and not self.is_settled:
            # A look costs more than a free row, so a long run looks once in each 0.4% of its results.
            self._next_look = self._results + self._results // 256
            self._look_at_bounds()

    def _bet_on(self, row: tuple[Repeat, ...]) -> None:
        for group, columns in split_by_group(row):
            for gate in filter(self._open.__contains__, self._gates[group]):
                missed = gate.bet_on(columns[self._places[gate.series]])
                # If all its rows have begun, they will judge it, and might overturn the reason to stop.
                if missed and self._not_begun[group]:
                    self.settled[gate.threshold, group] = missed
                    self.has_failed = True
                self._close_if_met(gate)

    def _look_at_bounds(self) -> None:
        table = self._tally.table
        table.flush()
        while table.changed:
            group = table.changed.pop()
            for gate in self._gates[group]:
                remaining = table.remaining(gate.series, group, self._expected)
                self.has_failed |= gate.is_lost(table.cells[group][gate.series], remaining)
                self._close_if_met(gate)
                if not remaining:
                    self._open.discard(gate)

    def _close_if_met(self, gate: OpenGate) -> None:
        if self._may_pass and not gate.unmet and not self._tally.checks_drop(gate.threshold):
            self.settled[gate.threshold, gate.group] = "met"
            self._open.discard(gate)

    def _feeding(self, gate: OpenGate) -> set[str]:
        return self._tally.reader.booleans if gate.series.scorer == ALL_SCORERS else {gate.series.scorer}


def groups_of(row: Sequence[RowResult]) -> set[str | None]:
    """With None for all rows."""
    return {None, *(group for result in row for group in result.groups)}
