"""Sends the agent's spans to the runtime's receiver, beside wherever the user's own exporters send them."""

import contextlib
import functools
import gc
import http.client
import inspect
import json
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextvars import ContextVar
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from .faults import RefusalError

KEYWORD = "__evalspec_trace__"


class _Row:
    """One call of the target. Its span goes last, once the spans within it have ended.

    Without a port it is a call of a scorer, `setup` or `teardown`, whose spans are not the agent's.
    """

    def __init__(self, port: int = 0, trace_id: str = "", parent_id: str = "") -> None:
        self.port, self.trace_id, self.parent_id = port, trace_id, parent_id
        self.open_spans: set[int] = set()
        self.has_returned = False


_current: ContextVar[_Row] = ContextVar("evalspec_row")


class _Exporter:
    """A span processor. It cannot extend the SDK's class, which may not be installed."""

    def __init__(self) -> None:
        self.port = 0
        self._rows: dict[int, _Row | None] = {}
        self._lock = threading.RLock()
        self._queue: SimpleQueue[tuple[int, str, Any]] = SimpleQueue()
        threading.Thread(target=self._send_all, name="evalspec-spans", daemon=True).start()

    def on_start(self, span: Any, parent_context: Any = None) -> None:
        with self._lock:
            row = _current.get(None) or self._rows.get(span.parent and span.parent.span_id)
            if row is not None and row.has_returned and not row.port:
                # A task that `setup` left running may be working for the agent.
                row = None
            self._rows[span.context.span_id] = row
            if row is not None:
                row.open_spans.add(span.context.span_id)

    def on_end(self, span: Any) -> None:
        with self._lock:
            row = self._rows.pop(span.context.span_id, None)
            if row is None:
                self._queue.put((self.port, "", span))
                return
            row.open_spans.discard(span.context.span_id)
            self._queue.put((row.port, f"/rows/{row.trace_id}", span))
            self.end_if_done(row)

    def end_if_done(self, row: _Row) -> None:
        with self._lock:
            if row.has_returned and not row.open_spans:
                self._queue.put((row.port, f"/rows/{row.trace_id}", row))

    def _ignore(self, *arguments: Any, **keywords: Any) -> bool:
        return True

    _on_ending = force_flush = shutdown = _ignore

    def _send_all(self) -> None:
        while True:
            waiting = [self._queue.get()]
            while not self._queue.empty():
                waiting.append(self._queue.get())
            batches: dict[tuple[int, str], list[Any]] = {}
            for port, path, span in waiting:
                if port and port == self.port:
                    batches.setdefault((port, path), []).append(_scope_spans(span))
            for (port, path), batch in batches.items():
                _post(port, path, {"resourceSpans": [{"scopeSpans": batch}]})


@functools.cache
def _exporter() -> _Exporter:
    """Joins every tracer provider. Setting one of our own first would silence the user's."""
    try:
        was_imported = "opentelemetry.sdk.trace" in sys.modules
        provider = import_module("opentelemetry.sdk.trace").TracerProvider
    except ImportError:
        raise RefusalError(
            f"`trace` needs OpenTelemetry. Install opentelemetry-sdk for {sys.executable}."
        ) from None
    exporter, construct = _Exporter(), provider.__init__

    @functools.wraps(construct)
    def construct_and_join(self: Any, *arguments: Any, **keywords: Any) -> None:
        construct(self, *arguments, **keywords)
        self.add_span_processor(exporter)

    provider.__init__ = construct_and_join
    for each in gc.get_objects() if was_imported else ():
        if issubclass(type(each), provider):
            each.add_span_processor(exporter)
    return exporter


def before_imports() -> None:
    # OpenInference takes an attribute for each part of each message, and the default keeps 128.
    os.environ.setdefault("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "100000")
    _exporter()


def stop() -> None:
    """For a process that outlives the run, and so its receiver."""
    _exporter().port = 0


def traced(function: Callable[..., Any]) -> Callable[..., Any]:
    """For each of the suite's functions, after all of them are imported."""
    api: Any = import_module("opentelemetry.trace")
    if isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):
        # Not through `set_tracer_provider`, which works only once, and the user may yet call it.
        api._TRACER_PROVIDER = import_module("opentelemetry.sdk.trace").TracerProvider()

    async def finish(row: _Row, start: Callable[[], Awaitable[Any]]) -> Any:
        try:
            with _within(row):
                return await start()
        finally:
            _end(row)

    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        row = _Row(*keywords.pop(KEYWORD, ()))
        return await finish(row, lambda: function(*arguments, **keywords))

    def call(*arguments: Any, **keywords: Any) -> Any:
        row = _Row(*keywords.pop(KEYWORD, ()))
        with _within(row):
            value = function(*arguments, **keywords)
        if inspect.isawaitable(value):
            return finish(row, lambda: value)
        _end(row)
        return value

    return call_async if inspect.iscoroutinefunction(function) else call


@contextlib.contextmanager
def _within(row: _Row) -> Iterator[None]:
    """Each call has a context of its own, so `_current` needs no reset."""
    api = import_module("opentelemetry.trace")
    _current.set(row)
    if not row.port:
        yield
        return
    _exporter().port = row.port
    parent = api.SpanContext(int(row.trace_id, 16), int(row.parent_id, 16), True, api.TraceFlags(1))
    with api.use_span(api.NonRecordingSpan(parent)):
        yield


def _end(row: _Row) -> None:
    row.has_returned = True
    _exporter().end_if_done(row)


def _post(port: int, path: str, request: Any) -> None:
    # Once the run has ended, nobody listens. Before that, the row's missing end is its error.
    with (
        contextlib.suppress(OSError),
        contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as link,
    ):
        body = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        link.request("POST", f"{path}/v1/traces", body, {"Content-Type": "application/json"})
        link.getresponse().read()


def _scope_spans(span: Any) -> dict[str, Any]:
    if isinstance(span, _Row):
        end = {"traceId": span.trace_id, "spanId": span.parent_id, "startTimeUnixNano": time.time_ns()}
        return {"spans": [end]}
    fields = {
        "traceId": f"{span.context.trace_id:032x}",
        "spanId": f"{span.context.span_id:016x}",
        "parentSpanId": f"{span.parent.span_id:016x}" if span.parent else "",
        "name": span.name,
        "startTimeUnixNano": span.start_time,
        "endTimeUnixNano": span.end_time,
        "attributes": _pairs(span.attributes),
        "droppedAttributesCount": span.dropped_attributes,
        "events": [{"attributes": _pairs(event.attributes)} for event in span.events],
        "status": {"code": span.status.status_code.value, "message": span.status.description},
    }
    return {"scope": {"name": getattr(span.instrumentation_scope, "name", "")}, "spans": [fields]}


def _pairs(attributes: Any) -> list[Any]:
    return [{"key": key, "value": _value(each)} for key, each in (attributes or {}).items()]


def _value(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {"kvlistValue": {"values": _pairs(value)}}
    if isinstance(value, list | tuple):
        return {"arrayValue": {"values": [_value(each) for each in value]}}
    if isinstance(value, int):
        return {"boolValue" if isinstance(value, bool) else "intValue": value}
    return {} if value is None else {"stringValue": str(value)}
