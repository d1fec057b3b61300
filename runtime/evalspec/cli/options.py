"""Options that several commands take."""

from pathlib import Path

import click


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} has no '='. Write --set NAME=VALUE.")
    return dict(value.split("=", 1) for value in values)


existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)

suite_argument = click.argument("suite", type=existing_file)

set_option = click.option(
    "--set", "params", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="Set a param. Repeatable."
)

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown", "github"]),
    default="text",
    show_default=True,
    help="`github` writes workflow annotations.",
)

report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Also write the report here, as .json, .md, .xml, .csv or .html. Repeatable.",
)

store_option = click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep journals and past reports here, in place of .evalspec.",
)

baseline_option = click.option(
    "--baseline",
    type=existing_file,
    metavar="REPORT",
    help="Compare with this run, and check each `max_drop`.",
)

no_baseline_option = click.option(
    "--no-baseline", is_flag=True, help="Waive each `max_drop` that has no baseline to be checked against."
)
