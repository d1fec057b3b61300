"""An earlier run to hold this one against, row by row."""

from collections.abc import Iterable
from fractions import Fraction

from evalspec.errors import EvalspecError
from evalspec.gates.cell import Cell, UndefinedError
from evalspec.gates.outcomes import ERROR, NOT_PRODUCED, SKIPPED, Outcome, OutcomeReader, Series, is_boolean
from evalspec.gates.table import Repeat, definition
from evalspec.plan import ALL_SCORERS, Threshold
from evalspec.plan.metrics import draws
from evalspec.plan.model import LEAST_PAIRED_PERCENT
from evalspec.results import Report, Rules

REMEDY = "Give --baseline a report that has it, or waive the check with --no-baseline"

RowOutcomes = dict[str, tuple[Outcome, ...]]
"""The outcomes of each row's repeats, by its id."""


def why_incomplete(report: Report) -> str | None:
    """Why a report does not speak for its whole dataset, with the remedy."""
    if report.shard is not None or report.verdict is None:
        return "is one shard of a run. Join the shards with `evalspec merge`"
    if report.verdict == "error":
        return "ended in an error. Complete it with `evalspec run --resume`"
    if report.stopped is not None:
        return "stopped early. Complete it with `evalspec run --resume`, without --settle and --fail-fast"
    if report.partial:
        return "is a partial run. Run it again without --where and --limit"
    return None


def check_baseline(baseline: Report | None, rules: Rules, *, waive: bool = False) -> None:
    """Refuses a run in which a `max_drop` would go unchecked, unless `waive` lets it."""
    cause = why_incomplete(baseline) if baseline else None
    if cause:
        raise EvalspecError(f"the baseline {cause}.")
    if waive:
        return
    if baseline and not shared_scorers(baseline.rules, rules):
        raise EvalspecError(
            f"the baseline, a run of {baseline.suite!r}, has none of this suite's scorers. "
            "Give a report of this suite."
        )
    for threshold in drop_limits(rules.thresholds):
        if cause := why_unchecked(threshold, baseline, rules):
            raise EvalspecError(f"the `max_drop` of {threshold.scorer} cannot be checked: {cause}. {REMEDY}.")


def drop_limits(thresholds: Iterable[Threshold]) -> list[Threshold]:
    """Those whose `max_drop` can fail a run."""
    return [each for each in thresholds if each.max_drop is not None and each.level == "error"]


def why_unchecked(threshold: Threshold, baseline: Report | None, rules: Rules) -> str | None:
    """What keeps a baseline from giving the threshold's metric, as far as is known before a run."""
    if baseline is None:
        return "there is no baseline"
    old, scorer = baseline.rules, threshold.scorer
    if scorer != ALL_SCORERS and scorer not in shared_scorers(old, rules):
        return "the baseline has another kind of score" if scorer in old.scorers else "the baseline lacks it"
    totals = (each for each in baseline.summaries if each.scorer == scorer and each.group is None)
    if not any(each.passed or each.failed or each.scored for each in totals):
        return "it judged no row of the baseline"
    if Series.of(threshold) not in OutcomeReader(old).series:
        return "the baseline lacks its labels"
    if threshold.metric.startswith("pass") and not old.trials and draws(threshold.metric) > old.repeats:
        return f"the baseline has too few repeats for {threshold.metric}"
    return None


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
        self._rules, self._baseline = rules, baseline
        old = outcomes_by_row(baseline)
        self._old_ids = next(iter(old.values())).keys()
        self._new_ids: set[str] = set()
        self._new: dict[tuple[Series, str | None], RowOutcomes] = {}
        watched = {(Series.of(t), t.group) for t in rules.thresholds if t.max_drop is not None}
        self._old = {each: old[each] for each, _ in watched if each in old}
        self._watched = [(series.index(each), each, name) for each, name in watched]

    def expect(self, row_id: str) -> None:
        self._new_ids.add(row_id)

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
        """How far the metric fell on the rows that both runs judged. None for a group whose rows are all new.

        Raises UndefinedError if the baseline does not give the metric.
        """
        if cause := why_unchecked(threshold, self._baseline, self._rules):
            raise UndefinedError(cause)
        series = Series.of(threshold)
        old, new = Cell(self._baseline.rules, series), Cell(self._rules, series)
        for row_id, after in self._new.get((series, group), {}).items():
            before = self._old[series].get(row_id, ())
            if is_judged(before, old.boolean) and is_judged(after, new.boolean):
                old.add(before)
                new.add(after)
        if not old.rows:
            if group is None:
                raise UndefinedError("it judged no row in both runs")
            return None
        try:
            return old.measure(threshold.metric, "min") - new.measure(threshold.metric, "min")
        except UndefinedError:
            raise UndefinedError(f"the rows that both runs judged give no {threshold.metric}") from None


def is_judged(repeats: tuple[Outcome, ...], boolean: bool) -> bool:
    """Whether a row has a value."""
    return any(each not in (SKIPPED, ERROR) for each in repeats) and (boolean or NOT_PRODUCED not in repeats)
