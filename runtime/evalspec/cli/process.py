"""The command's own process: its signals, and how it ends."""

import atexit
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

ERROR_EXIT = 2
_CERTIFICATES = "SSL_CERT_FILE"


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
def without_default_certificates() -> Iterator[None]:
    """On import, aiohttp loads the system's certificates twice, and evalspec never uses those copies.

    Only OpenSSL sees the change. It is not for the Python API, whose caller may use aiohttp too.
    """
    os.putenv(_CERTIFICATES, os.devnull)
    try:
        yield
    finally:
        if _CERTIFICATES in os.environ:
            os.putenv(_CERTIFICATES, os.environ[_CERTIFICATES])
        else:
            os.unsetenv(_CERTIFICATES)


def end(code: int) -> NoReturn:
    """Skips the interpreter's teardown, which takes time and exits 120 if a stream cannot be flushed."""
    for finish in (atexit._run_exitfuncs, sys.stdout.flush, sys.stderr.flush):
        with suppress(BaseException):
            finish()
    os._exit(code)
