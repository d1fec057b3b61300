"""What every way of running user code shares: its outcome, and what is done when it does not return."""

import threading
from typing import Any

Outcome = tuple[Any, BaseException | None]


class HangError(Exception):
    def __init__(self, timeout: float, cause: str = "Raise `run.timeout` if it needs longer") -> None:
        super().__init__(f"timed out after {timeout:g} s. {cause}.")


class Abandoned(BaseException):
    """Raised inside user code whose time is up."""


def break_off(thread: threading.Thread) -> None:
    """Ends a busy loop, which would otherwise hold the interpreter lock against every other row."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned))
