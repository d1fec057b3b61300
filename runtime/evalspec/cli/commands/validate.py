from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalspec.cli.console import show
from evalspec.cli.options import format_option, set_option
from evalspec.phrases import counted

if TYPE_CHECKING:
    from evalspec.compiler import Diagnostic


@click.command("validate")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@set_option
@format_option
def command(paths: tuple[Path, ...], params: dict[str, str], output_format: str) -> int:
    """Find every problem in suites, without running them.

    A path is a suite, a folder of suites, or a dataset, prompt or Python file, which stands for the suites
    that use it. Exit 0 if all are valid, and 1 if not. No code is imported and no socket is opened.

    \b
    Examples:
      evalspec validate                   every suite below here
      evalspec validate evals/suite.yaml
      evalspec validate evals/judge.md    the suites that use this prompt
      evalspec validate --format github   annotations on a pull request
    """
    from evalspec.compiler import check_paths
    from evalspec.compiler.source.nodes import display_path

    checked = check_paths(paths or [Path()], params)
    suites = {display_path(path): each.plan is not None for path, each in checked.items()}
    # A mistake in a file that several suites share is one mistake.
    diagnostics = list(dict.fromkeys(problem for each in checked.values() for problem in each.diagnostics))
    render = {"text": _text, "json": _json, "markdown": _markdown, "github": _github}[output_format]
    show(render(suites, diagnostics))
    return 1 if diagnostics else 0


def _summary(suites: dict[str, bool], diagnostics: list[Diagnostic]) -> str:
    if not diagnostics:
        return f"{counted(len(suites), 'suite')} {'is' if len(suites) == 1 else 'are'} valid"
    invalid = f"{len(suites) - sum(suites.values())} of " if len(suites) > 1 else ""
    return f"{counted(len(diagnostics), 'problem')} in {invalid}{counted(len(suites), 'suite')}"


def _text(suites: dict[str, bool], diagnostics: list[Diagnostic]) -> str:
    from evalspec.reports.escape import terminal_text

    blocks = [each.render(partial(click.style, fg="red", bold=True)) for each in diagnostics]
    valid = [f"{click.style('ok', fg='green')}  {terminal_text(name)}" for name, ok in suites.items() if ok]
    return "\n\n".join([*blocks, "\n".join([*valid, _summary(suites, diagnostics)])])


def _json(suites: dict[str, bool], diagnostics: list[Diagnostic]) -> str:
    import json

    import msgspec

    listed = [{"file": name, "valid": valid} for name, valid in suites.items()]
    result = {"valid": not diagnostics, "suites": listed, "diagnostics": msgspec.to_builtins(diagnostics)}
    return json.dumps(result, indent=2)


def _markdown(suites: dict[str, bool], diagnostics: list[Diagnostic]) -> str:
    from evalspec.reports.escape import markdown_text

    lines = [f"### evalspec validate: {_summary(suites, diagnostics)}"]
    if diagnostics:
        lines += ["", "| Where | Code | Problem | Fix |", "|---|---|---|---|"]
    for each in diagnostics:
        cells = (f"{each.file}, line {each.line}", each.code, each.message, each.fix or "")
        lines.append(f"| {' | '.join(map(markdown_text, cells))} |")
    return "\n".join(lines)


def _github(suites: dict[str, bool], diagnostics: list[Diagnostic]) -> str:
    from evalspec.cli.annotations import annotation

    lines = [
        annotation(
            "error",
            "\n".join(filter(None, (each.message, each.fix))),
            file=each.file,
            line=each.line,
            column=each.column,
            title=f"evalspec {each.code}",
        )
        for each in diagnostics
    ]
    return "\n".join([*lines, _summary(suites, diagnostics)])
