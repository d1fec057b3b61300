"""Keeps the process ours while user code runs in it: its signals, and how and when it ends."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from evalspec.cli import console

ERROR_EXIT = 2
_EXIT_HOOK_SECONDS = 5
_exit_at_once = os._exit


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


@contextmanager
def watching_imports(seconds: float) -> Iterator[None]:
    """Imports keep the main thread, which some need. They may swallow any exception, so none is raised."""
    importer = threading.get_ident()

    def time_out() -> None:
        from traceback import walk_stack

        from evalspec.services.user_code import place_in

        stack = reversed(list(walk_stack(sys._current_frames()[importer])))
        _abort(
            f"the suite's code was still being imported after {seconds:g} s{place_in(stack)}. "
            'Put what must not run on import under `if __name__ == "__main__":`, '
            "or raise `run.import_timeout`."
        )

    _handle_interrupts(lambda *_: _abort("interrupted"))
    watch = threading.Timer(seconds, time_out)
    watch.start()
    try:
        yield
    finally:
        watch.cancel()
        watch.join()  # If it has fired, no row may start while the process ends.
        raise_on_interrupt()


def _abort(reason: str) -> NoReturn:
    try:
        console.tell(f"error: {reason}")
    finally:
        end(ERROR_EXIT)


def disarm_exit() -> None:
    """`os._exit(0)` in an agent would end the process with a pass. Forked children keep the real one."""
    ours = os.getpid()

    def guarded(status: int) -> NoReturn:
        if os.getpid() == ours:
            raise SystemExit(status)
        with suppress(Exception):
            console.drain()
        _exit_at_once(status)

    os._exit = guarded
    if hasattr(os, "register_at_fork"):
        # A process pool ends its workers with SIGTERM, and waits for them.
        os.register_at_fork(after_in_child=_restore_signals)


def _restore_signals() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def end(code: int) -> NoReturn:
    """Exits without waiting for user code's threads. Its exit hooks, which flush traces, get a while."""
    with suppress(BaseException):
        hooks = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
        hooks.start()
        hooks.join(_EXIT_HOOK_SECONDS)
    with suppress(BaseException):
        console.flush()
    _exit_at_once(code)
