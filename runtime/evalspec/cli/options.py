"""Options that several commands take."""

from pathlib import Path

import click


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} has no '='. Write {param.opts[0]} {param.metavar}.")
        if value != value.encode(errors="replace").decode():
            raise click.BadParameter(f"{value!r} is not UTF-8. Check the terminal's encoding.")
        name, text = value.split("=", 1)
        if name in pairs:
            fix = f"Give it once or, for a run with each value, use `evalspec run --matrix {name}=A,B`."
            raise click.BadParameter(f"`{name}` is given twice. {fix}")
        pairs[name] = text
    return pairs


def _axes(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    axes = {}
    for name, text in _pairs(ctx, param, values).items():
        import csv

        axes[name] = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
        if not axes[name] or not all(axes[name]):
            raise click.BadParameter(f"`{name}` has an empty value. Write --matrix {name}=A,B.")
        if len(set(axes[name])) < len(axes[name]):
            raise click.BadParameter(f"`{name}` has a value twice. To repeat a run, use --repeats.")
    return axes


existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)

suite_argument = click.argument("suite", type=existing_file)

set_option = click.option(
    "--set", "params", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="Set a param. Repeatable."
)

variant_option = click.option("--variant", metavar="NAME", help="Which variant, if the suite has variants.")

variants_option = click.option(
    "--variant", "variants", multiple=True, metavar="NAME", help="Only this variant. Repeatable."
)

matrix_option = click.option(
    "--matrix",
    multiple=True,
    metavar="NAME=A,B",
    callback=_axes,
    help="A run for each value of a param. Repeat it for every combination.",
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
