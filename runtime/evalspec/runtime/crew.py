"""The tasks of a run, which end together when it stops."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from evalspec.errors import FatalError
from evalspec.runtime.stop import Stop

_WAKE_SECONDS = 0.25


class Crew:
    """Like a `TaskGroup`, but a fatal error leaves the other tasks time to finish their paid calls."""

    def __init__(self, stop: Stop) -> None:
        self._stop = stop
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._crashes: list[BaseException] = []
        self._all_done = asyncio.Event()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def finish(self) -> None:
        loop, stop = self._loop, self._stop
        stop.notify = lambda: loop.call_soon_threadsafe(loop.call_later, stop.grace or 0, self._cancel)
        if stop.grace is not None:
            stop.notify()
        try:
            # A signal that comes just as the loop goes to sleep is handled only once something wakes it.
            while not self._all_done.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_WAKE_SECONDS):
                        await self._all_done.wait()
        finally:
            stop.notify = lambda: None
            self._cancel()
            await self._all_done.wait()
        if self._crashes:
            raise self._crashes[0]

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, FatalError):
            self._stop.because_of(error)
        elif error is not None:
            self._crashes.append(error)
            self._stop.request("a crash", grace=0)
        if not self._tasks:
            self._all_done.set()

    def _cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
