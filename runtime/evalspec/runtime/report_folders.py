"""Folders with a report for each run: `--report-dir` writes one, and `--baseline` and `--reuse` read it."""

from collections.abc import Sequence
from pathlib import Path

from evalspec.errors import EvalspecError
from evalspec.plan.planned_run import PlannedRun
from evalspec.runtime.options import RunOptions


def options_for_each(
    runs: Sequence[PlannedRun], options: RunOptions, folder: Path | None
) -> list[RunOptions]:
    """The options with each run's own reports in place of folders."""
    baselines, reusable = (_paired(runs, options, name) for name in ("baseline", "reuse"))
    if folder:
        _check_names(runs)
    each_own = []
    for run, baseline, reuse in zip(runs, baselines, reusable, strict=True):
        reports = [*options.get("reports", ()), *([folder / run.report_name] if folder else ())]
        each_own.append(options | RunOptions(baseline=baseline, reuse=reuse, reports=reports))
    return each_own


def _paired(runs: Sequence[PlannedRun], options: RunOptions, name: str) -> list[Path | None]:
    given = options.get(name)
    if given is None:
        return [None] * len(runs)
    path = Path(str(given))
    if not path.is_dir():
        if len(runs) > 1:
            raise EvalspecError(
                f"--{name} {path} is the report of one run, and this command makes {len(runs)}. "
                "Give a folder that --report-dir wrote, or choose one run."
            )
        return [path]
    _check_names(runs)
    found = [path / run.report_name for run in runs]
    if not any(map(Path.is_file, found)) and not (name == "baseline" and options.get("no_baseline")):
        raise EvalspecError(
            f"--{name} {path} has no report of these runs, such as {runs[0].report_name}. "
            "Give a folder that --report-dir wrote for the same suites and variants."
        )
    return [each if each.is_file() else None for each in found]


def _check_names(runs: Sequence[PlannedRun]) -> None:
    seen: dict[str, PlannedRun] = {}
    for run in runs:
        twin = seen.setdefault(run.report_name.lower(), run)
        if twin is not run:
            raise EvalspecError(
                f"{twin.file} and {run.file} would both have the report {run.report_name}. Rename one."
            )
