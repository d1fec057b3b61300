"""An event loop of its own for async user code, so that code which blocks it cannot block the run."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from time import monotonic
from typing import Any

from evalspec.services.user_code.hangs import HangError, Outcome, break_off
from evalspec.services.user_code.mailbox import Mailbox

_PROBE_SECONDS = 0.25


class _Lane:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.mailbox = Mailbox(self.loop)
        self.blockages = 0
        self._open = True
        self._turn = threading.Lock()
        self.thread = threading.Thread(target=self._serve, name="evalspec-user-loop", daemon=True)

    def turn_once(self, call: Callable[[], Awaitable[Any]]) -> asyncio.Task[Outcome] | None:
        if not self._turn.acquire(blocking=False):
            return None
        try:
            task = self.loop.create_task(_outcome_of(call))
            self.loop.stop()
            self.loop.run_forever()
        finally:
            self._turn.release()
        return task

    def start(self) -> None:
        if self.thread.ident is None:
            self.thread.start()

    async def responds(self) -> bool:
        probe = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), self.loop))
        answered, _ = await asyncio.wait([probe], timeout=_PROBE_SECONDS)
        return bool(answered)

    def close(self) -> None:
        self._open = False
        with suppress(RuntimeError):
            self.loop.call_soon_threadsafe(self.loop.stop)
        self.start()

    def _serve(self) -> None:
        while self._open:
            # `sys.exit` in a task of the user's own comes out here.
            with suppress(BaseException), self._turn:
                self.loop.run_forever()
        with self._turn:
            self.loop.close()


class _Job:
    """`start` and `cancel` run on the lane, and `ends_within` on the run's loop."""

    def __init__(self, call: Callable[[], Awaitable[Any]], outcomes: Mailbox) -> None:
        self._call = call
        self._outcomes = outcomes
        self._context = copy_context()
        self._waiter: asyncio.Future[None] | None = None
        self.is_wanted = True
        self.task: asyncio.Task[None] | None = None
        self.began: float | None = None
        self.outcome: Outcome | None = None

    def start(self) -> None:
        self.task = asyncio.create_task(self._attempt(), context=self._context)

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()

    async def ends_within(self, seconds: float) -> Outcome | None:
        if self.outcome is None:
            loop = asyncio.get_running_loop()
            self._waiter, timer = loop.create_future(), loop.call_later(seconds, self._wake)
            try:
                await self._waiter
            finally:
                timer.cancel()
        return self.outcome

    async def _attempt(self) -> None:
        if self.is_wanted:
            self.began = monotonic()
            self.outcome = await _outcome_of(self._call)
            # At once: a done-callback would queue behind the next call, which may block.
            self._outcomes.post(self._wake)

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)


class Coroutines:
    """All calls share one loop, as async clients expect, unless one of them blocks it for good."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lanes = [_Lane()]

    def begin(self, call: Callable[[], Awaitable[Any]]) -> asyncio.Task[Outcome] | None:
        """Takes a call as far as its first wait, on this thread. None if a `run` got to the loop first."""
        return self._lanes[-1].turn_once(call)

    async def run(self, call: Callable[[], Awaitable[Any]]) -> Outcome:
        lane = self._lanes[-1]
        lane.start()
        blockages, job = lane.blockages, _Job(call, self._outcomes)
        lane.mailbox.post(job.start, from_loop=asyncio.get_running_loop())
        try:
            outcome = await job.ends_within(self._timeout)
            began = job.began
            # Its time counts from when the loop got to it.
            if outcome or (began and (outcome := await job.ends_within(began + self._timeout - monotonic()))):
                return outcome
            if not await lane.responds():
                lane.blockages += 1
                if began and asyncio.current_task(lane.loop) is job.task:
                    await self._unblock(lane)
                    return None, HangError(self._timeout)
            elif began and lane.blockages == blockages:
                return None, HangError(self._timeout)
            # Another row held the loop, so this one has not had its time yet.
            if outcome := await job.ends_within(self._timeout):
                return outcome
        finally:
            if job.outcome is None:
                job.is_wanted = False
                lane.mailbox.post(job.cancel)
        if job.began:
            return None, HangError(
                self._timeout, "A call blocked the event loop: make blocking code a plain function"
            )
        if lane is self._lanes[-1]:
            await self._unblock(lane)
        return await self.run(call)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()

    @cached_property
    def _outcomes(self) -> Mailbox:
        return Mailbox(asyncio.get_running_loop())

    async def _unblock(self, lane: _Lane) -> None:
        break_off(lane.thread)
        if not await lane.responds() and lane is self._lanes[-1]:
            self._lanes.append(_Lane())


async def _outcome_of(call: Callable[[], Awaitable[Any]]) -> Outcome:
    try:
        return await call(), None
    except BaseException as error:
        return None, error
