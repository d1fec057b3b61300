"""Decides where each call runs.

At concurrency 1 every call has the main thread, as in a script. Otherwise sync calls get a thread each, and
async ones share an event loop on the main thread.
"""

import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from .calls import Call, Calls

_IS_COROUTINE = 0x80


class Lane:
    """Where one row after another runs, so that its scorers find the agent's thread and `ContextVar`s."""

    context: Context
    queue: "SimpleQueue[Call | None] | None" = None
    is_busy = False


class Runner:
    def __init__(self, calls: Calls, on_main: "SimpleQueue[Callable[[], None] | None]", serial: bool) -> None:
        self.serial = serial
        self.loop: Any = None
        self._calls = calls
        self._on_main = on_main
        # Each call gets a copy, so it sees what imports have set and nothing of another row's.
        self._context = copy_context()
        self._queue: SimpleQueue[Call | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self.busy_threads: set[int] = set()
        self._unfinished = 0
        self._closed = False
        self._lanes: defaultdict[int, Lane] = defaultdict(Lane)

    def start(self, batch: list[Call]) -> None:
        for call in batch:
            if "lane" in call.request:
                number, is_new = call.request["lane"]
                call.lane = self._lanes[number]
                if is_new:
                    call.lane.context = self._context
        if self.serial:
            for call in batch:
                self._on_main.put(partial(self._run, call))
            return
        coroutines = []
        for call in batch:
            if _is_async(call.function):
                coroutines.append(call)
            elif call.lane and not call.lane.is_busy:
                self._to_lane(call)
            else:
                self._to_thread(call)
        if coroutines:
            self._shared_loop().call_soon_threadsafe(self._start_tasks, coroutines)

    def cancel(self, call: Call) -> None:
        self.loop.call_soon_threadsafe(call.task.cancel)
        if self.serial:
            self.loop.call_soon_threadsafe(self.loop.stop)

    def close(self) -> None:
        self._closed = True
        for _ in range(self._threads):
            self._queue.put(None)
        for lane in list(self._lanes.values()):
            if lane.queue:
                lane.queue.put(None)
        if self.loop is not None:
            self.loop.call_soon_threadsafe(self.loop.stop)

    def _to_lane(self, call: Call) -> None:
        lane = call.lane
        lane.is_busy = True
        if lane.queue is None:
            lane.queue = SimpleQueue()
            threading.Thread(target=self._take_lane, args=(lane,), name="evalspec-call", daemon=True).start()
        lane.queue.put(call)

    def _take_lane(self, lane: Any) -> None:
        for call in iter(lane.queue.get, None):
            self._run(call, lane)

    def _to_thread(self, call: Call) -> None:
        """There is a thread for each call that was admitted."""
        with self._lock:
            self._unfinished += 1
            needs_thread = self._unfinished > self._threads
            self._threads += needs_thread
        if needs_thread:
            threading.Thread(target=self._take_calls, name="evalspec-call", daemon=True).start()
        self._queue.put(call)

    def _take_calls(self) -> None:
        for call in iter(self._queue.get, None):
            self._run(call)
            with self._lock:
                self._unfinished -= 1

    def _run(self, call: Call, own_lane: Lane | None = None) -> None:
        context = (call.lane.context if call.lane else self._context).copy()
        self._calls.begin(call)
        self.busy_threads.add(call.thread)
        take_back = (
            self._serve_background_tasks(call) if self.serial and self.loop and call.is_scorer else None
        )
        try:
            value = context.run(call.function, *call.args, **call.kwargs)
        except BaseException as error:
            self._calls.fail(call, error)
            return
        finally:
            self.busy_threads.discard(call.thread)
            if own_lane:
                own_lane.is_busy = False
            if take_back:
                take_back()
        if call.lane:
            self._hand_on(call, context)
        if not hasattr(type(value), "__await__"):
            self._calls.succeed(call, value)
        elif self.serial:
            self.loop = self.loop or _new_loop()
            self._start_task(call, value, context)
            call.task.add_done_callback(lambda _: self.loop.stop())
            self._drive_loop(lambda: call.id in self._calls.running)
        else:
            # A decorator hid that the function is async.
            self._shared_loop().call_soon_threadsafe(self._start_task, call, value, context)

    def _serve_background_tasks(self, call: Call) -> Callable[[], None] | None:
        """A sync scorer has the main thread, and may be waiting for a task that an async agent left.

        Returns what takes the event loop back.
        """
        import asyncio

        if _is_async(call.function) or not asyncio.all_tasks(self.loop):
            return None
        ended = threading.Event()
        thread = threading.Thread(target=self._drive_loop, args=(lambda: not ended.is_set(),), daemon=True)
        thread.start()

        def take_back() -> None:
            ended.set()
            self.loop.call_soon_threadsafe(self.loop.stop)
            thread.join()

        return take_back

    def _shared_loop(self) -> Any:
        with self._lock:
            if self.loop is None:
                self.loop = _new_loop()
                self._on_main.put(partial(self._drive_loop, lambda: True))
        return self.loop

    def _drive_loop(self, is_needed: Callable[[], bool]) -> None:
        while not self._closed and is_needed():
            # `sys.exit` in a task of the user's own comes out here.
            with suppress(BaseException):
                self.loop.run_forever()

    def _start_tasks(self, batch: list[Call]) -> None:
        for call in batch:
            self._start_task(call, None, call.lane.context if call.lane else self._context)

    def _start_task(self, call: Call, awaitable: Awaitable[Any] | None, context: Context) -> None:
        # A task copies the context in which it is made.
        call.task = context.run(self.loop.create_task, self._await(call, awaitable))

    async def _await(self, call: Call, awaitable: Awaitable[Any] | None) -> None:
        try:
            if awaitable is None:
                self._calls.begin(call)
                awaitable = call.function(*call.args, **call.kwargs)
            value = await awaitable
        except BaseException as error:
            self._calls.fail(call, error)
        else:
            if call.lane:
                self._hand_on(call, copy_context())
            self._calls.succeed(call, value)

    def _hand_on(self, call: Call, context: Context) -> None:
        """After a timeout, the lane may be another row's."""
        if call.id in self._calls.running:
            call.lane.context = context


def _is_async(function: Callable[..., Any]) -> bool:
    """As `inspect.iscoroutinefunction`, whose import would be a third of a worker's start."""
    code = getattr(function, "__code__", None)
    return code is not None and bool(code.co_flags & _IS_COROUTINE)


def _new_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()
