"""Times out calls, and reports that the worker is alive. Waiting for a turn is not a call's time."""

import sys
from threading import Event
from time import perf_counter, process_time

from .calls import Call, Calls
from .faults import stack_of
from .running import Runner

_TICK_SECONDS = 0.05
# Low, because other processes may hold the cores.
_BUSY_SHARE = 0.2
_HEAVY_CALL_SECONDS = 0.001
_IDLE_SHARE = 0.05
_IDLE_SECONDS = 0.25


class Watchdog:
    def __init__(self, calls: Calls, runner: Runner) -> None:
        self._calls = calls
        self._runner = runner
        self._idle = 0.0
        self._unanswered_since: float | None = None
        """When the event loop was sent a callback that it has yet to run."""

    def watch(self, ended: Event) -> None:
        calls = self._calls
        now, cpu, finished = perf_counter(), process_time(), calls.finished
        while not ended.wait(_TICK_SECONDS):
            elapsed, used, done = perf_counter() - now, process_time() - cpu, calls.finished - finished
            now, cpu, finished = now + elapsed, cpu + used, finished + done
            running = list(calls.running.values())
            is_busy, is_idle = used > elapsed * _BUSY_SHARE, used < elapsed * _IDLE_SHARE
            calls.outbox.send({"needs_cpu": bool(running) and is_busy and used > done * _HEAVY_CALL_SECONDS})
            if _is_debugging(running):
                self._unanswered_since = None
                _excuse(running, elapsed)
                continue
            if calls.scorers_take_turns and any(call.is_scorer for call in running):
                # One that waits for a service needs its concurrency.
                self._idle = self._idle + elapsed if is_idle else 0
                if self._idle > _IDLE_SECONDS:
                    calls.end_turns()
            if not is_idle:
                # Threads take turns at the interpreter. An agent's time is its latency, whatever holds it up.
                threaded = [call for call in running if call.task is None]
                _excuse(
                    [call for call in threaded if call.is_scorer], elapsed * (1 - 1 / max(len(threaded), 1))
                )
            blocked_for = self._watch_loop(running, now, elapsed)
            for call in running:
                if now - call.started - call.excused > calls.timeout:
                    self._time_out(call, blocked_for)

    def _watch_loop(self, running: list[Call], now: float, elapsed: float) -> float:
        """For how long the event loop has been blocked. Meanwhile only the call that blocks it is timed."""
        loop = self._runner.loop
        if loop is None or not loop.is_running():
            self._unanswered_since = None
            return 0
        since = self._unanswered_since
        if since is None:
            self._unanswered_since = now
            loop.call_soon_threadsafe(setattr, self, "_unanswered_since", None)
            return 0
        blocker = sys.modules["asyncio"].current_task(loop)
        _excuse([call for call in running if call.task not in (None, blocker)], elapsed)
        if now - since > self._calls.timeout and all(call.task is not blocker for call in running):
            self._calls.outbox.send({"blocked": True})
        return now - since

    def _time_out(self, call: Call, blocked_for: float) -> None:
        """A task can be cancelled. A thread cannot, so the runtime replaces the worker."""
        if call.task is None:
            self._calls.answer(call, {"timed_out": True, "retire": True, "blocked": self._runner.serial})
        else:
            self._calls.answer(call, {"timed_out": True, "blocked": blocked_for > self._calls.timeout / 2})
            self._runner.cancel(call)


def _excuse(calls: list[Call], seconds: float) -> None:
    for call in calls:
        call.excused += seconds


def _is_debugging(running: list[Call]) -> bool:
    if "bdb" not in sys.modules:
        return False
    frames = sys._current_frames()
    stacks = (stack_of(frames.get(thread)) for thread in {call.thread for call in running})
    return any(frame.f_globals.get("__name__") in ("bdb", "pdb") for stack in stacks for frame in stack)
