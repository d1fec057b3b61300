"""`evalspec report`: shows saved reports."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalspec.cli import console
from evalspec.cli.options import existing_file
from evalspec.errors import EvalspecError
from evalspec.phrases import counted

if TYPE_CHECKING:
    from evalspec.reports.row_listing import Selection
    from evalspec.reports.standings import Standings
    from evalspec.results import Report


@click.command()
@click.argument("paths", metavar="REPORT...", nargs=-1, required=True, type=existing_file)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "junit", "html", "csv"]),
    help="By default, what the suffix of --output names, else text.",
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option(
    "--scorer", "scorers", multiple=True, metavar="NAME", help="Rows that this scorer counts against."
)
@click.option("--group", "groups", multiple=True, metavar="NAME", help="Failing rows of this group.")
@click.option("--id", "ids", multiple=True, metavar="ID", help="This row in full, even if it passed.")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="At most this many rows.")
@click.option("--upload", is_flag=True, help="Upload it to orq.ai as an Experiment, and save the link in it.")
def command(
    paths: tuple[Path, ...],
    output_format: str | None,
    output: Path | None,
    scorers: tuple[str, ...],
    groups: tuple[str, ...],
    ids: tuple[str, ...],
    limit: int | None,
    upload: bool,
) -> int:
    """Show a saved report's failing rows, or render it as HTML, Markdown, JUnit XML or CSV.

    Seven or more reports of one suite are shown as its history, and its variants in a table.
    Exits 0 whatever the report's verdict. --scorer, --group and --id can be repeated.

    \b
    Examples:
      evalspec report run.json --scorer no_pii_leak
      evalspec report run.json --id r7
      evalspec report run.json --upload
      evalspec report old.json new.json -o compare.html
      evalspec report nightly/*.json -o history.html
      evalspec report reports/*.json -o variants.html
      evalspec report run.json -o rows.csv
      evalspec report run.json --format markdown >> "$GITHUB_STEP_SUMMARY"
    """
    from evalspec.reports import formats
    from evalspec.reports.ansi import Pen
    from evalspec.reports.history import history_lines, is_history
    from evalspec.reports.row_listing import Selection
    from evalspec.results import load_report

    name = output_format or (formats.FORMATS.get(output.suffix.lower(), "") if output else "text")
    remedy = "Give a .html, .md, .xml or .csv file."
    if not name:
        raise click.UsageError(f"cannot tell the format of --output {output}. {remedy}")
    if output and (name == "json" or (output.exists() and any(map(output.samefile, paths)))):
        raise click.UsageError(f"--output {output} names a JSON report. {remedy}")
    if ids and (scorers or groups):
        raise click.UsageError("--id names its rows outright. Leave out --scorer and --group.")
    picks_rows = scorers or groups or ids or limit is not None
    if name != "text" and picks_rows:
        raise click.UsageError(f"--scorer, --group, --id and --limit pick rows for text, not for {name}.")
    reports = [load_report(path) for path in paths]
    if upload:
        for path, report in zip(paths, reports, strict=True):
            _upload(report, path, console.show if name == "text" and not output else console.tell)
        if name == "text" and not (output or picks_rows):
            return 0
    if name == "text" and is_history(reports) and not picks_rows:
        pen = Pen(not output and console.colour())
        chunks: Iterator[str] = (f"{line}\n" for line in history_lines(reports, pen))
    elif name == "text":
        selection = Selection(scorers, groups, ids)
        _check_names(selection, reports)
        tables = [] if picks_rows else _tables(reports)
        chunks = _listing(reports, tables, selection, limit, to_file=bool(output))
    else:
        chunks = iter(formats.render(reports, name, _tables(reports) if name in ("html", "markdown") else ()))
    if output:
        formats.write_text(chunks, output)
        console.tell(f"wrote {output}")
    else:
        # Each print flushes, so one for each row would be slow.
        while batch := list(islice(chunks, 64)):
            console.show("\n".join(chunk.removesuffix("\n") for chunk in batch))
    return 0


def _tables(reports: "list[Report]") -> "list[Standings]":
    if len(reports) == 1:
        return []
    from evalspec.compare.variants import variant_tables

    return variant_tables(reports)


def _upload(report: "Report", path: Path, show: Callable[[str], None]) -> None:
    from evalspec.reports.escape import terminal_text
    from evalspec.runtime.loops import run_in_loop
    from evalspec.runtime.publishing import upload_and_write
    from evalspec.services.secrets.environment import Environment

    if report.shard:
        raise EvalspecError(f"{path} is one shard of a run. Upload the report that `evalspec merge` writes.")
    if report.experiment_url and not report.upload_error:
        console.tell(f"{path} was uploaded before, and is not sent again")
    else:
        run_in_loop(upload_and_write(report, Environment(Path()), [path]))
    if report.experiment_url:
        show(terminal_text(f"orq     : {report.experiment_url}"))
    if report.upload_error:
        raise EvalspecError(terminal_text(f"the upload of {path} failed: {report.upload_error}"))


def _listing(
    reports: "list[Report]",
    tables: "list[Standings]",
    selection: "Selection",
    limit: int | None,
    to_file: bool,
) -> Iterator[str]:
    from evalspec.reports import standings_views
    from evalspec.reports.ansi import Pen
    from evalspec.reports.failures import Blame
    from evalspec.reports.row_listing import row_text
    from evalspec.reports.terminal import summary

    colour, width = (False, None) if to_file else (console.colour(), console.width())
    pen = Pen(colour, width)
    for index, report in enumerate(reports):
        yield (
            "\n" * bool(index) + summary(report, report_path=None, colour=colour, width=width, rows=0) + "\n"
        )
        blame = Blame(report)
        rows, shown = selection.rows(report, blame), 0
        for row in islice(rows, limit):
            shown += 1
            yield f"\n{row_text(row, report, blame, pen, whole=bool(selection.ids))}\n"
        if not selection.ids:
            more = " There are more: raise --limit." if next(rows, None) else ""
            hint = " --id ID shows one in full." if shown else ""
            yield f"\n{counted(shown, 'failing row')} shown.{more}{hint}\n"
    for table in tables:
        yield "\n".join(["", *standings_views.terminal(table, pen, width), ""])


def _check_names(selection: "Selection", reports: "list[Report]") -> None:
    """A misspelt name must not read as "nothing failed"."""
    _require("scorer", selection.scorers, {name for report in reports for name in report.rules.scorers})
    groups = {each.group for report in reports for each in report.summaries if each.group}
    _require("group", selection.groups, groups.union(*(report.rules.groups for report in reports)))
    if selection.ids:
        found = {row.id for report in reports for row in report.rows if row.id in selection.ids}
        missing = [row_id for row_id in selection.ids if row_id not in found]
        if missing:
            raise EvalspecError(f"no row has the id {missing[0]!r}. Leave out --id to list the failing rows.")


def _require(kind: str, names: Collection[str], known: set[str]) -> None:
    from evalspec.reports.escape import terminal_text
    from evalspec.reports.wording import listed

    for name in names:
        if name not in known:
            choices = f"Choose from {listed(sorted(known), 20)}" if known else f"Leave out --{kind}"
            raise EvalspecError(terminal_text(f"the report has no {kind} {name!r}. {choices}."))
