"""Gives each call a worker, and replaces the workers that die or hang.

When the agent runs here, there is one worker, and a row keeps its seat in it until the row is scored: scorers
may read what the agent left in a module. Scorers alone spread over the cores once they prove to need CPU.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from itertools import count
from typing import Any, TypeVar

from evalspec.errors import RowError
from evalspec.plan import RunSettings
from evalspec.workers.worker import Death, Worker

T = TypeVar("T")

# Long enough for all the rows that were lost with a worker to learn of it.
_ROLL_CALL_SECONDS = 0.05

StartWorker = Callable[[Callable[[bool], None]], Worker]


class Seat:
    """Ties calls to one worker."""

    worker: Worker | None = None
    lost_to: Death | None = None
    has_timed_out = False
    lane: int | None = None


class Pool:
    needs_cpu = False
    """As the last report of a worker had it."""
    has_lanes = False
    """A row's calls share a thread and their `ContextVar`s, where a scorer may look for the agent's state."""

    def __init__(self, start_worker: StartWorker, settings: RunSettings, *, may_spread: bool) -> None:
        self._start_worker = start_worker
        self._settings = settings
        self._all: list[Worker] = []
        self._active: list[Worker] = []
        self._size = 1
        self._largest = min(_cores(), settings.concurrency) if may_spread else 1
        self._lone: Worker | None = None
        self._free_lanes: list[int] = []
        self._new_lanes = count()
        self._one_at_a_time = asyncio.Lock()
        self._only_seat: asyncio.Lock | None = None
        self._is_tried = self._largest == 1
        self._first_call: asyncio.Event | None = None

    async def start(self) -> Worker:
        worker = self._least_busy()
        await worker.loaded.wait()
        if worker.refusal:
            raise worker.refusal
        return worker

    def take_one_row_at_a_time(self) -> None:
        self._only_seat = asyncio.Lock()

    async def close(self) -> None:
        for worker in self._all:
            worker.end()
        for worker in self._all:
            await worker.close()

    async def seated(self, work: Callable[[Seat], Awaitable[T]]) -> T:
        """Does work whose calls share a worker, and which returns its errors rather than raise them.

        If the worker dies with other rows in it, any of them may be to blame. Each is then done again, alone.
        """
        seat = Seat()
        try:
            async with self._only_seat or nullcontext():
                result = await work(seat)
        finally:
            self._leave(seat)
        return result if seat.lost_to is None else await self._recover(work, seat, result)

    async def call(
        self, seat: Seat | None, name: str, function: int, args: Any, kwargs: Any
    ) -> tuple[Any, float]:
        """The function's result, and the seconds that it took. Without a seat, it is work of its own."""
        if not self._is_tried:
            await self._await_trial()
        if seat is None:
            outcome = await self.seated(partial(self._attempt, function, args, kwargs))
        else:
            outcome = await self._attempt(function, args, kwargs, seat)
        if isinstance(outcome, str):
            raise RowError(f"{name} {outcome}")
        return outcome

    async def _attempt(self, function: int, args: Any, kwargs: Any, seat: Seat) -> tuple[Any, float] | str:
        """A fault is worded to follow the function's name."""
        worker = seat.worker or self._sit(seat, self._least_busy())
        if worker.libraries is None:
            worker = await self._loaded(worker, seat)
        lane = self._lane_of(seat) if self.has_lanes else None
        reply = await worker.call(function, args, kwargs, self._settings.concurrency // self._size, lane)
        if not self._is_tried:
            self._note_load(needs_cpu=False)
        if isinstance(reply, Death):
            seat.lost_to = reply
            return reply.cause
        seat.has_timed_out |= reply.timed_out
        return (reply.value, reply.seconds) if reply.error is None else reply.error

    def _lane_of(self, seat: Seat) -> tuple[int, bool]:
        """Its number, and whether the row is new in it."""
        if seat.lane is not None:
            return seat.lane, False
        seat.lane = self._free_lanes.pop() if self._free_lanes else next(self._new_lanes)
        return seat.lane, True

    async def _loaded(self, worker: Worker, seat: Seat) -> Worker:
        await worker.loaded.wait()
        if worker.libraries is None and self._active[0].libraries is not None:
            # The code cannot be imported twice: it takes a port or a lock.
            self._size = self._largest = 1
            worker.is_retired = True
            return await self._loaded(self._sit(seat, self._least_busy()), seat)
        return worker

    async def _recover(self, work: Callable[[Seat], Awaitable[T]], seat: Seat, failure: T) -> T:
        death = seat.lost_to
        if death is None or seat.has_timed_out or not self._settings.retries:
            return failure
        death.suspects += 1
        await asyncio.sleep(_ROLL_CALL_SECONDS)
        if death.suspects == 1 and not death.is_explained:
            death.is_explained = True
            return failure
        return await self._alone(work, death)

    async def _alone(self, work: Callable[[Seat], Awaitable[T]], death: Death) -> T:
        """With a worker to itself, a row that dies again has only itself to blame."""
        async with self._one_at_a_time:
            if self._lone is None or self._lone.is_retired:
                self._lone = self._new_worker()
            seat = Seat()
            self._sit(seat, self._lone)
            try:
                result = await work(seat)
            finally:
                self._leave(seat)
                death.suspects -= 1
                death.is_explained |= seat.lost_to is not None
        if not death.suspects and not death.is_explained:
            # A crash that comes only now and then must not be retried into a pass.
            death.is_explained = True
            raise RowError(
                f"this row or one beside it {death.cause}, and none did so again alone. "
                "If the code is not thread-safe, set `run.concurrency: 1`."
            )
        return result

    async def _await_trial(self) -> None:
        """The first call goes alone for a moment, or one worker would get all those of a heavy scorer."""
        if self._first_call is None:
            self._first_call = asyncio.Event()
        else:
            await self._first_call.wait()

    def _note_load(self, needs_cpu: bool) -> None:
        self.needs_cpu = needs_cpu
        if needs_cpu:
            self._size = self._largest
        if self._first_call is not None:
            self._is_tried = True
            self._first_call.set()

    def _sit(self, seat: Seat, worker: Worker) -> Worker:
        seat.worker = worker
        worker.seats += 1
        return worker

    def _leave(self, seat: Seat) -> None:
        worker = seat.worker
        if seat.lane is not None:
            self._free_lanes.append(seat.lane)
        if worker is not None:
            worker.seats -= 1
            if worker.is_retired and not worker.seats:
                worker.end()

    def _least_busy(self) -> Worker:
        if self._size == len(self._active) == 1 and not self._active[0].is_retired:
            return self._active[0]
        self._active = [worker for worker in self._active if not worker.is_retired]
        if len(self._active) < self._size and all(worker.seats for worker in self._active):
            self._active.append(self._new_worker())
        return min(self._active, key=lambda worker: worker.seats)

    def _new_worker(self) -> Worker:
        self._all.append(self._start_worker(self._note_load))
        return self._all[-1]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
