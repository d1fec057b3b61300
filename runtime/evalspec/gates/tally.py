"""Results go in as they arrive, and the verdict comes out."""

from collections.abc import Sequence

from msgspec import Struct

from evalspec.gates.baseline import Pairing
from evalspec.gates.cell import UndefinedError, is_percentile
from evalspec.gates.faults import errors_of
from evalspec.gates.gate import judged, out_of_reach
from evalspec.gates.judging import Expected, Judging
from evalspec.gates.outcomes import ERROR, SKIPPED, OutcomeReader, Series
from evalspec.gates.table import Table, definition
from evalspec.plan import Threshold
from evalspec.results import ErrorEntry, Gate, Report, RowResult, Rules, ScorerSummary, Verdict


class Judgement(Struct):
    verdict: Verdict | None
    gates: list[Gate]
    summaries: list[ScorerSummary]
    errors: list[ErrorEntry]
    uncalled_tools: tuple[str, ...]


class Tally:
    def __init__(self, rules: Rules, baseline: Report | None = None, *, waive: bool = False) -> None:
        """With `waive`, a `max_drop` that the baseline cannot answer is no error."""
        self._rules, self._waive = rules, waive
        self._reader = OutcomeReader(rules)
        series = self._reader.series
        self._table = Table(rules, series)
        self._pairing = Pairing(baseline, rules, series) if baseline else None
        self._all_skipped = (SKIPPED,) * len(series)
        self._results = 0
        self._errors: list[tuple[int, ErrorEntry]] = []
        self._errored: set[Series] = set()
        self._uncalled = {tool for rule in rules.scorers.values() for tool in rule.tools}
        self._saw_calls = False
        self._decisive: dict[str | None, list[Threshold]] = {}
        for threshold in rules.thresholds:
            if threshold.level == "error":
                self._decisive.setdefault(threshold.group, []).append(threshold)
        self._next_check: dict[tuple[Threshold, str | None], int] = {}
        self._next_look = 0
        self._doomed = False

    def add(self, result: RowResult) -> None:
        self._results += 1
        outcomes = self._reader.read(result)
        self._table.add(result.id, (result.groups, outcomes))
        if ERROR in outcomes:
            by_series = dict(zip(self._reader.series, outcomes, strict=True))
            self._errored.update(series for series, outcome in by_series.items() if outcome == ERROR)
            self._errors += [(result.position, each) for each in errors_of(result, by_series, self._rules)]
        elif outcomes == self._all_skipped:
            message = (
                "every scorer skipped this row, so nothing checks it. Widen a `when`, or remove the row."
            )
            self._errors.append((result.position, ErrorEntry(result.id, None, message)))
        if self._pairing:
            self._pairing.add(result.id, (result.groups, outcomes))
        if self._uncalled and result.output and (calls := result.output.tool_calls) is not None:
            self._saw_calls = True
            self._uncalled.difference_update([call.name for call in calls])

    def doomed(self, expected: Expected) -> bool:
        """Whether some gate is missed whatever the remaining results are."""
        if self._results < self._next_look:
            return self._doomed
        # A look costs more than a free row, so a long run looks once in each 0.4% of its results.
        self._next_look = self._results + self._results // 256
        self._table.settle()
        while self._table.changed and not self._doomed:
            group = self._table.changed.pop()
            thresholds = self._decisive.get(definition(group), ()) if group in expected else ()
            remaining = self._table.remaining(group, expected)
            self._doomed = any(self._is_lost(threshold, group, remaining) for threshold in thresholds)
        return self._doomed

    def _is_lost(self, threshold: Threshold, group: str | None, remaining: int) -> bool:
        series = Series.of(threshold)
        cell = self._table.cells[group][series]
        # Beside an errored repeat, the row's other repeats are in the cell with too much weight.
        if not cell.rows or (cell.errors and (self._rules.repeats > 1 or self._rules.trials)):
            return False
        remaining += cell.errors  # `--resume` may yet turn each into a pass.
        if cell.lacks_numbers:
            return True
        if not remaining:
            try:
                return judged(threshold, group, cell).status == "failed"
            except UndefinedError:
                return False
        # The bound has already assumed that rows pass, so for a `min` only the others can move it.
        kept, setbacks = cell.sample("min").kept, cell.results
        if cell.boolean and threshold.max is None:
            setbacks -= cell.repeats * kept.get((True,) * cell.repeats, 0)
        if setbacks < self._next_check.get((threshold, group), 0):
            return False
        # Ranking takes time in proportion to the distinct scores, so it is done ever more rarely.
        pause = len(kept) // 16 if is_percentile(threshold.metric) else 0
        self._next_check[threshold, group] = setbacks + 1 + pause
        return out_of_reach(threshold, group, cell, remaining) is not None

    def judge(
        self,
        *,
        partial: bool = False,
        shard: bool = False,
        errors: Sequence[ErrorEntry] = (),
        expected: Expected | None = None,
    ) -> Judgement:
        """Ends the tally. `errors` are the run's own; `expected` says that `doomed` stopped it."""
        run_errors = list(errors)
        if not self._results and not run_errors and not shard:
            remedy = "Select more rows" if partial else "Add rows to the dataset"
            run_errors.append(ErrorEntry(None, None, f"there are no rows to judge. {remedy}."))
        if expected is not None and self._results >= expected.get(None, 0):
            expected = None
        self._table.settle()
        # The bounds of a stopped run hold only while its half-done rows count as still to come.
        if expected is None:
            self._table.close_rows()
        unpaired = self._pairing and self._pairing.problem(partial=partial)
        judging = Judging(
            self._rules,
            self._table,
            None if unpaired and self._waive else self._pairing,
            errored=self._errored,
            waive=self._waive,
            partial=partial,
            unfinished=bool(run_errors),
            expected=expected,
        )
        gates = [] if shard else judging.gates()
        self._table.close_rows()
        complete = not (run_errors or shard or expected)
        if complete and unpaired and not self._waive:
            run_errors.append(ErrorEntry(None, None, f"against the baseline, {unpaired}."))
        found = run_errors + [entry for _, entry in sorted(self._errors, key=lambda pair: pair[0])]
        found += judging.errors
        missed = any(gate.status == "failed" for gate in gates)
        if expected and not missed and not found:
            found.append(ErrorEntry(None, None, "the run stopped before its last row. Use --resume."))
        verdict: Verdict = "error" if found else "failed" if missed else "passed"
        uncalled = tuple(sorted(self._uncalled)) if self._saw_calls and complete else ()
        return Judgement(None if shard else verdict, gates, list(judging.summaries()), found, uncalled)
