"""An event loop of its own for async user code, so that code which blocks it cannot block the run."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from evalspec.services.user_code.hangs import HangError, Outcome, break_off
from evalspec.services.user_code.threads import settle

_PROBE_SECONDS = 0.25


class _Lane:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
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
        blockages = lane.blockages
        started: list[asyncio.Task[Any] | None] = []
        began = monotonic()

        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()

        async def attempt() -> None:
            nonlocal began
            if done.cancelled():
                return
            began = monotonic()
            started.append(asyncio.current_task())
            outcome = await _outcome_of(call)
            # At once: a done-callback would queue behind the next call, which may block.
            with suppress(RuntimeError):
                done.get_loop().call_soon_threadsafe(settle, done, outcome)

        running = asyncio.run_coroutine_threadsafe(attempt(), lane.loop)
        try:
            await self._in_time(done)
            # Its time counts from when the loop got to it.
            if (had_its_turn := bool(started)) and not done.done():
                await asyncio.wait([done], timeout=max(began + self._timeout - monotonic(), 0))
            if done.done():
                return done.result()
            if not await lane.responds():
                lane.blockages += 1
                if had_its_turn and asyncio.current_task(lane.loop) in started:
                    await self._unblock(lane)
                    return None, HangError(self._timeout)
            elif had_its_turn and lane.blockages == blockages:
                return None, HangError(self._timeout)
            # Another row held the loop, so this one has not had its time yet.
            if await self._in_time(done):
                return done.result()
        finally:
            if done.cancel():
                running.cancel()
        if started:
            return None, HangError(
                self._timeout, "A call blocked the event loop: make blocking code a plain function"
            )
        if lane is self._lanes[-1]:
            await self._unblock(lane)
        return await self.run(call)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()

    async def _in_time(self, done: asyncio.Future[Outcome]) -> bool:
        await asyncio.wait([done], timeout=self._timeout)
        return done.done()

    async def _unblock(self, lane: _Lane) -> None:
        break_off(lane.thread)
        if not await lane.responds() and lane is self._lanes[-1]:
            self._lanes.append(_Lane())


async def _outcome_of(call: Callable[[], Awaitable[Any]]) -> Outcome:
    try:
        return await call(), None
    except BaseException as error:
        return None, error
