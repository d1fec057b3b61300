"""Runs rows whose only waiting is for user code, without an event loop, for as long as that code is quick.

Handing each call to another thread costs many times what a typical scorer does. Here one thread takes whole
rows and makes their calls itself, while the calling thread watches. Once the code waits or takes long, the
row in flight and all that follow go to the event loop, which has concurrency and timeouts.
"""

import threading
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from queue import SimpleQueue
from time import monotonic, process_time
from typing import Any

from evalspec.results import RowResult
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.stop import Stop
from evalspec.services.user_code import UserCode
from evalspec.services.user_code.hangs import Abandoned, HangError, Outcome, break_off

_WATCH_SECONDS = 0.01
_LONGEST_CALL_SECONDS = 0.25
_FEW_CALLS = 50

Work = Coroutine[Any, Any, None]


class QuickRows:
    def __init__(self, evaluator: Evaluator, due: Iterator[RowResult], stop: Stop, code: UserCode) -> None:
        self._stop = stop
        self._code = code
        self._work = self._take_rows(evaluator, due)
        self._thread = threading.Thread(target=self._serve, name="evalspec-rows", daemon=True)
        # Held for all but user code, so whoever else has it finds `_work` waiting for a call's outcome.
        self._lock = threading.Lock()
        self._thread_ended = threading.Event()
        self._late_outcome: SimpleQueue[Outcome] = SimpleQueue()
        self._calls = 0
        self._call_began = monotonic()
        self._end: BaseException | None = None

    def evaluate(self) -> Work | None:
        """Returns None when no row is left, else the rest of the row in flight, for a task to finish."""
        self._code.yields_calls = True
        self._thread.start()
        try:
            self._watch()
            self._take_back()
        except BaseException:
            self._stop.request("interrupted")
            self._take_back()
            self._work.close()
            break_off(self._thread)
            raise
        if isinstance(self._end, StopIteration):
            return None
        if self._end:
            raise self._end
        if self._calls:
            self._work.send(self._await_call)
        return self._work

    def _watch(self) -> None:
        calls, now, spent = 0, monotonic(), process_time()
        while not self._thread_ended.wait(_WATCH_SECONDS) and self._stop.grace is None:
            new_calls, elapsed, busy = self._calls - calls, monotonic() - now, process_time() - spent
            calls, now, spent = calls + new_calls, now + elapsed, spent + busy
            waits = new_calls < _FEW_CALLS and busy < elapsed / 2
            if waits or now - self._call_began > _LONGEST_CALL_SECONDS:
                return

    def _take_back(self) -> None:
        with self._lock:
            self._code.yields_calls = False

    async def _take_rows(self, evaluator: Evaluator, due: Iterator[RowResult]) -> None:
        while self._stop.reason is None and (result := next(due, None)):
            if case := await evaluator.produce(result):
                await evaluator.judge(result, case, together=not self._code.yields_calls)
            if not self._code.yields_calls:
                return

    def _serve(self) -> None:
        lock, code, advance = self._lock, self._code, self._work.send
        outcome: Outcome | None = None
        with suppress(Abandoned):
            while True:
                with lock:
                    if not code.yields_calls:
                        break
                    try:
                        call = advance(outcome)
                    except BaseException as end:
                        self._end = end
                        break
                    self._calls += 1
                    self._call_began = monotonic()
                outcome = None, None
                if call is None:
                    break
                try:
                    outcome = call(), None
                except BaseException as error:
                    outcome = None, error
                if monotonic() - self._call_began > code.timeout:
                    outcome = None, HangError(code.timeout)
            self._late_outcome.put(outcome or (None, None))
            self._thread_ended.set()

    async def _await_call(self) -> Outcome:
        try:
            outcome, hang = await self._code.threads.run(self._late_outcome.get)
        finally:
            if not self._thread_ended.is_set():
                break_off(self._thread)
        return outcome or (None, hang)
