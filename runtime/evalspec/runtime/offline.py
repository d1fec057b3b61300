"""Scores recorded rows with sync Python scorers, without an event loop.

Handing each call to another thread costs many times what a typical scorer does. Here a thread takes whole
rows and makes their calls itself. The calling thread only watches: it adds threads while scorers wait, and
gives the rows of a thread that hangs to a new one.
"""

import threading
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from evalspec.errors import FatalError
from evalspec.results import RowResult
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.stop import Stop
from evalspec.services.user_code.hangs import Abandoned, HangError, Outcome, break_off

_WATCH_SECONDS = 0.01
_SLOW_SECONDS = 0.001


class _Lane:
    """A coroutine that takes rows and yields each call of user code, to be sent its outcome."""

    def __init__(self, work: Coroutine[Any, Any, None]) -> None:
        self.work = work
        self.calling_since = inf
        """Infinite between calls."""


class OfflineRows:
    def __init__(self, evaluator: Evaluator, due: Iterable[RowResult], stop: Stop) -> None:
        self._evaluator = evaluator
        self._due = iter(due)
        self._stop = stop
        self._lanes: dict[threading.Thread, _Lane] = {}
        # Held for all but user code, so the journal and the tally see one thread at a time.
        self._lock = threading.Lock()
        self._all_done = threading.Event()
        self._exhausted = False
        self._crashes: list[BaseException] = []

    def evaluate(self, concurrency: int, timeout: float) -> None:
        with self._lock:
            self._start(_Lane(self._take_rows()), None)
        try:
            while not self._all_done.wait(_WATCH_SECONDS) and self._stop.grace is None:
                ages = [monotonic() - lane.calling_since for lane in list(self._lanes.values())]
                if ages and max(ages) > timeout:
                    self._replace_hung(timeout)
                elif ages and min(ages) > _SLOW_SECONDS and len(ages) < concurrency and not self._exhausted:
                    with self._lock:
                        for _ in range(min(len(self._lanes), concurrency - len(self._lanes))):
                            self._start(_Lane(self._take_rows()), None)
        finally:
            with self._lock:
                while self._lanes:
                    thread, lane = self._lanes.popitem()
                    break_off(thread)
                    with suppress(FatalError):
                        lane.work.close()
        if self._crashes:
            raise self._crashes[0]

    async def _take_rows(self) -> None:
        while self._stop.reason is None and (result := next(self._due, None)):
            started = monotonic()
            if case := await self._evaluator.produce(result):
                await self._evaluator.judge(result, case, together=False)
            # Threads that do not wait only get in each other's way.
            if len(self._lanes) > 1 and monotonic() - started < _SLOW_SECONDS:
                return
        self._exhausted = True

    def _start(self, lane: _Lane, outcome: Outcome | None) -> None:
        thread = threading.Thread(target=self._serve, args=(lane, outcome), name="evalspec-rows", daemon=True)
        self._lanes[thread] = lane
        thread.start()

    def _serve(self, lane: _Lane, outcome: Outcome | None) -> None:
        thread, lock, lanes, advance = threading.current_thread(), self._lock, self._lanes, lane.work.send
        with suppress(Abandoned):
            while True:
                with lock:
                    if thread not in lanes:
                        return None
                    try:
                        call = advance(outcome)
                    except BaseException as end:
                        return self._end(thread, end)
                    lane.calling_since = monotonic()
                try:
                    outcome = call(), None
                except BaseException as error:
                    outcome = None, error
                lane.calling_since = inf

    def _end(self, thread: threading.Thread, end: BaseException) -> None:
        if isinstance(end, FatalError):
            self._stop.because_of(end)
        elif not isinstance(end, StopIteration):
            self._crashes.append(end)
            self._stop.request("a crash", grace=0)
        del self._lanes[thread]
        if not self._lanes:
            self._all_done.set()

    def _replace_hung(self, timeout: float) -> None:
        with self._lock:
            for thread, lane in list(self._lanes.items()):
                if monotonic() - lane.calling_since > timeout:
                    del self._lanes[thread]
                    break_off(thread)
                    self._start(_Lane(lane.work), (None, HangError(timeout)))
