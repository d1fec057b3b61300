"""Results go to stdout, and everything else to stderr."""

import os
import sys
from contextlib import suppress
from typing import TextIO

import click

_reserved: TextIO | None = None


def reserve_stdout() -> None:
    """From here on, what user code or its child processes print goes to stderr."""
    global _reserved
    sys.stdout.flush()
    _reserved = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def show(text: str) -> None:
    """Prints a result. A reader that has gone away, such as `head`, does not change the exit code."""
    try:
        click.echo(text, _stdout(), color=colour())
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), _stdout().fileno())


def tell(text: str) -> None:
    with suppress(OSError):
        click.echo(text, err=True)


def colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (_stdout().isatty() and os.environ.get("TERM") != "dumb")


def width() -> int | None:
    """None in a file or a pipe, where lines stay whole."""
    return os.get_terminal_size(_stdout().fileno()).columns if _stdout().isatty() else None


def _stdout() -> TextIO:
    return _reserved or sys.stdout
