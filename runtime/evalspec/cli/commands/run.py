import gc
import os
import sys
from pathlib import Path
from typing import Any, cast

import click

from evalspec.cli import process
from evalspec.cli.options import (
    matrix_option,
    no_baseline_option,
    report_option,
    set_option,
    store_option,
    variants_option,
)
from evalspec.results import Shard

_count = click.IntRange(min=1)
_existing = click.Path(exists=True, path_type=Path)


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    index, _, count = value.partition("/")
    if not (index.isdecimal() and count.isdecimal()):
        raise click.BadParameter(f"{value!r} is not I/N. Write, for instance, 2/4.")
    return Shard(int(index), int(count))


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_existing)
@set_option
@variants_option
@matrix_option
@click.option("--label", help="A name for this run in reports.")
@report_option
@click.option(
    "--report-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a JSON report for each run here. --baseline and --reuse take such a folder.",
)
@click.option(
    "--concurrency", type=_count, metavar="N", help="Calls in flight to the target, and to each judge."
)
@click.option("--repeats", type=_count, metavar="N", help="How many times each row runs.")
@click.option("--where", metavar="CONDITION", help="Only the rows for which this holds. The run is partial.")
@click.option("--limit", type=_count, metavar="N", help="Only the first rows. The run is partial.")
@click.option(
    "--baseline", type=_existing, metavar="REPORT", help="Compare with this run, and check each `max_drop`."
)
@no_baseline_option
@click.option("--reuse", type=_existing, metavar="REPORT", help="Take the calls that are unchanged from it.")
@click.option("--resume", is_flag=True, help="Go on with the last run: make its missing and errored calls.")
@click.option(
    "--assume-unchanged", is_flag=True, help="Reuse or resume although the project's files changed."
)
@click.option("--fail-fast", is_flag=True, help="Stop once a threshold can no longer be met.")
@click.option("--settle", is_flag=True, help="Stop once the verdict is settled, as a pass or a failure.")
@click.option(
    "--risk",
    type=float,
    metavar="CHANCE",
    help="With --settle, the chance of a verdict that the full run would not give. 0.01 by default.",
)
@click.option("--shard", metavar="I/N", callback=_shard, help="Run one of N parts, for `evalspec merge`.")
@click.option("--dask", metavar="ADDRESS", help="Run the rows on this Dask scheduler's workers.")
@click.option("--python", metavar="PATH", help="Run the suite's Python code with this interpreter.")
@store_option
def command(
    paths: tuple[Path, ...],
    params: dict[str, str],
    variants: tuple[str, ...],
    matrix: dict[str, list[str]],
    report_dir: Path | None,
    **options: Any,
) -> int:
    """Run suites. Exit 0 if all passed, 1 if one failed, 2 if anything is incomplete.

    A path is a suite or a folder of suites. Each variant of a suite is a run, with its own verdict.

    \b
    Examples:
      evalspec run suite.yaml
      evalspec run suite.yaml --set version=1.0.0 --report run.html
      evalspec run suite.yaml --where 'row.topic == "refund"' --limit 5
      evalspec run suite.yaml --baseline main.json --report run.json
      evalspec run suite.yaml --matrix model=small,large --matrix prompt=a.md,b.md
      evalspec run evals/ --report-dir reports --report all.html
    """
    from evalspec.cli.outcome import show_outcome
    from evalspec.cli.progress import Progress
    from evalspec.compiler.runs import plan_runs
    from evalspec.runtime import RunOptions
    from evalspec.runtime.report_folders import options_for_each
    from evalspec.runtime.run import Run

    runs = plan_runs(paths, params, variants, matrix, options["where"])
    progress = Progress()
    options |= {"progress": progress, "echo": progress.echo, "python": options["python"] or sys.executable}
    if len(runs) > 1:
        from evalspec.cli.many_runs import run_many

        return run_many(runs, cast(RunOptions, options), report_dir, progress)
    plan = runs[0].checked_plan()
    (own,) = options_for_each(runs, cast(RunOptions, options), report_dir)
    with process.without_default_certificates():
        run = Run(plan, own)
    # What is loaded by now stays, and a search of it for garbage would hold up the calls in flight.
    gc.freeze()
    process.on_interrupt(lambda reason: run.stop.request(reason, grace=0))
    try:
        report = run.execute()
    finally:
        progress.close()
    show_outcome(report, run.baseline, [*map(Path, own["reports"]), Path(os.path.relpath(run.report_path))])
    return report.exit_code
