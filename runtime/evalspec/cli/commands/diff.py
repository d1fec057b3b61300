from pathlib import Path

import click

from evalspec.cli.console import show
from evalspec.cli.options import format_option, set_option

_FAILING = {
    "weaker": ("weaker",),
    "review": ("weaker", "review"),
    "any": ("weaker", "review", "stricter", "neutral"),
    "never": (),
}


@click.command("diff")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[SUITE]...")
@click.option("--base", metavar="REF", help="Compare the working tree with the commit where HEAD left REF.")
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING)),
    default="review",
    show_default=True,
    help="The mildest change that exits 1.",
)
@set_option
@format_option
def command(
    paths: tuple[Path, ...], base: str | None, fail_on: str, params: dict[str, str], output_format: str
) -> int:
    """Show what changed in the gate. Exit 1 if it may have become easier to pass.

    Each change is weaker, stricter, neutral, or needs review because it cannot be proved harmless.
    No code is imported and no socket is opened. --set applies to both sides.

    \b
    Examples:
      evalspec diff --base origin/main              every suite below here
      evalspec diff evals/suite.yaml --base HEAD    what is not committed yet
      evalspec diff old.yaml new.yaml               two files, without git
      evalspec diff --base origin/main --format markdown --fail-on weaker
    """
    from evalspec.cli.diff_view import RENDERERS
    from evalspec.diff import diff_files, diff_since

    if base is not None:
        diff = diff_since(base, paths, params)
    elif len(paths) == 2:
        diff = diff_files(paths[0], paths[1], params)
    else:
        raise click.UsageError("give --base REF, such as --base origin/main, or two suite files: OLD NEW.")
    failing = _FAILING[fail_on]
    show(RENDERERS[output_format](diff, failing))
    return int(diff.has(failing))
