"""Results go in as they arrive, and the verdict comes out."""

from collections.abc import Sequence

from msgspec import Struct

from evalspec.gates.baseline import Pairing, why_unchecked
from evalspec.gates.faults import errors_of
from evalspec.gates.judging import Expected, Judging, Settled
from evalspec.gates.outcomes import ERROR, SKIPPED, Outcome, OutcomeReader, Series
from evalspec.gates.table import Table
from evalspec.plan import ALL_SCORERS, Threshold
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
        self.rules, self._baseline, self._waive = rules, baseline, waive
        self.reader = OutcomeReader(rules)
        series = self.reader.series
        self.table = Table(rules, series)
        self._pairing = Pairing(baseline, rules, series) if baseline else None
        self._all_skipped = (SKIPPED,) * len(series)
        self._results = 0
        self._errors: list[tuple[int, ErrorEntry]] = []
        self._errored: set[Series] = set()
        self._uncalled = {tool for rule in rules.scorers.values() for tool in rule.tools}
        self._saw_calls = False

    def add(self, result: RowResult) -> None:
        self._results += 1
        outcomes = self.reader.read(result)
        self.table.add(result.id, (result.groups, outcomes))
        if result.unasked:
            self._count_unasked(result, outcomes)
        if ERROR in outcomes:
            by_series = dict(zip(self.reader.series, outcomes, strict=True))
            self._errored.update(series for series, outcome in by_series.items() if outcome == ERROR)
            self._errors += [(result.position, each) for each in errors_of(result, by_series, self.rules)]
        elif outcomes == self._all_skipped and not result.unasked:
            message = (
                "every scorer skipped this row, so nothing checks it. Widen a `when`, or remove the row."
            )
            self._errors.append((result.position, ErrorEntry(result.id, None, message)))
        if self._pairing:
            self._pairing.add(result.id, (result.groups, outcomes))
        if self._uncalled and result.output and result.output.tool_calls is not None:
            self._saw_calls = True
            self._uncalled.difference_update([call.name for call in result.output.tool_calls])

    def expect(self, row_id: str) -> None:
        """A row pairs with the baseline's even if the run stops before it."""
        if self._pairing:
            self._pairing.expect(row_id)

    def checks_drop(self, threshold: Threshold) -> bool:
        return threshold.max_drop is not None and not why_unchecked(threshold, self._baseline, self.rules)

    def _count_unasked(self, result: RowResult, outcomes: tuple[Outcome, ...]) -> None:
        unasked = set(result.unasked)
        if unasked & self.reader.booleans:
            unasked.add(ALL_SCORERS)
        for series, outcome in zip(self.reader.series, outcomes, strict=True):
            if series.scorer in unasked and outcome == SKIPPED:
                self.table.unasked.update((series, group) for group in (None, *result.groups))

    def judge(
        self,
        *,
        partial: bool = False,
        shard: bool = False,
        errors: Sequence[ErrorEntry] = (),
        expected: Expected | None = None,
        settled: Settled | None = None,
    ) -> Judgement:
        """Ends the tally. `errors` are the run's own; `expected` says that it may have stopped early."""
        run_errors = list(errors)
        if not self._results and not run_errors and not shard and not expected:
            remedy = "Select more rows" if partial else "Add rows to the dataset"
            run_errors.append(ErrorEntry(None, None, f"there are no rows to judge. {remedy}."))
        if expected is not None and self._results >= expected.get(None, 0):
            expected = None
        self.table.flush()
        # The bounds of a stopped run hold only while its half-done rows count as still to come.
        if expected is None:
            self.table.close_rows()
        unpaired = self._pairing and self._pairing.problem(partial=partial)
        judging = Judging(
            self.rules,
            self.table,
            None if unpaired and self._waive else self._pairing,
            errored=self._errored,
            waive=self._waive,
            partial=partial,
            unfinished=bool(run_errors),
            expected=expected,
            settled=settled or {},
        )
        gates = [] if shard else judging.gates()
        self.table.close_rows()
        complete = not (run_errors or shard or expected)
        if unpaired and not (run_errors or shard or self._waive):
            run_errors.append(ErrorEntry(None, None, f"against the baseline, {unpaired}."))
        found = run_errors + [entry for _, entry in sorted(self._errors, key=lambda pair: pair[0])]
        found += judging.errors
        missed = any(gate.status == "failed" for gate in gates)
        if judging.has_open_gate and not missed and not found:
            found.append(ErrorEntry(None, None, "the run stopped before its last row. Use --resume."))
        verdict: Verdict = "error" if found else "failed" if missed else "passed"
        uncalled = tuple(sorted(self._uncalled)) if self._saw_calls and complete else ()
        return Judgement(None if shard else verdict, gates, list(judging.summaries()), found, uncalled)
