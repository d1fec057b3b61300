"""Keeps many rows in flight. A row gives up its place at the target while it waits for its judges."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any

from evalspec.errors import FatalError
from evalspec.kinds import Case
from evalspec.results import RowResult
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.stop import Stop

_ROWS_BETWEEN_PAUSES = 32
# Calls that start together end together, and then queue for the CPU in every round. So callers start in
# small groups, about as fast as replies can be handled.
_STARTING_TOGETHER = 10
_START_GAP_SECONDS = 0.005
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
        self._tasks.add(task := self._loop.create_task(work))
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
        if isinstance(error := None if task.cancelled() else task.exception(), FatalError):
            self._stop.because_of(error)
        elif error is not None:
            self._crashes.append(error)
            self._stop.request("a crash", grace=0)
        if not self._tasks:
            self._all_done.set()

    def _cancel(self) -> None:
        for task in self._tasks:
            task.cancel()


async def evaluate_concurrently(
    evaluator: Evaluator,
    due: Iterable[RowResult],
    stop: Stop,
    *,
    concurrency: int,
    backlog: int,
    begun: Coroutine[Any, Any, None] | None = None,
) -> None:
    """`backlog` is how many rows may wait for judges, which bounds memory when judges are the slow part.

    `begun` is a row that is under way already. It holds one of the places.
    """
    crew = Crew(stop)
    remaining = enumerate(due)
    room = asyncio.Semaphore(backlog)
    callers = 1

    async def call_target(delay: float = 0) -> None:
        nonlocal callers
        if delay:
            await asyncio.sleep(delay)
        while stop.reason is None and (entry := next(remaining, None)):
            index, result = entry
            if callers < concurrency:
                callers += 1
                crew.start(call_target(_START_GAP_SECONDS if callers % _STARTING_TOGETHER == 0 else 0))
            if case := await evaluator.produce(result):
                await room.acquire()
                crew.start(judge(result, case))
            if index % _ROWS_BETWEEN_PAUSES == 0:
                # Reused rows never wait, and would starve the calls in flight.
                await asyncio.sleep(0)

    async def judge(result: RowResult, case: Case) -> None:
        try:
            await evaluator.judge(result, case)
        except FatalError as error:
            # At once, or the row that gets this one's place would pay for a call in vain.
            stop.because_of(error)
        finally:
            room.release()

    async def take_over(row: asyncio.Task[None]) -> None:
        await asyncio.wait([row])
        await call_target()

    if begun:
        crew.start(take_over(crew.start(begun)))
        callers += 1
    if callers <= concurrency:
        crew.start(call_target())
    await crew.finish()
