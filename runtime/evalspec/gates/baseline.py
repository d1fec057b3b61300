"""An earlier run to hold this one against, row by row."""

from fractions import Fraction

from evalspec.errors import EvalspecError
from evalspec.gates.cell import Cell, UndefinedError
from evalspec.gates.outcomes import ERROR, NOT_PRODUCED, SKIPPED, Outcome, OutcomeReader, Series, is_boolean
from evalspec.gates.table import Repeat, definition
from evalspec.plan import Threshold
from evalspec.plan.model import LEAST_PAIRED_PERCENT
from evalspec.results import Report, Rules

RowOutcomes = dict[str, tuple[Outcome, ...]]
"""The outcomes of each row's repeats, by its id."""


def why_incomplete(report: Report) -> str | None:
    """Why a report does not speak for its whole dataset, with the remedy."""
    if report.shard is not None or report.verdict is None:
        return "is one shard of a run. Join the shards with `evalspec merge`"
    if report.verdict == "error":
        return "ended in an error. Complete it with `evalspec run --resume`"
    if report.stopped is not None:
        return "stopped before its last row. Run it again without --fail-fast"
    if report.partial:
        return "is a partial run. Run it again without --where and --limit"
    return None


def check_baseline(baseline: Report, rules: Rules) -> None:
    if cause := why_incomplete(baseline):
        raise EvalspecError(f"the baseline {cause}.")
    if not shared_scorers(baseline.rules, rules):
        raise EvalspecError(
            f"the baseline, a run of {baseline.suite!r}, has none of this suite's scorers. "
            "Give a report of this suite."
        )


def check_pairing(baseline: Report, ids: set[str]) -> None:
    old = {row.id for row in baseline.rows}
    if problem := why_unpaired(len(old & ids), max(len(old), len(ids))):
        raise EvalspecError(f"against the baseline, {problem}.")


def shared_scorers(old: Rules, new: Rules) -> list[str]:
    return [
        name for name in new.scorers if name in old.scorers and is_boolean(old, name) == is_boolean(new, name)
    ]


def why_unpaired(paired: int, rows: int) -> str | None:
    if 100 * paired >= LEAST_PAIRED_PERCENT * rows:
        return None
    return (
        f"only {paired} of {rows} rows are in both runs, and {LEAST_PAIRED_PERCENT}% must be. "
        "Run both versions on one dataset, and give rows an `id` so that they pair after an edit"
    )


def outcomes_by_row(report: Report) -> dict[Series, RowOutcomes]:
    reader = OutcomeReader(report.rules)
    rows: dict[str, list[tuple[Outcome, ...]]] = {}
    for result in report.rows:
        rows.setdefault(result.id, []).append(reader.read(result))
    found = {}
    for index, series in enumerate(reader.series):
        # Most rows look alike, so they share one tuple.
        alike: dict[tuple[Outcome, ...], tuple[Outcome, ...]] = {}
        columns = (tuple([outcomes[index] for outcomes in repeats]) for repeats in rows.values())
        found[series] = dict(zip(rows, (alike.setdefault(each, each) for each in columns), strict=True))
    return found


class Pairing:
    def __init__(self, baseline: Report, rules: Rules, series: list[Series]) -> None:
        self._rules, self._old_rules = rules, baseline.rules
        old = outcomes_by_row(baseline)
        self._old_ids = next(iter(old.values())).keys()
        self._new_ids: set[str] = set()
        self._new: dict[tuple[Series, str | None], RowOutcomes] = {}
        watched = {(Series.of(t), t.group) for t in rules.thresholds if t.max_drop is not None}
        self._old = {each: old[each] for each, _ in watched if each in old}
        self._watched = [(series.index(each), each, name) for each, name in watched]

    def add(self, row_id: str, repeat: Repeat) -> None:
        self._new_ids.add(row_id)
        groups, outcomes = repeat
        for index, series, name in self._watched:
            for group in (None, *groups):
                if definition(group) == name:
                    rows = self._new.setdefault((series, group), {})
                    rows[row_id] = (*rows.get(row_id, ()), outcomes[index])

    def problem(self, *, partial: bool) -> str | None:
        rows = len(self._new_ids) if partial else max(len(self._new_ids), len(self._old_ids))
        return why_unpaired(len(self._new_ids & self._old_ids), rows)

    def drop(self, threshold: Threshold, group: str | None) -> Fraction | None:
        """How far the metric fell on the rows that both runs judged, if the baseline gives it."""
        series = Series.of(threshold)
        old_rows = self._old.get(series)
        if not old_rows or is_boolean(self._old_rules, series.scorer) != is_boolean(
            self._rules, series.scorer
        ):
            return None
        old, new = Cell(self._old_rules, series), Cell(self._rules, series)
        for row_id, after in self._new.get((series, group), {}).items():
            before = old_rows.get(row_id, ())
            if is_judged(before, old.boolean) and is_judged(after, new.boolean):
                old.add(before)
                new.add(after)
        if not old.rows or old.lacks_numbers:
            return None
        try:
            return old.measure(threshold.metric, "min") - new.measure(threshold.metric, "min")
        except UndefinedError:
            return None


def is_judged(repeats: tuple[Outcome, ...], boolean: bool) -> bool:
    """Whether a row has a value."""
    return any(each not in (SKIPPED, ERROR) for each in repeats) and (boolean or NOT_PRODUCED not in repeats)
