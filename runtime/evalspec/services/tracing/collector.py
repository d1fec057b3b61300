"""Gives each call its spans, and voids a call whose spans turn out not to have been all."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, time_ns

from evalspec.errors import FatalError
from evalspec.services.tracing.receiver import Receiver
from evalspec.spans import Span, is_deed

PATIENCE_SECONDS = 10
"""An exporter sends every 5 s by default."""


class Watch:
    """The spans of one call."""

    def __init__(self, port: int, void: Callable[[str], None]) -> None:
        self.port = port
        self.trace_id, self.span_id = os.urandom(16).hex(), os.urandom(8).hex()
        self.void = void
        self.spans: list[Span] = []
        self.doubt: str | None = None
        """Why the spans may not be all."""
        self.sent, self.answered = time_ns(), 0
        self.scored: set[str] | None = None
        """The ids of the spans that went into the output, once there is one."""
        self.arrival = asyncio.Event()

    @property
    def traceparent(self) -> str:
        return f"00-{self.trace_id}-{self.span_id}-01"

    @property
    def variables(self) -> dict[str, str]:
        """For a program. All that it sends to this endpoint belongs to the call, whatever its trace."""
        endpoint = f"http://127.0.0.1:{self.port}/rows/{self.trace_id}"
        return {
            "TRACEPARENT": self.traceparent,
            "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{endpoint}/v1/traces",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf",
            "OTEL_TRACES_EXPORTER": "otlp",
            "OTEL_TRACES_SAMPLER": "always_on",
            "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "100000",
        }

    async def wait(self, is_whole: Callable[["Watch"], bool], quiet: float) -> None:
        """Until no span has come for `quiet` seconds, or for longer while some are plainly missing."""
        self.answered = time_ns()
        deadline = monotonic() + quiet + 3 * PATIENCE_SECONDS
        with suppress(TimeoutError):
            while monotonic() < deadline:
                self.arrival.clear()
                async with asyncio.timeout(quiet if is_whole(self) else max(quiet, PATIENCE_SECONDS)):
                    await self.arrival.wait()

    def add(self, span: Span) -> None:
        if self.scored is None:
            self.spans.append(span)
            self.arrival.set()
        elif span.id not in self.scored and is_deed(span):
            self.distrust(
                f"the span `{span.name}` came after the row was scored. If the agent works on after it has "
                "answered, or exports slowly, raise the wait: `trace: {quiet: SECONDS}`."
            )

    def distrust(self, reason: str) -> None:
        if self.doubt is None:
            self.doubt = reason
            if self.scored is not None:
                self.void(reason)


class Collector:
    def __init__(self) -> None:
        self.has_heard = False
        self._receiver = Receiver(self._take, self._refuse)
        self._watches: dict[str, Watch] = {}
        self._linger = 0.0
        self._last_answer = 0.0

    async def start(self, port: int, linger: float) -> None:
        """`linger` is for how long after the last answer the run looks out for late spans."""
        self._linger = linger
        try:
            await self._receiver.start(port)
        except OSError as error:
            raise FatalError(
                f"cannot receive spans on port {port}: {os.strerror(error.errno or 0)}. Stop what listens "
                "there, or set `trace: {port: N}` and have the service export to that port."
            ) from None

    def watch(self, void: Callable[[str], None]) -> Watch:
        watch = Watch(self._receiver.port, void)
        self._watches[watch.trace_id] = watch
        return watch

    def keep(self, watch: Watch) -> None:
        """Its spans went into an output, so any further one voids it."""
        watch.scored, watch.spans = {span.id for span in watch.spans if is_deed(span)}, []
        self._last_answer = max(self._last_answer, monotonic() - (time_ns() - watch.answered) / 1e9)

    def abandon(self, watch: Watch) -> None:
        """The call failed. Its spans are still known as its own, and not taken for strays."""
        watch.scored, watch.spans, watch.doubt = set(), [], "abandoned"
        watch.answered = watch.answered or time_ns()

    async def linger(self) -> None:
        if self._last_answer:
            await asyncio.sleep(self._last_answer + self._linger - monotonic())

    async def close(self) -> None:
        await self._receiver.close()

    def _take(self, path: str, spans: list[Span]) -> None:
        self.has_heard = True
        addressed = self._watches.get(path.removeprefix("/rows/").partition("/")[0])
        for span in spans:
            watch = self._watches.get(span.trace_id, addressed)
            if watch is not None:
                watch.add(span)
            elif is_deed(span):
                self._distrust_all(
                    span.start,
                    f"the span `{span.name}` belongs to no row, and may be this one's. Have the agent pass "
                    "the trace's context on: to threads with `contextvars.copy_context`, and to services "
                    "with the `traceparent` header.",
                )

    def _refuse(self, problem: str) -> None:
        self.has_heard = True
        for watch in self._watches.values():
            watch.distrust(f"an export of spans could not be read: {problem}.")

    def _distrust_all(self, moment: int, reason: str) -> None:
        """Those that were in flight at the moment, or else the last before it."""
        begun = [watch for watch in self._watches.values() if watch.sent <= moment]
        for watch in [each for each in begun if moment <= (each.answered or moment)] or begun[-1:]:
            watch.distrust(reason)
