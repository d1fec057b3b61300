"""The reports of a page, by suite, and which run each is held against."""

from collections.abc import Sequence
from typing import Literal

from evalspec.reports import history, standings_views, wording
from evalspec.reports.html.gates import View, number_gates
from evalspec.reports.html.runs import Run, run_view, status_of
from evalspec.reports.html.turns import turns_of
from evalspec.reports.html.variants import variants_view
from evalspec.reports.standings import Standings
from evalspec.results import Report


class Suite:
    """Runs that the page compares."""

    def __init__(self, reports: Sequence[Report], table: Standings | None) -> None:
        self.table = table
        self.kind: Literal["variants", "history", "sequence"] = "sequence"
        if table:
            self.kind = "variants"
        elif history.is_history(reports):
            self.kind, reports = "history", history.oldest_first(reports)
        self.name = ", ".join(dict.fromkeys(report.suite for report in reports))
        self.reports = reports
        self.gate_numbers = number_gates(reports)
        befores = _against_the_first(table) if table else history.predecessors(reports)
        self.runs = [
            Run(reports, index, befores, turns) for index, turns in enumerate(turns_of(reports, befores))
        ]
        if table:
            for run, variant in zip(self.runs, table.variants, strict=True):
                run.name = variant.name

    def view(self, *, is_alone: bool) -> View:
        # Only a command's last line has its exit code, and that is the worst of its runs.
        has_exit_code = is_alone and not self.table
        return {
            "name": self.name,
            "kind": self.kind,
            **self._standing(),
            "runs": [run_view(run, self.gate_numbers, has_exit_code=has_exit_code) for run in self.runs],
            "variants": self.table and variants_view(self.table),
        }

    def _standing(self) -> View:
        """Variants stand as the worst of them, and runs over time as the last."""
        if self.table:
            worst = max(self.reports, key=lambda report: report.exit_code)
            return {"status": status_of(worst), "grounds": standings_views.runs_text(self.reports)}
        last = self.reports[-1]
        return {"status": status_of(last), "grounds": wording.verdict_text(last, has_exit_code=False)}


def suites_of(reports: Sequence[Report], tables: Sequence[Standings]) -> list[Suite]:
    if not tables and _are_rivals(reports):
        return [Suite(reports, None)]
    by_name: dict[str, list[Report]] = {}
    for report in reports:
        by_name.setdefault(report.suite, []).append(report)
    table_of = {table.suite: table for table in tables}
    return [Suite(own, table_of.get(name)) for name, own in by_name.items()]


def _are_rivals(reports: Sequence[Report]) -> bool:
    """A few runs on the same rows are worth comparing, whatever their suites are called."""
    datasets = {report.fingerprints.dataset for report in reports}
    return len(reports) <= history.MOST_SIDE_BY_SIDE and len(datasets) == 1 and None not in datasets


def _against_the_first(table: Standings) -> list[int | None]:
    """Variants have no order in time, so each is held against the first that ran to its end."""
    names = [each.name for each in table.variants]
    first = names.index(table.compared[0]) if table.compared else len(names)
    return [
        first if index > first and history.has_started(each.report) else None
        for index, each in enumerate(table.variants)
    ]
