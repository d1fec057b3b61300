import os
import sys
from pathlib import Path
from typing import Any, cast

import click

from evalspec.cli import process
from evalspec.cli.options import (
    baseline_option,
    existing_file,
    no_baseline_option,
    report_option,
    set_option,
    store_option,
    suite_argument,
)
from evalspec.results import Shard

_count = click.IntRange(min=1)


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    index, _, count = value.partition("/")
    if not (index.isdecimal() and count.isdecimal()):
        raise click.BadParameter(f"{value!r} is not I/N. Write, for instance, 2/4.")
    return Shard(int(index), int(count))


@click.command()
@suite_argument
@set_option
@click.option("--label", help="A name for this run in reports.")
@report_option
@click.option(
    "--concurrency", type=_count, metavar="N", help="Calls in flight to the target, and to each judge."
)
@click.option("--repeats", type=_count, metavar="N", help="How many times each row runs.")
@click.option("--where", metavar="CONDITION", help="Only the rows for which this holds. The run is partial.")
@click.option("--limit", type=_count, metavar="N", help="Only the first rows. The run is partial.")
@baseline_option
@no_baseline_option
@click.option(
    "--reuse", type=existing_file, metavar="REPORT", help="Take the calls that are unchanged from it."
)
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
def command(suite: Path, params: dict[str, str], **options: Any) -> int:
    """Run a suite. Exit 0 if it passed, 1 if it failed, 2 if anything is incomplete.

    \b
    Examples:
      evalspec run suite.yaml
      evalspec run suite.yaml --set version=1.0.0 --report run.html
      evalspec run suite.yaml --where 'row.topic == "refund"' --limit 5
      evalspec run suite.yaml --baseline main.json --report run.json
    """
    from evalspec.cli.outcome import show_outcome
    from evalspec.cli.progress import Progress
    from evalspec.compiler import check_condition, compile_suite
    from evalspec.runtime import RunOptions
    from evalspec.runtime.run import Run

    plan = compile_suite(suite, params)
    if options["where"] is not None:
        check_condition(options["where"], plan)
    progress = Progress()
    options |= {"progress": progress, "echo": progress.echo, "python": options["python"] or sys.executable}
    run = Run(plan, cast(RunOptions, options))
    process.on_interrupt(lambda reason: run.stop.request(reason, grace=0))
    try:
        report = run.execute()
    finally:
        progress.close()
    show_outcome(report, run.baseline, [*options["reports"], Path(os.path.relpath(run.report_path))])
    return report.exit_code
