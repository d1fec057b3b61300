from pathlib import Path

import click

from evalspec.cli.console import show
from evalspec.cli.options import format_option, matrix_option, set_option, suite_argument, variants_option


@click.command("plan")
@suite_argument
@set_option
@variants_option
@matrix_option
@click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
@format_option
def command(
    suite: Path,
    params: dict[str, str],
    variants: tuple[str, ...],
    matrix: dict[str, list[str]],
    as_json: bool,
    output_format: str,
) -> int:
    """Show what a run would do, and how many calls it would make.

    Nothing is called, and no secret is read or shown.

    \b
    Examples:
      evalspec plan suite.yaml
      evalspec plan suite.yaml --set version=1.0.0 --json
    """
    from evalspec.cli.plan_view import render
    from evalspec.compiler import InvalidSuiteError
    from evalspec.compiler.runs import plan_runs

    runs = plan_runs([suite], params, variants, matrix)
    invalid = [run.problem for run in runs if isinstance(run.problem, InvalidSuiteError)]
    if invalid:
        raise InvalidSuiteError(list(dict.fromkeys(each for error in invalid for each in error.diagnostics)))
    plans = [run.checked_plan() for run in runs]
    show(render(plans, "json" if as_json else output_format))
    return 0
