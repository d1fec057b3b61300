"""Keeps the process ours while user code runs in it: its signals, and how and when it ends."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_EXIT_HOOK_SECONDS = 5
_exit_at_once = os._exit


def on_interrupt(interrupt: Callable[[str], None]) -> None:
    """The first SIGINT or SIGTERM asks for an orderly stop. A second one does not wait for it."""

    def first(number: int, frame: object) -> None:
        interrupt(f"interrupted by {signal.Signals(number).name}. Go on with --resume.")
        raise_on_interrupt()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, first)


def raise_on_interrupt() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)


def disarm_exit() -> None:
    """`os._exit(0)` in an agent would end the process with a pass. Forked children keep the real one."""
    ours = os.getpid()

    def guarded(status: int) -> NoReturn:
        if os.getpid() == ours:
            raise SystemExit(status)
        _exit_at_once(status)

    os._exit = guarded


def end(code: int) -> NoReturn:
    """Exits without waiting for user code's threads. Its exit hooks, which flush traces, get a while."""
    with suppress(BaseException):
        hooks = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
        hooks.start()
        hooks.join(_EXIT_HOOK_SECONDS)
        sys.stderr.flush()
        sys.stdout.flush()
    _exit_at_once(code)
