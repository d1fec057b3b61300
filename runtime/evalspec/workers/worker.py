"""The runtime's end of one worker.

They speak JSON lines over a socket. The first line says what to load, and the worker answers with `libraries`
or a `refusal`. Each further line is a call, `{id, function, args, kwargs, limit}`, and is answered by a
`Reply`. A call waits in the worker while `limit` others of its function run, which lets scorers' calls
travel in batches. Calls with the same `lane` share a thread and a context.
The worker also reports many times a second, so that silence shows it to be stuck.
It ends when the socket closes.
"""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

import msgspec

from evalspec.errors import FatalError
from evalspec.plan import RunSettings
from evalspec.workers.processes import Process

_SILENCE_SECONDS = 2
_LAST_REPLIES_SECONDS = 0.2
_EXIT_HOOK_SECONDS = 5


class Reply(msgspec.Struct, gc=False):
    id: int | None = None
    value: Any = None
    seconds: float = 0
    error: str | None = None
    """Worded to follow the function's name."""
    timed_out: bool = False
    retire: bool = False
    """A thread is lost to a call that hangs."""
    blocked: bool = False
    """No other call can go on."""
    needs_cpu: bool | None = None
    libraries: list[str] | None = None
    refusal: str | None = None
    missing_module: str | None = None
    import_hangs: str | None = None
    """The place."""
    variables: dict[str, str] | None = None
    """Those that user code has set."""
    waits: bool = False
    """It goes on once a blank line says that they are masked."""


class Death(msgspec.Struct):
    """How a worker ended before its time."""

    cause: str
    """Worded to follow the name of the function that is to blame."""
    is_explained: bool
    """Some row has it as its error."""
    suspects: int = 0


class LoadError(FatalError):
    missing_module: str | None = None


_encode_into = msgspec.json.Encoder().encode_into
_decode_lines = msgspec.json.Decoder(Reply).decode_lines


