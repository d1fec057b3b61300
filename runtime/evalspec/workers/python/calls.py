"""The calls that are running in this worker, and their replies."""

from collections.abc import Callable
from threading import get_ident
from time import perf_counter
from typing import Any

from .faults import describe
from .values import to_json

Reply = dict[str, Any]


class Call:
    __slots__ = ("args", "excused", "function", "id", "is_scorer", "kwargs", "started", "task", "thread")

    def __init__(self, request: dict[str, Any], function: Callable[..., Any], is_scorer: bool) -> None:
        self.id: int = request["id"]
        self.args: list[Any] = request["args"]
        self.kwargs: dict[str, Any] = request["kwargs"]
        self.function = function
        self.is_scorer = is_scorer
        self.started = 0.0
        self.excused = 0.0
        """Seconds in which it waited for its turn, which do not count towards the timeout."""
        self.thread = 0
        self.task: Any = None


class Calls:
    def __init__(self, timeout: float, send: Callable[[Reply], None]) -> None:
        self.timeout = timeout
        self.running: dict[int, Call] = {}
        self.finished = 0
        self.send = send

    def begin(self, call: Call) -> None:
        call.started, call.thread = perf_counter(), get_ident()
        self.running[call.id] = call

    def succeed(self, call: Call, value: Any) -> None:
        seconds = perf_counter() - call.started
        if seconds - call.excused > self.timeout:
            self.answer(call, {"timed_out": True})
            return
        try:
            self.answer(call, {"value": to_json(value), "seconds": seconds})
        except Exception as error:
            self.answer(call, unfit(error))

    def fail(self, call: Call, error: BaseException) -> None:
        self.answer(call, {"error": f"raised {describe(error)}"})

    def answer(self, call: Call, reply: Reply) -> None:
        """Only the first answer counts: a call that timed out may still return."""
        if self.running.pop(call.id, None) is not None:
            self.finished += 1
            reply["id"] = call.id
            self.send(reply)


def unfit(error: Exception) -> Reply:
    advice = "Return text, numbers, lists and dicts."
    return {"error": f"returned something that JSON cannot hold ({error}). {advice}"}
