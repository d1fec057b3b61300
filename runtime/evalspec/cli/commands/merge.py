import os
from pathlib import Path

import click

from evalspec.cli.options import (
    baseline_option,
    existing_file,
    no_baseline_option,
    report_option,
    store_option,
)


@click.command()
@click.argument("shards", nargs=-1, required=True, type=existing_file)
@report_option
@baseline_option
@no_baseline_option
@store_option
def command(
    shards: tuple[Path, ...],
    reports: tuple[Path, ...],
    baseline: Path | None,
    no_baseline: bool,
    store: Path | None,
) -> int:
    """Join the reports of all the shards of a run, and give its verdict. Exit codes are those of `run`.

    \b
    Examples:
      evalspec merge shard-*.json --report run.json
      evalspec merge shard-*.json --baseline main.json --report run.html
    """
    from evalspec.cli.outcome import show_outcome
    from evalspec.results import load_report
    from evalspec.runtime.journal.store import DEFAULT_STORE, Store
    from evalspec.runtime.loops import run_in_loop
    from evalspec.runtime.publishing import upload_and_write, writable_paths, write_reports
    from evalspec.runtime.shards import merge
    from evalspec.services.secrets.environment import Environment

    for path in shards:
        if shards.count(path) > 1:
            raise click.UsageError(f"{path} is given twice. Give each shard once.")
    paths = writable_paths(reports, inputs=shards)
    earlier = load_report(baseline) if baseline else None
    report = merge({str(path): load_report(path) for path in shards}, earlier, waive=no_baseline)
    stored = Store(store or DEFAULT_STORE, report.suite, report.variant).report_path
    write_reports(report, [stored, *paths])
    if report.orq.upload and not report.stopped:
        run_in_loop(upload_and_write(report, Environment(Path()), [stored, *paths]))
    show_outcome(report, earlier, [*reports, Path(os.path.relpath(stored))])
    return report.exit_code
