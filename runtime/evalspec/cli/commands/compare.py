from pathlib import Path

import click

from evalspec.cli import console
from evalspec.cli.options import existing_file, format_option


@click.command("compare")
@click.argument("old", type=existing_file)
@click.argument("new", type=existing_file)
@format_option
def command(old: Path, new: Path, output_format: str) -> int:
    """Compare two reports row by row, and tell a regression from noise.

    Exits 1 on a significant regression, and 2 if a report is incomplete or under 80% of the rows pair.

    \b
    Examples:
      evalspec compare main.json branch.json
      evalspec compare main.json branch.json --format markdown >> "$GITHUB_STEP_SUMMARY"
    """
    from evalspec.cli.annotations import annotation
    from evalspec.compare import compare, render
    from evalspec.results import load_report

    comparison = compare(load_report(old), load_report(new))
    if output_format == "github":
        for level, message in render.annotations(comparison):
            console.show(annotation(level, message, title="evalspec compare"))
    else:
        renderers = {"text": render.text, "json": render.json, "markdown": render.markdown}
        console.show(renderers[output_format](comparison))
    return comparison.exit_code
