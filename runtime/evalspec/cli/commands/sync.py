"""`evalspec sync`: creates a suite's resources on orq.ai."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalspec.cli import console
from evalspec.cli.options import set_option, suite_argument, variant_option

if TYPE_CHECKING:
    from evalspec.orq.changes import Change


@click.command()
@suite_argument
@set_option
@variant_option
@click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")
@click.option(
    "--publish",
    is_flag=True,
    help="Also publish the target's `instructions` as the agent's next version. Callers of @latest get it.",
)
def command(suite: Path, params: dict[str, str], variant: str | None, dry_run: bool, publish: bool) -> int:
    """Create a suite's dataset and judges on orq.ai, and say where those that exist differ.

    Nothing that exists is changed, except an agent by --publish. The last line is then version=NUMBER.

    \b
    Examples:
      evalspec sync orq.yaml --dry-run
      evalspec sync orq.yaml
      evalspec sync orq.yaml --publish > sync.txt
      evalspec run orq.yaml --set "$(tail -n 1 sync.txt)"
    """
    from evalspec.compiler import compile_suite
    from evalspec.runtime.loops import run_in_loop

    plan = compile_suite(suite, params, variant)
    from evalspec.orq.sync import sync

    run_in_loop(sync(plan, _show, dry_run=dry_run, publish=publish))
    return 0


def _show(change: "Change") -> None:
    from evalspec.reports.escape import terminal_text

    name = change.name if change.id in (None, change.name) else f"{change.name} ({change.id})"
    lines = [f"{change.kind:<8}: {name} {change.outcome}"]
    lines += [f"differs : {difference}" for difference in change.differences]
    if change.version:
        lines.append(f"version={change.version}")
    console.show("\n".join(map(terminal_text, lines)))
