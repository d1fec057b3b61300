"""Pairs two reports."""

from collections.abc import Iterator

from evalspec.compare.changes import changes
from evalspec.compare.model import Comparison, RowChange, RunName, ScorerChange
from evalspec.compare.whole_rows import whole_rows
from evalspec.errors import EvalspecError
from evalspec.gates.baseline import RowOutcomes, outcomes_by_row, shared_scorers, why_incomplete, why_unpaired
from evalspec.gates.outcomes import Series
from evalspec.phrases import counted
from evalspec.plan import ALL_SCORERS
from evalspec.reports.content import input_beside_id
from evalspec.reports.pairing import Paired, differences, pair
from evalspec.results import Report, RowResult, Rules, Score

_LONGEST_INPUT = 60


def compare(old: Report, new: Report) -> Comparison:
    """Raises EvalspecError if a report is incomplete, or if too little of the two runs can be paired."""
    for name, report in (("old", old), ("new", new)):
        if cause := why_incomplete(report):
            raise EvalspecError(f"the {name} report {cause}.")
    before, after = outcomes_by_row(old), outcomes_by_row(new)
    old_ids, new_ids = before[Series(ALL_SCORERS)].keys(), after[Series(ALL_SCORERS)].keys()
    paired = len(old_ids & new_ids)
    if problem := why_unpaired(paired, max(len(old_ids), len(new_ids))):
        raise EvalspecError(f"{problem}.")
    names = shared_scorers(old.rules, new.rules)
    measures = [
        each
        for name in names
        for each in pair(name, before[Series(name)], after[Series(name)], old.rules, new.rules)
    ]
    notes = [*differences(old, new), *_unpaired(measures, old, new)]
    measures = [each for each in measures if each.rows]
    if not measures:
        raise EvalspecError("no scorer judged the same row in both runs. Give two reports of one suite.")
    checks = [each for each in measures if each.measure == "boolean" and each.direction]
    # A lone check is the whole row already.
    whole = _whole_rows(checks, before, after, new.rules) if len(checks) > 1 else checks
    # Each of the two families takes noise for harm at most half of LEVEL of the time.
    families = [each for each in measures if each not in whole], whole
    found = [change for family in families if family for change in changes(family)]
    found.sort(key=lambda change: [*names, ALL_SCORERS].index(change.scorer))
    _add_reasons(found, old, new)
    return Comparison(
        old=_name(old),
        new=_name(new),
        regressed=any(each.status == "regressed" for each in found),
        paired=paired,
        added=[row_id for row_id in new_ids if row_id not in old_ids],
        removed=[row_id for row_id in old_ids if row_id not in new_ids],
        notes=notes,
        scorers=found,
    )


def _whole_rows(
    checks: list[Paired], before: dict[Series, RowOutcomes], after: dict[Series, RowOutcomes], rules: Rules
) -> list[Paired]:
    outcomes = [
        (before[Series(each.scorer)], after[Series(each.scorer)], each.direction == "higher")
        for each in checks
    ]
    return list(pair(ALL_SCORERS, *whole_rows(outcomes), rules, rules))


def _name(report: Report) -> RunName:
    return RunName(
        report.suite, report.label, report.params, report.git_commit, report.verdict, report.variant
    )


def _unpaired(measures: list[Paired], old: Report, new: Report) -> Iterator[str]:
    skipped = [{each.scorer: each.skipped for each in run.summaries if not each.group} for run in (old, new)]
    for scorer in dict.fromkeys(each.scorer for each in measures):
        before, after = (counts.get(scorer, 0) for counts in skipped)
        if before != after:
            yield (
                f"the scorer {scorer} skipped {counted(before, 'result')} in the old run "
                f"and {after} in the new; only rows that both judged are compared"
            )


def _add_reasons(found: list[ScorerChange], old: Report, new: Report) -> None:
    for report, side in ((new, "worse"), (old, "better")):
        wanted: dict[str, list[tuple[ScorerChange, RowChange]]] = {}
        for change in found:
            for row in getattr(change, side):
                wanted.setdefault(row.id, []).append((change, row))
        for result in report.rows if wanted else ():
            for change, row in wanted.get(result.id, ()):
                row.reason = row.reason or _reason(change, result, found)
                row.input = row.input or input_beside_id(result, _LONGEST_INPUT)


def _reason(change: ScorerChange, result: RowResult, found: list[ScorerChange]) -> str:
    if change.scorer != ALL_SCORERS:
        score = result.scores[change.scorer]
        return score.reason if _is_telling(change, score) else ""
    checks = [each for each in found if each.measure == "boolean" and each.direction and each is not change]
    failed = [each.scorer for each in checks if _is_telling(each, result.scores[each.scorer])]
    return f"failed {', '.join(failed)}" if failed else ""


def _is_telling(change: ScorerChange, score: Score) -> bool:
    bad = "passed" if change.direction == "lower" else "failed"
    return score.not_produced or score.status == ("scored" if change.measure == "number" else bad)
