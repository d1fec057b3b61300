"""Threads for synchronous user code. Unlike an executor's, one that hangs is simply left behind."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from evalspec.services.user_code.hangs import Abandoned, HangError, Outcome, break_off
from evalspec.services.user_code.mailbox import Mailbox


def _settle(done: asyncio.Future[Outcome], outcome: Outcome) -> None:
    if not done.done():
        done.set_result(outcome)


class _Job:
    __slots__ = ("call", "done", "thread")

    def __init__(self, call: Callable[[], Any], done: asyncio.Future[Outcome]) -> None:
        self.call = call
        self.done = done
        self.thread: threading.Thread | None = None


class Threads:
    """Starts a thread whenever all are busy: the runner limits how many calls are in flight."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._outcomes = Mailbox(asyncio.get_running_loop())
        self._retired: set[threading.Thread] = set()
        self._count = 0
        self._busy = 0

    async def run(self, call: Callable[[], Any]) -> Outcome:
        loop = asyncio.get_running_loop()
        job = _Job(call, loop.create_future())
        self._busy += 1
        if self._busy > self._count:
            self._count += 1
            threading.Thread(target=self._work, name="evalspec-user-code", daemon=True).start()
        self._jobs.put(job)
        timer = loop.call_later(self._timeout, self._expire, job)
        try:
            return await job.done
        finally:
            timer.cancel()
            self._busy -= 1
            if thread := job.thread:
                self._count -= 1
                self._retired.add(thread)
                break_off(thread)

    def close(self) -> None:
        for _ in range(self._count):
            self._jobs.put(None)

    def _expire(self, job: _Job) -> None:
        self._outcomes.deliver()
        _settle(job.done, (None, HangError(self._timeout)))

    def _work(self) -> None:
        thread = threading.current_thread()
        with suppress(Abandoned):
            while thread not in self._retired and (job := self._jobs.get()):
                if job.done.done():
                    continue
                job.thread = thread
                try:
                    outcome: Outcome = job.call(), None
                except BaseException as error:
                    outcome = None, error
                job.thread = None
                self._outcomes.post(partial(_settle, job.done, outcome))
