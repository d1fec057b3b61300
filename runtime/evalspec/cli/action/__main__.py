"""`python -m evalspec.cli.action STEP`. The Action's inputs come in the environment."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from evalspec.cli.action.privacy import scores_only, without_pii
from evalspec.cli.action.waivers import Waivers
from evalspec.cli.annotations import annotation
from evalspec.compiler import compile_suite
from evalspec.errors import EvalspecError
from evalspec.gates import rules_of
from evalspec.gates.baseline import why_incomplete
from evalspec.reports.escape import markdown_text, masked
from evalspec.reports.formats import write_report
from evalspec.results import Report, load_report, save_report


class Steps:
    def __init__(self) -> None:
        folder = Path(_setting("FOLDER"))
        self._baseline, self._report = folder / "baseline.json", folder / "reports" / "report.json"
        self._suite = Path(_setting("SUITE"))
        self._params = dict(line.split("=", 1) for line in _setting("PARAMS").split("\n") if line)
        self._waives_all = _setting("NO_BASELINE") == "true"
        self._waivers = Waivers(self._suite, self._params, _setting("BASE"), _setting("BRANCH"))

    def options(self) -> None:
        """Prints the options for `evalspec run` that concern the baseline, one on each line."""
        baseline = self._usable_baseline()
        rules = rules_of(compile_suite(self._suite, self._params))
        if self._waives_all or self._waivers.are_needed(rules, baseline):
            sys.stdout.write("--no-baseline\n")
        if baseline:
            sys.stdout.write(f"--baseline={self._baseline}\n")

    def mask(self) -> None:
        for line in sys.stdin.buffer:
            sys.stdout.buffer.write(masked(line.decode(errors="replace")).encode())
            sys.stdout.buffer.flush()

    def finish(self) -> None:
        report = load_report(self._report)
        write_report(without_pii(report), self._report.with_suffix(".html"))
        if not self._waives_all:
            self._waivers.check(report)

    def keep(self) -> None:
        save_report(scores_only(load_report(self._report)), _setting("CACHED"))

    def _usable_baseline(self) -> Report | None:
        with suppress(EvalspecError):
            baseline = load_report(self._baseline)
            return None if why_incomplete(baseline) else baseline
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
