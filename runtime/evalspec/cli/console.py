"""Results go to stdout, and everything else to stderr."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from evalspec.cli.printed import Printed
    from evalspec.services.secrets.masking import Secrets

_reserved: TextIO | None = None
printed: list[Printed] = []


def reserve_stdout(secrets: Secrets) -> None:
    """From here on, what user code or its child processes print goes to stderr; Python's writes masked."""
    from evalspec.cli.printed import Printed

    global _reserved
    sys.stdout.flush()
    _reserved = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
    os.dup2(2, 1)
    stderr = sys.stderr
    # One each, since user code may detach one stream or redirect its descriptor.
    for descriptor, name in enumerate(("stdout", "stderr"), 1):
        printed.append(layer := Printed(stderr, secrets, descriptor))
        masked = io.TextIOWrapper(layer, stderr.encoding, stderr.errors, write_through=True)
        vars(masked)["mode"] = "w"
        vars(sys).update({name: masked, f"__{name}__": masked})


def flush() -> None:
    for stream in (sys.stderr, sys.stdout):
        with suppress(Exception):
            stream.flush()
    drain()


def drain() -> None:
    for layer in printed:
        layer.drain()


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
