"""Passes work to an event loop from other threads."""

from asyncio import AbstractEventLoop
from collections import deque
from collections.abc import Callable
from contextlib import suppress


class Mailbox:
    """Waking a loop costs more than most callbacks, so one wake-up serves all that come before it is up."""

    def __init__(self, loop: AbstractEventLoop) -> None:
        self._loop = loop
        self._callbacks: deque[Callable[[], object]] = deque()
        self._is_woken = False

    def post(self, callback: Callable[[], object], *, from_loop: AbstractEventLoop | None = None) -> None:
        """With the sender's loop, the wake-up waits for what else that loop has to do in this turn."""
        self._callbacks.append(callback)
        if not self._is_woken:
            self._is_woken = True
            if from_loop:
                from_loop.call_soon(self._wake)
            else:
                self._wake()

    def deliver(self) -> None:
        self._is_woken = False
        while self._callbacks:
            self._callbacks.popleft()()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.deliver)
