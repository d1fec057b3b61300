"""Keeps many rows in flight. A row gives up its place at the target while it waits for its judges."""

import asyncio
from collections.abc import Iterable
from time import monotonic

from evalspec.errors import FatalError
from evalspec.results import RowResult
from evalspec.runtime.crew import Crew
from evalspec.runtime.lineup import RowCase
from evalspec.runtime.row import RowRunner
from evalspec.runtime.stop import Stop

_ROWS_BETWEEN_PAUSES = 32
_QUICK_ROW_SECONDS = 0.005
_HEAD_START_SECONDS = 0.25
_LOOK_SECONDS = 0.02


class Scheduler:
    def __init__(self, rows: RowRunner, stop: Stop, *, concurrency: int, backlog: int) -> None:
        """`backlog` is how many rows may wait for judges, which bounds memory when judges are slow."""
        self._rows = rows
        self._stop = stop
        self._concurrency = concurrency
        self._room = asyncio.Semaphore(backlog)
        self._crew = Crew(stop)
        self._callers = 1
        # What the agent's last call left behind is this row's only while rows go one at a time. So they do,
        # until the agent proves to wait for something. One that only computes gains nothing from threads.
        self._is_single_file = rows.suite.watches_agent
        self._single_file_until = monotonic() + _HEAD_START_SECONDS

    async def run(self, due: Iterable[RowResult]) -> None:
        self._remaining = enumerate(due)
        first = self._crew.start(self._call_target())
        if self._is_single_file and self._concurrency > 1:
            self._crew.start(self._widen_when_slow(first))
        await self._crew.finish()

    async def _call_target(self) -> None:
        """One place at the target, which takes row after row."""
        while self._stop.reason is None:
            index, result = next(self._remaining, (0, None))
            if result is None:
                return
            if self._is_single_file:
                latest = monotonic() + _HEAD_START_SECONDS
                self._single_file_until = min(self._single_file_until + _QUICK_ROW_SECONDS, latest)
            elif self._callers < self._concurrency:
                self._add_caller()
            case = await self._rows.answer(result)
            if case is not None:
                await self._room.acquire()
                self._crew.start(self._judge(result, case))
            if index % _ROWS_BETWEEN_PAUSES == 0:
                # Reused rows never wait, and would starve the calls in flight.
                await asyncio.sleep(0)

    async def _judge(self, result: RowResult, case: RowCase) -> None:
        try:
            await self._rows.judge(result, case)
        except FatalError as error:
            # At once, or the row that gets this one's place would pay for a call in vain.
            self._stop.because_of(error)
        finally:
            self._room.release()

    def _add_caller(self) -> None:
        """Each starts the next. Calls that start together would end together, and queue for the CPU."""
        self._callers += 1
        self._crew.start(self._call_target())

    async def _widen_when_slow(self, first: asyncio.Task[None]) -> None:
        pool = self._rows.suite.context.workers[0].pool
        while not first.done() and monotonic() < self._single_file_until:
            await asyncio.wait([first], timeout=_LOOK_SECONDS)
            if pool.needs_cpu:
                self._single_file_until = monotonic() + _HEAD_START_SECONDS
        self._is_single_file = False
        self._add_caller()
