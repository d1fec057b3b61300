"""The calls in this worker, from their arrival to their reply."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from threading import Lock, get_ident
from time import perf_counter
from typing import Any

from .faults import describe
from .outbox import Outbox, Reply
from .values import to_json

_QUICK_SECONDS = 0.001


class Call:
    started = 0.0
    excused = 0.0
    """Seconds in which it waited for its turn, which do not count towards the timeout."""
    thread = 0
    task: Any = None
    lane: Any = None

    def __init__(self, request: dict[str, Any], function: Callable[..., Any], is_scorer: bool) -> None:
        self.id: int = request["id"]
        self.index: int = request["function"]
        self.args: list[Any] = request["args"]
        self.kwargs: dict[str, Any] = request["kwargs"]
        self.limit: int = request["limit"]
        self.function = function
        self.request = request
        self.is_scorer = is_scorer


class Calls:
    start: Callable[[list[Call]], None]
    scorers_take_turns = False
    """A scorer that compares rows would miss those that it is scoring at the same time."""

    def __init__(self, timeout: float, outbox: Outbox) -> None:
        self.timeout = timeout
        self.outbox = outbox
        self.running: dict[int, Call] = {}
        self.finished = 0
        self._unstarted: set[int] = set()
        self._lock = Lock()
        self._admitted: Counter[int] = Counter()
        self._waiting: defaultdict[int, deque[Call]] = defaultdict(deque)

    def admit(self, batch: list[Call]) -> None:
        """Starts each call whose function is under its limit. The others wait for a place."""
        admitted = []
        with self._lock:
            if self.scorers_take_turns:
                for call in batch:
                    call.limit = 1 if call.is_scorer else call.limit
            for call in batch:
                self._unstarted.add(call.id)
                if self._admitted[call.index] < call.limit:
                    self._admitted[call.index] += 1
                    admitted.append(call)
                else:
                    self._waiting[call.index].append(call)
        self.start(admitted)

    def end_turns(self) -> None:
        with self._lock:
            self.scorers_take_turns = False
            waiting = [call for calls in self._waiting.values() for call in calls]
            self._waiting.clear()
        for call in waiting:
            call.limit = call.request["limit"]
        self.admit(waiting)

    def begin(self, call: Call) -> None:
        call.started, call.thread = perf_counter(), get_ident()
        self._unstarted.discard(call.id)
        self.running[call.id] = call

    def succeed(self, call: Call, value: Any) -> None:
        seconds = perf_counter() - call.started
        if seconds - call.excused > self.timeout:
            self.answer(call, {"timed_out": True})
        elif self._end(call):
            try:
                self.outbox.add_result(call.id, to_json(value), seconds)
            except BaseException as error:
                problem = f"returned something that JSON cannot hold ({error})"
                self.outbox.send(
                    {"id": call.id, "error": f"{problem}. Return text, numbers, lists and dicts."}
                )
            # A quick call's reply leaves with those of the calls after it, or at the watchdog's next tick.
            if seconds > _QUICK_SECONDS or not (self._unstarted or (call.task and self.running)):
                self.outbox.flush()
            elif call.task and not self._unstarted:
                call.task.get_loop().call_soon(self.outbox.flush)

    def fail(self, call: Call, error: BaseException) -> None:
        self.answer(call, {"error": f"raised {describe(error)}"})

    def answer(self, call: Call, reply: Reply) -> None:
        if self._end(call):
            self.outbox.send({"id": call.id, **reply})

    def _end(self, call: Call) -> bool:
        """False if it has been answered already: a call that timed out may still return."""
        if self.running.pop(call.id, None) is None:
            return False
        with self._lock:
            self.finished += 1
            waiting = self._waiting[call.index]
            if not waiting or self._admitted[call.index] > waiting[0].limit:
                self._admitted[call.index] -= 1
                return True
            following = waiting.popleft()
        self.start([following])
        return True
