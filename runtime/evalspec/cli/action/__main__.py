"""`python -m evalspec.cli.action STEP`. The Action's inputs come in the environment."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from evalspec.cli.action.privacy import scores_only, without_pii
from evalspec.cli.action.waivers import Waivers
from evalspec.cli.annotations import annotation
from evalspec.compare.variants import variant_tables
from evalspec.compiler.runs import plan_runs
from evalspec.errors import EvalspecError
from evalspec.gates import rules_of
from evalspec.gates.baseline import why_incomplete
from evalspec.reports.escape import markdown_text, masked
from evalspec.reports.formats import render, write_text
from evalspec.results import Report, load_report, save_report


class _Run(msgspec.Struct):
    file: str
    variant: str | None
    baseline_name: str
    report: str


class Steps:
    def __init__(self) -> None:
        folder = Path(_setting("FOLDER"))
        self._baselines, self._reports = folder / "baselines", folder / "reports"
        # Listed before the run, since the agent's code may change the suites.
        self._listing = folder / "runs.json"
        self._params = dict(line.split("=", 1) for line in _setting("PARAMS").split("\n") if line)
        self._waives_all = _setting("NO_BASELINE") == "true"

    def options(self) -> None:
        """Prints the options for `evalspec run` that concern JSON reports and baselines, one on each line."""
        planned = plan_runs([Path(_setting("SUITE"))], self._params, (), {})
        only, several = self._reports / "report.json", self._reports / "runs"
        options = {f"--report={only}" if len(planned) == 1 else f"--report-dir={several}"}
        runs = []
        for each in planned:
            report = only if len(planned) == 1 else several / each.report_name
            runs.append(_Run(str(each.file), each.variant, each.report_name, str(report)))
            baseline = _complete(self._baselines / each.report_name)
            if baseline:
                options.add(f"--baseline={self._baselines}")
            else:
                (self._baselines / each.report_name).unlink(missing_ok=True)
            # One run's waiver reaches the others too, so `finish` checks what each has waived.
            if self._waives_all or self._waivers(runs[-1]).are_needed(
                rules_of(each.checked_plan()), baseline
            ):
                options.add("--no-baseline")
        self._listing.write_bytes(msgspec.json.encode(runs))
        sys.stdout.writelines(f"{option}\n" for option in sorted(options))

    def mask(self) -> None:
        for line in sys.stdin.buffer:
            sys.stdout.buffer.write(masked(line.decode(errors="replace")).encode())
            sys.stdout.buffer.flush()

    def finish(self) -> None:
        runs = self._runs()
        reports = [load_report(run.report) for run in runs]
        public = [without_pii(each) for each in reports]
        write_text(render(public, "html", variant_tables(public)), self._reports / "report.html")
        for run, report in zip(runs, reports, strict=True):
            if not self._waives_all:
                self._waivers(run).check(report)

    def keep(self) -> None:
        """A run that is incomplete keeps its old baseline. Exits 1 if there is nothing new to keep."""
        runs = self._runs() if self._listing.exists() else []
        reports = [_complete(Path(run.report)) for run in runs]
        if not any(reports):
            sys.exit(1)
        for run, report in zip(runs, reports, strict=True):
            kept = report or _complete(self._baselines / run.baseline_name)
            if kept:
                save_report(scores_only(kept), Path(_setting("CACHED"), run.baseline_name))

    def _runs(self) -> list[_Run]:
        return msgspec.json.decode(self._listing.read_bytes(), type=list[_Run])

    def _waivers(self, run: _Run) -> Waivers:
        return Waivers(Path(run.file), run.variant, self._params, _setting("BASE"), _setting("BRANCH"))


def _complete(path: Path) -> Report | None:
    with suppress(EvalspecError):
        report = load_report(path)
        return None if why_incomplete(report) else report
    return None


def _setting(name: str) -> str:
    return os.environ[f"EVALSPEC_ACTION_{name}"]


if __name__ == "__main__":
    try:
        getattr(Steps(), sys.argv[1])()
    except EvalspecError as error:
        sys.stderr.write(annotation("error", str(error), title="evalspec") + "\n")
        with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
            summary.write(f"\n**error**: {markdown_text(str(error))}\n\n")
        sys.exit(2)
