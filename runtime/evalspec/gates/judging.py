"""Every threshold applied to each of its groups, and the summaries beside them."""

from collections.abc import Iterator, Mapping
from typing import Literal

from evalspec.gates.baseline import REMEDY, Pairing
from evalspec.gates.cell import Cell, Side, UndefinedError
from evalspec.gates.gate import apply_drop, judged, out_of_reach, unjudged
from evalspec.gates.outcomes import Series
from evalspec.gates.stats.exact import as_float
from evalspec.gates.table import Table, definition
from evalspec.phrases import counted
from evalspec.plan import ALL_SCORERS, Threshold
from evalspec.results import ErrorEntry, Gate, Rules, ScorerSummary

Expected = Mapping[str | None, int]
Settled = dict[tuple[Threshold, str | None], Side | Literal["met"]]
"""The gates that were decided before their last row, each with the limit that it is taken to miss, if any."""


class Judging:
    """`errors` gathers the thresholds that could not be judged."""

    def __init__(
        self,
        rules: Rules,
        table: Table,
        pairing: Pairing | None,
        *,
        errored: set[Series],
        waive: bool,
        partial: bool,
        unfinished: bool,
        expected: Expected | None,
        settled: Settled,
    ) -> None:
        self._rules, self._table, self._pairing, self._errored = rules, table, pairing, errored
        self._partial, self._unfinished, self._expected = partial, unfinished, expected or {}
        self._waive, self._settled = waive, settled
        self.has_open_gate = False
        self.errors: list[ErrorEntry] = []
        self._members: dict[str | None, list[str | None]] = {name: [] for name in (None, *rules.groups)}
        for group in sorted({*table.cells, *self._expected}, key=lambda group: group or ""):
            self._members.setdefault(definition(group), []).append(group)

    def gates(self) -> list[Gate]:
        gates = [gate for threshold in self._rules.thresholds for gate in self._gates_of(threshold)]
        decisive = any(gate.level == "error" and gate.status != "skipped" for gate in gates)
        if not decisive and not self.errors:
            message = "no threshold that can fail the run had a row to judge. Select more rows."
            self.errors.append(ErrorEntry(None, None, message))
        return gates

    def summaries(self) -> Iterator[ScorerSummary]:
        names = list(self._rules.scorers)
        if any(rule.returns == "boolean" for rule in self._rules.scorers.values()):
            names.append(ALL_SCORERS)
        for name in names:
            for members in self._members.values():
                yield from (self._summary(Series(name), group) for group in members)

    def _gates_of(self, threshold: Threshold) -> Iterator[Gate]:
        series = Series.of(threshold)
        groups = self._members[threshold.group] or [threshold.group]
        cells = [self._cell(series, group) for group in groups]
        judged_somewhere = any(cell.rows for cell in cells) or any(
            self._remaining(series, each) for each in groups
        )
        for group, cell in zip(groups, cells, strict=True):
            if self._unfinished:
                yield unjudged(threshold, group, cell, "error", "the run is incomplete")
            elif series in self._errored:
                yield unjudged(threshold, group, cell, "error", "a row has no verdict")
            elif self._remaining(series, group):
                yield self._incomplete(threshold, group, cell)
            elif cell.rows:
                yield self._measured(threshold, group, cell)
            else:
                cause = "the scorer skipped every row" if cell.skipped else "it has no rows"
                if judged_somewhere or self._partial:
                    yield unjudged(threshold, group, cell, "skipped", cause)
                else:
                    remedy = "Check its `when`" if cell.skipped else "Check the group's condition"
                    yield self._error(
                        threshold, group, cell, "has nothing to judge", UndefinedError(cause, remedy)
                    )

    def _incomplete(self, threshold: Threshold, group: str | None, cell: Cell) -> Gate:
        """It gets no value: that of the rows so far is not the group's."""
        if cell.rows and threshold.metric.startswith("pass"):
            try:
                cell.measure(threshold.metric, "min")
            except UndefinedError as error:
                return self._error(threshold, group, cell, "is undefined", error)
        missed = out_of_reach(threshold, group, cell, self._remaining(Series.of(threshold), group))
        if missed:
            return missed
        decision = self._settled.get((threshold, group))
        if decision is None:
            self.has_open_gate |= threshold.level == "error"
            return unjudged(threshold, group, cell, "skipped", "the run stopped early")
        note = f"settled early, on {counted(cell.rows, 'row')}"
        if cell.boolean and not cell.labelled:
            note += f": {cell.trues:,} of their {cell.given:,} scores are true"
        gate = unjudged(threshold, group, cell, "passed", note)
        if decision == "met":
            gate.waived = threshold.max_drop is not None
        else:
            gate.status, gate.missed = "failed", decision
        return gate

    def _measured(self, threshold: Threshold, group: str | None, cell: Cell) -> Gate:
        try:
            gate = judged(threshold, group, cell)
        except UndefinedError as error:
            return self._error(threshold, group, cell, "is undefined", error)
        if threshold.max_drop is not None and gate.value is not None:
            self._check_drop(gate, threshold, threshold.max_drop)
        return gate

    def _check_drop(self, gate: Gate, threshold: Threshold, limit: float) -> None:
        try:
            if self._pairing is None:
                raise UndefinedError("there is no baseline for these rows")
            drop = self._pairing.drop(threshold, gate.group)
        except UndefinedError as cause:
            gate.note = str(cause)
            if threshold.level == "warn":
                return
            if self._waive:
                gate.waived = True
                return
            gate.status = "error"
            place = f" in {gate.group}" if gate.group else ""
            message = f"its `max_drop`{place} cannot be checked: {cause}. {REMEDY}."
            self.errors.append(ErrorEntry(None, threshold.scorer, message))
            return
        if drop is None:
            gate.note = "the group is new since the baseline"
        else:
            apply_drop(gate, threshold, limit, drop)

    def _error(
        self, threshold: Threshold, group: str | None, cell: Cell, state: str, error: UndefinedError
    ) -> Gate:
        place = f"the threshold on {threshold.metric}" + (f" in {group}" if group else "")
        self.errors.append(ErrorEntry(None, threshold.scorer, f"{place} {state}: {error}."))
        return unjudged(threshold, group, cell, "error", error.message)

    def _summary(self, series: Series, group: str | None) -> ScorerSummary:
        cell = self._cell(series, group)
        summary = ScorerSummary(
            scorer=series.scorer,
            group=group,
            mean=None,
            interval=None,
            skipped=cell.skipped - self._table.unasked[series, group],
            errors=cell.errors,
        )
        sample, given = cell.sample("min"), cell.given
        if cell.boolean:
            summary.passed = cell.trues
            summary.failed = given - summary.passed
        else:
            summary.failed, summary.scored = cell.not_produced, given - cell.not_produced
        incomplete = self._unfinished or series in self._errored or self._remaining(series, group)
        if cell.rows and not incomplete and not cell.lacks_numbers:
            summary.mean, summary.interval = as_float(sample.mean()), cell.interval("min")
        if group is None:
            summary.flipped = tuple(sorted(self._table.flipped[series]))
        return summary

    def _cell(self, series: Series, group: str | None) -> Cell:
        cells = self._table.cells.get(group)
        return cells[series] if cells else Cell(self._rules, series)

    def _remaining(self, series: Series, group: str | None) -> int:
        return self._table.remaining(series, group, self._expected)
