"""Runs of one version, pooled row by row."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.gates.baseline import shared_scorers, why_incomplete
from evalspec.gates.outcomes import ERROR, NOT_PRODUCED, SKIPPED, Outcome, OutcomeReader, Series, is_boolean
from evalspec.gates.table import Repeat, definition, split_by_group
from evalspec.plan import ALL_SCORERS, Fingerprints, Threshold
from evalspec.results import Report, Rules

Rows = Counter[tuple[Outcome, ...]]
"""How many rows had each list of outcomes."""

_RUN_AGAIN = "Run today's suite; with --reuse it pays only for what changed"


class Evidence:
    def __init__(
        self, rules: Rules, reports: Sequence[Report], kind: str, today: Fingerprints | None
    ) -> None:
        for number, report in enumerate(reports, 1):
            cause = why_incomplete(report) or next(_mismatches(report, rules, today), None)
            if cause:
                raise EvalspecError(f"{kind} report {number} {cause}.")
        if len({(each.started, each.ended) for each in reports}) < len(reports):
            raise EvalspecError(f"two {kind} reports are the same run. Give each run once.")
        self.rules = rules
        self.passes = sum(report.rules.repeats for report in reports)
        self._reader = OutcomeReader(
            replace(rules, scorers={name: rules.scorers[name] for name in _gated(rules)})
        )
        rows = self._pooled(reports)
        self.rows = len(rows)
        self.repeats = min(map(len, rows.values()))
        self._groups: dict[str | None, dict[str | None, list[Rows]]] = {}
        for row, count in Counter(map(tuple, rows.values())).items():
            for group, columns in split_by_group(row):
                members = self._groups.setdefault(definition(group), {})
                tables = members.get(group) or members.setdefault(group, [Counter() for _ in columns])
                for table, column in zip(tables, columns, strict=True):
                    if column.count(SKIPPED) < len(column):
                        table[column] += count

    def of(self, threshold: Threshold) -> list[Rows]:
        """The rows of each group that the threshold judges."""
        index = self._reader.series.index(Series.of(threshold))
        found = [tables[index] for tables in self._groups.get(threshold.group, {}).values() if tables[index]]
        if not found or any(ERROR in row for rows in found for row in rows):
            lacking = "labels" if found else "scores"
            raise EvalspecError(
                f"the reports lack the {lacking} for a threshold of {threshold.scorer}. {_RUN_AGAIN}."
            )
        return found

    def lacks_numbers(self, threshold: Threshold) -> bool:
        """A number was due and the agent gave none, which misses the threshold wherever it is set."""
        if is_boolean(self.rules, threshold.scorer):
            return False
        outcomes = (each for rows in self.of(threshold) for row in rows for each in row)
        return NOT_PRODUCED in (each[1] if isinstance(each, tuple) else each for each in outcomes)

    def _pooled(self, reports: Sequence[Report]) -> dict[str, list[Repeat]]:
        rows: dict[str, list[Repeat]] = {}
        calls = set()
        for report in reports:
            for result in report.rows:
                # An output that one run reused from another is no new evidence.
                if result.called_at is not None:
                    call = (result.id, result.repeat, result.called_at)
                    if call in calls:
                        continue
                    calls.add(call)
                rows.setdefault(result.id, []).append((result.groups, self._reader.read(result)))
        return rows


def _gated(rules: Rules) -> list[str]:
    named = {each.scorer for each in rules.thresholds}
    return [
        name for name in rules.scorers if name in named or (ALL_SCORERS in named and is_boolean(rules, name))
    ]


def _mismatches(report: Report, rules: Rules, today: Fingerprints | None) -> Iterator[str]:
    shared = shared_scorers(report.rules, rules)
    for name in _gated(rules):
        if name not in shared or (today and today.scorers[name] != report.fingerprints.scorers.get(name)):
            yield f"does not have the scorer {name} as it is today. {_RUN_AGAIN}"
    for threshold in rules.thresholds:
        group = threshold.group
        if group and report.rules.groups.get(group) != rules.groups[group]:
            yield f"does not have the group {group} as it is today. {_RUN_AGAIN}"
