"""Results go to stdout, and everything else to stderr."""

import os
import sys

import click


def show(text: str) -> None:
    """Prints a result. A reader that has gone away, such as `head`, does not change the exit code."""
    try:
        click.echo(text, color=colour())
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(text: str) -> None:
    click.echo(text, err=True)


def colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
