"""Results go to stdout, and everything else to stderr."""

import os
import sys
from contextlib import suppress

import click

from evalspec.errors import EvalspecError


def show(text: str) -> None:
    """Prints a result. A reader that has gone away, such as `head`, does not change the exit code."""
    try:
        click.echo(text, color=colour())
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise EvalspecError(f"cannot write to stdout: {error.strerror}. Send it elsewhere.") from None


def tell(text: str) -> None:
    with suppress(OSError):
        click.echo(text, err=True)


def colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def width() -> int | None:
    """None in a file or a pipe, where lines stay whole."""
    return os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else None
