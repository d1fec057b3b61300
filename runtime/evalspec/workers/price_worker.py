"""Keeps the table of prices in a process of its own while calls are in flight.

Loading it takes a tenth of a second. In the runtime, even on a thread, that would hold up every call, and
count as their latency.
"""

import os
import socket
import subprocess
import sys
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING

from evalspec.plan import RunSettings
from evalspec.workers import price_table
from evalspec.workers.price_table import Answer, Question
from evalspec.workers.processes import inheriting

if TYPE_CHECKING:
    from evalspec.workers.worker import Worker


class PriceWorker:
    """The runs of a command share one. Its process lasts for as long as one of them uses it."""

    def __init__(self) -> None:
        self._users: weakref.WeakSet[object] = weakref.WeakSet()
        self._process: _TableProcess | None = None
        self._worker: Worker | None = None

    def start(self, user: object) -> None:
        """Needs no event loop."""
        if self._process is None:
            with suppress(OSError):
                self._process = _TableProcess()
        self._users.add(user)

    async def look_up(self, question: Question) -> Answer:
        """If the process fails, the runtime loads the table itself, so that no paid reply is lost."""
        from evalspec.workers.worker import Reply, Worker

        if self._process:
            if self._worker is None:
                channel = self._process.channel
                self._worker = Worker(self._process, channel, {}, RunSettings(), _ignore, _ignore)
            await self._worker.loaded.wait()
            reply = None if self._worker.refusal else await self._worker.call(0, question, {}, 1, None)
            if isinstance(reply, Reply):
                return Answer(*reply.value)
        return price_table.look_up(question)

    async def close(self, user: object) -> None:
        self._users.discard(user)
        if self._process and not self._users:
            process, worker = self._process, self._worker
            self._process = self._worker = None
            if worker:
                await worker.close()
            process.end()


class _TableProcess:
    """No thread watches it yet, since Linux stalls a process with threads as it opens many connections."""

    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair()
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", price_table.__file__, str(theirs.fileno())],
                env={**os.environ, "PYTHONPATH": path, "PYDANTIC_DISABLE_PLUGINS": "true"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **inheriting(theirs),
            )
        # A run may be set up and never begun.
        self.end = weakref.finalize(self, _end, self._process, self.channel)

    def wait(self) -> str:
        return f"exit code {self._process.wait()}"

    def kill(self) -> None:
        self._process.kill()


def _end(process: subprocess.Popen[bytes], channel: socket.socket) -> None:
    channel.close()
    process.kill()
    process.wait()


def _ignore(_: object) -> None:
    pass
