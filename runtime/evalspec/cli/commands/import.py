import os
import shlex
from pathlib import Path

import click

from evalspec.cli.console import show, tell
from evalspec.cli.options import existing_file
from evalspec.cli.process import ERROR_EXIT
from evalspec.errors import EvalspecError
from evalspec.phrases import counted


@click.command("import")
@click.argument("tool", type=click.Choice(["promptfoo"]), metavar="promptfoo")
@click.argument("config", type=existing_file)
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for suite.yaml and the files that it needs.",
)
def command(tool: str, config: Path, output: Path) -> int:
    """Convert a promptfoo config into a suite. None of its code is run, and nothing is overwritten.

    Exit 0 if the suite is valid, 1 if it was written and has problems to mend, and 2 if part of the config
    cannot be converted. Then nothing is written.

    \b
    Examples:
      evalspec import promptfoo promptfooconfig.yaml --output evals
    """
    from evalspec.compiler import check_suite, render_diagnostics
    from evalspec.importers.promptfoo import convert
    from evalspec.reports.escape import terminal_text
    from evalspec.results import write_atomically

    imported = convert(config, output)
    if imported.refusals:
        summary = f"{counted(len(imported.refusals), 'part')} of the config cannot be converted"
        tell(f"{render_diagnostics(imported.refusals)}\n\n{summary}. Nothing was written.")
        return ERROR_EXIT
    taken = [str(output / name) for name in imported.files if os.path.lexists(output / name)]
    if taken:
        raise EvalspecError(f"{', '.join(taken)} would be overwritten. Name another folder with --output.")
    for name, text in imported.files.items():
        write_atomically(output / name, [text.encode(errors="replace")])
        show(f"wrote {output / name}")
    for note in imported.notes:
        show(f"note: {terminal_text(note)}")
    suite = output / "suite.yaml"
    problems = check_suite(suite).diagnostics
    if problems:
        show(
            f"\n{render_diagnostics(problems)}\n\nThe suite has {counted(len(problems), 'problem')} to mend."
        )
        return 1
    show(f"next: evalspec run {shlex.quote(str(suite))}")
    return 0
