"""The page's data about each run as a whole."""

from collections.abc import Sequence

from evalspec.phrases import clip, counted
from evalspec.reports import history, overview, wording
from evalspec.reports.failures import Blame
from evalspec.reports.html.gates import GateNumbers, View, gate_views, summary_views
from evalspec.reports.html.turns import Turn
from evalspec.reports.pairing import differences
from evalspec.results import Report

MOST_ERRORS = 5


class Run:
    """A report in its place on the page. `turns` are its rows' moves since the run it is held against."""

    def __init__(
        self,
        reports: Sequence[Report],
        index: int,
        befores: Sequence[int | None],
        turns: dict[str, list[Turn]],
    ) -> None:
        self.report = reports[index]
        self.before_index = befores[index]
        self.before = None if self.before_index is None else reports[self.before_index]
        self.is_reference = index in befores
        """A later run is held against it."""
        self.turns = turns
        name = history.run_name(self.report, reports)
        self.name = name or ("" if len(reports) == 1 else f"{self.report.started:%Y-%m-%d %H:%M:%S}")
        # A scorer that this run does not gate points the way that it does in the run it is compared with.
        later = [report for report, before in zip(reports, befores, strict=True) if before == index]
        others = [self.before] if self.before else later[:1]
        self.blame = Blame(self.report, *(each.rules for each in others))
        messages = dict.fromkeys(error.message for error in self.report.errors if error.row is not None)
        self.error_numbers = {message: number for number, message in enumerate(messages, 1)}
        """For each distinct error that rows have."""


def status_of(report: Report) -> str:
    return report.verdict or ("error" if report.errors else "skipped")


def run_view(run: Run, numbers: GateNumbers, *, has_exit_code: bool) -> View:
    report = run.report
    return {
        "name": run.name,
        "date": f"{report.started:%Y-%m-%d}",
        "status": status_of(report),
        "outcome": wording.outcome(report),
        "grounds": wording.grounds(report) + f" (exit {report.exit_code})" * has_exit_code,
        "beforeIndex": run.before_index,
        "facts": [(label, clip(text, 400), label in overview.CAUTIONS) for label, text in _facts(report)],
        "errors": _errors(run),
        "notes": list(differences(run.before, report)) if run.before else [],
        "edits": list(history.edits(run.before, report).items()) if run.before else [],
        "results": len(report.rows),
        "repeats": wording.has_repeats(report),
        "scorers": [
            {"name": name, "description": rule.description, "direction": run.blame.directions[name]}
            for name, rule in report.rules.scorers.items()
        ],
        "gates": gate_views(report, numbers),
        "summaries": summary_views(report, run.blame, numbers),
    }


def _facts(report: Report) -> list[overview.Fact]:
    facts = overview.facts(report) if history.has_started(report) else []
    if report.params:
        params = (f"{key} {wording.plain(value)}" for key, value in report.params.items())
        facts.append(("params", ", ".join(params)))
    commit = f" at commit {report.git_commit[:10]}" if report.git_commit else ""
    return [*facts, ("ran", f"{report.started:%Y-%m-%d %H:%M %Z}".strip() + commit)]


def _errors(run: Run) -> list[View]:
    errors = overview.fold_errors(run.report)
    views = [
        {"place": place, "message": clip(message, 400), "number": run.error_numbers.get(message)}
        for place, message in errors[:MOST_ERRORS]
    ]
    rest = len(errors) - MOST_ERRORS
    return [*views, {"place": f"and {counted(rest, 'other error')}", "isRest": True}] if rest > 0 else views
