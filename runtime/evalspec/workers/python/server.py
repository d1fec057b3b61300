"""Reads the runtime's messages, and writes the replies."""

import atexit
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any

from .calls import Call, Calls
from .faults import RefusalError, place_of
from .loading import Loader, is_library
from .outbox import Outbox
from .running import Runner
from .watchdog import Watchdog

_PATIENCE_SECONDS = 0.5
_NOTING_SECONDS = 5


class Server:
    def __init__(self, channel: socket.socket, loader: Loader) -> None:
        self.ended = threading.Event()
        self._runner: Runner | None = None
        self._channel = channel
        self._loader = loader
        self._on_main: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._outbox = Outbox(channel)
        self._functions: list[Callable[..., Any]] = []
        self._is_scorer: list[bool] = []
        self._noted = threading.Semaphore(0)

    def serve(self) -> None:
        """Returns once the runtime has hung up, unless user code holds this thread."""
        threading.Thread(target=self._read, name="evalspec-channel", daemon=True).start()
        for job in iter(self._on_main.get, None):
            job()

    def calling_threads(self) -> set[int]:
        return self._runner.busy_threads.copy() if self._runner else set()

    def announce_variables(self) -> None:
        """User code may load a key and print it at once, so setting one waits until the runtime masks it."""
        process, assign = os.getpid(), type(os.environ).__setitem__
        known = set(os.environ.items())

        def assign_and_announce(variables: Any, name: Any, value: Any) -> None:
            assign(variables, name, value)
            if (name, value) not in known and os.getpid() == process and not self.ended.is_set():
                self._outbox.send({"variables": {os.fsdecode(name): os.fsdecode(value)}, "waits": True})
                self._noted.acquire(timeout=_NOTING_SECONDS)
                known.add((name, value))

        type(os.environ).__setitem__ = assign_and_announce  # type: ignore[method-assign]

    def _read(self) -> None:
        pending = bytearray()
        try:
            while data := self._channel.recv(1 << 18):
                pending += data
                if b"\n" in data:
                    *lines, pending = pending.split(b"\n")
                    while not all(lines):
                        lines.remove(bytearray())
                        self._noted.release()
                    if lines:
                        self._take(json.loads(b"[%b]" % b",".join(lines)))
        except OSError:
            pass
        finally:
            self.ended.set()
            if self._runner:
                self._runner.close()
            self._on_main.put(None)

    def _take(self, requests: list[dict[str, Any]]) -> None:
        if self._runner is None:
            self._on_main.put(partial(self._load, requests[0]))
            return
        calls = [
            Call(each, self._functions[each["function"]], self._is_scorer[each["function"]])
            for each in requests
        ]
        try:
            self._loader.check_privacy()
        except RefusalError as error:
            self._outbox.send({"refusal": str(error)})
        else:
            self._calls.admit(calls)

    def _load(self, request: dict[str, Any]) -> None:
        importer, loaded = threading.get_ident(), threading.Event()

        def time_imports() -> None:
            if not loaded.wait(request["import_timeout"]):
                self._outbox.send({"import_hangs": place_of(sys._current_frames().get(importer))})

        threading.Thread(target=time_imports, daemon=True).start()
        try:
            self._loader.load(request)
        except RefusalError as error:
            self._outbox.send({"refusal": str(error), "missing_module": self._loader.missing_module})
            return
        finally:
            loaded.set()
        self._functions = self._loader.functions
        self._is_scorer = [each["is_scorer"] for each in request["functions"]]
        self._calls = calls = Calls(request["timeout"], self._outbox)
        self._runner = Runner(calls, self._on_main, serial=request["concurrency"] == 1)
        calls.start = self._runner.start
        calls.scorers_take_turns = request["scorers_take_turns"]
        watch = partial(Watchdog(calls, self._runner).watch, self.ended)
        threading.Thread(target=watch, name="evalspec-watchdog", daemon=True).start()
        self._outbox.send({"libraries": list(filter(is_library, request["packages"]))})


def serve_process(channel: socket.socket) -> None:
    """Ends as a script does, so that exit hooks flush the user's traces and coverage."""
    server = Server(channel, Loader())
    server.announce_variables()
    exiting = threading.Event()

    def end_despite_threads() -> None:
        server.ended.wait()
        time.sleep(_PATIENCE_SECONDS)
        if not exiting.is_set():
            atexit._run_exitfuncs()
            os._exit(0)

    threading.Thread(target=end_despite_threads, daemon=True).start()
    server.serve()
    # Registered last, so it runs first: once no thread holds up the exit.
    atexit.register(exiting.set)