class Worker(asyncio.Protocol):
    def __init__(
        self,
        process: Process,
        channel: socket.socket,
        load_request: dict[str, Any],
        settings: RunSettings,
        on_variables: Callable[[dict[str, str]], None],
        on_load: Callable[[bool], None],
    ) -> None:
        """`on_load` is told, again and again, whether the worker's calls need more CPU."""
        self._settings = settings
        self._on_variables = on_variables
        self._on_load = on_load
        self._loop = loop = asyncio.get_running_loop()
        self.loaded = asyncio.Event()
        self.libraries: list[str] | None = None
        self.refusal: LoadError | None = None
        self.death: Death | None = None
        self.is_retired = False
        self.seats = 0
        self.calls: dict[int, asyncio.Future[Reply | Death]] = {}
        self._last_id = 0
        self._received = bytearray()
        self._unsent = bytearray(msgspec.json.encode(load_request) + b"\n")
        self._unsent_calls = 0
        self._transport: asyncio.Transport | None = None
        self._exited = asyncio.Event()
        self._hung_up = False
        self._heard = monotonic()
        self._process = process
        threading.Thread(target=self._await_exit, name="evalspec-worker-exit", daemon=True).start()
        self._connecting = loop.create_task(loop.create_connection(lambda: self, sock=channel))
        self._timer = loop.call_later(1, self._check_silence)

    def call(
        self, function: int, args: Any, kwargs: Any, limit: int, lane: tuple[int, bool] | None
    ) -> asyncio.Future[Reply | Death]:
        """For a worker that has `loaded`."""
        if self.refusal:
            raise self.refusal
        answer = self._loop.create_future()
        if self.death:
            answer.set_result(self.death)
            return answer
        self._last_id = number = self._last_id + 1
        self.calls[number] = answer
        request = {"id": number, "function": function, "args": args, "kwargs": kwargs, "limit": limit}
        if lane:
            request["lane"] = lane
        _encode_into(request, self._unsent, -1)
        self._unsent += b"\n"
        # The calls of one turn of the loop leave in halves, so that both ends work at once.
        if not self._unsent_calls:
            self._loop.call_soon(self._flush)
        self._unsent_calls += 1
        if self._unsent_calls * 2 >= self._settings.concurrency:
            self._flush()
        return answer

    def end(self) -> None:
        """Lets the worker run its exit hooks, for a while."""
        self.is_retired = True
        if self._transport is None or not self.loaded.is_set():
            self._process.kill()
        elif not self._transport.is_closing():
            self._hung_up = True
            self._transport.abort()
            self._timer.cancel()
            self._timer = self._loop.call_later(_EXIT_HOOK_SECONDS, self._process.kill)

    async def close(self) -> None:
        self.end()
        await self._exited.wait()
        await self._connecting

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        self._flush()

    def data_received(self, data: bytes) -> None:
        self._heard = monotonic()
        self._received += data
        if b"\n" not in data:
            return
        lines, _, self._received = self._received.rpartition(b"\n")
        try:
            replies = _decode_lines(lines)
        except (msgspec.DecodeError, RecursionError) as error:
            self._die(f"made its worker send what is no reply ({error})")
            return
        for reply in replies:
            self._take(reply)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._hung_up:
            # It lives on if it replaced itself with another program.
            self._loop.call_later(_LAST_REPLIES_SECONDS, self._process.kill)

    def _flush(self) -> None:
        self._unsent_calls = 0
        if self._unsent and self._transport and not self._transport.is_closing():
            self._transport.write(bytes(self._unsent))
            self._unsent.clear()

    def _take(self, reply: Reply) -> None:
        if reply.variables:
            self._on_variables(reply.variables)
        if reply.waits:
            self._unsent += b"\n"
            self._flush()
        if reply.timed_out:
            reply.error = self._timeout_text()
        if reply.id is not None:
            answer = self.calls.pop(reply.id, None)
            if answer is not None and not answer.done():
                answer.set_result(reply)
            self.is_retired |= reply.retire
        elif reply.needs_cpu is not None:
            self._on_load(reply.needs_cpu)
        elif reply.libraries is not None:
            self.libraries = reply.libraries
            self.loaded.set()
        elif reply.refusal is not None:
            self._refuse(reply.refusal, reply.missing_module)
        elif reply.import_hangs is not None:
            self._refuse_slow_import(reply.import_hangs)
        if reply.blocked:
            self._die(self._timeout_text(), is_explained=reply.timed_out)

    def _check_silence(self) -> None:
        """Native code that holds the interpreter lock stops the worker's own watchdog too."""
        silence = monotonic() - self._heard - _SILENCE_SECONDS
        if not self.loaded.is_set():
            if silence > self._settings.import_timeout:
                self._refuse_slow_import("")
        elif self.calls and silence > self._settings.timeout:
            self._die(self._timeout_text())
        self._timer = self._loop.call_later(0.5, self._check_silence)

    def _await_exit(self) -> None:
        how = self._process.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._on_exit, how)

    def _on_exit(self, how: str, *, is_drained: bool = False) -> None:
        if not is_drained and not (self._transport and self._transport.is_closing()):
            self._loop.call_later(_LAST_REPLIES_SECONDS, lambda: self._on_exit(how, is_drained=True))
            return
        if not self.loaded.is_set():
            self._refuse(f"the worker ended ({how}) before the suite's code was imported.")
        self._die(f"ended its worker process ({how})")
        self._timer.cancel()
        if self._transport:
            self._transport.abort()
        self._exited.set()

    def _refuse_slow_import(self, place: str) -> None:
        self._refuse(
            f"the suite's code was still being imported after {self._settings.import_timeout:g} s{place}. "
            'Put what must not run on import under `if __name__ == "__main__":`, '
            "or raise `run.import_timeout`."
        )
        self._process.kill()

    def _refuse(self, message: str, missing_module: str | None = None) -> None:
        if self.refusal is None:
            self.refusal = LoadError(message)
            self.refusal.missing_module = missing_module
        self.loaded.set()
        for answer in self._take_calls():
            answer.set_exception(self.refusal)

    def _die(self, cause: str, *, is_explained: bool = False) -> None:
        if self.death is None:
            self.death = Death(cause, is_explained)
            self.is_retired = True
            self._process.kill()
            for answer in self._take_calls():
                answer.set_result(self.death)

    def _take_calls(self) -> list[asyncio.Future[Reply | Death]]:
        calls, self.calls = self.calls, {}
        return [answer for answer in calls.values() if not answer.done()]

    def _timeout_text(self) -> str:
        return f"timed out after {self._settings.timeout:g} s. Raise `run.timeout` if it needs longer"
