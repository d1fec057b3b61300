"""What `run` and `merge` print at the end."""

from collections.abc import Sequence
from pathlib import Path

from evalspec.cli import console
from evalspec.errors import EvalspecError
from evalspec.reports.terminal import summary
from evalspec.results import Report


def show_outcome(report: Report, baseline: Report | None, paths: Sequence[Path]) -> None:
    """Names the first JSON report among `paths`. The verdict is the last line."""
    report_path = next(str(path) for path in paths if path.suffix.lower() == ".json")
    if baseline is not None and report.verdict != "error":
        from evalspec.compare import compare, render

        try:
            console.show(render.text(compare(baseline, report)) + "\n")
        except EvalspecError as error:
            console.tell(f"not compared with the baseline: {error}")
    console.show(summary(report, report_path=report_path, colour=console.colour(), width=console.width()))
