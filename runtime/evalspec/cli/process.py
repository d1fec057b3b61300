"""The command's own process: its signals, and how it ends."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

ERROR_EXIT = 2


def on_interrupt(interrupt: Callable[[str], None]) -> None:
    """The first SIGINT or SIGTERM asks for an orderly stop. A second one does not wait for it."""

    def first(number: int, frame: object) -> None:
        interrupt(f"interrupted by {signal.Signals(number).name}. Go on with --resume.")
        raise_on_interrupt()

    _handle_interrupts(first)


def raise_on_interrupt() -> None:
    _handle_interrupts(signal.default_int_handler)


def _handle_interrupts(handler: Callable[..., object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def end(code: int) -> NoReturn:
    """Skips the interpreter's teardown, which takes time and exits 120 if a stream cannot be flushed."""
    for finish in (atexit._run_exitfuncs, sys.stdout.flush, sys.stderr.flush):
        with suppress(BaseException):
            finish()
    os._exit(code)
