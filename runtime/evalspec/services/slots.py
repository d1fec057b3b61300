"""A limit on calls in flight. Unlike asyncio's semaphore, it imports asyncio only to wait."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import Future


class Slots:
    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.in_flight = 0
        self._queue: deque[Future[None]] = deque()

    async def acquire(self) -> None:
        if not self._queue and self.in_flight + 1 <= self.limit:
            self.in_flight += 1
            return
        import asyncio

        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *exception: object) -> None:
        self.release()

    def release(self) -> None:
        self.in_flight -= 1
        while self._queue and self.in_flight + 1 <= self.limit:
            turn = self._queue.popleft()
            if not turn.cancelled():
                self.in_flight += 1
                turn.set_result(None)
