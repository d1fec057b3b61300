"""`--settle` and `--fail-fast`: orders the rows, leaves out what no open gate needs, and stops the run."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from evalspec.gates import Tally
from evalspec.gates.settling import Settling, groups_of
from evalspec.plan import Plan, digest, fingerprints
from evalspec.results import RowResult, Settlement, Stoppage, Verdict
from evalspec.runtime.journal.store import Store
from evalspec.runtime.options import DEFAULT_RISK, RunOptions
from evalspec.runtime.selection import Selection, census
from evalspec.runtime.shuffled_rows import ShuffledRows
from evalspec.runtime.stop import Stop


class EarlyStop:
    def __init__(
        self, plan: Plan, options: RunOptions, selection: Selection, tally: Tally, store: Store, stop: Stop
    ) -> None:
        self._plan, self._tally, self._stop = plan, tally, stop
        self._risk: float | None = None
        if options.get("settle"):
            risk = options.get("risk")
            self._risk = DEFAULT_RISK if risk is None else risk
        # Last time's failures are no random sample, so only a run that never bets starts with them.
        first = store.last_failures() if self._risk is None else ()
        # Running again must not draw another order, or a red run could be tried until it is green.
        seed = digest((selection.fingerprint, fingerprints(plan).target))
        self._rows = ShuffledRows(store.folder, seed, first)
        rows: Counter[str | None] = Counter()
        self.expected = dict(census(self._taken_in(selection, rows)))
        self._settling = Settling(tally, self.expected)
        self.settled = self._settling.settled
        if self._risk is not None:
            may_skip = [
                name for name, each in plan.scorers.items() if each.when or each.step.type == "row_checks"
            ]
            self._settling.allow_risk(self._risk, rows, may_skip)
        self._judges = [name for name, scorer in plan.scorers.items() if scorer.step.calls]
        self._done = 0
        self._has_spared_judges = False

    def __iter__(self) -> Iterator[RowResult]:
        for row in self._rows:
            wanted = self._settling.wanted(row)
            if not wanted:
                continue
            self._settling.begin(row)
            unasked = tuple(name for name in self._judges if name not in wanted)
            for result in row:
                result.unasked = unasked
                yield result

    def take(self, result: RowResult) -> None:
        self._done += 1
        self._has_spared_judges |= bool(result.unasked)
        self._settling.add(result)
        if self._settling.is_settled:
            self._stop.request("the verdict is settled", is_error=False)

    def ending(self, verdict: Verdict | None) -> tuple[Stoppage | None, Settlement | None]:
        """The report's `stoppage` and `settled`. A run that made every call after all has neither."""
        done, due = self._done, self.expected.get(None, 0)
        if done == due and not self._has_spared_judges:
            return None, None
        unit = "rows" if self._plan.run.repeats == 1 else "results"
        extent = f"after {done} of {due} {unit}" if done < due else "asking judges early"
        if self._risk is None:
            return Stoppage(extent, "a threshold can no longer be met"), None
        if verdict == "error":
            return Stoppage(
                extent, "no further call could undo the errors. Mend them, then add --resume"
            ), None
        doubt = f", but for a chance of at most {100 * self._risk:g}%" if self._risk else ""
        promise = (
            f"a full run would give the same verdict{doubt}. That assumes that no other call would err or "
            "lack a number. --resume completes the run"
        )
        return Stoppage(extent, promise), Settlement(judged=done, due=due, risk=self._risk)

    def _taken_in(self, selection: Selection, rows: Counter[str | None]) -> Iterator[RowResult]:
        """Passes the results on, and counts each group's `rows`."""
        counted: dict[str, set[str | None]] = {}
        for row_id, together in groupby(selection, key=attrgetter("id")):
            results = list(together)
            self._rows.add(results)
            self._tally.expect(row_id)
            groups = groups_of(results)
            if self._plan.dataset.trial:
                # The trials of a row may lie apart.
                groups -= counted.setdefault(row_id, set())
                counted[row_id] |= groups
            rows.update(groups)
            yield from results
