"""Takes a target's tool calls and usage from its OpenTelemetry spans."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target
from evalspec.results import Output
from evalspec.services.tracing.collector import PATIENCE_SECONDS, Watch
from evalspec.spans import Trace, shows_an_agent
from evalspec.transcripts.chat import read_call
from evalspec.transcripts.history import latest_calls
from evalspec.transcripts.outputs import set_usage
from evalspec.transcripts.usage import reply_usage

_INSTRUMENT = (
    "Switch on the framework's OpenTelemetry instrumentation, such as `Agent.instrument_all()` for "
    "Pydantic AI or an OpenInference instrumentor, with a sampler that keeps every span."
)


class _Source(NamedTuple):
    """How the spans of a kind of target arrive."""

    port: int
    quiet: float
    linger: float
    is_whole: Callable[[Watch], bool]
    advice: str


def _has_end(watch: Watch) -> bool:
    """The worker sends our own span last."""
    return any(span.id == watch.span_id for span in watch.spans)


def _has_all_parents(watch: Watch) -> bool:
    parents = {span.parent_id for span in watch.spans} - {span.id for span in watch.spans}
    return parents == {watch.span_id} and shows_an_agent(watch.spans)


_SOURCES = {
    "python": _Source(0, 0, 1, _has_end, _INSTRUMENT),
    "command": _Source(
        0, 0, 1, lambda _: True, f"{_INSTRUMENT} The program must export them before it exits."
    ),
    "http": _Source(4318, 1, 6, _has_all_parents, f"{_INSTRUMENT} The service must read `traceparent`."),
}


class Traced(Target):
    def __init__(self, target: Target, options: Options, context: Context) -> None:
        self._target = target
        self.open_files = target.open_files + 1
        self._kind = options.step.type
        given = options["trace"]
        self._source = _SOURCES[self._kind]._replace(**(given if isinstance(given, dict) else {}))
        self._collector = context.spans

    async def prepare(self) -> Any:
        await self._collector.start(self._source.port, self._source.linger + self._source.quiet)
        return await self._target.prepare()

    def request(self, scope: Scope) -> Any:
        return self._target.request(scope)

    async def send(self, request: Any, call: Call) -> Output:
        call.watch = watch = self._collector.watch(call.void)
        try:
            output = await self._target.send(request, call)
            answered = perf_counter()
            await watch.wait(self._source.is_whole, self._source.quiet)
            call.waited += perf_counter() - answered
            try:
                self._add_spans(output, watch)
            except RowError as error:
                raise PartialOutputError(str(error), output) from None
        except BaseException:
            self._collector.abandon(watch)
            raise
        self._collector.keep(watch)
        return output

    def _add_spans(self, output: Output, watch: Watch) -> None:
        if watch.doubt:
            raise RowError(watch.doubt)
        if self._kind == "http" and not self._collector.has_heard:
            # Every row would be paid for, and end like this one.
            raise FatalError(
                f"no span came within {PATIENCE_SECONDS} s. Have the service export them: set "
                f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{watch.port} and "
                "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf where it runs."
            )
        if not shows_an_agent(watch.spans):
            raise RowError(
                f"no span shows a model or a tool, so the calls are unknown. {self._source.advice}"
            )
        if self._kind == "python" and not _has_end(watch):
            raise RowError(
                f"a span was still open {PATIENCE_SECONDS} s after the agent had answered. If the agent "
                "works on for so long, raise the wait: `trace: {quiet: SECONDS}`."
            )
        trace = Trace(watch.spans)
        calls = list(map(read_call, trace.tool_calls))
        reported = latest_calls(output.messages) if output.messages else output.tool_calls or []
        missing = {call.name for call in reported} - {call.name for call in calls}
        if missing:
            raise RowError(f"the agent called {min(missing)}, and no span shows that. {_INSTRUMENT}")
        output.tool_calls, output.hidden = calls, None
        output.trace_id = output.trace_id or watch.trace_id
        parts = [part for each in trace.usages for part in reply_usage(each)]
        if any(part.input_tokens for part in parts):
            set_usage(output, parts)
