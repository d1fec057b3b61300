"""The entry point, and the one place where errors become exit codes."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from evalspec.cli import console, process
from evalspec.cli.process import ERROR_EXIT
from evalspec.errors import EvalspecError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.stem for module in Path(__file__).with_name("commands").glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"evalspec.cli.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Wraps each first sentence, where click would cut it short."""
        commands = ((name, self.get_command(ctx, name)) for name in self.list_commands(ctx))
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in commands if each])


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="evalspec", prog_name="evalspec")
def evalspec() -> None:
    """Compile LLM-agent eval suites and run them as release gates.

    \b
    Examples:
      evalspec init                      start a suite
      evalspec validate                  check every suite below here
      evalspec run suite.yaml            exit 0 passed, 1 failed, 2 error
      evalspec diff --base origin/main   did this branch weaken the gate?

    \b
    Completion in bash (zsh has zsh_source):
      eval "$(_EVALSPEC_COMPLETE=bash_source evalspec)"
    """


def main() -> NoReturn:
    # Rows are many small objects without cycles; collecting at the default rate only costs time.
    gc.set_threshold(100_000, 20, 100)
    for name in ("stdin", "stdout", "stderr"):
        # A closed one would give its number to the next file that is opened.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    process.raise_on_interrupt()
    code = ERROR_EXIT
    try:
        code = _exit_code()
    finally:
        process.end(code)


def _exit_code() -> int:
    """Click and Python both exit 1 on an accident, which here would read as a failed gate."""
    try:
        return int(evalspec.main(prog_name="evalspec", standalone_mode=False) or 0)
    except SystemExit as stop:
        # Click ends shell completion this way, and a closed pipe under `--help`.
        return ERROR_EXIT if stop.code else 0
    except click.ClickException as error:
        error.show()
    except (click.Abort, KeyboardInterrupt):
        console.tell("error: interrupted")
    except EvalspecError as error:
        console.tell(f"{error.label}{error}")
    except Exception:
        import traceback

        click.echo(f"{traceback.format_exc()}error: evalspec crashed. This is a bug in evalspec.", err=True)
    return ERROR_EXIT
